"""The two exercises of 04-multivariate-workshop that scale rows: normalize and predict."""

import numpy as np

from checks.compare import close, numbers
from checks.diagnoses import raises, unused, when
from checks.exercise import Exercise
from checks.trial import Case, Trial
from checks.workshop_examples import column
from checks.workshop_scaling import TABLE, read_scaling, scaling_diagnoses

NEW_ROWS = np.array([[12.0, 110.0], [4.0, 210.0], [20.0, 170.0]])
BY_STD = np.array(
    [[1, -1.25, 0.75], [1, -0.75, -1.5], [1, -0.25, 1.25], [1, 0.75, 0.25], [1, 1.5, -0.75]]
)
BY_MAX = np.array(
    [
        [1, -0.3125, 0.15],
        [1, -0.1875, -0.3],
        [1, -0.0625, 0.25],
        [1, 0.1875, 0.05],
        [1, 0.375, -0.15],
    ]
)
NEW_BY_STD = np.array([[1, 0.5, -1], [1, -1.5, 1.5], [1, 2.5, 0.5]])
NEW_BY_MAX = np.array([[1, 0.125, -0.2], [1, -0.375, 0.3], [1, 0.625, 0.1]])


def _rows_affect_each_other(trial: Trial) -> bool:
    """Does the result for the first row of x change when the last row does?"""
    x = trial.inputs["x"].copy()
    x[-1] += 100
    first, again = numbers(trial.got)[0], numbers(trial.again(x=x).got)[0]
    return trial.well_shaped and trial.m > 1 and not close(first, again)


def _shape(trial: Trial) -> tuple[int, ...]:
    return numbers(trial.got).shape


ONES_FIRST = "The ones are a new first column, added after the others have been scaled."

NORMALIZE = Exercise(
    "normalize",
    examples=[
        Case({"x": TABLE}, BY_STD),
        Case({"x": TABLE, "mode": "max"}, BY_MAX),
        Case({"x": NEW_ROWS, "mode": "std", "reference": TABLE}, NEW_BY_STD),
        Case({"x": NEW_ROWS, "mode": "max", "reference": TABLE}, NEW_BY_MAX),
        Case({"x": NEW_ROWS[:1], "mode": "std", "reference": TABLE}, NEW_BY_STD[:1]),
        Case({"x": TABLE.astype(int), "mode": "std"}, BY_STD),
    ],
    diagnoses=[
        when(lambda t: _shape(t) == t.inputs["x"].shape, "column of ones missing", ONES_FIRST),
        when(
            lambda t: _shape(t) == (t.expected.size,),
            "result is flattened",
            "Without an axis, np.append strings everything out in one run. Use np.hstack.",
        ),
        raises(
            TypeError,
            "as a data type",
            "shape given as two arguments",
            "A shape is one argument, in brackets of its own: np.ones((3, 1)).",
        ),
        when(lambda t: _shape(t) == (t.m + 1, 2), "ones added as a row", ONES_FIRST),
        when(
            lambda t: t.well_shaped and close(numbers(t.got)[:, 1:].sum(axis=1), np.zeros(t.m)),
            "rows scaled, not columns",
            "A feature is a column. axis=0 gives one statistic for each column.",
        ),
        when(
            lambda t: t.well_shaped and close(numbers(t.got)[:, -1], np.ones(t.m)),
            "ones in the last column",
            ONES_FIRST,
        ),
        when(
            lambda t: t.well_shaped and not np.nan_to_num(numbers(t.got)[:, 0]).any(),
            "first column is not ones",
            f"{ONES_FIRST} If you scale them too, they turn into 0 or nan.",
        ),
        when(
            lambda t: "reference" in t.inputs and _rows_affect_each_other(t),
            "statistics taken from x",
            "When there is a reference, both the means and the spreads must come from it.",
        ),
        when(
            lambda t: "reference" in t.inputs and _shape(t) == BY_STD.shape,
            "scales reference in place of x",
            "reference only supplies the statistics. The rows to scale are those of x.",
        ),
        raises(
            ValueError,
            "truth value of an array",
            "an array is used as a condition",
            "To ask whether a reference was given, write `if reference is None:`.",
        ),
        when(
            lambda t: (
                t.error
                and "reference" not in t.inputs
                and t.again(mode="std", reference=TABLE).right
            ),
            "fails without a reference",
            'mode is "std" and reference is None unless they are given. For None, use x itself.',
        ),
        raises(
            ValueError,
            "same number of dimensions|must match exactly",
            "ones do not fit beside x",
            "The ones need the shape (m, 1), where m is the number of rows of x.",
        ),
        *scaling_diagnoses(lambda t, result: read_scaling(t.inputs["x"], result), "mode"),
    ],
    praise="All your features now speak the same language.",
)


def _table_behind(trial: Trial) -> np.ndarray:
    """The table that predict multiplies by w: a single weight of 1 shows one column of it."""
    return np.column_stack([trial.again(w=column(unit)).value() for unit in np.eye(3)])


WEIGHTS = column([20.0, 3.0, -2.0])

PREDICT = Exercise(
    "predict",
    examples=[
        Case({"x": NEW_ROWS, "w": WEIGHTS, "x_train": TABLE}, column([23.5, 12.5, 26.5])),
        Case({"x": NEW_ROWS[:1], "w": WEIGHTS, "x_train": TABLE}, column([23.5])),
        Case(
            {"x": np.array([[10, 150], [11, 160]]), "w": -WEIGHTS, "x_train": TABLE.astype(int)},
            column([-20, -20.25]),
        ),
    ],
    diagnoses=[
        when(
            lambda t: t.value().size == len(TABLE),
            "predicts for the training rows",
            "Predict for the rows of x. x_train only supplies the statistics.",
        ),
        when(
            _rows_affect_each_other,
            "new rows scaled with their own statistics",
            "A prediction must not depend on which other rows are in x. "
            "Scale with the statistics of x_train alone.",
        ),
        unused("w"),
        when(
            lambda t: close(_table_behind(t)[:, 1:], t.inputs["x"]),
            "new rows not scaled",
            "The weights were learned on normalised features. Normalise x in the same way.",
        ),
        when(
            lambda t: not _table_behind(t)[:, 0].any(),
            "intercept left out",
            "The first weight counts too. It multiplies the column of ones.",
        ),
        when(
            lambda t: _shape(t) == NEW_BY_STD.shape,
            "products not added up",
            "* only multiplies. The matrix product @ multiplies and then adds along each row.",
        ),
        raises(
            Exception,
            "truth value of an array|unhashable",
            "x_train passed as the mode",
            "The second argument of normalize is the mode. Pass x_train by name, as the reference.",
        ),
        *scaling_diagnoses(
            lambda t, result: read_scaling(
                t.inputs["x"], NEW_BY_STD if result is t.expected else _table_behind(t)
            ),
            "function",
        ),
    ],
    praise="New rows are measured with the training set's ruler.",
)
