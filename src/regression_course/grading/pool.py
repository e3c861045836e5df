"""Grade jobs on this machine, through a grading server."""

import os
import pickle
import signal
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice
from pathlib import Path

from regression_course.errors import CourseError
from regression_course.grading import confine, folders, wire
from regression_course.grading.model import Assignment, Graded, Job, Master

Result = dict[str, Graded]  # by notebook name
_INHERITED = ("LD_LIBRARY_PATH", "TZ", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
_START = "from regression_course.grading.server import main; main()"
_GRACE = 120  # seconds past a notebook's own limit, after which its job is killed


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, 16)


def _environment(root: Path) -> dict[str, str]:
    """All that students' code can find in its environment."""
    return {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
        "PATH": "/usr/bin:/bin:/usr/sbin:/sbin",
        "HOME": str(root),
        "LANG": "C.UTF-8",
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),  # fonts
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONHASHSEED": "0",
        "NBGRADER_EXECUTION": "autograde",
        **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
        "MALLOC_ARENA_MAX": "1",  # each arena would count as 64 MB against the memory limit
    }


class Pool:
    """Grades one assignment's jobs. `grade` may be called from several threads."""

    def __init__(self, assignment: Assignment, workers: int = 0) -> None:
        if assignment.limits.confined and (obstacle := confine.obstacle()):
            raise CourseError(
                f"Students' code cannot be confined here: {obstacle}. {confine.WAYS_FORWARD}"
            )
        self.assignment, self.workers = assignment, workers or default_workers()
        self.root = Path(tempfile.mkdtemp(prefix="grading-")).resolve()
        self.control, theirs = socket.socketpair()
        with theirs:
            self.server = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, str(theirs.fileno()), self.root],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                cwd=self.root,
                env=_environment(self.root),
                start_new_session=True,
            )
        with suppress(wire.WireError):  # a server that died is reported by the first job
            wire.send_bytes(self.control, pickle.dumps(assignment))

    def grade(self, job: Job) -> Result:
        return {master.name: self._grade(master, job) for master in self.assignment.masters}

    def grade_all(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Result]]:
        """Each job with its result, as they finish. Only a few are held at a time."""
        waiting, running = iter(jobs), dict[Future[Result], Job]()
        threads = ThreadPoolExecutor(self.workers)
        try:
            while True:
                for job in islice(waiting, 2 * self.workers - len(running)):
                    running[threads.submit(self.grade, job)] = job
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
        folders.remove(self.root)

    def _grade(self, master: Master, job: Job) -> Graded:
        line, theirs = socket.socketpair()
        with line:
            line.settimeout(self.assignment.limits.notebook_seconds + _GRACE)
            try:
                with theirs:
                    socket.send_fds(self.control, [b"."], [theirs.fileno()])
                pid = wire.receive(line)["pid"]
            except (OSError, wire.WireError) as error:
                raise CourseError(
                    "The grading server has stopped; its error, if it had one, is above. "
                    "The grades saved so far are kept. Run the command again."
                ) from error
            try:
                wire.send_bytes(line, pickle.dumps((master.name, job)))
                return pickle.loads(wire.receive_bytes(line))
            except wire.WireError as error:
                if isinstance(error.__cause__, TimeoutError):
                    os.kill(pid, signal.SIGKILL)
        from regression_course.grading.writing import failed

        return failed(master, "its process was killed or did not finish")
