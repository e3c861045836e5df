"""What the classroom commands know beyond nbgrader, in extra tables of the gradebook."""

from nbgrader.api import Gradebook
from sqlalchemy import Boolean, Column, DateTime, MetaData, String, Table, Text

_METADATA = MetaData()

ENROLMENT = Table(
    "course_enrolment",
    _METADATA,
    Column("student", String(128), primary_key=True),
    Column("section", String(1024), nullable=False),
    Column("id_number", String(128), nullable=False),  # the institution's number for the student
    Column("full_name", String(300), nullable=False),  # as the LMS spells it
)

# Moodle gives a student another participant id in each assignment, and never reuses one.
PARTICIPANT = Table(
    "course_participant",
    _METADATA,
    Column("participant", String(128), primary_key=True),
    Column("student", String(128), nullable=False),
)

# nbgrader keeps an extension on the submission, so it cannot give one in advance.
EXTENSION = Table(
    "course_extension",
    _METADATA,
    Column("assignment", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("due", DateTime, nullable=False),
)

# What an LMS archive said about the work that it brought.
ARRIVAL = Table(
    "course_arrival",
    _METADATA,
    Column("assignment", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("work", String(64), primary_key=True),  # `Submission.digest`
    Column("late", Boolean),  # None: the archive does not say
    Column("imported", DateTime, nullable=False),
    Column("serial", String(32), nullable=False),  # Canvas's attachment id, which only grows
)

# What each assignment's last import left over.
UNPLACED = Table(
    "course_unplaced",
    _METADATA,
    Column("assignment", String(128), nullable=False),
    Column("what", Text, nullable=False),
)


def ensure_tables(gradebook: Gradebook) -> None:
    _METADATA.create_all(gradebook.db.connection())
