"""Who is in the class."""

from nbgrader.api import Student
from sqlalchemy import select

from regression_course.nbgrader_ext.course import Course


def enrolled(course: Course) -> list[str]:
    """The gradebook's students. Asking does not create a gradebook."""
    if course.database_file and not course.database_file.exists():
        return []
    with course.gradebook() as gradebook:
        return list(gradebook.db.scalars(select(Student.id).order_by(Student.id)))
