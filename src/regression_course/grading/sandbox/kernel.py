"""The trusted side's hold on a student's process: limits, and a fresh start after a kill."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from regression_course.files import remove, write_files
from regression_course.grading import code
from regression_course.grading.model import Json, Limits
from regression_course.grading.sandbox import wire
from regression_course.grading.sandbox.clock import Clock, Reading
from regression_course.grading.sandbox.forkserver import ForkServer, Process
from regression_course.grading.sandbox.scratch import MAX_ENTRIES, disk_use

MAX_THREADS = 128
TOO_SLOW, TOO_MUCH_DATA = "endless loop or too slow", "too much data"  # names of mistakes
_TICK = 0.05  # seconds between looks at the clock, the disk and the threads


class Stopped(BaseException):
    """The student's process was ended. Not an Exception, so that tests do not swallow it."""

    def __init__(self, name: str, explanation: str) -> None:
        super().__init__(explanation)
        self.name = name


class Kernel:
    """Use from the main thread: the limits are enforced from a timer signal."""

    def __init__(
        self,
        forkserver: ForkServer,
        scratch: Path,
        given: dict[str, bytes],
        limits: Limits,
        own: dict[str, bytes] | None = None,
        figures: str = "as_png",
    ) -> None:
        """The scratch folder starts with the instructor's files, then the student's `own`."""
        self.forkserver, self.scratch, self.given, self.limits = forkserver, scratch, given, limits
        self.files = given | {n: data for n, data in (own or {}).items() if n not in given}
        self.figures = figures  # names a function in figures.py
        self.process: Process | None = None
        self.history: list[str] = []  # what a new process runs to catch up
        self.stopped: Stopped | None = None
        self.clock = Clock()
        self.start = self.clock.read()

    @property
    def out_of_time(self) -> bool:
        return self.clock.read().since(self.start) >= self.limits.notebook_seconds

    def run(self, source: str, seconds: float) -> Json:
        try:
            with self.watched(seconds):
                reply = self.request("run", source=source)
        except Stopped:
            # A right function must not be lost to a trial call of it that hangs.
            self.history.append(code.declarations(source))
            raise
        self.history.append(source)
        return reply

    @contextmanager
    def watched(self, seconds: float) -> Iterator[None]:
        """Requests go in here. Raises Stopped if the process was ended, even if that was caught."""
        self._revive()
        with self._timer(seconds):
            yield

    def request(
        self, request: str, answer: Callable[[Json], Json] | None = None, **rest: Any
    ) -> Json:
        """Ask the process something. Until it replies, `answer` serves its calls back."""
        if self.stopped or self.process is None:
            raise self.stopped or RuntimeError("a request outside Kernel.watched")
        channel = self.process.channel
        try:
            wire.send(channel, {"request": request, **rest})
            while "callback" in (reply := wire.receive(channel)) and answer:
                wire.send(channel, answer(reply))
        except wire.WireError:
            self.crashed()
        if reply.get("stopped") == "memory":
            self._stop("out of memory", f"it used more than {self.limits.memory_mb} MB of memory")
        if "stopped" in reply:
            self._stop(TOO_MUCH_DATA, f"it gave back more than {wire.MAX_MESSAGE >> 20} MB")
        return reply

    def crashed(self) -> NoReturn:
        self._stop("crash", "it ended Python or made it crash")

    def close(self) -> None:
        if self.process:
            self.clock.read()  # what it has used stays counted
            self.clock.follow(None)
            self.process.kill()
            self.process = None

    def _stop(self, name: str, explanation: str) -> NoReturn:
        self.stopped = self.stopped or Stopped(name, explanation)
        raise self.stopped

    def _revive(self) -> None:
        while self.process is None:
            if self.out_of_time:
                raise Stopped("out of time", "the notebook's time was used up")
            remove(self.scratch)
            write_files(self.scratch, self.files)
            self.process = self.forkserver.spawn(self.scratch, self.figures)
            self.clock.follow(self.process.pid)
            for index, source in enumerate(self.history):
                try:
                    with self._timer(self.limits.cell_seconds):
                        self.request("run", source=source)
                except Stopped:
                    lighter = code.declarations(source)
                    self.history[index] = lighter if lighter != source else ""
                    break

    @contextmanager
    def _timer(self, seconds: float) -> Iterator[None]:
        start: Reading | None = None  # taken at the first tick, which most cells never see

        def tick(*_: object) -> None:
            nonlocal start
            now = self.clock.read()
            start = start or now
            if now.since(start) > seconds or now.since(self.start) > self.limits.notebook_seconds:
                self._stop(TOO_SLOW, "it ran out of time")
            self._check_use()
            signal.setitimer(signal.ITIMER_REAL, _TICK)

        self.stopped = None
        signal.signal(signal.SIGALRM, tick)
        signal.setitimer(signal.ITIMER_REAL, _TICK)
        try:
            yield
            signal.setitimer(signal.ITIMER_REAL, 0)
            self._check_use()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            if self.stopped:
                self.close()
                raise self.stopped

    def _check_use(self) -> None:
        assert self.process is not None
        allowed = self.limits.disk_mb * 2**20 + sum(map(len, self.files.values()))
        if disk_use(self.scratch, self.process.pid) > allowed:
            limit = f"{self.limits.disk_mb} MB or {MAX_ENTRIES} files"
            self._stop("too much written", f"it wrote more than {limit}")
        with suppress(OSError):
            if os.stat(f"/proc/{self.process.pid}/task").st_nlink - 2 > MAX_THREADS:
                self._stop("too many threads", f"it started more than {MAX_THREADS} threads")
