"""Due dates and extensions as they stand today, and the late penalties that follow."""

import logging
import sys
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from nbgrader.api import (
    Assignment,
    Grade,
    Gradebook,
    SubmittedAssignment,
    SubmittedNotebook,
)
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import func, select, update
from traitlets import TraitError

from regression_course.classroom.deadlines import Deadlines
from regression_course.errors import CourseError
from regression_course.nbgrader_ext.course import Course
from regression_course.nbgrader_ext.tables import EXTENSION, ensure_tables


def due_dates(
    course: Course, gradebook: Gradebook, assignment: str
) -> tuple[datetime | None, dict[str, datetime]]:
    """The due date, and that of each student who has longer, in the course's zone."""
    rules = Deadlines.of(course.config)
    due = gradebook.db.scalar(select(Assignment.duedate).where(Assignment.name == assignment))
    if due is None:
        return None, {}
    ensure_tables(gradebook)
    ours = gradebook.db.execute(
        select(EXTENSION.c.student, EXTENSION.c.due).where(EXTENSION.c.assignment == assignment)
    ).all()
    nbgraders = gradebook.db.execute(
        select(SubmittedAssignment.student_id, SubmittedAssignment.extension)
        .join(Assignment, Assignment.id == SubmittedAssignment.assignment_id)
        .where(Assignment.name == assignment, SubmittedAssignment.extension.is_not(None))
    )
    granted = [*map(tuple, ours), *((student, due + extra) for student, extra in nbgraders)]
    # Sorted, so that the later of a student's two extensions counts.
    own = {student: rules.local(until) for student, until in sorted(granted) if until > due}
    return rules.local(due), own


def own_plugin(course: Course) -> LateSubmissionPlugin | None:
    """The late-submission plugin, if the instructor has set one up. It replaces our rule."""
    sys.path.append(str(course.root))  # where nbgrader, too, looks for a plugin's module
    try:
        kind = AssignLatePenalties(config=course.config).plugin_class
        plugin = kind(config=course.config, log=logging.getLogger(__name__))
    except (ImportError, TraitError) as error:
        raise CourseError(f"The late-submission plugin cannot be loaded: {error}") from error
    finally:
        sys.path.pop()
    return None if kind is LateSubmissionPlugin and plugin.penalty_method == "none" else plugin


def refresh_penalties(
    course: Course, gradebook: Gradebook, assignment: str, students: Collection[str] | None = None
) -> None:
    """Store and commit the penalties for today's deadline, extensions and marks."""
    rules, plugin = Deadlines.of(course.config), own_plugin(course)
    due, extended = due_dates(course, gradebook, assignment)
    points = gradebook.db.scalar(select(Assignment.max_score).where(Assignment.name == assignment))
    rows = gradebook.db.execute(
        select(
            SubmittedAssignment.student_id,
            SubmittedAssignment.timestamp,
            SubmittedNotebook.id,
            SubmittedNotebook.late_submission_penalty,
        )
        .join(SubmittedNotebook, SubmittedNotebook.assignment_id == SubmittedAssignment.id)
        .join(Assignment, Assignment.id == SubmittedAssignment.assignment_id)
        .where(Assignment.name == assignment)
        .order_by(SubmittedNotebook.notebook_id)
    )
    wanted = None if students is None else set(students)
    scores: dict[str, float] | None = None
    charged: dict[str, float] = defaultdict(float)
    changes = []
    for student, timestamp, notebook, before in rows.all():
        if wanted is not None and student not in wanted:
            continue
        late = rules.seconds_late(timestamp and rules.local(timestamp), extended.get(student, due))
        penalty = None
        if late:
            scores = _notebook_scores(gradebook) if scores is None else scores
            score = scores.get(notebook, 0.0)
            if plugin:
                owed = plugin.late_submission_penalty(student, score, late) or 0
            else:  # what one notebook's score cannot cover falls on the next
                owed = rules.penalty(points, late) - charged[student]
            penalty = max(0, min(owed, score)) or None
            charged[student] += penalty or 0
        if penalty != before:
            changes.append({"id": notebook, "late_submission_penalty": penalty})
    if changes:
        gradebook.db.execute(update(SubmittedNotebook), changes)
    gradebook.db.commit()


def _notebook_scores(gradebook: Gradebook) -> dict[str, float]:
    """One pass over the grades; nbgrader's own property makes one for each notebook."""
    sums = select(Grade.notebook_id, func.sum(Grade.score)).group_by(Grade.notebook_id)
    return {row[0]: row[1] for row in gradebook.db.execute(sums)}
