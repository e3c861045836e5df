"""Grade one repaired notebook, in several runs that share nothing.

The first is the one that the student sees, so no hidden test may speak to it. Hidden tests that
call the student's code get a run of their own. The last has the tests inside, for a second opinion.
"""

from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial

from regression_course.grading import code
from regression_course.grading.judge import inside, weighing
from regression_course.grading.judge.judge import Secrecy
from regression_course.grading.judge.trial import Trial, mistakes_in, worth
from regression_course.grading.model import (
    NOT_ATTEMPTED,
    GradedNotebook,
    Json,
    Method,
    Opinions,
    Options,
    Role,
    Verdict,
    Way,
)
from regression_course.grading.passage import Passage, Work
from regression_course.grading.repair.steps import Step


@dataclass
class Run:
    notebook: GradedNotebook = field(default_factory=GradedNotebook)
    outputs: dict[Step, list[Json]] = field(default_factory=dict)
    verdicts: dict[Step, Verdict] = field(default_factory=dict)


class Session:
    def __init__(self, work: Work, options: Options) -> None:
        self.work, self.prepared, self.steps = work, work.prepared, work.steps
        self.options, self.result, self.doubts = options, Run(), work.doubts
        self.methods = options.methods.get(work.prepared.master.name, {})
        self.tests = {s: s.original for s in self.steps if s.original and s.role is Role.TEST}
        secrecy = Secrecy.CANDID if options.candid else Secrecy.SHOWN
        steps, figures = self.steps, "as_png" if options.draw else "ignored"
        if options.both_ways:  # only the tests are of interest
            steps, figures = self._through(list(self.tests)), "laid_out"
        self.latest = Passage(work, "shown", steps, secrecy, figures)

    def run(self) -> Run:
        shown = self.latest.run()
        self.result.outputs, self.result.notebook.repairs = shown.outputs, shown.notes
        outside = shown.trials if self.options.candid else self._with_hidden_calls(shown.trials)
        cases = {step: self._case(step, trial) for step, trial in outside.items()}
        asks = _can_run_inside if self.options.both_ways else weighing.wants_second_opinion
        second = self._second_opinion([step for step, case in cases.items() if asks(case)])
        for step, case in cases.items():
            case.inside = second.get(step)
            self.result.verdicts[step] = self._verdict(step, case)
        return self.result

    def _with_hidden_calls(self, shown: dict[Step, Trial]) -> dict[Step, Trial]:
        """Finish the tests in a process of which the student sees nothing.

        Tests that use hidden/ are first tried with only the cells that they depend on. Points
        that the student could not see coming are taken only after a run of every cell.
        """
        secret = [step for step, cell in self.tests.items() if cell.hidden_lines]
        waiting = [step for step, trial in shown.items() if trial.withheld]
        trials = dict(shown)
        if waiting and not any(self._is_open(self.tests[step].grade_id) for step in waiting):
            found = self._unseen("few", self._needed_by(waiting), "ignored")
            trials |= {
                step: _joined(shown[step], trial)
                for step, trial in found.items()
                if trial.stopped or trial.public == shown[step].public
            }
        # What a hidden part leaves behind was missing afterwards, even later in its own cell.
        after = self.steps[self.steps.index(secret[0]) :] if secret else []
        if any(
            trial.withheld
            or (trial.score != worth(self.tests[step]) and not _is_plain_to_see(trial))
            for step, trial in trials.items()
            if step in after and self._way(step) is not Way.INSIDE
        ):
            found = self._unseen("all", self._through(list(self.tests)), "laid_out")
            trials |= {step: _joined(shown[step], trial) for step, trial in found.items()}
        return trials

    def _through(self, tests: list[Step]) -> list[Step]:
        return self.steps[: self.steps.index(tests[-1]) + 1] if tests else []

    def _way(self, test: Step) -> Way | None:
        method = self.methods.get(self.tests[test].grade_id)
        return method.way if method else None

    def _unseen(self, name: str, steps: list[Step], figures: str) -> dict[Step, Trial]:
        self.latest = Passage(self.work, name, steps, Secrecy.UNSEEN, figures)
        return self.latest.run().trials

    def _needed_by(self, tests: list[Step]) -> list[Step]:
        earlier = self._through(tests)
        cells = {s: code.statements(s.cell.source) for s in earlier if s not in self.tests}
        plans = (self.prepared.plans[self.tests[step].grade_id] for step in tests)
        needed = code.behind({"*"}.union(*(plan.students for plan in plans)), cells.values())
        return [s for s in earlier if s in tests or code.affects(cells.get(s, [])) & needed]

    def _case(self, step: Step, outside: Trial) -> weighing.Case:
        assert step.original is not None
        name = step.original.grade_id
        plan = self.prepared.plans[name]
        way = Way.OUTSIDE if self.options.both_ways and self._is_open(name) else Way.OUTSIDE_ONLY
        unknown = Method(way, foreign=frozenset(outside.foreign))
        method = self.methods.get(name, unknown)
        return weighing.Case(
            step.original, method, outside, partial(self.doubts.conduct, step, plan)
        )

    def _is_open(self, test: str) -> bool:
        """Whether a test may run in the student's process: it names no held-back file."""
        return not (self.prepared.held_back and self.prepared.plans[test].held_back)

    def _second_opinion(self, tests: list[Step]) -> dict[Step, Trial]:
        if not tests:
            return {}
        sources = {}
        for step in self._through(tests):
            cell, source = step.original, step.cell.source
            if cell and cell.role is Role.TEST and self._is_open(cell.grade_id):
                source = cell.source
            if step in self.work.stopped and step not in tests:  # no need to wait for that again
                source = code.declarations(source)
            if step not in self.work.opened and not (cell and cell.is_picture):
                sources[step] = source
        with closing(self.work.kernel("inside", sources, "laid_out")) as kernel:
            trials = inside.run_inside(
                kernel, self.prepared.master, sources, self.latest.seconds, self.work.seed
            )
        return {step: trials[step] for step in tests}

    def _verdict(self, step: Step, case: weighing.Case) -> Verdict:
        verdict, trial = weighing.weigh(case)
        plan = self.prepared.plans[verdict.name]
        if self.options.both_ways:
            other = case.inside or Trial(None)
            self.result.notebook.opinions[verdict.name] = Opinions(
                outside=case.outside.score,
                inside=other.score,
                failure=weighing.failure(case.outside),
                obstacle=other.obstacle
                or case.outside.obstacle
                or self.doubts.upstream(step, plan),
                foreign=frozenset(case.outside.foreign),
            )
        if verdict.falls_short:
            verdict.doubt = verdict.doubt or self.doubts.about(step, plan, case.method, trial)
            self._add_cause(verdict, step)
        return verdict

    def _add_cause(self, verdict: Verdict, test: Step) -> None:
        """To a test, an answer whose cell did not run looks like no answer. Say what happened."""
        answers = [s for s in self.steps[: self.steps.index(test)] if s.role is Role.ANSWER]
        outputs = self.result.outputs[answers[-1]] if answers else []
        error = next((output for output in outputs if output["output_type"] == "error"), None)
        if error is None or error["ename"] == "NotImplementedError":
            return
        syntax = error["ename"] in ("SyntaxError", "IndentationError", "TabError")
        # A function is defined, and its mistakes are its own, whatever fails below it.
        is_half_made = not verdict.score and not code.defined(answers[-1].cell.source)
        if syntax or is_half_made or set(verdict.mistakes) <= {NOT_ATTEMPTED}:
            verdict.mistakes = ["syntax error" if syntax else "the cell did not finish"]
            verdict.message = "" if "Mistake:" in verdict.message else verdict.message
        cause = f"Your answer's cell ended with {error['ename']}: {error['evalue'][:300]}"
        verdict.message = f"{verdict.message}\n{cause}".strip()


def _can_run_inside(case: weighing.Case) -> bool:
    return case.method.way is not Way.OUTSIDE_ONLY


def _is_plain_to_see(trial: Trial) -> bool:
    """A hidden part that raised may only have lacked a name, and would have given some points."""
    is_explained = trial.failed_visibly and not trial.raised_in_hidden
    return is_explained or trial.stopped or bool(trial.blind)


def _joined(shown: Trial, unseen: Trial) -> Trial:
    """The score is from the unseen run. Only the other may say what the student's code gave."""
    if not shown.withheld and shown.score == unseen.score:
        return shown
    words = "" if unseen.message in shown.public else unseen.message
    message = f"{shown.public}\n{words}".strip()
    return replace(unseen, message=message, mistakes=mistakes_in(message) or unseen.mistakes)
