"""What plain `nbgrader export` runs."""

from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import ExportPlugin

from regression_course.classroom.exports import held_back, nbgrader_columns
from regression_course.classroom.sheets import write_sheet
from regression_course.errors import CourseError
from regression_course.nbgrader_ext.course import Course
from regression_course.nbgrader_ext.marks import read_marks


class CsvExport(ExportPlugin):
    """nbgrader's columns, quoted, with today's penalties and no score that is not final."""

    def export(self, gradebook: Gradebook) -> None:
        directory = getattr(self.parent, "coursedir", None) or CourseDirectory(config=self.config)
        path = Path(self.to or "grades.csv")
        wanted = {str(name) for name in self.assignment}
        students = {str(student) for student in self.student}
        names = [a.name for a in gradebook.assignments if not wanted or a.name in wanted]
        try:
            term = read_marks(Course(directory, self.config), gradebook, names)
            for marks in term:
                marks.work = [w for w in marks.work if not students or w.student.id in students]
            self.log.info("Exporting grades to %s", path)
            write_sheet(path, nbgrader_columns(term))
        except CourseError as error:
            raise SystemExit(f"Error: {error}") from None
        for line in held_back(term):
            self.log.warning("%s", line)
