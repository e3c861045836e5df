"""Checks for 05-normal-equation."""

from typing import Any

import numpy as np

from checks.compare import close
from checks.descent import Descent
from checks.diagnoses import raises, right_with, unused, when
from checks.exercise import Exercise
from checks.normal_equation_convergence import CONVERGENCE
from checks.normal_equation_solving import COLUMNS, NORMAL_EQUATION, RIDGE, SHORTEST
from checks.trial import Case, Trial
from checks.workshop_examples import DESCENTS
from checks.workshop_scaling import (
    CENTRE,
    MAXIMUM,
    MEAN,
    RANGE,
    SAMPLE_DEVIATION,
    SPREAD,
    TABLE,
    scaling_diagnoses,
)

STEPS = Descent("X", "y", "theta", "alpha", "iterations", notebook_rows=47, initial_cost=True)
TWO_THINGS = "Return two arrays, centre and then spread, each with one number for each column."

SCALING = Exercise(
    "find_scaling",
    examples=[
        Case({"x": TABLE, "method": "zscore"}, (MEAN, SAMPLE_DEVIATION)),
        Case({"x": TABLE, "method": "range"}, (MEAN, RANGE)),
        Case({"x": TABLE, "method": "max"}, (np.zeros(2), MAXIMUM), also_right=[(0, MAXIMUM)]),
        Case(
            {"x": np.array([[1000], [2000], [3000]]), "method": "zscore"},
            (np.array([2000]), np.array([1000])),
        ),
    ],
    diagnoses=[
        when(
            lambda t: t.error is None and t.got is None,
            "a method is not handled",
            'Check that "max", "range" and "zscore", spelled like that, each reach a return.',
        ),
        when(lambda t: len(t.got) != 2, "does not return two things", TWO_THINGS),
        when(
            lambda t: (
                close(t.got[CENTRE], t.expected[SPREAD])
                and close(t.got[SPREAD], t.expected[CENTRE])
            ),
            "results in the wrong order",
            TWO_THINGS,
        ),
        when(
            lambda t: t.m in (t.value(CENTRE).size, t.value(SPREAD).size),
            "one number for each row",
            "A feature is a column. axis=0 gives one statistic for each column.",
        ),
        when(
            lambda t: close(t.value(), t.wanted()),
            "right numbers, wrong shape",
            "Both results are flat, of shape (n,).",
        ),
        *scaling_diagnoses(lambda t, result: result, "method"),
    ],
    praise="Three rulers, one recipe.",
)


def _descent(X: np.ndarray, y: np.ndarray, path: list, costs: list, alpha: float) -> Case:
    steps = {"alpha": alpha, "iterations": len(path) - 1}
    return STEPS.case({"X": X, "y": y, "theta": np.array(path[0]), **steps}, path, costs, None)


def _costs_are(trial: Trial, factor: float) -> bool:
    return trial.right_in(0) and close(trial.value(1), factor * trial.wanted(1))


DESCEND = Exercise(
    "descend",
    examples=[_descent(*example) for example in DESCENTS],
    diagnoses=[
        when(lambda t: _costs_are(t, 2), "costs twice too large", "Divide by 2m, not m."),
        when(lambda t: _costs_are(t, t.m), "costs not divided by m", "Divide by 2m, not 2."),
        when(lambda t: _costs_are(t, t.m**2), "costs multiplied by m", "Put brackets round 2 * m."),
        *STEPS.diagnoses(),
        *STEPS.broad_diagnoses(),
    ],
    may_change=["theta"],
    praise="Now let us see what the learning rate does to it.",
)

POWERS = np.array(
    [[1, 2, 4, 8], [1, -3, 9, -27], [1, 0.5, 0.25, 0.125], [1, 5, 25, 125], [1, 4, 16, 64]]
)
ALL_POWERS = "The columns hold the powers 0, 1, ... up to degree itself: degree + 1 in all."

