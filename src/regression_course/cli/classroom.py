"""Commands for teaching a class: roster, deadlines, marks."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from regression_course.cli.shared import (
    Assignment,
    Encoding,
    MissingAsZero,
    Students,
    course_with,
    find_course,
    say,
    zero_after,
)
from regression_course.errors import CourseError

app = typer.Typer()

Who = Annotated[str, typer.Argument(help="The student's id, email address or full name.")]
WITH_OFFSETS = {"ignore_unknown_options": True}  # the -0500 after a time is no option


class Format(StrEnum):
    TABLE = "table"
    CANVAS = "canvas"
    MOODLE = "moodle"


@app.command()
def roster(
    file: Annotated[Path, typer.Argument(help="From Canvas or Moodle, or a table; CSV or xlsx.")],
    prune: Annotated[
        bool, typer.Option("--prune", help="Remove those who are not in it and have no work.")
    ] = False,
    encoding: Encoding = None,
) -> None:
    """Read or update the class list."""
    from regression_course.nbgrader_ext.gradebook.students import update_roster

    listed, changes = update_roster(find_course(), file, encoding, prune)
    say([f"Read {file.name} as a {listed.kind}, using: {', '.join(listed.columns.values())}."])
    say(changes.lines())


@app.command(context_settings=WITH_OFFSETS)
def due(
    assignment: Assignment,
    when: Annotated[
        list[str] | None, typer.Argument(help='Such as "2027-02-05 23:59", or none.')
    ] = None,
) -> None:
    """Set or show an assignment's due date."""
    from regression_course.classroom.times import spell
    from regression_course.nbgrader_ext.schedule import late_rule, set_due

    course, assignment = course_with(assignment)
    moment, extended = set_due(course, assignment, " ".join(when) if when else None)
    if moment is None:
        say([f"{assignment} has no due date."])
    else:
        say([f"{assignment} is due {spell(moment)}."])
        say(f"{student} has until {spell(until)}." for student, until in sorted(extended.items()))
        say([late_rule(course, assignment)])


@app.command(context_settings=WITH_OFFSETS)
def extend(
    assignment: Assignment,
    student: Who,
    when: Annotated[list[str], typer.Argument(help='Such as "2027-02-08 23:59", +3d, or none.')],
) -> None:
    """Give one student a later due date."""
    from regression_course.classroom.times import spell
    from regression_course.nbgrader_ext import schedule

    course, assignment = course_with(assignment)
    who, until = schedule.extend(course, assignment, student, " ".join(when))
    has = f"has until {spell(until)}" if until else "has no extension"
    say([f"{who.label} {has} for {assignment}."])


@app.command()
def excuse(
    assignment: Assignment,
    student: Who,
    undo: Annotated[bool, typer.Option("--undo", help="Let it count again.")] = False,
) -> None:
    """Leave an assignment out of one student's total."""
    from regression_course.nbgrader_ext import schedule

    course, assignment = course_with(assignment)
    who = schedule.excuse(course, assignment, student, not undo)
    say([f"{who.label} is {'no longer ' * undo}excused from {assignment}."])


@app.command(context_settings=WITH_OFFSETS)
def received(
    assignment: Assignment,
    student: Who,
    when: Annotated[list[str], typer.Argument(help='Such as "2027-02-06 09:30".')],
) -> None:
    """Say when work was handed in that came without a time."""
    from regression_course.classroom.times import spell
    from regression_course.nbgrader_ext.schedule import set_received

    course, assignment = course_with(assignment)
    who, moment = set_received(course, assignment, student, " ".join(when))
    say([f"{who.label} handed in on {spell(moment)}.", f"Next: nbgrader autograde {assignment}"])


@app.command()
def confirm(
    assignment: Assignment,
    students: Students = None,
    everyone: Annotated[bool, typer.Option("--all", help="Every held score.")] = False,
    scores: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="EXERCISE=SCORE", help="Give this score instead."),
    ] = None,
) -> None:
    """Make the scores final that the grader has held for you."""
    from regression_course.nbgrader_ext.gradebook.holds import confirm_held

    if bool(students) == everyone or (everyone and scores):
        raise CourseError("Name the students, or give --all without --set.")
    course, assignment = course_with(assignment)
    settled = confirm_held(course, assignment, students, dict(map(_score, scores or ())))
    for student, given in sorted(settled.items()):
        say([f"{student}: {', '.join(f'{name} {score:g}' for name, score in given.items())}"])
    if not settled:
        raise CourseError(f"No score is held there. See `course status {assignment}`.")


def _score(typed: str) -> tuple[str, float]:
    name, _, number = typed.rpartition("=")
    try:
        return name.strip(), float(number.replace(",", "."))
    except ValueError:
        raise CourseError(f"Write --set as EXERCISE=SCORE, not as {typed!r}.") from None


@app.command()
def export(
    format: Annotated[Format, typer.Argument(help="For a spreadsheet, or for an LMS to import.")],
    to: Annotated[
        Path | None, typer.Option(help="By default grades-FORMAT.csv. A table may be .xlsx.")
    ] = None,
    assignment: Annotated[
        list[str] | None, typer.Option(help="May be repeated. By default, all that have work.")
    ] = None,
    missing_as_zero: MissingAsZero = False,
) -> None:
    """Write the marks to a file."""
    from regression_course.classroom.lms.exports import write_export
    from regression_course.nbgrader_ext.gradebook.marks import class_marks

    course = find_course()
    suffixes = [".csv", ".xlsx"] if format is Format.TABLE else [".csv"]
    path = _named(to or course.root / f"grades-{format}.csv", *suffixes)
    term = class_marks(course, *assignment or ())
    if not assignment:
        term = [marks for marks in term if marks.handed_in]
    if not term:
        raise CourseError("No work has been handed in, so there are no marks to export.")
    say(write_export(format, term, path, zero_after(course, missing_as_zero)))


@app.command()
def status(
    assignment: Annotated[
        str | None, typer.Argument(help="Name one to see every student in it.")
    ] = None,
) -> None:
    """Show who has handed in, and what awaits you."""
    from regression_course.classroom.status import status_lines
    from regression_course.nbgrader_ext.gradebook.marks import class_marks

    term = class_marks(find_course(), *filter(None, [assignment]))
    say(status_lines(term, everyone=assignment is not None))


@app.command()
def report(
    assignment: Assignment,
    to: Annotated[Path | None, typer.Option(help="By default report-ASSIGNMENT.html.")] = None,
) -> None:
    """Write a page that shows what to teach again."""
    from regression_course.classroom.report import write_report
    from regression_course.nbgrader_ext.gradebook.marks import class_marks

    course, assignment = course_with(assignment)
    path = _named(to or course.root / f"report-{assignment}.html", ".html", ".htm")
    write_report(class_marks(course, assignment)[0], path)
    say([f"Wrote {path}. Open it in a browser."])


def _named(path: Path, *suffixes: str) -> Path:
    """Keeps a slip of the shell's completion from overwriting the gradebook or a notebook."""
    if path.suffix.lower() not in suffixes:
        raise CourseError(f"Give --to a file name that ends in {' or '.join(suffixes)}.")
    return path
