"""One way through a notebook in one process: its cells run there, and its tests in the judge."""

import os
import re
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from regression_course.files import write_files
from regression_course.grading import code, pictures
from regression_course.grading.doubts import Doubts
from regression_course.grading.judge import inside
from regression_course.grading.judge.judge import Judge, Secrecy
from regression_course.grading.judge.proxy import Link, Unsupported
from regression_course.grading.judge.seal import Seal
from regression_course.grading.judge.trial import Trial
from regression_course.grading.judge.trust import Plan
from regression_course.grading.model import HIDDEN, Json, Limits, Master, MasterCell, Role
from regression_course.grading.outputs import error_output
from regression_course.grading.render.sanitize import OutputFilter
from regression_course.grading.render.texts import Texts
from regression_course.grading.repair.notebook import Cell, is_notebook
from regression_course.grading.repair.steps import Step
from regression_course.grading.sandbox.forkserver import ForkServer, SharedSetup
from regression_course.grading.sandbox.kernel import TOO_MUCH_DATA, TOO_SLOW, Kernel, Stopped
from regression_course.grading.sandbox.warming import IMPORTS_HEAVY

_SECOND_CHANCE = 0.1  # of the time limit, for a function that has already used up all of it
_NOTEBOOK = re.compile(r"%run|ipynb")  # where one notebook may run or import another


@dataclass
class PreparedNotebook:
    """What is prepared once for a notebook, and inherited by each student's job."""

    master: Master
    limits: Limits
    forkserver: ForkServer
    setup: SharedSetup | None
    plans: dict[str, Plan]
    vocabulary: set[str]
    namespace: dict[str, Any]
    folder: Path  # holds the assignment's files
    files: dict[str, bytes]
    modules: set[str]  # the ones that students edit
    picture_cache: Path
    private: list[str]
    held_back: list[str]  # the names of the files that only the judge can read


class Work:
    """One student's notebook, and what every passage through it shares."""

    def __init__(
        self,
        prepared: PreparedNotebook,
        steps: list[Step],
        files: dict[str, bytes],
        home: Path,
        seed: int,
    ) -> None:
        self.prepared, self.home, self.seed = prepared, home, seed
        self.steps = [step for step in steps if step.cell.kind == "code"]
        self.opened = self._setup_outputs()
        runs_notebooks = any(_NOTEBOOK.search(step.cell.source) for step in self.steps)
        self.own = {n: data for n, data in files.items() if runs_notebooks or not is_notebook(n)}
        protected = {path.name for path in prepared.folder.iterdir()}
        self.seal = Seal(protected | {HIDDEN}, prepared.private)
        self.doubts = Doubts(self.steps)
        self.stopped: set[Step] = set()  # no need to wait for these again

    def kernel(self, name: str, steps: Iterable[Step], figures: str) -> Kernel:
        """A fresh process for these steps. `figures` names a function in sandbox/figures.py."""
        prepared, server = self.prepared, self.prepared.forkserver
        if prepared.setup and self.opened:
            sources = (step.cell.source for step in steps if step not in self.opened)
            is_heavy = any(map(IMPORTS_HEAVY.search, sources))
            server = prepared.setup.heavy if is_heavy else prepared.setup.forkserver
        return Kernel(server, self.home / name, prepared.files, prepared.limits, self.own, figures)

    def _setup_outputs(self) -> dict[Step, list[Json]]:
        """The setup cells' outputs, if this notebook starts with exactly those cells."""
        setup = self.prepared.setup
        if setup is None:
            return {}
        steps = [s for s in self.steps if s.original or code.parse(s.cell.source) != []]
        same = [step.cell.source for step in steps[: len(setup.sources)]] == setup.sources
        return dict(zip(steps, setup.outputs, strict=False)) if same else {}


