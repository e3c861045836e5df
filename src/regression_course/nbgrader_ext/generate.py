"""`nbgrader generate_assignment`: a self-contained release, and the gradebook to match."""

from regression_course.errors import CourseError
from regression_course.grading.folders import read_files
from regression_course.nbgrader_ext.cells import save_cells
from regression_course.nbgrader_ext.course import Course
from regression_course.nbgrader_ext.sources import Source, read_source
from regression_course.nbgrader_ext.takeover import Takeover


class Generator(Takeover):
    def convert(self) -> None:
        for name in self.chosen_assignments():
            self.before(sorted(self.course.folder("source", name).glob("*.ipynb")))
            source, folder = read_source(self.course, name), self.course.folder("release", name)
            stale = stale_files(self.course, source)
            if stale and folder.exists() and not self.converter.force:
                raise CourseError(
                    f"{folder} is not what source/ gives now ({stale[0]} differs). "
                    "Add --force, or run `course build`, to replace it."
                )
            note = "" if self.converter.no_database else self._save(source)
            if stale:
                self.publish(folder, source.release())
            state = "written" if stale else "up to date"
            self.converter.log.info("%s: release %s. %s", name, state, note)
            self.after()

    def _save(self, source: Source) -> str:
        with self.course.gradebook() as gradebook:
            known = source.name in {assignment.name for assignment in gradebook.assignments}
            if not known and not self.converter.create_assignment:
                raise CourseError(f"There is no assignment {source.name} in the gradebook.")
            return save_cells(self.course, gradebook, source)


def stale_files(course: Course, source: Source) -> list[str]:
    """The files of release/ that are missing, extra or not what source/ gives."""
    found, wanted = read_files(course.folder("release", source.name)), source.release()
    return sorted(name for name in found | wanted if found.get(name) != wanted.get(name))
