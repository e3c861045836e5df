"""Read the whole class's marks from the gradebook and submitted/, in a few queries."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from nbgrader.api import (
    Assignment,
    Grade,
    Gradebook,
    GradeCell,
    Notebook,
    SubmittedAssignment,
    SubmittedNotebook,
    TaskCell,
)
from sqlalchemy import Row, func, select

from regression_course.classroom.deadlines import Deadlines, days_begun
from regression_course.classroom.marks import Exercise, Marks, State, Work
from regression_course.classroom.people import Student
from regression_course.errors import CourseError
from regression_course.grading.results import NOT_ATTEMPTED, Verdict
from regression_course.nbgrader_ext import sources
from regression_course.nbgrader_ext.course import Course
from regression_course.nbgrader_ext.inventory import Folder, take_inventory
from regression_course.nbgrader_ext.penalties import due_dates, own_plugin, refresh_penalties
from regression_course.nbgrader_ext.records import Record, read_records
from regression_course.nbgrader_ext.students import read_register
from regression_course.nbgrader_ext.tables import ARRIVAL, UNPLACED


class _Cell(NamedTuple):
    id: str
    notebook: str
    name: str
    exercise: Exercise


def class_marks(course: Course, *assignments: str) -> list[Marks]:
    """The marks of the assignments named, or of every assignment."""
    with course.gradebook() as gradebook:
        known = {*course.assignments(), *gradebook.db.scalars(select(Assignment.name))}
        named = {name if name in known else course.assignments(name)[0] for name in assignments}
        return read_marks(course, gradebook, sorted(named or known))


def read_marks(course: Course, gradebook: Gradebook, assignments: Sequence[str]) -> list[Marks]:
    """Marks with today's penalties. Every assignment lists the same students in the same order."""
    students = dict(read_register(gradebook).students)
    folders = {name: set(course.students("submitted", name)) for name in assignments}
    for stranger in set().union(*folders.values()) - students.keys():
        students[stranger] = Student(stranger)
    ordered = sorted(
        students.values(), key=lambda s: (s.last_name.casefold(), s.first_name.casefold(), s.id)
    )
    return [_Reader(course, gradebook, name, folders[name]).marks(ordered) for name in assignments]


