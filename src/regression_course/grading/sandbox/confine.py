"""Take away a process's rights, with Landlock, seccomp and resource limits."""

import ctypes
import errno
import os
import signal
import struct
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from regression_course.errors import CourseError
from regression_course.grading.model import Limits

_SYSTEM = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /etc/ld.so.cache /etc/localtime
    /usr/share/fonts /usr/share/zoneinfo /sys/devices/system/cpu /proc/cpuinfo /proc/meminfo
    /dev/urandom /dev/random /dev/zero
"""
_OWN = [Path("/proc/self", name) for name in ("maps", "statm", "status")]  # scikit-learn looks here
# Missing on purpose: new processes, sockets, signals to anyone, links, and memory or disk
# that the limits would not count. Landlock decides which files these calls may reach.
_ALLOWED = """
    read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    creat stat fstat lstat newfstatat statx statfs fstatfs access faccessat
    faccessat2 readlink readlinkat getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir
    unlink unlinkat rename renameat renameat2 ftruncate fsync fdatasync sendfile umask
    mmap munmap mremap mprotect madvise brk futex membarrier rseq set_robust_list
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer getitimer
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    sendto recvfrom getsockname nanosleep clock_nanosleep clock_gettime clock_getres
    gettimeofday time times getrusage getrandom uname sysinfo getcpu sched_yield
    sched_getaffinity getpid gettid getppid getuid geteuid getgid getegid exit exit_group
"""
# shutil.copy and friends call these. They report success and do nothing.
_IGNORED = "chmod fchmod fchmodat utimensat flock listxattr llistxattr flistxattr"
_FCNTL = (0, 1, 2, 3, 5, 6, 7, 1030)  # duplicate, flags and locks; never F_SETOWN, which signals
_IOCTL = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)  # isatty, non-blocking, close-on-exec
_CLONE_THREAD, _STREAM_SOCKET = 0x10000, 1
_SET_PARENT_DEATH_SIGNAL, _SET_SECCOMP, _SECCOMP_FILTER = 1, 22, 2
_CAPABILITY_VERSION = 0x20080522

WAYS_FORWARD = (
    "Grade on Linux 5.13 or later with Landlock switched on and libseccomp installed (on "
    "Windows or macOS, in WSL 2 or a Linux virtual machine), or on Dask workers that have it. "
    "To run students' code with all of your own rights instead, set "
    "c.Grader.allow_unconfined = True in nbgrader_config.py."
)


def obstacle() -> str | None:
    """Why this host cannot confine, or None if it can."""
    if sys.platform != "linux":
        return f"confinement needs Linux, and this is {sys.platform}"
    import py_landlock

    try:
        py_landlock.get_abi_version()
    except (py_landlock.LandlockError, OSError) as error:
        return f"the kernel offers no Landlock ({error})"
    try:
        import pyseccomp  # noqa: F401
    except (OSError, RuntimeError) as error:
        return f"libseccomp is missing ({error})"
    return None


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def die_with_parent(parent: int) -> None:
    if sys.platform == "linux":
        _check(_libc().prctl(_SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(signal.SIGKILL)))
    if os.getppid() != parent:
        os._exit(1)


def limit_memory(megabytes: int) -> None:
    """Let the address space grow by this much and no more."""
    import resource

    if sys.platform == "linux":
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        _set_limit(resource.RLIMIT_AS, pages * resource.getpagesize() + megabytes * 2**20)


def limit_cpu(seconds: float) -> None:
    """Have the kernel end this process when it has computed for so long."""
    import resource

    _set_limit(resource.RLIMIT_CPU, int(seconds))


def _set_limit(kind: int, value: int) -> None:
    import resource

    _, hard = resource.getrlimit(kind)
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    resource.setrlimit(kind, (value, value))


class Confinement:
    """Prepared once, in the warm parent; applied in each child."""

    def __init__(self, limits: Limits, private: list[str], shared: Path) -> None:
        import numpy

        self.limits = limits
        if limits.confined:
            obstacle()  # loads the libraries, which takes longer than confining a child does
            self.readable = [*readable_paths([Path(path).resolve() for path in private]), shared]
            self.samples = [Path(os.__file__), Path(numpy.__file__), shared]
            self.filter = _system_call_filter()

    def apply(self, scratch: Path) -> None:
        import resource

        limit_memory(self.limits.memory_mb)
        _set_limit(resource.RLIMIT_FSIZE, self.limits.disk_mb * 2**20)
        _set_limit(resource.RLIMIT_NOFILE, 256)
        _set_limit(resource.RLIMIT_CORE, 0)
        if self.limits.confined:
            self._restrict_files(scratch)
            _check(_libc().capset(struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24)))
            code = ctypes.create_string_buffer(self.filter)
            program = struct.pack("HP", len(self.filter) // 8, ctypes.addressof(code))
            _check(_libc().prctl(_SET_SECCOMP, ctypes.c_ulong(_SECCOMP_FILTER), program))
            self._try_allowed(scratch)

    def _try_allowed(self, scratch: Path) -> None:
        """On some file systems Landlock takes the rules, and then denies what they allow."""
        for path in (*self.samples, scratch):
            try:
                os.close(os.open(path, os.O_RDONLY))
            except PermissionError:
                raise CourseError(
                    f"Confined code cannot read {path}, so right answers would fail. That happens "
                    "on a folder shared from another system, such as /mnt/c in WSL. Keep Python's "
                    "environment and the folder for temporary files on a Linux disk."
                ) from None

    def _restrict_files(self, scratch: Path) -> None:
        from py_landlock import AccessFs as Access
        from py_landlock import Landlock

        rules = Landlock(strict=False)  # seccomp closes what older kernels' Landlock leaves open
        read, write = Access.READ_FILE, Access.WRITE_FILE | Access.TRUNCATE
        for path in filter(Path.exists, [*self.readable, *_OWN]):
            rules.add_path_rule(path, access=read | Access.READ_DIR if path.is_dir() else read)
        rules.add_path_rule(os.devnull, access=read | write)
        manage = Access.MAKE_REG | Access.MAKE_DIR | Access.REMOVE_FILE | Access.REMOVE_DIR
        rules.add_path_rule(scratch, access=read | write | manage | Access.READ_DIR | Access.REFER)
        rules.apply()


def readable_paths(private: list[Path]) -> list[Path]:
    """Python, its packages and the system's libraries, less the private paths."""
    homes = [Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve()]
    libraries = [home / name for home in homes for name in ("lib", "lib64")]
    wanted = {path.resolve() for path in (*map(Path, _SYSTEM.split() + sys.path), *libraries)}
    paths = [
        part
        for path in wanted
        # The environment may be inside the course's folder; nothing else in there is for students.
        if any(map(path.is_relative_to, libraries)) or not any(map(path.is_relative_to, private))
        for part in _without(path, private)
        if part.exists()
    ]
    return sorted(path for path in paths if not any(other in path.parents for other in paths))


