"""Warm processes that fork students' processes.

Children inherit a fork server's memory, so it never sees a solution, a hidden test or
anyone's work. The first has the libraries loaded. Each notebook gets another, forked from
the first, which has also run the notebook's released setup cells. A third serves the students who
import the libraries that take longest to load, and loads those when the first such student comes.
"""

import fcntl
import gc
import os
import pickle
import random
import select
import signal
import socket
import stat
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import invalidate_caches
from pathlib import Path, PurePath
from types import ModuleType

import numpy as np

from regression_course.errors import CourseError
from regression_course.grading import code
from regression_course.grading.model import Json, Limits, Master
from regression_course.grading.sandbox import warming, wire
from regression_course.grading.sandbox.child import Child
from regression_course.grading.sandbox.confine import Confinement, die_with_parent
from regression_course.grading.sandbox.shell import Shell

_A_CLASS = 6  # processes, after which a longer warm-up is likely to pay


def fork(work: Callable[[], object]) -> int:
    """Do the work in a copy of this process, which ends with it or with this one."""
    parent, state = os.getpid(), random.getstate()
    if pid := os.fork():
        return pid
    try:
        die_with_parent(parent)
        random.setstate(state)  # Python reseeds after a fork; a regrade must draw the same
        work()
    except wire.WireError:
        pass
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(0)


@dataclass
class SharedSetup:
    """A fork server that has run a notebook's setup cells, and what they left."""

    forkserver: "ForkServer"
    heavy: "ForkServer"  # the same, with the slow libraries loaded
    sources: list[str]
    outputs: list[list[Json]]
    tools: set[str]  # the modules, functions and classes that they defined


class ForkServer:
    """The handle to a fork server. Any number of processes may use it at once."""

    def __init__(self, requests: socket.socket) -> None:
        self.requests = requests

    @classmethod
    def start(cls) -> "ForkServer":
        ours, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
        fork(lambda: _Server(theirs).start())
        theirs.close()
        return cls(ours)

    @contextmanager
    def configuring(self, limits: Limits, private: list[str], files: Path) -> Iterator[None]:
        """The server is ready when the block ends, so other work can be done meanwhile."""
        with wire.new_line(self.requests, "configure") as line:
            wire.send_bytes(line, pickle.dumps((limits, private, files)))
            yield
        line.close()

    @contextmanager
    def opening(
        self, master: Master, seconds: float, setups: dict[str, SharedSetup]
    ) -> Iterator[None]:
        """Run a notebook's setup cells during the block. If they can be shared, add to `setups`."""
        ours, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
        our_heavy, their_heavy = socket.socketpair(type=socket.SOCK_DGRAM)
        with wire.new_line(self.requests, "open", theirs, their_heavy) as line:
            wire.send_bytes(line, pickle.dumps((master.setup, seconds)))
            yield
        with line, suppress(wire.WireError):
            wire.receive(line)
            outputs, tools = pickle.loads(wire.receive_bytes(line))
            servers = ForkServer(ours), ForkServer(our_heavy)
            setups[master.name] = SharedSetup(*servers, master.setup, outputs, tools)

    def spawn(self, scratch: Path, figures: str) -> "Process":
        ours, theirs = socket.socketpair()
        with wire.new_line(self.requests, "spawn", theirs) as lifeline:
            wire.send_bytes(lifeline, pickle.dumps((scratch, figures)))
        process = Process(wire.receive(lifeline)["pid"], ours, lifeline)
        # The child speaks first, before any code of the student's has run.
        if failure := wire.receive(ours).get("failure"):
            raise CourseError(f"Grading stopped: students' code cannot be confined. {failure}")
        return process


@dataclass
class Process:
    """A confined child. Its fork server kills it as soon as the lifeline is let go."""

    pid: int
    channel: socket.socket
    lifeline: socket.socket

    def kill(self) -> None:
        with self.channel, self.lifeline, suppress(OSError):
            self.lifeline.shutdown(socket.SHUT_WR)
            self.lifeline.recv(1)  # the fork server hangs up when the child is gone


