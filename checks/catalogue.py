"""The exercises of the assignment in this folder, and how one is judged beside the others."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from checks.result import Result

EXAMPLES = Path(__file__).resolve().parent.parent / "examples.json"


@runtime_checkable
class Exercise(Protocol):
    """There are three kinds: see functions.py, values.py and models.py."""

    title: str
    names: Sequence[str]  # what the answer must define
    builds_on: Sequence[str]  # the names of earlier answers
    praise: str

    def attempt(self, notebook: dict[str, Any], earlier: Result | None = None) -> Result:
        """Try the answer. If an `earlier` one is given, keep its mistake out of the result."""


def _load() -> list[Exercise]:
    """A release has only the kinds that it uses, so each is imported when it is met."""
    own = vars(import_module("exercises")).values() if find_spec("exercises") else []
    found = [each for each in own if isinstance(each, Exercise)]
    if EXAMPLES.exists():
        return found + import_module("checks.functions").read(EXAMPLES.read_text("utf-8"))
    if any(Path(folder, "hidden", "exercises.py").exists() for folder in sys.path):
        examples = import_module("hidden.describe").examples()  # an instructor's source folder
        return found + import_module("checks.functions").read(examples)
    return found


BY_NAME = {name: exercise for exercise in _load() for name in exercise.names}
LATEST: dict[str, Result] = {}  # by title: what the check has just found, for marking to go on from


def find(name: str) -> Exercise:
    """The exercise that asks for this name."""
    if name not in BY_NAME:
        raise ValueError(f"No exercise asks for {name!r}. There are: {', '.join(BY_NAME)}.")
    return BY_NAME[name]


def before(exercise: Exercise) -> list[Exercise]:
    """The exercises that this one builds on."""
    return list({find(name).title: find(name) for name in exercise.builds_on}.values())


def judge(exercise: Exercise, notebook: dict[str, Any]) -> Result:
    """A mistake costs once.

    If an answer falls short, and so does an earlier one that it builds on, it is tried again
    in a way that leaves the earlier mistake out of it. The better result counts. So it is if the
    earlier one is right, but gives its number inside an array.
    """
    result = exercise.attempt(notebook)
    if result.right or notebook.get(exercise.names[0]) is None:
        return result
    for each in before(exercise):
        earlier = each.attempt(notebook)
        if earlier.right and not earlier.in_array:
            continue
        again = exercise.attempt(notebook, earlier)
        if not again.used_earlier:
            continue
        if again.share > result.share:
            result = again
            if earlier.right:
                result.unwrapped = each.names[0]
                result.note = (
                    f"Your {each.title} returns its number inside an array, so the check and the "
                    "cells below take it out. To use the two together yourself, add .item() there."
                )
            else:
                result.waits_for = each.title
        if not earlier.right:
            result.note = f"It builds on {each.title}, which is not right yet."
    return result
