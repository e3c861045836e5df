"""Set due dates, extensions and hand-in times."""

from datetime import datetime
from typing import Any

from nbgrader import utils
from nbgrader.api import Assignment, Gradebook, SubmittedAssignment
from nbgrader.auth import NoAuthPlugin
from sqlalchemy import delete, insert, select, update

from regression_course.classroom.deadlines import Deadlines, stored
from regression_course.classroom.output import save
from regression_course.classroom.people import Student
from regression_course.classroom.times import read_extension, read_time, spell
from regression_course.errors import CourseError
from regression_course.hub.layout import STAMP
from regression_course.nbgrader_ext.course import Course
from regression_course.nbgrader_ext.penalties import due_dates, refresh_penalties
from regression_course.nbgrader_ext.students import read_register
from regression_course.nbgrader_ext.submissions import RECEIPTS, TIMESTAMP
from regression_course.nbgrader_ext.tables import EXTENSION


def set_due(
    course: Course, assignment: str, when: str | None
) -> tuple[datetime | None, dict[str, datetime]]:
    """Set the due date, or remove it with "none", and return `due_dates`. None only looks."""
    rules = Deadlines.of(course.config)
    due = None if when is None or _is_none(when) else stored(read_time(when, rules.typed_zone))
    with course.gradebook() as gradebook:
        if when is not None:
            gradebook.update_or_create_assignment(assignment, duedate=due)
            refresh_penalties(course, gradebook, assignment)
        return due_dates(course, gradebook, assignment)


def extend(course: Course, assignment: str, who: str, when: str) -> tuple[Student, datetime | None]:
    """Give a student their own due date, or take it back with "none"."""
    rules = Deadlines.of(course.config)
    with course.gradebook() as gradebook:
        student = read_register(gradebook).find(who)
        until = None
        if not _is_none(when):
            due, _ = due_dates(course, gradebook, assignment)
            if due is None:
                raise CourseError(
                    f"{assignment} has no due date to extend. "
                    f"Set one with `course due {assignment} WHEN`."
                )
            until = rules.local(stored(read_extension(when, due, rules.typed_zone)))
            if stored(until) <= stored(due):
                raise CourseError(f"{spell(until)} is not after the due date, {spell(due)}.")
        _store_extension(gradebook, assignment, student.id, until)
        refresh_penalties(course, gradebook, assignment, [student.id])
    return student, until


def _store_extension(
    gradebook: Gradebook, assignment: str, student: str, until: datetime | None
) -> None:
    key = {"assignment": assignment, "student": student}
    gradebook.db.execute(delete(EXTENSION).filter_by(**key))
    if until:
        gradebook.db.execute(insert(EXTENSION), key | {"due": stored(until)})
    assignment_id = select(Assignment.id).where(Assignment.name == assignment).scalar_subquery()
    gradebook.db.execute(  # this one replaces any that was granted through nbgrader
        update(SubmittedAssignment)
        .filter_by(student_id=student, assignment_id=assignment_id)
        .values(extension=None),
        execution_options={"synchronize_session": False},
    )


def set_received(course: Course, assignment: str, who: str, when: str) -> tuple[Student, datetime]:
    """Record when work was handed in that came without a time."""
    rules = Deadlines.of(course.config)
    moment = rules.local(stored(read_time(when, rules.typed_zone)))
    with course.locked(), course.gradebook() as gradebook:
        student = read_register(gradebook).find(who)
        folder = course.folder("submitted", assignment, student.id)
        if not folder.is_dir() or folder.is_symlink():
            raise CourseError(f"{student.id} has no work in {folder}. Import or collect it first.")
        if all((folder / receipt).exists() for receipt in RECEIPTS):
            raise CourseError(
                f"The exchange recorded when {student.id} handed in, and returns feedback by "
                f"that record. To excuse lateness, use `course extend`."
            )
        if (folder / TIMESTAMP).is_symlink():
            (folder / TIMESTAMP).unlink()
        save(folder / TIMESTAMP, timestamp_file(moment))
    return student, moment


def timestamp_file(moment: datetime) -> bytes:
    """In the one spelling that nbgrader itself reads correctly."""
    return stored(moment).strftime(STAMP).encode()


def _is_none(when: str) -> bool:
    return when.strip().lower() == "none"


class DueDateReader(NoAuthPlugin):
    """Makes `nbgrader db assignment add` and `import` read a due date as `course due` does.

    nbgrader takes the offset -0500 for 500 seconds, ignores -05:00, and assumes UTC. The
    authenticator is the one plugin that these two commands load, and they never consult it.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        utils.parse_utc = self._read

    def _read(self, due: datetime | str | None) -> datetime | None:
        if not isinstance(due, str):
            return stored(due) if due and due.tzinfo else due
        try:
            moment = read_time(due, Deadlines.of(self.config).typed_zone)
        except CourseError as error:
            raise SystemExit(f"Error: {error}") from None
        self.log.info("Due %s", spell(moment))
        return stored(moment)