def _without(path: Path, private: list[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder that holds a private path is allowed piece by piece."""
    if path in private:
        return
    if not any(secret.is_relative_to(path) for secret in private):
        yield path
    elif path.is_dir():
        for entry in path.iterdir():
            if not entry.is_symlink():
                yield from _without(entry, private)


def _system_call_filter() -> bytes:
    import pyseccomp as seccomp
    from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg

    rules = seccomp.SyscallFilter(ERRNO(errno.EPERM))
    # Landlock before Linux 6.2 lets a file be emptied by opening it read-only with O_TRUNC.
    for call, flags in (("open", 1), ("openat", 2)):
        for mask, value in ((os.O_TRUNC, 0), (3, os.O_WRONLY), (3, os.O_RDWR)):
            rules.add_rule(ALLOW, call, Arg(flags, MASKED_EQ, mask, value))
    for call in _ALLOWED.split():
        rules.add_rule(ALLOW, call)
    for call in _IGNORED.split():
        rules.add_rule(ERRNO(0), call)
    for call, commands in (("fcntl", _FCNTL), ("ioctl", _IOCTL)):
        for command in commands:
            rules.add_rule(ALLOW, call, Arg(1, MASKED_EQ, 0xFFFFFFFF, command))
    rules.add_rule(ALLOW, "clone", Arg(0, MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    rules.add_rule(ERRNO(errno.ENOSYS), "clone3")  # its flags are out of sight; libc falls back
    rules.add_rule(ALLOW, "socketpair", Arg(1, MASKED_EQ, 0xF, _STREAM_SOCKET))  # for asyncio
    rules.add_rule(ALLOW, "prlimit64", Arg(0, EQ, 0))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


def _check(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
