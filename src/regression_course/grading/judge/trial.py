"""One run of one test, by the judge or inside the student's process."""

import math
import re
import zlib
from dataclasses import dataclass, field

from regression_course.grading.model import MasterCell

MISTAKE = re.compile(r"^[ \t]*Mistake: (.{1,100}?)[ \t]*$", re.MULTILINE)


@dataclass
class Trial:
    score: float | None  # out of `worth`; None if the test could not be run this way
    message: str = ""  # what the student may read
    mistakes: list[str] = field(default_factory=list)
    failed_visibly: bool = False  # in the part that students can run
    obstacle: str = ""  # what may have been in the way; completes "The work ..."
    stopped: bool = False  # by a limit that another run would meet too
    # The rest is what only the judge can tell.
    blind: str = ""  # why it could not run the test; completes "The judge ..."
    public: str = ""  # what the part that students can run has said
    raised_in_hidden: bool = False
    withheld: bool = False  # it has no score yet, because its hidden part calls the student's code
    foreign: set[str] = field(default_factory=set)  # the libraries whose objects it met


def worth(cell: MasterCell) -> float:
    """A test with no points is tried as if it had one, so that a pass differs from a failure."""
    return cell.points or 1.0


def clamped(result: float, cell: MasterCell) -> float:
    """The score of a test that ends in a number: nbgrader's partial credit, kept within bounds."""
    if not cell.points:
        return worth(cell)
    within = min(max(result, 0), cell.points)
    return 0.0 if math.isnan(within) else float(within)


def mistakes_in(message: str) -> list[str]:
    return list(dict.fromkeys(MISTAKE.findall(message)))


def seed_for(cell: MasterCell, seed: int) -> int:
    """Differs by student and by test, and not by run."""
    return zlib.crc32(f"{seed} {cell.grade_id}".encode())
