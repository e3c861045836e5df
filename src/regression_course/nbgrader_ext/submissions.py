"""Read a student's folder in submitted/, trusting nothing in it."""

import fnmatch
import hashlib
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from dateutil import parser, tz

MAX_BYTES = 100 * 2**20
MAX_FILES = 2000
MAX_DEPTH = 20
TIMESTAMP = "timestamp.txt"
RECEIPTS = (TIMESTAMP, "submission_secret.txt")  # written by the exchange, not by the student
# In a shared exchange a student can swap a file for a link or a pipe while it is being collected.
_NO_LINKS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
LITTER = re.compile(
    "|".join(
        fnmatch.translate(pattern)
        for pattern in (".*", "__pycache__", "__MACOSX", "*.pyc", "Thumbs.db", "venv", "feedback")
    )
)


@dataclass
class Submission:
    files: dict[str, bytes] = field(default_factory=dict)  # by relative POSIX path
    receipts: dict[str, bytes] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)  # links and other things that are no file
    refusal: str = ""  # why none of the files was read

    @cached_property
    def digest(self) -> str:
        """Changes when the work does, but not when the same work is handed in again."""
        return digest_files(self.files)

    @property
    def fingerprint(self) -> str:
        """Changes with anything that grading reads, the time of handing in among it."""
        parts = [self.digest, digest_files(self.receipts), self.refusal, *self.skipped]
        return hashlib.sha256(ascii(parts).encode()).hexdigest()

    def timestamp(self) -> datetime | None:
        """When it was handed in, in naive UTC like the gradebook. ValueError if unreadable."""
        if TIMESTAMP not in self.receipts:
            return None
        text = self.receipts[TIMESTAMP].decode("utf-8-sig", "replace").strip()
        if not re.match(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d", text):
            raise ValueError(f"{text[:40]!r} is not a date and time")
        try:
            clock, _, zone = text.rpartition(" ")
            if re.fullmatch(r"[A-Z]\w+(/[\w+-]+)+", zone):  # such as America/Los_Angeles
                moment = parser.parse(clock).replace(tzinfo=ZoneInfo(zone))
            else:
                moment = parser.parse(text, tzinfos=_zone)
            return moment.astimezone(UTC).replace(tzinfo=None)
        except (OverflowError, ValueError, KeyError, OSError) as error:
            raise ValueError(f"{text[:40]!r} is not a date and time") from error

    def known_timestamp(self) -> datetime | None:
        """For callers to whom an unreadable time is as good as none."""
        try:
            return self.timestamp()
        except ValueError:
            return None


def _zone(name: str | None, offset: int | None) -> object:
    zone = offset if offset is not None else tz.gettz(name or "UTC")
    if zone is None:
        raise ValueError(f"unknown time zone {name}")
    return zone


def digest_files(files: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(f"{name!a} {len(content)}\n".encode())
        digest.update(content)
    return digest.hexdigest()


def read_submission(folder: Path) -> Submission:
    """The folder's regular files. Links are never followed: one could lead into source/."""
    submission = Submission()
    if folder.is_symlink():
        return Submission(refusal="The submission's folder is a link, and links are not followed.")
    try:
        size = 0
        for name, entry, parent in _walk(str(folder), None, "", MAX_DEPTH):
            status = entry.stat(follow_symlinks=False)
            size += status.st_size
            if size > MAX_BYTES:
                raise ValueError(f"is larger than {MAX_BYTES // 2**20} MB")
            if len(submission.files) + len(submission.skipped) >= MAX_FILES:
                raise ValueError(f"has more than {MAX_FILES} files")
            if stat.S_ISREG(status.st_mode):
                with open(os.open(entry.name, _NO_LINKS, dir_fd=parent), "rb") as file:
                    kept = submission.receipts if name in RECEIPTS else submission.files
                    kept[name] = file.read(status.st_size)
            else:
                submission.skipped.append(name)
    except ValueError as error:
        return Submission(receipts=submission.receipts, refusal=f"The submission {error}.")
    except OSError as error:
        return Submission(refusal=f"The submission cannot be read: {error.strerror}.")
    return submission


def _walk(
    folder: str, parent: int | None, prefix: str, depth: int
) -> Iterator[tuple[str, os.DirEntry[str], int]]:
    """Each entry's relative path, the entry, and the descriptor of the folder that holds it."""
    if depth == 0:
        raise ValueError(f"has folders more than {MAX_DEPTH} deep")
    here = os.open(folder, _NO_LINKS | os.O_DIRECTORY, dir_fd=parent)
    try:
        for entry in sorted(os.scandir(here), key=lambda e: (e.name not in RECEIPTS, e.name)):
            if LITTER.match(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(entry.name, here, f"{prefix}{entry.name}/", depth - 1)
            else:
                yield prefix + entry.name, entry, here
    finally:
        os.close(here)
