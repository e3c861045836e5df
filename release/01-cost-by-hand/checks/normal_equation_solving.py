"""The exercises of 05-normal-equation that solve for theta, with or without an inverse."""

from typing import Any

import numpy as np

from checks.compare import close, numbers
from checks.diagnoses import Diagnosis, raises, right_with, times, unused, when
from checks.exercise import Exercise
from checks.trial import Case, Trial
from checks.workshop_examples import DESIGN, TARGETS, WHOLE_DESIGN, WHOLE_TARGETS

REPEATED = {
    "X": np.array([[1, 1, 2], [1, 2, 4], [1, 3, 6], [1, 5, 10]]),
    "y": np.array([2, 7, 6, 9]),
}
WIDE = {"X": np.array([[1.0, 2.0, 0.0, -1.0], [1.0, -1.0, 3.0, 2.0]]), "y": np.array([5.0, 1.0])}
ORDINARY = Case({"X": DESIGN, "y": TARGETS}, np.array([1.210433763, 1.844079719, -0.45017585]))


def _width(trial: Trial) -> int:
    return trial.inputs["X"].shape[1]


def _grows_with_x(trial: Trial, factor: float) -> bool:
    """Doubling X should halve theta. Does it multiply the result by `factor` instead?"""
    return close(trial.again(X=2 * trial.inputs["X"]).value(), factor * trial.value())


def _gives(values: list[Any], name: str, next_step: str) -> Diagnosis:
    """On the first example, this mistake is known to give these values."""
    return when(lambda t: close(t.got, values), name, next_step)


THETA_DIAGNOSES = [
    when(
        lambda t: isinstance(t.got, tuple) and len(t.got) == 4,
        "returns all four results of lstsq",
        "np.linalg.lstsq returns four things. theta is the first of them.",
    ),
    when(
        lambda t: t.value().size == t.m != _width(t),
        "returns predictions",
        "Return theta itself, which has one number for each column of X.",
    ),
    when(
        lambda t: numbers(t.got).ndim == 2 and min(numbers(t.got).shape) > 1,
        "returns a matrix",
        "theta is a vector. Check that y takes part, and that every product is @ and not *.",
    ),
    when(
        lambda t: t.value().size == _width(t) + 1,
        "ones added again",
        "X already has its column of ones. Use it as it comes.",
    ),
    when(
        lambda t: t.value().size == _width(t) - 1,
        "a column is dropped",
        "Keep every column of X: theta needs one number for each.",
    ),
    times(lambda m: 1 / m, "divided by m", "There is no m in this formula."),
    times(lambda m: m, "multiplied by m", "There is no m in this formula."),
    raises(
        ValueError,
        "must be square",
        "X itself is inverted",
        "inv and solve need a square matrix, and X is not one. Read the formula again.",
    ),
    raises(
        ValueError,
        "1-dimensional array given",
        "a vector where a matrix belongs",
        "inv takes a matrix. solve takes the matrix first, and the vector second.",
    ),
    unused("y"),
]

NO_INVERSE = when(
    lambda t: _grows_with_x(t, 8) or _grows_with_x(t, 2),
    "inverse missing",
    "Multiplying by a matrix does not undo it. You need its inverse, or a solver.",
)
NOT_EXACT = when(
    lambda t: (
        t.well_shaped and close(t.got, t.expected, 0.02) and not close(t.got, np.round(t.got, 6), 0)
    ),
    "close, but not exact",
    "No steps of descent and no small penalty here: the formula gives the exact answer.",
)

NORMAL_EQUATION = Exercise(
    "normal_equation",
    examples=[
        ORDINARY,
        Case({"X": WHOLE_DESIGN, "y": WHOLE_TARGETS}, np.array([0.580645161, 0.709677419])),
        Case(
            {"X": np.array([[1.0, 1.0], [1.0, 3.0]]), "y": np.array([5.0, 1.0])},
            np.array([7.0, -2.0]),
        ),
    ],
    diagnoses=[
        *THETA_DIAGNOSES,
        NO_INVERSE,
        when(
            lambda t: (
                t.well_shaped
                and not np.isfinite(t.again(X=np.eye(t.m, _width(t))).value()).all()
                and _grows_with_x(t, 0.5)
            ),
            "each entry inverted",
            "1 / A and A ** -1 work entry by entry. A matrix's inverse is np.linalg.inv(A).",
        ),
        when(
            lambda t: _grows_with_x(t, 1) and not close(t.got, t.again(X=t.inputs["X"][::-1]).got),
            "features are scaled",
            "The normal equation needs no scaling. Return theta for X as it is given.",
        ),
        raises(
            ValueError,
            "Singular matrix",
            "a singular matrix is inverted",
            "X already has its ones: do not add more. And the transpose goes first in the product.",
        ),
        NOT_EXACT,
    ],
    praise="The bottom of the bowl, in a single jump.",
)

# Column 2 repeats column 1, column 4 is twice column 3, and column 6 is columns 1 and 3 added.
TANGLED = np.array(
    [
        [1, 2, 2, 1, 2, 4, 3],
        [1, 0, 0, 3, 6, 1, 3],
        [1, 5, 5, 2, 4, 0, 7],
        [1, 1, 1, 0, 0, 3, 1],
        [1, 3, 3, 4, 8, 7, 7],
    ]
)
RANK_TEST = "A column is new only if it raises the rank of those kept so far."

