"""Calls to the operating system's own tools."""

import os
import pwd
import socket
import subprocess
from collections.abc import Sequence
from pathlib import Path

from regression_course.errors import CourseError

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def run(*command: str | Path, text: str = "", account: str | None = None) -> str:
    """A command's output. With `account`, it runs as that account, in a bare environment."""
    folders = filter(os.path.isabs, (*os.get_exec_path(), *SYSTEM_PATH.split(":")))
    env = {**os.environ, "PATH": ":".join(folders)}
    entry = pwd.getpwnam(account) if account else None
    done = subprocess.run(
        command,
        input=text,
        capture_output=True,
        text=True,
        cwd="/",
        env={"PATH": SYSTEM_PATH, "HOME": entry.pw_dir} if entry else env,
        user=entry.pw_uid if entry else None,
        group=entry.pw_gid if entry else None,
        extra_groups=os.getgrouplist(entry.pw_name, entry.pw_gid) if entry else None,
    )
    if done.returncode:
        output = (done.stderr or done.stdout).strip()[-3000:]
        raise CourseError(f"{Path(command[0]).name} failed:\n{output}")
    return done.stdout


def give(paths: Sequence[Path], uid: int, gid: int) -> None:
    """Hand over whatever in these trees is someone else's. Links are not followed."""
    chown = ["-execdir", "chown", "--no-dereference", f"{uid}:{gid}", "{}", "+"]
    if paths:
        run("find", *paths, "-ignore_readdir_race", "!", "-uid", str(uid), *chown)


def barrier(path: Path) -> Path | None:
    """The first folder on the way to `path` that other accounts cannot pass."""
    folders = (folder for folder in reversed(path.parents) if folder.exists())
    return next((folder for folder in folders if not folder.stat().st_mode & 0o001), None)


def listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(5)
        return probe.connect_ex(("127.0.0.1", port)) == 0


def require_root(what: str) -> None:
    if os.geteuid() != 0:
        raise CourseError(f"Only root can {what}. Run the command again with sudo.")
