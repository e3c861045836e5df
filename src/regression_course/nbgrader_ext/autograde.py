"""`nbgrader autograde`, and formgrader's button: grade what has changed, and say how it went."""

import mimetypes
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from nbgrader.api import Gradebook, MissingEntry

from regression_course.errors import CourseError
from regression_course.grading import trial
from regression_course.grading.model import Job
from regression_course.grading.notebook import is_notebook
from regression_course.grading.pool import Pool, Result
from regression_course.nbgrader_ext import cells, sources
from regression_course.nbgrader_ext.inventory import take_inventory
from regression_course.nbgrader_ext.penalties import refresh_penalties
from regression_course.nbgrader_ext.records import Record, each_record
from regression_course.nbgrader_ext.saving import GradeSaver
from regression_course.nbgrader_ext.settings import Grader
from regression_course.nbgrader_ext.submissions import Submission, read_submission
from regression_course.nbgrader_ext.summary import Standing, shown, summarise
from regression_course.nbgrader_ext.takeover import Takeover

if TYPE_CHECKING:
    from regression_course.grading.cluster import Cluster

STAMP = ".graded"  # in a student's autograded folder: the fingerprint of what it shows


class Autograder(Takeover):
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
                with self.course.gradebook() as gradebook:
                    failures += _Run(self, gradebook, name).grade(students)
        if failures:
            raise CourseError(f"{failures} submission(s) were not graded, for the causes above.")


class _Run:
    """One assignment's part of the command."""

    def __init__(self, takeover: Takeover, gradebook: Gradebook, name: str) -> None:
        self.takeover, self.gradebook, self.name = takeover, gradebook, name
        self.course, self.log = takeover.course, takeover.converter.log
        source = sources.read_source(self.course, name, validate=False)
        try:
            stored = gradebook.find_assignment(name)
        except MissingEntry:
            stored = None
        if stored is None or cells.differs(stored, source, text_too=False):
            raise CourseError(
                f"The gradebook does not have the cells and points that source/{name} has now. "
                f"Run `course build {name}` first."
            )
        self.assignment = sources.for_grading(self.course, source)
        self.tests = sources.fingerprint(self.assignment)
        self.saver = GradeSaver(gradebook, stored)
        self.before = {student: Standing.of(r) for student, r in each_record(gradebook, name)}
        self.standings = dict(self.before)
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
            self._back_up_before_new_tests(due)
            with closing(self._executor()) as executor:
                jobs = self._jobs(due, self._faulty_tests(executor))
                for done, (job, result) in enumerate(executor.grade_all(jobs), 1):
                    self._save(job.student, result)
                    now, progress = self.standings[job.student], f"[{done}/{len(due)}]"
                    self.log.info(
                        "%s %s: %s, %s", progress, shown(job.student), now.total, now.status
                    )
        refresh_penalties(self.course, self.gradebook, self.name, students)
        after = {student: self.standings[student] for student in students}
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
        """Those whose grades or autograded folder are not of this work and these tests."""
        due = []
        for student, folder in take_inventory(self.course, self.name, students).items():
            wanted, before = f"{self.tests}:{folder.fingerprint}", self.before.get(student)
            stamp = self.course.folder("autograded", self.name, student) / STAMP
            if not (
                before and stamp.exists() and before.fingerprint == stamp.read_text() == wanted
            ):
                due.append(student)
        return due

    def _back_up_before_new_tests(self, due: list[str]) -> None:
        before = [self.before[student].fingerprint for student in due if student in self.before]
        changed = any(old and not old.startswith(self.tests) for old in before)
        if changed and (backup := self.course.back_up_gradebook()):
            self.log.info("The tests have changed. The gradebook as it was is in %s.", backup)

    def _faulty_tests(self, executor: "Pool | Cluster") -> dict[str, list[str]]:
        """The tests that the instructor's own solution fails. Tried once for each version."""
        memo = self.course.workspace() / f"trial-{self.tests}"
        if memo.exists():
            return {}
        result = executor.grade(trial.solved(self.assignment))
        if not all(graded.final for graded in result.values()):
            causes = " ".join(p for graded in result.values() for p in graded.outcome.problems)
            raise CourseError(f"Nothing was graded: the solution itself cannot be. {causes}")
        faulty = {
            name: names
            for name, graded in result.items()
            if (names := [v.name for v in graded.outcome.verdicts if v.falls_short])
        }
        if faulty:
            self.log.warning(
                "The solution fails %s, so these fail no student. `course check %s` says why.",
                ", ".join(name for names in faulty.values() for name in names),
                self.name,
            )
        else:
            memo.touch()
        return faulty

    def _jobs(self, students: list[str], faulty: dict[str, list[str]]) -> Iterator[Job]:
        for student in students:
            folder = self.course.folder("submitted", self.name, student)
            self.takeover.before(sorted(folder.glob("*.ipynb")))
            submission = self.in_flight[student] = read_submission(folder)
            own = {
                n: data for n, data in submission.files.items() if n not in self.assignment.files
            }
            refusal = submission.refusal
            links = [name for name in submission.skipped if name.endswith(".ipynb")]
            if links and not any(name.endswith(".ipynb") for name in own):
                refusal = f"{links[0]} is a link and not a file. Links are not followed."
            yield Job(student, own, refusal, faulty)

    def _save(self, student: str, result: Result) -> None:
        submission, previous = self.in_flight.pop(student), self.before.get(student)
        final = all(graded.final for graded in result.values())
        self.failures += not final
        outcomes = {name: graded.outcome for name, graded in result.items()}
        fingerprint = f"{self.tests}:{submission.fingerprint}" if final else ""
        record = Record(fingerprint, submission.digest, outcomes)
        if submission.skipped:
            left_out = f"Links are not followed; left out: {', '.join(submission.skipped[:5])}."
            next(iter(outcomes.values())).repairs.append(left_out)
        try:
            timestamp, receipts = submission.timestamp(), submission.receipts
        except ValueError as error:
            timestamp, record.lateness_known = None, False
            receipts = {n: data for n, data in submission.receipts.items() if "secret" in n}
            record.problems.append(f"Whether it is late is unknown: in timestamp.txt, {error}.")
        theirs = {n: data for n, data in submission.files.items() if not _is_page(n)}
        files = {f"{name}.ipynb": graded.notebook for name, graded in result.items()}
        files |= {STAMP: record.fingerprint.encode()} | receipts | self.assignment.files
        files |= {name: data for name, data in theirs.items() if name not in files}
        self.takeover.publish(self.course.folder("autograded", self.name, student), files)
        self.saver.save(student, timestamp, result, record, previous)
        self.takeover.after()
        self.standings[student] = Standing.of(record)


def _is_page(name: str) -> bool:
    """Notebooks and web pages of the student's, which formgrader would serve with their scripts."""
    kind = mimetypes.guess_type(name)[0] or ""
    return is_notebook(name) or kind.endswith(("html", "xml"))
