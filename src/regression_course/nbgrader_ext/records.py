"""What the grader knows beyond nbgrader's scores, in one extra table of the gradebook.

A record is committed together with its submission's grades, so the two always agree.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

from nbgrader.api import Assignment, Gradebook, SubmittedAssignment
from sqlalchemy import Column, MetaData, String, Table, Text, delete, insert, select

from regression_course.grading.results import Outcome, Status, Verdict

TABLE = Table(
    "course_record",
    MetaData(),
    Column("submission_id", String(32), primary_key=True),
    Column("record", Text, nullable=False),
)


@dataclass
class Record:
    """The last grading of one student's assignment."""

    fingerprint: str  # of everything that the grades depend on
    work: str  # `Submission.digest` of what was graded
    notebooks: dict[str, Outcome]
    problems: list[str] = field(default_factory=list)  # of the folder, not of one notebook
    lateness_known: bool = True

    @property
    def causes(self) -> list[str]:
        """Why the submission needs attention; empty if it does not."""
        return self.problems + [p for nb in self.notebooks.values() for p in nb.problems]

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict for outcome in self.notebooks.values() for verdict in outcome.verdicts]

    @property
    def score(self) -> float:
        """What the tests gave, without manual marks or penalties."""
        return round(sum(verdict.score or 0 for verdict in self.verdicts), 6)

    @property
    def points(self) -> float:
        return sum(verdict.points for verdict in self.verdicts)

    @property
    def undecided(self) -> float:
        """The points that no test decided."""
        return sum(verdict.points for verdict in self.verdicts if verdict.score is None)

    @property
    def readable(self) -> bool:
        return all(outcome.readable for outcome in self.notebooks.values())

    @property
    def status(self) -> Status:
        if self.causes:
            return Status.ATTENTION
        mended = any(outcome.repairs for outcome in self.notebooks.values())
        return Status.REPAIRED if mended else Status.GRADED


def read_records(gradebook: Gradebook, assignment: str) -> dict[str, Record]:
    """Each graded student's record, by student id."""
    return dict(each_record(gradebook, assignment))


def each_record(
    gradebook: Gradebook, assignment: str, students: list[str] | None = None
) -> Iterator[tuple[str, Record]]:
    TABLE.create(gradebook.db.connection(), checkfirst=True)
    query = (
        select(SubmittedAssignment.student_id, TABLE.c.record)
        .join(TABLE, TABLE.c.submission_id == SubmittedAssignment.id)
        .join(Assignment, Assignment.id == SubmittedAssignment.assignment_id)
        .where(Assignment.name == assignment)
    )
    if students is not None:
        query = query.where(SubmittedAssignment.student_id.in_(students))
    for student, text in gradebook.db.execute(query.execution_options(yield_per=100)):
        yield student, _parse(text)


def write_record(gradebook: Gradebook, submission_id: str, record: Record) -> None:
    """Store a record in the open transaction. Reading has made the table."""
    gradebook.db.execute(delete(TABLE).where(TABLE.c.submission_id == submission_id))
    row = {"submission_id": submission_id, "record": json.dumps(asdict(record))}
    gradebook.db.execute(insert(TABLE), row)


def _parse(text: str) -> Record:
    fields = json.loads(text)
    for name, outcome in fields["notebooks"].items():
        outcome["verdicts"] = [Verdict(**verdict) for verdict in outcome["verdicts"]]
        fields["notebooks"][name] = Outcome(**outcome)
    return Record(**fields)
