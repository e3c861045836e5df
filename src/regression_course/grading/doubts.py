"""Whether lost points are the student's doing, or may be the grader's."""

import ast
import builtins
import re
from dataclasses import dataclass
from typing import Any

from regression_course.grading import code
from regression_course.grading.judge.trial import Trial
from regression_course.grading.judge.trust import Plan
from regression_course.grading.judge.weighing import Conduct
from regression_course.grading.model import Json, Method, Role, Way
from regression_course.grading.repair.steps import Step
from regression_course.grading.sandbox import obstacles
from regression_course.grading.sandbox.kernel import Stopped

_READS_CLOCK = re.compile(r"\b(perf_counter|monotonic|process_time|timeit|time\(\)|now\(\))")


@dataclass
class _Hazard:
    cause: str  # completes "The work ..."
    names: set[str]  # that the cell would have given values
    only_imports: bool = False


class Doubts:
    """Hears of each cell's troubles, and knows which tests they can reach."""

    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps
        self.hazards: dict[Step, _Hazard] = {}

    def stopped(self, step: Step, stop: Stopped) -> None:
        nodes = [node for node in code.statements(step.cell.source) if not code.is_import(node)]
        self.hazards[step] = _Hazard(f"was stopped because {stop}", code.affects(nodes))

    def ran(self, step: Step, reply: Json, outputs: list[Json]) -> None:
        errors = [output for output in outputs if output["output_type"] == "error"]
        saved, cause = step.cell.saved, obstacles.reported(reply.get("obstacle"))
        if errors and saved.error == errors[0]["ename"]:  # the student saw it too
            return
        if errors and not cause and saved.ran and not saved.error and step.is_students_code:
            error = f"{errors[0]['ename']}: {errors[0]['evalue'][:200]}"
            cause = f"ran in the student's own Jupyter, and fails here ({error})"
        if not cause and reply.get("skipped_command") is True:
            cause = obstacles.Obstacle.PROCESS
        if cause:
            missed: Any = reply.get("missed")
            names = set(map(str, missed)) if isinstance(missed, list) else set()
            only_imports = cause.startswith(obstacles.Obstacle.PACKAGE) and bool(names)
            names -= {"drive"} if "'google" in cause else set()  # Colab's; its files are found here
            self.hazards[step] = _Hazard(cause, names, only_imports)

    def about(self, test: Step, plan: Plan, method: Method, trial: Trial) -> str:
        """Why the points that this test withheld may not be lost; empty if they are."""
        assert test.original is not None
        name, saved = f'"{test.original.grade_id}"', test.cell.saved
        if self._is_blank(test):
            return ""
        own = trial.obstacle if trial.stopped or not saved.failed else ""
        if cause := own or self.upstream(test, plan):
            return f"{name} lost points, and the work {cause}."
        if trial.failed_visibly and saved.ran and not saved.failed:
            return f"{name} passed in the student's saved notebook, and fails here."
        unusual = trial.foreign - method.foreign if method.way is Way.OUTSIDE_ONLY else set()
        if unusual and not saved.failed:  # and there is no second opinion to ask
            return f"{name} lost points, and the judge cannot look into objects of {min(unusual)}."
        if _READS_CLOCK.search(test.original.source):
            return f"{name} lost points, and it depends on how fast this machine is."
        return ""

    def conduct(self, test: Step, plan: Plan) -> Conduct:
        assert test.original is not None
        relied_on = {*plan.trusted, *(code.used(test.original.source) & vars(builtins).keys())}
        replaces = reworks = plays = False
        for step in self._before(test):
            released = code.bound(step.original.released) if step.original else frozenset()
            for node in code.statements(step.cell.source) if step.is_students_code else ():
                if code.is_import(node):
                    continue
                fresh = code.binds([node]) - (code.uses([node]) & plan.data) - released
                patched = _patched(node) - plan.data
                replaces |= bool((fresh | patched) & relied_on or "builtins" in patched)
                changes = bool(code.affects([node]) & plan.data)
                reworks, plays = reworks or changes, plays or (changes and step.original is None)
        return Conduct(self._is_blank(test), replaces, reworks, plays)

    def _before(self, test: Step) -> list[Step]:
        return self.steps[: self.steps.index(test)]

    def _answers(self, test: Step) -> list[Step]:
        """The last run of answers above the test, with no other test between them."""
        answers: list[Step] = []
        for step in reversed(self._before(test)):
            if step.role is Role.TEST and answers:
                break
            answers += [step] if step.role is Role.ANSWER else []
        return answers

    def _is_blank(self, test: Step) -> bool:
        """Whether nothing was answered there, and the test asks for nothing answered elsewhere."""
        assert test.original is not None
        written = (s for s in self._before(test) if s.is_students_code and not s.unanswered)
        asked = code.used(test.original.source) | code.quoted(test.original.source)
        answers = self._answers(test)
        return (
            bool(answers)
            and all(answer.unanswered for answer in answers)
            and not any(code.bound(step.cell.source) & asked for step in written)
        )

    def upstream(self, test: Step, plan: Plan) -> str:
        """The first trouble in a cell that the test depends on."""
        if not self.hazards:
            return ""
        earlier = [step for step in self._before(test) if step.role is not Role.TEST]
        answers = self._answers(test)
        needed = set(plan.students).union(*(code.used(step.cell.source) for step in answers))
        nodes = (node for step in earlier for node in code.statements(step.cell.source))
        needed = code.behind(needed, ([node] for node in nodes))
        for step in earlier:
            if hazard := self.hazards.get(step):
                is_its_own = step in answers and not hazard.only_imports
                if is_its_own or hazard.names & {*needed, "*"}:
                    return hazard.cause
        return ""


def _patched(statement: ast.stmt) -> set[str]:
    """The names whose attributes a statement sets."""
    nodes = (n for n in ast.walk(statement) if isinstance(n, ast.Attribute))
    return set().union(*(code.root(n) for n in nodes if isinstance(n.ctx, ast.Store)))
