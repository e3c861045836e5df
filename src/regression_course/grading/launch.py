"""Start grading servers. This imports little, so that one can start before nbgrader has loaded."""

import os
import signal
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from regression_course.files import remove

Server = tuple[Path, socket.socket, subprocess.Popen]  # its folder, the line to it, its process

_INHERITED = ("LD_LIBRARY_PATH", "TZ", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
# Modules are never garbage, so the collector is off until the server has loaded them.
_START = "import gc; gc.disable(); from regression_course.grading.server import main; main()"
_spares: list[Server] = []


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
        "VECLIB_MAXIMUM_THREADS": "1",  # with more, macOS's Accelerate can crash after a fork
        "JOBLIB_MULTIPROCESSING": "0",  # scikit-learn's n_jobs then needs no new process
        "MALLOC_ARENA_MAX": "1",  # each arena would count as 64 MB against the memory limit
    }


def _start_server() -> Server:
    root = Path(tempfile.mkdtemp(prefix="grading-")).resolve()
    control, theirs = socket.socketpair()
    with theirs:
        server = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(theirs.fileno()), root],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            cwd=root,
            env=_environment(root),
            start_new_session=True,
        )
    return root, control, server


def take_server() -> Server:
    """A server that waits to be sent an assignment."""
    return _spares.pop() if _spares else _start_server()


def start_spare() -> None:
    """Let the next server load its libraries while the assignment is still being read."""
    if not _spares:
        _spares.append(_start_server())


@contextmanager
def with_spare() -> Iterator[None]:
    start_spare()
    try:
        yield
    finally:
        while _spares:  # there was nothing to grade
            root, control, server = _spares.pop()
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()
            control.close()
            remove(root)
