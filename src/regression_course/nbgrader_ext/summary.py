"""What `nbgrader autograde` remembers of each student, and says at the end."""

import json
from collections import Counter
from logging import Logger
from typing import NamedTuple

from regression_course.grading.results import Status
from regression_course.nbgrader_ext.records import Record


class Standing(NamedTuple):
    """A record without its messages, so that a large class takes little memory."""

    fingerprint: str
    work: str
    score: float
    total: str
    status: Status
    causes: str

    @classmethod
    def of(cls, record: Record) -> "Standing":
        by_hand = f" ({record.undecided:g} by hand)" if record.undecided else ""
        total = f"{record.score:g}/{record.points:g}{by_hand}" if record.readable else "no score"
        causes = " ".join(record.causes)
        return cls(record.fingerprint, record.work, record.score, total, record.status, causes)


def shown(text: str) -> str:
    """Students choose their files' names; a terminal must not take them for commands."""
    return text if text.isprintable() else json.dumps(text)


def summarise(
    log: Logger, before: dict[str, Standing], after: dict[str, Standing], outdated: list[str]
) -> None:
    counts = Counter(standing.status for standing in after.values())
    log.info("%s.", ", ".join(f"{counts[status]} {status}" for status in Status))
    moved = [
        f"{shown(student)}: {old.total} -> {new.total}"
        for student, new in after.items()
        if (old := before.get(student)) and old.work == new.work and old.score != new.score
    ]
    if moved:
        log.info("Marks that moved:\n  %s", "\n  ".join(moved))
    if outdated:
        names = ", ".join(map(shown, outdated))
        log.warning("Manual marks given to earlier work, to confirm in formgrader: %s", names)
    if causes := [f"{shown(s)}: {shown(new.causes)}" for s, new in after.items() if new.causes]:
        log.warning("These need your attention:\n  %s", "\n  ".join(causes))
