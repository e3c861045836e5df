"""Arguments and steps that several commands have in common."""

from collections.abc import Iterable
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from regression_course.nbgrader_ext.course.folder import Course

Assignment = Annotated[str, typer.Argument(help="The assignment's folder name in source/.")]
Students = Annotated[list[str] | None, typer.Argument(help="Ids, email addresses or full names.")]
Encoding = Annotated[
    str | None, typer.Option(help="Of a CSV file that is not Unicode, such as cp1251.")
]
MissingAsZero = Annotated[
    bool, typer.Option("--missing-as-zero", help="Give overdue missing work a 0.")
]


def find_course() -> "Course":
    from regression_course.nbgrader_ext.course.folder import Course

    return Course.find()


def course_with(assignment: str) -> tuple["Course", str]:
    course = find_course()
    return course, course.assignments(assignment)[0]


def zero_after(course: "Course", missing_as_zero: bool) -> timedelta | None:
    """How long after a student's due date missing work becomes a 0."""
    from regression_course.classroom.deadlines import Deadlines

    return timedelta(minutes=Deadlines.of(course.config).grace_minutes) if missing_as_zero else None


def say(lines: Iterable[str]) -> None:
    """Print lines that may quote students' file names, which must not steer the terminal."""
    for line in lines:
        typer.echo("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line))
