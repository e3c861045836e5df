"""The checks that you run in the notebooks, after each exercise.

A check tries your answer on a few small examples and gives one of three reports:

    ○ no answer yet   nothing to check so far
    ✗ not right yet   the input, what came back, what was expected and, if the check
                      recognises it, the mistake and a next step
    ✓ right           this answer earns the exercise's points

Run a check as often as you like: it works on copies and costs no points. After you hand in,
the same check runs again, with more examples of the same kinds. So solve the task, and not
the examples.
"""

import os
import sys
from collections.abc import Callable
from copy import copy
from typing import Any

from checks import catalogue, cells
from checks.result import report

cells.watch()


def check(name: str) -> None:
    """Check the exercise that asks you to define `name`."""
    _check(name, sys._getframe(1).f_globals)  # the names of the notebook that called us


def ready(*names: str) -> bool:
    """Are the answers with these names right? If not, say which one the cell is waiting for."""
    notebook = sys._getframe(1).f_globals
    for exercise in map(catalogue.find, names):
        result = catalogue.judge(exercise, notebook)
        if result.waits_for or not result.right:
            title = result.waits_for or exercise.title
            print(f"This cell waits for: {title}. See its check, then run this again.")
            return False
        if result.unwrapped:
            cells.unwrap(notebook, result.unwrapped)
    return True


def defined(*names: str) -> bool:
    """Do these names exist yet? If not, say which one the cell is waiting for."""
    for name in names:
        if name not in sys._getframe(1).f_globals:
            print(f"This cell waits for {name}, which a cell above it defines.")
            return False
    return True


def __getattr__(name: str) -> Callable[[Any], None]:
    """`compute_cost_test(f)` tries any function f as the answer `compute_cost`, and so on."""
    asked = name.removesuffix("_test")
    if asked == name or asked not in catalogue.BY_NAME:
        raise AttributeError(name)
    return lambda answer: _check(asked, sys._getframe(1).f_globals | {asked: answer})


def _check(name: str, notebook: dict[str, Any]) -> None:
    exercise = catalogue.find(name)
    result = catalogue.LATEST[exercise.title] = catalogue.judge(exercise, notebook)
    shown = copy(cells.with_cause(result, exercise.names, notebook))
    if "NBGRADER_EXECUTION" not in os.environ:  # set during Validate and marking
        shown.look_closer()
    report(exercise.title, shown, exercise.praise)
