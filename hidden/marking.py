"""The hidden half of a check cell: turns what the check has just found into points."""

import math
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any

from checks import catalogue
from checks.result import NOT_ATTEMPTED, Mistake

MEMORISED = Mistake(
    "right only on the check's examples",
    "Marking uses other numbers. Work the result out from the arguments, whatever they are.",
)
# Loaded now, and so once for the whole class. An assignment without functions has none.
if "checks.functions" in sys.modules:
    import_module("hidden.exercises")


def mark(*names: str, points: float, rows: Callable[[int], Any] | None = None) -> float:
    """Print the feedback, which shows no hidden example, and return the score.

    `names` are all that the exercise reads, its own first. The grader fetches the student's
    values of the names that a test cell mentions, and no others. A model is marked on
    `rows(seed)`, if that is given, in place of the rows that its check uses.
    """
    exercise = catalogue.find(names[0])
    earlier = [name for each in catalogue.before(exercise) for name in each.names]
    if unlisted := [name for name in (*exercise.names, *earlier) if name not in names]:
        raise ValueError(f"mark({names[0]!r}, ...) must also list {', '.join(unlisted)}.")
    result = catalogue.LATEST.pop(exercise.title, None)
    said = result.mistakes if result else []
    notebook, seed = sys._getframe(1).f_globals, abs(int(os.environ.get("GRADING_SEED", "0")))
    if rows:
        result = replace(exercise, rows=rows(seed)).attempt(notebook)  # type: ignore[type-var]
    result = result or catalogue.judge(exercise, notebook)

    if hasattr(result, "calls") and result.share:  # a function; more examples cannot raise a 0
        passed = result.right
        import_module("hidden.describe").go_on(result, seed)
        if passed and not next(iter(result.parts.values())):
            result.mistakes = [MEMORISED]

    score = points if result.right else math.floor(round(20 * points * result.share, 6)) / 20
    print(f"{exercise.title}: {score:g} of {points:g} points")
    if rows and result.note:
        print(result.note)
    if NOT_ATTEMPTED not in [mistake.name for mistake in result.mistakes]:
        for label, right in result.parts.items():
            print(f"  {label}: {'right' if right else 'not right'}")
    if result.slipped:
        print("The work is otherwise right, so the parts that this spoils keep some points.")
    for mistake in result.mistakes:
        if mistake not in said:
            print(mistake)
    return float(score)