class _Reader:
    def __init__(
        self, course: Course, gradebook: Gradebook, assignment: str, folders: set[str]
    ) -> None:
        self.course, self.assignment = course, assignment
        self.folders = take_inventory(course, assignment, folders)
        self.rules = Deadlines.of(course.config)
        self.now = datetime.now(UTC)
        self.penalises = bool(own_plugin(course) or self.rules.penalty(1, 1))
        # Records come first: work that a running grader finishes meanwhile counts as ungraded.
        self.records = read_records(gradebook, assignment)
        refresh_penalties(course, gradebook, assignment)
        self.due, self.extended = due_dates(course, gradebook, assignment)
        db = gradebook.db
        key = db.scalar(select(Assignment.id).where(Assignment.name == assignment)) or ""
        self.cells = self._cells(gradebook, key)
        handed_in = (
            select(SubmittedAssignment.student_id)
            .join(SubmittedNotebook, SubmittedNotebook.assignment_id == SubmittedAssignment.id)
            .where(SubmittedAssignment.assignment_id == key)
        )
        penalty = func.coalesce(func.sum(SubmittedNotebook.late_submission_penalty), 0)
        totals = handed_in.add_columns(SubmittedAssignment.timestamp, penalty.label("penalty"))
        totals = totals.group_by(SubmittedAssignment.student_id, SubmittedAssignment.timestamp)
        self.graded = {row.student_id: row for row in db.execute(totals)}
        grades = handed_in.add_columns(
            Grade.cell_id, Grade.auto_score, Grade.manual_score, Grade.needs_manual_grade
        ).add_columns(Grade.score)
        self.grades: dict[str, dict[str, tuple[float, State | None]]] = defaultdict(dict)
        for student, cell, auto, manual, flagged, score in db.connection().execute(
            grades.join(Grade, Grade.notebook_id == SubmittedNotebook.id)
        ):
            self.grades[student][cell] = score, _hold(auto, manual, flagged)
        arrivals = db.execute(select(ARRIVAL).filter_by(assignment=assignment))
        self.arrivals: dict[tuple[str, str], Row[Any]] = {(a.student, a.work): a for a in arrivals}
        self.unplaced = list(db.scalars(select(UNPLACED.c.what).filter_by(assignment=assignment)))

    def _cells(self, gradebook: Gradebook, key: str) -> list[_Cell]:
        """The exercises, in the notebooks' order if a record tells it."""
        rows: list[tuple[Any, ...]] = [
            (*row, kind is TaskCell)
            for kind in (GradeCell, TaskCell)
            for row in gradebook.db.execute(
                select(kind.id, Notebook.name, kind.name, kind.max_score, kind.cell_type)
                .join(Notebook, Notebook.id == kind.notebook_id)
                .where(Notebook.assignment_id == key, kind.max_score > 0)
            )
        ]
        uses = Counter(row[2] for row in rows)
        cells = []
        for id, notebook, name, points, cell_type, is_task in rows:
            label = name if uses[name] == 1 else f"{notebook}/{name}"
            exercise = Exercise(label, points, by_hand=is_task or cell_type == "markdown")
            cells.append(_Cell(id, notebook, name, exercise))
        fullest = max(map(_verdicts, self.records.values()), key=len, default={})
        order = {place: index for index, place in enumerate(fullest)}
        return sorted(
            cells, key=lambda c: (c.notebook, order.get((c.notebook, c.name), len(order)), c.name)
        )

    def marks(self, students: Sequence[Student]) -> Marks:
        exercises = [cell.exercise for cell in self.cells]
        work = [self._work(student) for student in students]
        now = self.now.astimezone(self.rules.zone)
        marks = Marks(self.assignment, exercises, work, self.due, now, self.unplaced)
        marks.tests_changed = self._tests_changed()
        return marks

    def _tests_changed(self) -> bool:
        used = {self.records[s].fingerprint for s in self.folders if s in self.records} - {""}
        if not used or self.assignment not in self.course.assignments():
            return False
        try:
            source = sources.read_source(self.course, self.assignment, validate=False)
            tests = sources.fingerprint(sources.for_grading(self.course, source))
        except CourseError:  # it is being edited, and the grader would refuse it too
            return True
        return not all(fingerprint.startswith(tests) for fingerprint in used)

    def _work(self, student: Student) -> Work:
        work = Work(student, State.MISSING, self.extended.get(student.id, self.due))
        graded, record = self.graded.get(student.id), self.records.get(student.id)
        folder = self.folders.get(student.id)
        if folder is None and graded is None:
            return work
        timestamp = folder.timestamp if folder else graded and graded.timestamp
        work.handed_in = self.rules.local(timestamp) if timestamp else None
        work.days_late = days_begun(self.rules.seconds_late(work.handed_in, work.due))
        may_be_late = not timestamp and self._may_be_late(work, folder, record)
        if graded is None or self._is_behind(folder, record, graded.timestamp):
            work.state = State.UNGRADED
            return work
        holds = self._add_scores(work, record)
        work.penalty = graded.penalty
        if may_be_late and self.penalises:
            holds.add(State.UNDATED)
        work.state = next((state for state in State if state in holds), State.FINAL)
        if work.state is State.UNREADABLE and not work.so_far:
            work.so_far = None
        if record and (record.readable or work.state is State.UNREADABLE):
            work.causes = record.causes  # unreadable work that was marked by hand is settled
        return work

    def _is_behind(
        self, folder: Folder | None, record: Record | None, timestamp: datetime | None
    ) -> bool:
        """Whether the work, its time or the exercises have changed since it was graded."""
        if folder is None:
            return False  # cleared away after grading
        if record is None or not record.fingerprint:  # no fingerprint: the grader itself failed
            return True
        if (record.work, timestamp) != (folder.digest, folder.timestamp):
            return True
        judged = {place: v.points for place, v in _verdicts(record).items() if v.points > 0}
        current = {(cell.notebook, cell.name): cell.exercise.points for cell in self.cells}
        return record.readable and judged != current

    def _may_be_late(self, work: Work, folder: Folder | None, record: Record | None) -> bool:
        """For work without a time: could it have come after the student's due date?"""
        digest = folder.digest if folder else record.work if record else ""
        arrival = self.arrivals.get((work.student.id, digest))
        if arrival is None:
            garbled = (
                not folder.timestamp_readable if folder else record and not record.lateness_known
            )
            return bool(garbled and self.rules.seconds_late(self.now, work.due))
        could = self.rules.seconds_late(self.rules.local(arrival.imported), work.due) > 0
        work.flagged_late = bool(arrival.late) and (could or work.due is None)
        return could and arrival.late is not False

    def _add_scores(self, work: Work, record: Record | None) -> set[State]:
        """Fill in the points and mistakes, and return what keeps the mark from being final."""
        grades = dict(self.grades[work.student.id])
        work.so_far = sum(score for score, hold in grades.values() if hold is None)
        verdicts = _verdicts(record) if record else {}
        holds = set()
        for cell in self.cells:
            score, hold = grades.pop(cell.id, (0, State.UNGRADED))
            outcome = record.notebooks.get(cell.notebook) if record else None
            if hold and outcome and not outcome.readable:
                hold = State.UNREADABLE
            work.scores[cell.exercise.name] = hold or score
            if hold:
                holds.add(hold)
            elif score < cell.exercise.points and (v := verdicts.get((cell.notebook, cell.name))):
                blank = cell.exercise.by_hand and v.score == 0
                work.mistakes[cell.exercise.name] = [NOT_ATTEMPTED] if blank else v.mistakes
        # What is left are cells worth nothing, on which someone may yet have put a bonus.
        holds.update(hold for score, hold in grades.values() if score and hold)
        return holds


def _hold(auto: float | None, manual: float | None, flagged: bool) -> State | None:
    if manual is not None:
        return State.OUTDATED if flagged else None
    return State.UNMARKED if auto is None or flagged else None


def _verdicts(record: Record) -> dict[tuple[str, str], Verdict]:
    return {
        (notebook, verdict.name): verdict
        for notebook, outcome in record.notebooks.items()
        for verdict in outcome.verdicts
    }