class _Server:
    def __init__(self, requests: socket.socket) -> None:
        self.requests = requests
        self.lifelines: dict[socket.socket, int] = {}
        self.spawned = 0

    def start(self) -> None:
        _keep_only(self.requests)
        self.shell = Shell.start()
        self.shell.execute(warming.FIRST_CELL)
        self.shell.reset()
        self.shell.user_ns["open"] = open  # ours, and not the wrapper that IPython puts there
        random.seed(0)
        np.random.seed(0)
        self.serve()

    def serve(self) -> None:
        gc.freeze()  # so that collections in children do not copy the parent's pages
        gc.enable()
        while True:
            for ready in select.select([self.requests, *self.lifelines], [], [])[0]:
                if ready is self.requests:
                    request, descriptors, _, _ = socket.recv_fds(ready, 100, 3)
                    with suppress(wire.WireError):
                        getattr(self, request.decode())(
                            *(socket.socket(fileno=number) for number in descriptors)
                        )
                else:
                    os.kill(self.lifelines[ready], signal.SIGKILL)
                    os.waitpid(self.lifelines.pop(ready), 0)
                    ready.close()

    def configure(self, line: socket.socket) -> None:
        with line:
            limits, private, self.files = pickle.loads(wire.receive_bytes(line))
            wire.send(line, {})
        sys.path[:] = [str(self.files), *filter(None, sys.path)]
        self.confinement = Confinement(limits, private, self.files)

    def open(self, line: socket.socket, requests: socket.socket, heavy: socket.socket) -> None:
        def work() -> None:
            _keep_only(line, requests, heavy)
            self.requests, self.lifelines, self.spawned = requests, {}, 0
            sources, seconds = pickle.loads(wire.receive_bytes(line))
            os.chdir(self.files)
            inherited = _descriptors()
            signal.setitimer(signal.ITIMER_REAL, seconds)  # ends this process
            outputs = [self.shell.execute(source)["outputs"] for source in sources]
            signal.setitimer(signal.ITIMER_REAL, 0)
            if self._can_be_shared(sources, outputs, _descriptors() - inherited):
                names = self.shell.user_ns.items()
                tools = {n for n, value in names if callable(value) or type(value) is ModuleType}
                with line:
                    wire.send_bytes(line, pickle.dumps((outputs, tools)))
                with heavy:
                    fork(lambda: self._serve_heavy(heavy))
                self.serve()

        with line, requests, heavy:
            wire.send(line, {})
            fork(work)

    def _serve_heavy(self, requests: socket.socket) -> None:
        _keep_only(requests)
        self.requests = requests
        select.select([requests], [], [])
        warming.load_heavy()
        self.serve()

    def _can_be_shared(
        self, sources: list[str], outputs: list[list[Json]], opened: set[int]
    ) -> bool:
        """Whether a fork in another folder would carry on as if it had run the cells itself."""
        nodes = (node for source in sources for node in code.statements(source))
        made = map(self.shell.user_ns.get, code.binds(n for n in nodes if not code.is_import(n)))
        texts = [str(value) for value in made if isinstance(value, str | PurePath)]
        return (
            not any(output["output_type"] == "error" for cell in outputs for output in cell)
            and threading.active_count() == 1
            and Path.cwd() == self.files
            and not any(str(self.files) in text for text in texts)
            and all(map(_is_for_reading, opened))
        )

    def spawn(self, lifeline: socket.socket, channel: socket.socket) -> None:
        scratch, figures = pickle.loads(wire.receive_bytes(lifeline))

        def work() -> None:
            try:
                _keep_only(channel)
                null = os.open(os.devnull, os.O_RDWR)
                for standard in (0, 1, 2):
                    os.dup2(null, standard)
                os.chdir(scratch)
                os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
                sys.path.append(str(scratch))
                sys.dont_write_bytecode = True
                invalidate_caches()
                self.shell.treat_figures(figures)
                self.confinement.apply(scratch)
            except Exception as error:
                wire.send(channel, {"failure": str(error)})
                return
            wire.send(channel, {})
            Child(self.shell, channel).serve()

        with channel:
            self.lifelines[lifeline] = fork(work)
        wire.send(lifeline, {"pid": self.lifelines[lifeline]})
        self.spawned += 1
        if self.spawned == _A_CLASS and "plt" in self.shell.user_ns:  # students draw here
            warming.draw_rarer_things()
            gc.freeze()


def _descriptors() -> set[int]:
    listed = map(int, os.listdir("/dev/fd"))
    return {number for number in listed if os.path.exists(f"/dev/fd/{number}")}


def _is_for_reading(descriptor: int) -> bool:
    mode = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE
    return stat.S_ISREG(os.fstat(descriptor).st_mode) and mode == os.O_RDONLY


def _path_of(descriptor: int) -> str:
    if sys.platform == "darwin":  # where opening /dev/fd/N would share the file position
        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return f"/dev/fd/{descriptor}"


def _keep_only(*channels: socket.socket) -> None:
    """Give up what was inherited. Fonts stay open, each with a file position of its own.

    The numbers stay taken: an inherited object that closes its own must not close another's.
    """
    for number in _descriptors() - {0, 1, 2, *(channel.fileno() for channel in channels)}:
        reading = _is_for_reading(number)
        fresh = os.open(_path_of(number) if reading else os.devnull, os.O_RDONLY)
        if reading:
            os.lseek(fresh, os.lseek(number, 0, os.SEEK_CUR), os.SEEK_SET)
        os.dup2(fresh, number)
        os.close(fresh)
