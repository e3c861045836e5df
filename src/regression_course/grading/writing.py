"""Put a graded notebook together, in the form that nbgrader's own tools read."""

import json
from dataclasses import replace

from regression_course.grading import sanitize
from regression_course.grading.model import Graded, Json, Master, Role
from regression_course.grading.outputs import error_output
from regression_course.grading.repair import as_released
from regression_course.grading.results import Outcome, Verdict
from regression_course.grading.steps import Step


def graded(
    master: Master,
    steps: list[Step],
    outcome: Outcome,
    outputs: dict[Step, list[Json]],
    verdicts: dict[Step, Verdict],
) -> Graded:
    """Every graded cell gets exactly one verdict; those that no test decided await a person."""
    cells, count = [], 0
    for index, step in enumerate(steps):
        cell = _cell(step, index)
        if step.slot and step.slot.points is not None:
            blank = step.unanswered
            manual = Verdict(step.slot.grade_id, step.slot.points, 0.0 if blank else None)
            outcome.verdicts.append(verdicts.get(step, manual))
        if step.cell.kind == "code":
            count += 1
            is_test = step.slot and step.slot.role is Role.TEST
            shown = _shown(outcome.verdicts[-1], count) if is_test else outputs.get(step, [])
            cell |= {"execution_count": count, "outputs": shown}
        cells.append(cell)
    if outcome.problems:
        banner = "\n\n".join(["**This submission needs attention.**", *outcome.problems])
        cells.insert(0, _markdown("attention", sanitize.safe_markdown(banner, {})))
    document = {"cells": cells, "metadata": master.metadata, "nbformat": 4, "nbformat_minor": 5}
    unanswered = [step.slot.grade_id for step in steps if step.slot and step.unanswered]
    return Graded(outcome, json.dumps(document).encode(), unanswered)


def ungraded(master: Master, problems: list[str]) -> Graded:
    """The blank notebook under a notice, so that formgrader and the feedback show the cause."""
    steps = [Step(as_released(slot), slot) for slot in master.cells]
    return graded(master, steps, Outcome(problems=problems, readable=False), {}, {})


def failed(master: Master, cause: str) -> Graded:
    """The grader's own fault. The next run tries this notebook again."""
    return replace(ungraded(master, [f"The grader failed on it: {cause}."]), final=False)


def _markdown(identifier: str, source: str) -> Json:
    return {"cell_type": "markdown", "id": identifier, "metadata": {}, "source": source}


def _cell(step: Step, index: int) -> Json:
    cell, slot = step.cell, step.slot
    written = _markdown((slot and slot.id) or f"cell-{index}", cell.source)
    written |= {"cell_type": cell.kind, "metadata": slot.metadata if slot else {}}
    if slot and (slot.role in (Role.LOCKED, Role.TEST) or cell.source == slot.released):
        written["source"] = cell.source if slot.role is Role.ANSWER else slot.source
        return written | ({"attachments": slot.attachments} if slot.attachments else {})
    if cell.kind != "code":  # raw cells too: nbconvert copies those into a page unchanged
        written["cell_type"] = "markdown"
        written["source"] = sanitize.safe_markdown(cell.source, cell.attachments)
    return written


def _shown(verdict: Verdict, count: int) -> list[Json]:
    """Outputs from which nbgrader's `determine_grade` reads the same score."""
    text = {"output_type": "stream", "name": "stdout", "text": verdict.message + "\n"}
    outputs = [text] if verdict.message else []
    if verdict.score is None:
        return [*outputs, error_output("NotGraded", "this test awaits the instructor")]
    if not verdict.points:
        return outputs
    score = {"data": {"text/plain": repr(verdict.score)}, "metadata": {}, "execution_count": count}
    return [*outputs, {"output_type": "execute_result", **score}]
