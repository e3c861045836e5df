"""`nbgrader autograde`, and formgrader's button: grade what has changed, and say how it went."""

import hashlib
import json
import mimetypes
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from nbgrader.api import Gradebook, MissingEntry

from regression_course.errors import CourseError
from regression_course.grading import trial
from regression_course.grading.model import Job
from regression_course.grading.pool import Pool, Result
from regression_course.grading.results import Status
from regression_course.nbgrader_ext import cells, sources
from regression_course.nbgrader_ext.penalties import refresh_penalties
from regression_course.nbgrader_ext.records import Record, read_records
from regression_course.nbgrader_ext.saving import GradeSaver
from regression_course.nbgrader_ext.settings import Grader
from regression_course.nbgrader_ext.submissions import Submission, digest_files, read_submission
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
        failures = 0
        for name in self.chosen_assignments():
            if students := self.chosen_students("submitted", name):
                with self.course.gradebook() as gradebook:
                    failures += _Run(self, gradebook, name).grade(students)
        if failures:
            raise CourseError(f"The grader failed on {failures} submission(s). Run it again.")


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
        self.records = read_records(gradebook, name)
        gradebook.db.commit()
        self.in_flight: dict[str, Submission] = {}
        self.moved: list[str] = []
        self.failures = 0

    def grade(self, students: list[str]) -> int:
        """Returns the number of submissions on which the grader itself failed."""
        strangers = sorted(set(students) - self.saver.students)
        if strangers and not self.takeover.converter.create_student:
            self.log.error("Not graded, as they are not in the gradebook: %s", ", ".join(strangers))
            students = [student for student in students if student in self.saver.students]
            self.failures += len(strangers)
        due = [s for s in students if self.takeover.converter.force or not self._is_current(s)]
        self.log.info(
            "%s: %d to grade, %d unchanged.", self.name, len(due), len(students) - len(due)
        )
        if due:
            self._back_up_before_new_tests(due)
            with closing(self._executor()) as executor:
                jobs = self._jobs(due, self._faulty_tests(executor))
                for done, (job, result) in enumerate(executor.grade_all(jobs), 1):
                    record = self._save(job.student, result)
                    progress = f"[{done}/{len(due)}] {_shown(job.student)}"
                    self.log.info("%s: %s, %s", progress, _total(record), record.status)
        refresh_penalties(self.course, self.gradebook, self.name, students)
        self._summarise(students)
        return self.failures

    def _executor(self) -> "Pool | Cluster":
        settings = Grader(config=self.course.config)
        if settings.dask_scheduler:
            from regression_course.grading.cluster import Cluster

            return Cluster(self.assignment, settings.dask_scheduler, settings.dask_security)
        if not self.assignment.limits.confined:
            self.log.warning("Students' code runs unconfined, with all of your rights.")
        return Pool(self.assignment, settings.workers)

    def _read(self, student: str) -> Submission:
        return read_submission(self.course.folder("submitted", self.name, student))

    def _fingerprint(self, submission: Submission) -> str:
        rest = [submission.digest, digest_files(submission.receipts)]
        rest += [submission.refusal, *submission.skipped]
        return f"{self.tests}:{hashlib.sha256(ascii(rest).encode()).hexdigest()}"

    def _is_current(self, student: str) -> bool:
        record = self.records.get(student)
        stamp = self.course.folder("autograded", self.name, student) / STAMP
        return (
            record is not None
            and stamp.exists()
            and record.fingerprint == stamp.read_text() == self._fingerprint(self._read(student))
        )

    def _back_up_before_new_tests(self, due: list[str]) -> None:
        before = [self.records[student].fingerprint for student in due if student in self.records]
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
            submission = self.in_flight[student] = self._read(student)
            own = {
                n: data for n, data in submission.files.items() if n not in self.assignment.files
            }
            refusal = submission.refusal
            links = [name for name in submission.skipped if name.endswith(".ipynb")]
            if links and not any(name.endswith(".ipynb") for name in own):
                refusal = f"{links[0]} is a link and not a file. Links are not followed."
            yield Job(student, own, refusal, faulty)

    def _save(self, student: str, result: Result) -> Record:
        submission, previous = self.in_flight.pop(student), self.records.get(student)
        final = all(graded.final for graded in result.values())
        self.failures += not final
        outcomes = {name: graded.outcome for name, graded in result.items()}
        record = Record(self._fingerprint(submission) * final, submission.digest, outcomes)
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
        self.records[student] = record
        if previous and previous.work == record.work and previous.score != record.score:
            self.moved.append(f"{_shown(student)}: {_total(previous)} -> {_total(record)}")
        return record

    def _summarise(self, students: list[str]) -> None:
        counts = Counter(self.records[student].status for student in students)
        self.log.info("%s: %s.", self.name, ", ".join(f"{counts[s]} {s}" for s in Status))
        if self.moved:
            self.log.info("Marks that moved:\n  %s", "\n  ".join(sorted(self.moved)))
        if recheck := self.saver.outdated_marks(set(students)):
            names = ", ".join(map(_shown, recheck))
            self.log.warning(
                "Manual marks given to earlier work, to confirm in formgrader: %s", names
            )
        causes = [(s, " ".join(self.records[s].causes)) for s in students if self.records[s].causes]
        if causes:
            lines = [f"{_shown(student)}: {_shown(cause)}" for student, cause in causes]
            self.log.warning("These need your attention:\n  %s", "\n  ".join(lines))


def _total(record: Record) -> str:
    by_hand = f" ({record.undecided:g} by hand)" if record.undecided else ""
    return f"{record.score:g}/{record.points:g}{by_hand}"


def _is_page(name: str) -> bool:
    """Notebooks and web pages of the student's, which formgrader would serve with their scripts."""
    kind = mimetypes.guess_type(name)[0] or ""
    return ".ipynb" in name.lower() or kind.endswith(("html", "xml"))


def _shown(text: str) -> str:
    """Students choose their files' names; a terminal must not take them for commands."""
    return text if text.isprintable() else json.dumps(text, ensure_ascii=True)
