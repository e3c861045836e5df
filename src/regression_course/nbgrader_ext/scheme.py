"""How one assignment is graded today, for `nbgrader autograde` and for the Hub's grader alike."""

import mimetypes
from functools import cached_property

from nbgrader.api import Gradebook, MissingEntry
from nbgrader.converters import BaseConverter

from regression_course.errors import CourseError
from regression_course.files import digest_files
from regression_course.grading import calibration, identity
from regression_course.grading.model import GradedNotebook, Methods, Submission
from regression_course.grading.repair.notebook import is_notebook
from regression_course.handin.submissions import handed_in_at
from regression_course.nbgrader_ext.course import sources
from regression_course.nbgrader_ext.course.folder import Course
from regression_course.nbgrader_ext.gradebook import cells
from regression_course.nbgrader_ext.gradebook.records import GradedSubmission
from regression_course.nbgrader_ext.gradebook.saving import GradeSaver
from regression_course.nbgrader_ext.takeover import publish

FINGERPRINT_FILE = ".graded"  # in a student's autograded folder: the fingerprint of what it shows


class Scheme:
    """An assignment's tests as source/ has them, and the way from a submission to its grades."""

    def __init__(self, course: Course, name: str) -> None:
        self.course, self.name = course, name
        self.source = sources.read_source(course, name, validate=False)
        self.assignment = sources.for_grading(course, self.source)
        self.tests = sources.fingerprint(self.assignment)

    @cached_property
    def grader(self) -> str:
        return f"{identity.grader()}, {self.assignment.limits}"

    def saver(self, gradebook: Gradebook) -> GradeSaver:
        try:
            stored = gradebook.find_assignment(self.name)
        except MissingEntry:
            stored = None
        if stored is None or cells.differs(stored, self.source, text_too=False):
            raise CourseError(
                f"The gradebook does not have the cells and points that source/{self.name} has "
                f"now. Run `course build {self.name}` first."
            )
        return GradeSaver(gradebook, stored)

    def methods(self, executor: calibration.Executor) -> Methods:
        version = digest_files({self.tests: f"{self.grader} {identity.packages()}".encode()})
        memo = self.course.workspace() / f"methods-{version[:32]}.json"
        return calibration.calibrate(executor, self.assignment, memo)

    def grader_of(self, notebooks: dict[str, GradedNotebook]) -> str:
        """A doubt may go away when a package is installed, so doubted work is then graded again."""
        is_doubted = any(v.doubt for notebook in notebooks.values() for v in notebook.verdicts)
        return f"{self.grader}, {identity.packages()}" if is_doubted else self.grader

    def own_part(self, whole: Submission) -> Submission:
        """The student's own files. Released ones are the instructor's, and need not travel."""
        own = {n: data for n, data in whole.files.items() if n not in self.assignment.files}
        refusal = whole.refusal
        links = [name for name in whole.skipped if name.endswith(".ipynb")]
        if links and not any(name.endswith(".ipynb") for name in own):
            refusal = f"{links[0]} is a link and not a file. Links are not followed."
        return Submission(whole.student, own, refusal=refusal)

    def is_shown(self, student: str, graded: GradedSubmission) -> bool:
        """Whether the student's folder in autograded/ is that of these grades."""
        path = self.course.folder("autograded", self.name, student) / FINGERPRINT_FILE
        return path.exists() and path.read_text() == _id(graded)

    def save(
        self,
        converter: BaseConverter,
        saver: GradeSaver,
        whole: Submission,
        notebooks: dict[str, GradedNotebook],
        previous: GradedSubmission | None,
    ) -> GradedSubmission:
        """Write the folder in autograded/, then the grades. The course's lock must be held."""
        finished = all(notebook.finished for notebook in notebooks.values())
        fingerprint = whole.fingerprint if finished else ""
        graded = GradedSubmission(
            notebooks, whole.digest, fingerprint, self.tests, self.grader_of(notebooks)
        )
        if whole.skipped:
            left_out = f"Links are not followed; left out: {', '.join(whole.skipped[:5])}."
            next(iter(notebooks.values())).repairs.append(left_out)
        try:
            timestamp, receipts = handed_in_at(whole.receipts), whole.receipts
        except ValueError as error:
            timestamp, graded.lateness_known = None, False
            receipts = {n: data for n, data in whole.receipts.items() if "secret" in n}
            graded.problems.append(f"Whether it is late is unknown: in timestamp.txt, {error}.")
        theirs = {n: data for n, data in whole.files.items() if not _is_page(n)}
        files = {f"{name}.ipynb": notebook.file for name, notebook in notebooks.items()}
        files |= {FINGERPRINT_FILE: _id(graded).encode()} | receipts | self.assignment.files
        files |= {name: data for name, data in theirs.items() if name not in files}
        publish(converter, self.course.folder("autograded", self.name, whole.student), files)
        saver.save(whole.student, timestamp, graded, previous)
        return graded


def _id(graded: GradedSubmission) -> str:
    return f"{graded.tests}:{graded.fingerprint}"


def _is_page(name: str) -> bool:
    """Notebooks and web pages of the student's, which formgrader would serve with their scripts."""
    kind = mimetypes.guess_type(name)[0] or ""
    return is_notebook(name) or kind.endswith(("html", "xml"))
