"""`nbgrader autograde`, and formgrader's button: grade what has changed, and say how it went."""

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from nbgrader.api import Gradebook

from regression_course.errors import CourseError
from regression_course.grading import calibration
from regression_course.grading.launch import with_spare
from regression_course.grading.model import GradedNotebook, Methods, Options, Submission, Way
from regression_course.grading.pool import Pool
from regression_course.handin.submissions import read_submission
from regression_course.nbgrader_ext.course.inventory import take_inventory
from regression_course.nbgrader_ext.course.settings import Grader
from regression_course.nbgrader_ext.gradebook.opening import open_gradebook
from regression_course.nbgrader_ext.gradebook.penalties import refresh_penalties
from regression_course.nbgrader_ext.gradebook.records import STOCK, GradedSubmission, each_record
from regression_course.nbgrader_ext.gradebook.staleness import is_stale
from regression_course.nbgrader_ext.scheme import Scheme
from regression_course.nbgrader_ext.summary import shown, summarise, total
from regression_course.nbgrader_ext.takeover import Takeover

if TYPE_CHECKING:
    from regression_course.grading.cluster import Cluster


class Autograder(Takeover):
    @with_spare()
    def convert(self) -> None:
        if self.config.Execute.get("enabled", True) is False:
            raise CourseError(
                "--no-execute would turn the outputs that students saved into marks. "
                "Leave it out: work that has not changed is not run again."
            )
        for steps in {"sanitize_preprocessors", "autograde_preprocessors"} & {
            *self.config.Autograde
        }:
            self.converter.log.warning("Autograde.%s is not used by this grader.", steps)
        failures = 0
        for name in self.chosen_assignments():
            for folder in self.course.misnamed("submitted", name):
                self.converter.log.error("Not graded: rename %a, which is not UTF-8.", folder)
                failures += 1
            if students := self.chosen_students("submitted", name):
                with open_gradebook(self.course) as gradebook:
                    failures += _Run(self, gradebook, name).grade(students)
        if failures:
            raise CourseError(f"{failures} submission(s) were not graded, for the causes above.")


class _Run:
    """One assignment's part of the command."""

    def __init__(self, takeover: Takeover, gradebook: Gradebook, name: str) -> None:
        self.takeover, self.gradebook, self.name = takeover, gradebook, name
        self.course, self.log = takeover.course, takeover.converter.log
        self.scheme = Scheme(self.course, name)
        self.assignment, self.tests = self.scheme.assignment, self.scheme.tests
        self.saver = self.scheme.saver(gradebook)
        self.before = {student: graded.brief() for student, graded in each_record(gradebook, name)}
        self.after = dict(self.before)
        gradebook.db.commit()
        self.in_flight: dict[str, Submission] = {}
        self.failures = 0

    def grade(self, students: list[str]) -> int:
        """Returns the number of submissions on which the grader itself failed."""
        strangers = sorted(set(students) - self.saver.students)
        if strangers and not self.takeover.converter.create_student:
            self.log.error("Not graded, as they are not in the gradebook: %s", ", ".join(strangers))
            students = [student for student in students if student in self.saver.students]
            self.failures += len(strangers)
        due = students if self.takeover.converter.force else self._due(students)
        self.log.info(
            "%s: %d to grade, %d unchanged.", self.name, len(due), len(students) - len(due)
        )
        if due:
            self._back_up_before_regrading(due)
            with closing(self._executor()) as executor:
                options = Options(self._methods(executor))
                results = executor.grade_all(self._submissions(due), options)
                for done, (submission, notebooks) in enumerate(results, 1):
                    graded = self._save(submission.student, notebooks)
                    facts = (shown(submission.student), total(graded), graded.status)
                    self.log.info("[%d/%d] %s: %s, %s", done, len(due), *facts)
            take_inventory(self.course, self.name, due, remember=True)
        refresh_penalties(self.course, self.gradebook, self.name)
        after = {student: self.after[student] for student in students}
        summarise(self.log, self.before, after, self.saver.outdated_marks(set(students)))
        return self.failures

    def _executor(self) -> "Pool | Cluster":
        settings = Grader(config=self.course.config)
        if settings.dask_scheduler:
            from regression_course.grading.cluster import Cluster

            return Cluster(self.assignment, settings.dask_scheduler, settings.dask_security)
        if not self.assignment.limits.confined:
            self.log.warning("Students' code runs unconfined, with all of your rights.")
        return Pool(self.assignment, settings.workers)

    def _due(self, students: list[str]) -> list[str]:
        inventory = take_inventory(self.course, self.name, students, remember=True)
        return [
            student
            for student, handed_in in inventory.items()
            if is_stale(self.before.get(student), handed_in, self.tests)
            or self._could_be_better(student)
        ]

    def _could_be_better(self, student: str) -> bool:
        """Whether grades that stand are from another grader or other limits, or lack a folder."""
        graded = self.before[student]
        if graded.grader == STOCK:
            return False
        is_current = graded.grader == self.scheme.grader_of(graded.notebooks)
        return not (is_current and self.scheme.is_shown(student, graded))

    def _back_up_before_regrading(self, due: list[str]) -> None:
        earlier = [self.before[student] for student in due if student in self.before]
        changed = any(
            (old.tests, old.grader) != (self.tests, self.scheme.grader_of(old.notebooks))
            for old in earlier
        )
        if changed and (backup := self.course.back_up_gradebook()):
            self.log.info("Marks may move. The gradebook as it was is in %s.", backup)

    def _methods(self, executor: "Pool | Cluster") -> Methods:
        methods = self.scheme.methods(executor)
        for test, method in calibration.judged(methods, Way.FAULTY):
            self.log.warning(
                'The test "%s" fails no student: %s. `course check %s` says more.',
                *(test, method.cause, self.name),
            )
        return methods

    def _submissions(self, students: list[str]) -> Iterator[Submission]:
        for student in students:
            folder = self.course.folder("submitted", self.name, student)
            self.takeover.before(sorted(folder.glob("*.ipynb")))
            whole = self.in_flight[student] = read_submission(folder, student)
            yield self.scheme.own_part(whole)

    def _save(self, student: str, notebooks: dict[str, GradedNotebook]) -> GradedSubmission:
        whole, previous = self.in_flight.pop(student), self.before.get(student)
        self.failures += not all(notebook.finished for notebook in notebooks.values())
        graded = self.scheme.save(self.takeover.converter, self.saver, whole, notebooks, previous)
        self.takeover.after()
        self.after[student] = graded.brief()
        return graded
