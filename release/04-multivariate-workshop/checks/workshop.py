"""Checks for 04-multivariate-workshop."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from checks.compare import close
from checks.costs import Model, broad_cost_diagnoses, cost_diagnoses
from checks.descent import Descent
from checks.diagnoses import times, when
from checks.exercise import Exercise
from checks.trial import Case, Trial
from checks.workshop_examples import (
    COSTS,
    DESCENTS,
    DESIGN,
    PATH,
    TARGETS,
    WHOLE_COSTS,
    WHOLE_DESIGN,
    WHOLE_PATH,
    WHOLE_TARGETS,
    column,
)
from checks.workshop_normalize import NORMALIZE, PREDICT
from checks.workshop_score import SCORE

TRACTS = 506
MODEL = Model(x="x", y="y", weights=("w",), notebook_rows=TRACTS)
STEPS = Descent("x", "y", "w", "learning_rate", "iterations", TRACTS, initial_cost=True)


COST = Exercise(
    "compute_cost",
    examples=[
        Case({"x": DESIGN, "y": column(TARGETS), "w": column(PATH[0])}, COSTS[0]),
        Case(
            {"x": WHOLE_DESIGN, "y": column(WHOLE_TARGETS), "w": column(WHOLE_PATH[0])},
            WHOLE_COSTS[0],
        ),
        Case({"x": DESIGN[:1], "y": column([10.0]), "w": column(PATH[0])}, 18.0),
    ],
    diagnoses=[
        times(
            lambda m: m / len(PATH[0]),
            "divided by the number of columns",
            "m is the number of rows: len(x), or x.shape[0].",
        ),
        when(
            lambda t: (
                not close(t.got, 0)
                and close(t.got, t.again(w=t.inputs["w"] + [[0], [0], [1]]).got)
                and not close(t.got, t.again(w=t.inputs["w"] + 1).got)
            ),
            "last feature left out",
            "The prediction uses every column of x, however many there are.",
        ),
        *cost_diagnoses(MODEL),
        *broad_cost_diagnoses(MODEL),
    ],
    praise="One function now scores any number of features.",
)


def _descent(x: np.ndarray, y: np.ndarray, path: list, costs: list, rate: float) -> Case:
    steps = {"iterations": len(path) - 1, "learning_rate": rate}
    return STEPS.case({"x": x, "y": column(y), "w": column(path[0]), **steps}, path, costs, None)


DESCENT = Exercise(
    "gradient_descent",
    examples=[_descent(*example) for example in DESCENTS],
    diagnoses=[*STEPS.diagnoses(), *STEPS.broad_diagnoses()],
    may_change=["w"],
    praise="You can train a model with any number of features.",
)


def _works(exercise: Exercise, function: Any, cases: Sequence[Case]) -> bool:
    return all(exercise.passes(Trial(function, case)) for case in cases)


def _check_after(exercise: Exercise, function: Any, earlier: Exercise, its_function: Any) -> None:
    """An inline check that does not blame this function for a fault in one that it may call."""
    waiting = when(
        lambda t: not _works(earlier, its_function, earlier.examples),
        f"{earlier.name} is not right yet",
        f"Get the check of {earlier.name} to pass first, then run this one again.",
    )
    replace(exercise, diagnoses=[waiting, *exercise.diagnoses]).check(function)


@contextmanager
def lending(
    exercise: Exercise, cases: Sequence[Case], notebook: dict[str, Any], stand_ins: dict[str, Any]
) -> Iterator[None]:
    """For marking: if a function fails, lend it right versions of the earlier ones.

    So a mistake in an earlier exercise loses points there, and not here as well.
    """
    own = {name: notebook[name] for name in stand_ins if callable(notebook.get(name))}
    if not _works(exercise, notebook.get(exercise.name), cases):
        notebook.update({name: stand_ins[name] for name in own})
    try:
        yield
    finally:
        notebook.update(own)


def normalize_test(normalize: Any) -> None:
    """Check Exercise 1."""
    NORMALIZE.check(normalize)


def workshop_cost_test(compute_cost: Any) -> None:
    """Check Exercise 2."""
    COST.check(compute_cost)


def workshop_descent_test(gradient_descent: Any, compute_cost: Any) -> None:
    """Check Exercise 3, which may call Exercise 2."""
    _check_after(DESCENT, gradient_descent, COST, compute_cost)


def workshop_predict_test(predict: Any, normalize: Any) -> None:
    """Check Exercise 4, which may call Exercise 1."""
    _check_after(PREDICT, predict, NORMALIZE, normalize)


def score_test(score: Any) -> None:
    """Check Exercise 5."""
    SCORE.check(score)
