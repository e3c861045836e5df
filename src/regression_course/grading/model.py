"""What goes into grading and what comes out. All of it can travel to another machine."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from regression_course.grading.results import Outcome

Json = dict[str, Any]


class Role(Enum):
    GIVEN = auto()  # an ordinary cell, which the student may change
    LOCKED = auto()
    ANSWER = auto()
    TEST = auto()


@dataclass(eq=False)
class MasterCell:
    """One cell of the instructor's notebook."""

    role: Role
    kind: str  # code, markdown or raw
    id: str
    source: str  # with its solution or hidden tests
    released: str  # as students get it
    grade_id: str = ""
    points: float | None = None  # None if the cell is not graded
    hidden_lines: frozenset[int] = frozenset()  # of `source`, counted from 1
    metadata: Json = field(default_factory=dict)
    attachments: Json = field(default_factory=dict)

    @property
    def is_picture(self) -> bool:
        """The instructor's word that this cell draws and does nothing else."""
        return self.role is Role.LOCKED and "picture" in self.metadata.get("tags", [])


@dataclass(eq=False)
class Master:
    """The instructor's notebook."""

    name: str
    cells: list[MasterCell]
    metadata: Json = field(default_factory=dict)

    @property
    def opening(self) -> list[str]:
        """The code before the first answer or test, which is the same for most students."""
        code = [cell for cell in self.cells if cell.kind == "code"]
        ends = (i for i, cell in enumerate(code) if cell.role in (Role.ANSWER, Role.TEST))
        return [cell.released for cell in code[: next(ends, len(code))]]


@dataclass(frozen=True)
class Limits:
    cell_seconds: float = 30
    notebook_seconds: float = 300
    memory_mb: int = 1024
    disk_mb: int = 100
    confined: bool = True


@dataclass
class Assignment:
    name: str
    masters: list[Master]
    files: dict[str, bytes] = field(default_factory=dict)  # released beside the notebooks
    editable: dict[str, bytes] = field(default_factory=dict)  # likewise, but the student's counts
    limits: Limits = Limits()
    private: list[str] = field(default_factory=list)  # paths that students' code must not read


@dataclass
class Job:
    """One student's work."""

    student: str
    files: dict[str, bytes]
    refusal: str = ""  # why the files could not be read
    # By notebook, the tests that the instructor's solution fails. They fail no student.
    faulty_tests: dict[str, list[str]] = field(default_factory=dict)
    candid: bool = False  # for the instructor's own trials: say all about a hidden test's failure
    draw: bool = True  # False for trials whose figures nobody will look at


@dataclass
class Graded:
    """One notebook after grading."""

    outcome: Outcome
    notebook: bytes  # repaired, run and safe to show
    unanswered: list[str] = field(default_factory=list)  # grade ids of untouched answers
    final: bool = True  # False: the grader itself failed, so the next run tries again
