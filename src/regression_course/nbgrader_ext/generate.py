"""`nbgrader generate_assignment`: a self-contained release, and the gradebook to match."""

import shutil
from pathlib import Path

import nbformat
from nbgrader import utils

from regression_course.errors import CourseError
from regression_course.files import read_files
from regression_course.nbgrader_ext.course.folder import Course
from regression_course.nbgrader_ext.course.sources import Source, read_source
from regression_course.nbgrader_ext.gradebook.cells import save_cells
from regression_course.nbgrader_ext.gradebook.opening import open_gradebook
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
            if stale and any(map(_was_worked_in, folder.glob("*.ipynb"))):
                kept = shutil.copytree(folder, self.course.keeping_place("release", name))
                self.converter.log.warning(
                    "Someone had worked in %s. It is kept in %s.", folder, kept
                )
            if stale:
                self.publish(folder, source.release())
            state = "written" if stale else "up to date"
            self.converter.log.info("%s", f"{name}: release {state}. {note}".rstrip())
            self.after()

    def _save(self, source: Source) -> str:
        with open_gradebook(self.course) as gradebook:
            known = source.name in {assignment.name for assignment in gradebook.assignments}
            if not known and not self.converter.create_assignment:
                raise CourseError(f"There is no assignment {source.name} in the gradebook.")
            return save_cells(self.course, gradebook, source)


def _was_worked_in(path: Path) -> bool:
    """Whether a released notebook has been run or answered."""
    try:
        cells = nbformat.reader.reads(path.read_text("utf-8-sig")).cells
        answers = [cell for cell in cells if utils.is_solution(cell)]
        return any(cell.get("outputs") for cell in cells) or any(
            cell.metadata.nbgrader.checksum != utils.compute_checksum(cell) for cell in answers
        )
    except Exception:  # whatever it is, generation did not write it so
        return True


def stale_files(course: Course, source: Source) -> list[str]:
    """The files of release/ that are missing, extra or not what source/ gives."""
    found, wanted = read_files(course.folder("release", source.name)), source.release()
    return sorted(name for name in found | wanted if found.get(name) != wanted.get(name))
