"""Grade submissions on this machine, through a grading server."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice

from regression_course.errors import CourseError
from regression_course.files import remove
from regression_course.grading.launch import take_server
from regression_course.grading.model import Assignment, GradedNotebook, Master, Options, Submission
from regression_course.grading.render.writing import failed
from regression_course.grading.sandbox import confine, wire

# A job keeps to its own limits. This is for one that is stuck, and leaves room for any load.
_LAST_RESORT = 50  # times the notebook's limit, by the wall clock


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, 16)


class Pool:
    """Grades one assignment's submissions. `grade` may be called from several threads."""

    def __init__(self, assignment: Assignment, workers: int = 0) -> None:
        if assignment.limits.confined and (obstacle := confine.obstacle()):
            raise CourseError(
                f"Students' code cannot be confined here: {obstacle}. {confine.WAYS_FORWARD}"
            )
        self.assignment, self.workers = assignment, workers or default_workers()
        self.root, self.control, self.server = take_server()
        with suppress(wire.WireError):  # a server that died is reported by the first job
            wire.send_bytes(self.control, pickle.dumps(assignment))

    def grade(
        self, submission: Submission, options: Options = Options()
    ) -> dict[str, GradedNotebook]:
        return {
            master.name: self._grade(master, submission, options)
            for master in self.assignment.masters
        }

    def grade_all(
        self, submissions: Iterable[Submission], options: Options = Options()
    ) -> Iterator[tuple[Submission, dict[str, GradedNotebook]]]:
        """Each submission with its notebooks by name, as they finish. Few are held at a time."""
        waiting, running = iter(submissions), dict[Future[dict[str, GradedNotebook]], Submission]()
        threads = ThreadPoolExecutor(self.workers)
        try:
            while True:
                for submission in islice(waiting, 2 * self.workers - len(running)):
                    running[threads.submit(self.grade, submission, options)] = submission
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def close(self) -> None:
        self.control.close()
        try:
            self.server.wait(timeout=5)
        except subprocess.TimeoutExpired:
            os.killpg(self.server.pid, signal.SIGKILL)
            self.server.wait()
        remove(self.root)

    def _grade(self, master: Master, submission: Submission, options: Options) -> GradedNotebook:
        try:
            with wire.new_line(self.control, ".") as line:
                line.settimeout(_LAST_RESORT * max(self.assignment.limits.notebook_seconds, 60))
            pid = wire.receive(line)["pid"]
        except (OSError, wire.WireError) as error:
            raise CourseError(
                "The grading server has stopped; its error, if it had one, is above. "
                "The grades saved so far are kept. Run the command again."
            ) from error
        with line:
            try:
                wire.send_bytes(line, pickle.dumps((master.name, submission, options)))
                result = pickle.loads(wire.receive_bytes(line))
            except wire.WireError as error:
                if isinstance(error.__cause__, TimeoutError):
                    os.kill(pid, signal.SIGKILL)
                return failed(master, "its process was killed or did not finish")
        if isinstance(result, CourseError):
            raise result
        return result
