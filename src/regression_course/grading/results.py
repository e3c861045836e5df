"""What grading says about a submission."""

from dataclasses import dataclass, field
from enum import StrEnum

NOT_ATTEMPTED = "not attempted"  # among the names of mistakes


class Status(StrEnum):
    GRADED = "graded"
    REPAIRED = "graded with repairs"
    ATTENTION = "needs attention"


@dataclass
class Verdict:
    """The outcome of one graded cell."""

    name: str  # the cell's grade id
    points: float
    score: float | None  # None: a person has to decide
    mistakes: list[str] = field(default_factory=list)  # short names, fit for counting
    message: str = ""  # what the student may read

    @property
    def falls_short(self) -> bool:
        return self.score is not None and self.score < self.points


@dataclass
class Outcome:
    """The outcome of one notebook."""

    verdicts: list[Verdict] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # causes that need the instructor
    readable: bool = True  # False: nothing could be graded, and `problems` says why
