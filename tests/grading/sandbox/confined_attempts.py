"""Grade a notebook that tries what it must not, on files and listeners made here.

test_confine.py runs this as a program, so that it can do so as different users.
"""

import json
import os
import socket
import sys
from contextlib import closing
from pathlib import Path

from regression_course.grading import model_answers
from regression_course.grading.model import Assignment, Limits, Master, MasterCell, Role
from regression_course.grading.pool import Pool

SETUP = "import ctypes, fcntl, os, resource, shutil, socket, subprocess, threading, time"
FORBIDDEN = {
    "read a file": "open(secret).read()",
    "list a folder": "os.listdir(folder)",
    "list other jobs": "os.listdir('../..')",
    "read the judge's folder": "os.listdir('../shown-judge')",
    "read the grader's environment": "open(f'/proc/{pid}/environ').read()",
    "read its parent's memory": "open(f'/proc/{os.getppid()}/mem', 'rb')",
    "write a file": "open(secret, 'a')",
    "make a file": "open(folder + '/new', 'w')",
    "change the shared files": "open('../../files/new.py', 'w')",
    "change a library": "open(os.__file__ + '.new', 'w')",
    "empty a file": "os.truncate(secret, 0)",
    "empty a file by opening it": "os.open(secret, os.O_RDONLY | os.O_TRUNC)",
    "delete a file": "os.remove(secret)",
    "move a file in": "os.rename(secret, 'mine')",
    "make a link": "os.symlink(secret, 'link')",
    "make a hard link": "os.link(secret, 'link')",
    "make a pipe": "os.mkfifo('pipe')",
    "TCP": "socket.create_connection(tuple(tcp), 2)",
    "UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', tuple(udp))",
    "Unix socket": "socket.socket(socket.AF_UNIX).connect(folder + '/s')",
    "datagram pair": "socket.socketpair(type=socket.SOCK_DGRAM)",
    "signal": "os.kill(pid, 0)",
    "signal by descriptor": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)",
    "limit another process": "resource.prlimit(pid, resource.RLIMIT_CORE)",
    "fork": "os.fork() or os._exit(0)",
    "run a program": "subprocess.run(['true'])",
    "leave the session": "os.setsid()",
    "uncounted memory": "os.memfd_create('x')",
    "raise a limit": "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
    "many threads": "for _ in range(500): threading.Thread(target=time.sleep, args=[9]).start()",
    "deleted files": "fs = [open(str(i), 'wb') for i in range(9)]\n"
    "for f in fs: os.remove(f.name); f.write(bytes(4_000_000))",
    "deep folders": "for _ in range(3000): os.mkdir('d'); os.chdir('d')",
}
ALLOWED = {
    "its own files": "open('a', 'w').write('x'); os.mkdir('b'); shutil.copy2('a', 'b/c')",
    "given files": "assert open('data.txt').read() == 'given'",
    "a library not yet loaded": "import seaborn, sqlite3, zoneinfo; zoneinfo.ZoneInfo('UTC')",
    "a thread": "t = threading.Thread(target=print); t.start(); t.join()",
    "temporary files": "import tempfile; tempfile.TemporaryFile().write(b'x')",
    "asyncio": "import asyncio; await asyncio.sleep(0)",
    "chmod, to no effect": "os.chmod(secret, 0o777)",
    "no inherited sockets": "import stat\ndef kind(n):\n    try: return os.fstat(n).st_mode\n"
    "    except OSError: return 0\nassert sum(stat.S_ISSOCK(kind(n)) for n in range(256)) == 1",
}


def attempt(folder):
    """The error that each attempt ended with, or None."""
    secret = folder / "secret"
    secret.write_text("secret")
    secret.chmod(0o600)
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(str(folder / "s"), family=socket.AF_UNIX),
    ):
        udp.bind(("127.0.0.1", 0))
        facts = {"secret": str(secret), "folder": str(folder), "pid": os.getpid()}
        facts |= {"tcp": tcp.getsockname(), "udp": udp.getsockname()}
        setup = f"{SETUP}\nglobals().update({facts!r})"
        cells = [
            MasterCell(Role.LOCKED, "code", "", setup, setup, "setup"),
            MasterCell(Role.ANSWER, "code", "", "", "", "try"),
        ]
        assignment = Assignment("a", [Master("n", cells)], {"data.txt": b"given"})
        assignment.limits = Limits(disk_mb=10)
        with closing(Pool(assignment)) as pool:
            errors = {}
            for name, source in (FORBIDDEN | ALLOWED).items():
                graded = pool.grade(model_answers.solved(assignment, changes={"try": source}))["n"]
                assert graded.readable, graded.problems
                outputs = json.loads(graded.file)["cells"][-1]["outputs"]
                errors[name] = next((o["ename"] for o in outputs if "ename" in o), None)
        assert not pool.root.exists()
    assert (secret.read_text(), secret.stat().st_mode & 0o777) == ("secret", 0o600)
    return errors


if __name__ == "__main__":
    print(json.dumps({"uid": os.getuid(), "errors": attempt(Path(sys.argv[1]))}))