POLYNOMIAL = Exercise(
    "polynomial_features",
    examples=[
        Case({"x": POWERS[:, 1], "degree": 3}, POWERS),
        Case({"x": POWERS[:, 1], "degree": 1}, POWERS[:, :2]),
        Case({"x": POWERS[:, 1], "degree": 0}, POWERS[:, :1]),
        Case(
            {"x": np.array([4000]), "degree": 6},
            np.array([[1, 4e3, 16e6, 64e9, 256e12, 1024e15, 4096e18]]),
        ),
    ],
    diagnoses=[
        when(lambda t: close(t.got, t.expected[:, 1:]), "column of ones missing", ALL_POWERS),
        when(lambda t: close(t.got, t.expected[:, :-1]), "highest power missing", ALL_POWERS),
        when(
            lambda t: close(np.array(t.got)[:, :-1], t.expected), "one power too many", ALL_POWERS
        ),
        when(
            lambda t: any(close(t.got, t.expected[:, ::-1][:, skip:]) for skip in (0, 1)),
            "powers in falling order",
            "Put the lowest power first, so that the ones are the first column.",
        ),
        when(
            lambda t: close(t.got, t.expected.T),
            "rows and columns swapped",
            "Each example is a row, and each power a column. np.column_stack builds columns.",
        ),
        when(
            lambda t: close(np.array(t.got)[:, -1], t.inputs["degree"] * t.inputs["x"]),
            "multiplied, not raised to a power",
            "In Python a power is written with two stars: 3 ** 2 is 9.",
        ),
        when(
            lambda t: t.well_shaped and close(np.array(t.got)[:, 1:], t.expected[:, 1:]),
            "first column is not ones",
            "Any number to the power 0 is 1.",
        ),
        when(
            lambda t: close(np.array(t.got)[:, -1], np.array(t.got)[:, -2]),
            "the same power in every column",
            "Raise x to your loop's variable, which changes from column to column.",
        ),
        when(
            lambda t: t.well_shaped and close(t.got, np.trunc(t.expected)),
            "decimals cut off",
            "An array of integers cannot hold decimals. Build the result from floats.",
        ),
        right_with(
            lambda x, degree: {"x": x.astype(float)},
            "integers overflow",
            "numpy's integers wrap round above about 9e18. Turn x into floats before the powers.",
        ),
        when(
            lambda t: close(np.array(t.got)[:, 1], np.ones(t.m)),
            "base and power swapped",
            "x goes before the two stars, and the power after them.",
        ),
        unused("degree"),
        raises(
            ValueError,
            "same number of dimensions|must match exactly",
            "columns do not fit together",
            "x is flat, of shape (m,). np.column_stack turns flat arrays into columns.",
        ),
    ],
    praise="Your straight-line tools can now fit curves.",
)


def find_scaling_test(find_scaling: Any) -> None:
    """Check Exercise 1."""
    SCALING.check(find_scaling)


def descend_test(descend: Any) -> None:
    """Check Exercise 2."""
    DESCEND.check(descend)


def steps_to_converge_test(steps_to_converge: Any) -> None:
    """Check Exercise 3."""
    CONVERGENCE.check(steps_to_converge)


def normal_equation_test(normal_equation: Any) -> None:
    """Check Exercise 4."""
    NORMAL_EQUATION.check(normal_equation)


def independent_columns_test(independent_columns: Any) -> None:
    """Check Exercise 5a."""
    COLUMNS.check(independent_columns)


def shortest_solution_test(shortest_solution: Any) -> None:
    """Check Exercise 5b."""
    SHORTEST.check(shortest_solution)


def ridge_test(ridge: Any) -> None:
    """Check Exercise 5c."""
    RIDGE.check(ridge)


def polynomial_features_test(polynomial_features: Any) -> None:
    """Check Exercise 6."""
    POLYNOMIAL.check(polynomial_features)