@dataclass
class Findings:
    outputs: dict[Step, list[Json]] = field(default_factory=dict)
    trials: dict[Step, Trial] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class Passage:
    def __init__(
        self, work: Work, name: str, steps: list[Step], secrecy: Secrecy, figures: str
    ) -> None:
        self.work, self.steps, self.doubts, self.found = work, steps, work.doubts, Findings()
        self.prepared = prepared = work.prepared
        self.skips = steps != work.steps[: len(steps)]
        self.draws, self.filter = figures == "as_png", OutputFilter(Texts({}).formatted)
        self.kernel = work.kernel(name, steps, figures)
        self.link = Link(self.kernel, prepared.vocabulary)
        folder = work.home / f"{name}-judge"
        write_files(folder, prepared.files)
        (folder / HIDDEN).symlink_to(prepared.folder.with_name("held") / HIDDEN)
        os.chdir(folder)
        self.judge = Judge(
            self.link, prepared.namespace, prepared.folder, work.seed, secrecy, work.seal
        )
        self.pictures: dict[Step, pictures.Picture] = {}  # still to be drawn
        self.hung: set[str] = set()  # functions that ran out of time

    def run(self) -> Findings:
        with closing(self.kernel), closing(self.judge):
            for count, step in enumerate(self.steps, 1):
                if step.original and step.role is Role.TEST:
                    self._test(step, step.original)
                else:
                    self.found.outputs[step] = self._cell(step, count)
        self._draw_pictures()
        return self.found

    def seconds(self, source: str) -> float:
        limit = self.prepared.limits.cell_seconds
        if self.hung and self.hung & code.used(source):
            return min(limit, max(limit * _SECOND_CHANCE, 2))
        return limit

    def _cell(self, step: Step, count: int = 0) -> list[Json]:
        source, prepared = step.cell.source, self.prepared
        is_picture = step.original is not None and step.original.is_picture
        if step in self.work.stopped:
            source = code.declarations(source)
        if step in self.work.opened or code.parse(source) == []:
            return self.filter(self.work.opened.get(step, []), count)
        if is_picture and not self.draws:
            return []
        try:
            if is_picture and prepared.setup:
                cache = prepared.picture_cache
                if picture := pictures.order(source, self.kernel, prepared.setup, cache):
                    self.pictures[step] = picture
                    return []
            reply = self.kernel.run(source, self.seconds(source))
        except Stopped as stop:
            return self._stopped(step, stop)
        if reply.get("went_on") is True:
            self._note("A cell failed part of the way down; what could still run in it was run.")
        if reply.get("found_file") is True:
            self._note("A file named by its path on another computer was found here.")
        outputs = self.filter(reply.get("outputs"), count)
        if not self.skips:  # or the error may come from a cell that was left out
            self.doubts.ran(step, reply, outputs)
        return outputs

    def _stopped(self, step: Step, stop: Stopped) -> list[Json]:
        self.work.stopped.add(step)
        self.doubts.stopped(step, stop)
        if not self.kernel.out_of_time:
            first = step.cell.source.strip().partition("\n")[0][:60]
            self._note(f'The cell that begins "{first}" was stopped: {stop}.')
        return [error_output("Stopped", f"this cell was stopped because {stop}")]

    def _draw_pictures(self) -> None:
        """One that another job has begun comes last, when it is likely to be ready."""
        while self.pictures and self.prepared.setup:
            step = min(self.pictures, key=lambda each: pictures.is_being_drawn(self.pictures[each]))
            try:
                drawn = pictures.draw(self.pictures.pop(step), self.kernel, self.prepared.setup)
                self.found.outputs[step] = self.filter(drawn, self.steps.index(step) + 1)
            except Stopped as stop:
                self.found.outputs[step] = self._stopped(step, stop)

    def _test(self, step: Step, cell: MasterCell) -> None:
        """In a kernel, other cells can use what the visible part of a test imports or defines."""
        index = self.steps.index(step)
        self._lend(code.imports(cell.released), self.steps[:index], only_if_missing=True)
        if step not in self.work.stopped:
            trial = self.found.trials[step] = self._judge(cell)
            self.work.stopped |= {step} if trial.stopped else set()
        self._lend(cell.released, self.steps[index:], only_if_missing=False)

    def _lend(self, source: str, steps: list[Step], only_if_missing: bool) -> None:
        if wanted := set(code.bound(source)):
            others = [step.cell.source for step in steps if step.role is not Role.TEST]
            wanted &= set().union(*map(code.used, others))
            wanted -= set().union(*map(code.bound, others)) if only_if_missing else set()
            self._cell(Step(Cell("code", code.producing(source, wanted))))

    def _judge(self, cell: MasterCell) -> Trial:
        plan, seconds = self.prepared.plans[cell.grade_id], self.seconds(cell.source)
        try:
            return self.judge.judge(cell, plan, seconds, self.prepared.modules)
        except Unsupported as reason:
            return Trial(None, blind=f"cannot run the test, because {reason}")
        except Stopped as stop:
            self.hung |= {self.link.calling} if stop.name == TOO_SLOW else set()
            trial = inside.stopped(stop, self.link.calling or "Your code", self.kernel)
            if stop.name == TOO_MUCH_DATA:  # the judge's own limit
                trial.stopped, trial.blind = False, f"cannot take the answer, because {stop}"
            return trial

    def _note(self, text: str) -> None:
        if text not in self.found.notes:
            self.found.notes.append(text)