COLUMNS = Exercise(
    "independent_columns",
    examples=[
        Case({"X": TANGLED}, [0, 1, 3, 5]),
        Case({"X": DESIGN}, [0, 1, 2]),
        Case({"X": WIDE["X"]}, [0, 1]),
    ],
    diagnoses=[
        when(
            lambda t: numbers(t.got).ndim == 2,
            "returns the columns themselves",
            "Return their positions, as a list such as [0, 2].",
        ),
        when(
            lambda t: np.array(t.got).dtype == bool,
            "returns True or False",
            "Return the positions of the columns to keep, as a list such as [0, 2].",
        ),
        _gives([4], "returns a count", "Return the positions of the columns, not how many."),
        _gives([2, 4, 6], "returns the dropped columns", "Return the columns that you keep."),
        _gives([1, 2, 4, 6], "counts from 1", "The first column has position 0."),
        _gives(
            [1, 3, 5], "first column left out", "The column of ones is a column like any other."
        ),
        _gives([0, 1, 2, 3, 4, 5, 6], "every column is kept", RANK_TEST),
        _gives([0, 1, 3, 4, 5, 6], "only exact copies are dropped", RANK_TEST),
        _gives(
            [0, 1, 3, 5, 6], "columns compared in pairs", f"One can be a sum of others. {RANK_TEST}"
        ),
        _gives(
            [0, 1, 2, 3],
            "keeps the first few columns",
            f"The rank says how many, not which. {RANK_TEST}",
        ),
        _gives(
            [0, 1],
            "nothing kept after the first repeat",
            "Compare the rank with how many columns you are trying, not with the position in X. "
            "And when a column fails, go on to the next.",
        ),
        when(
            lambda t: close(sorted(t.got), [0, 4, 5, 6]),
            "works from the right",
            "Go from left to right, so that the first of two repeats is the one that stays.",
        ),
        when(
            lambda t: close(t.got, t.expected[:-1]),
            "last column left out",
            "Try every column: there are X.shape[1] of them, while len(X) counts the rows.",
        ),
        when(
            lambda t: t.inputs["X"] is TANGLED and {2, 4, 6} & set(t.got),
            "a redundant column is kept",
            RANK_TEST,
        ),
    ],
    praise="Nothing is said twice any more.",
    constant_diagnoses=[
        _gives([], "no column is kept", f"Test the kept columns with the new one. {RANK_TEST}"),
        _gives(
            [0],
            "only the first column is kept",
            "Is `return` inside the loop? And take the rank of all the columns that you are "
            "trying, picked out of X.",
        ),
        _gives(
            [1],
            "rank of the positions",
            "matrix_rank needs the columns themselves, not the list of their positions. "
            "Pick them out of X first.",
        ),
    ],
)

SHORTEST = Exercise(
    "shortest_solution",
    examples=[
        Case(REPEATED, np.array([1.914285714, 0.297142857, 0.594285714])),
        Case(WIDE, np.array([1.222222222, 1.666666667, 0.777777778, -0.444444444])),
        ORDINARY,
    ],
    diagnoses=[
        raises(
            ValueError,
            "Singular matrix|must be square",
            "ordinary inverse",
            "inv and solve need a square matrix that is not singular. Use the pseudo-inverse.",
        ),
        *THETA_DIAGNOSES,
        NO_INVERSE,
        NOT_EXACT,
        when(
            lambda t: (
                not close(t.got, t.expected, 1e-3)
                and close(t.inputs["X"].dot(t.value()), t.inputs["X"].dot(t.wanted()))
            ),
            "fits, but is not the shortest",
            "Many thetas make these predictions. Let the pseudo-inverse choose, from all of X.",
        ),
    ],
    praise="Of all the best fits, you pick the most modest.",
)

DIAGONAL = "Add the penalty along the diagonal only, and to every place on it but the first."

RIDGE = Exercise(
    "ridge",
    examples=[
        Case(
            {**ORDINARY.inputs, "penalty": 3.0}, np.array([1.571428571, 1.428571429, -0.428571429])
        ),
        Case({**REPEATED, "penalty": 0.5}, np.array([1.960451977, 0.293785311, 0.587570621])),
        Case(
            {**WIDE, "penalty": 2}, np.array([3.580645161, 0.387096774, -0.387096774, -0.387096774])
        ),
    ],
    diagnoses=[
        *THETA_DIAGNOSES,
        _gives([0.392434564, 1.771244174, -0.570634636], "penalty added to every entry", DIAGONAL),
        _gives([1.869342442, 1.192143467, -0.881298036], "penalty added to every entry", DIAGONAL),
        unused("penalty"),
        right_with(
            lambda X, y, penalty: {"penalty": -penalty}, "penalty subtracted", "Add the penalty."
        ),
        when(
            lambda t: any(
                t.again(penalty=t.inputs["penalty"] * factor).right
                for factor in (t.m, 1 / t.m, 2, 1 / 2, 2 * t.m)
            ),
            "penalty rescaled",
            "Use the penalty as it is given, with no factor of m or 2.",
        ),
        right_with(
            lambda X, y, penalty: {"penalty": penalty**0.5},
            "penalty squared",
            "The penalty appears once in the formula, with no square.",
        ),
        when(
            lambda t: (
                t.again(penalty=0.0).well_shaped
                and close(t.again(penalty=0.0).got, ORDINARY.expected)
                and np.abs(t.again(penalty=1e9).value()).max() > 1e6
            ),
            "penalty added after inverting",
            "Add the penalty to the matrix first, and then invert or solve.",
        ),
        when(lambda t: NO_INVERSE.sign(t.again(penalty=0.0)), *NO_INVERSE.mistake),
        when(
            lambda t: (
                t.well_shaped
                and not close(t.again(y=t.inputs["y"] + 10).value()[1:], t.value()[1:])
            ),
            "intercept is penalised",
            "Set the top left entry of the identity matrix to 0. Python counts from 0.",
        ),
    ],
    praise="A small penalty, and there is always exactly one answer.",
)
