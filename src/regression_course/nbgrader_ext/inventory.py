"""What is in submitted/ now, without reading again what has not been touched.

A term of a large class is gigabytes in small files. A folder's digest is kept in .course/ with
its files' sizes and times, the change time among them, which no copy or edit can preserve.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from regression_course.classroom.output import save
from regression_course.errors import CourseError
from regression_course.nbgrader_ext.course import Course
from regression_course.nbgrader_ext.submissions import MAX_FILES, Submission, read_submission

SETTLED_NS = 2 * 10**9  # within one tick of a file system's clock, a second change could hide


class Folder(NamedTuple):
    digest: str
    timestamp: datetime | None
    timestamp_readable: bool
    fingerprint: str


def take_inventory(course: Course, assignment: str, students: Iterable[str]) -> dict[str, Folder]:
    path = course.root / ".course" / f"inventory-{assignment}.json"
    known = {}  # by student: the signature, then the fields of `Folder`
    with suppress(OSError, ValueError):
        known = json.loads(path.read_bytes())
    found, learnt = {}, {}
    for student in students:
        folder = course.folder("submitted", assignment, student)
        signature = _signature(folder)
        match known.get(student):
            case [seen, digest, written, readable, fingerprint] if seen == signature:
                timestamp = written and datetime.fromisoformat(written)
                found[student] = Folder(digest, timestamp, readable, fingerprint)
            case _:
                submission = read_submission(folder)
                found[student] = _summary(submission)
                if signature and not submission.refusal:  # another user might be able to read it
                    learnt[student] = [signature, *found[student]]
    if learnt:
        with suppress(CourseError, OSError):  # looking needs no right to write
            course.workspace()
            save(path, json.dumps(known | learnt, default=str).encode())
    return found


def _summary(submission: Submission) -> Folder:
    try:
        return Folder(submission.digest, submission.timestamp(), True, submission.fingerprint)
    except ValueError:
        return Folder(submission.digest, None, False, submission.fingerprint)


def _signature(folder: Path) -> str | None:
    """Changes with anything in the folder. None if that cannot be relied on."""
    settled = time.time_ns() - SETTLED_NS
    pending = [str(folder)]
    facts: list[str] = []
    try:
        if folder.is_symlink():
            return None
        while pending:
            for entry in list(os.scandir(pending.pop())):
                status = entry.stat(follow_symlinks=False)
                if status.st_ctime_ns > settled or len(facts) > MAX_FILES:
                    return None
                facts.append(
                    f"{entry.path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
                )
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
    except OSError:
        return None
    return hashlib.sha256(os.fsencode("\0".join(facts))).hexdigest()
