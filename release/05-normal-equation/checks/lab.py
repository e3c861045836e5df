"""Checks for 02-univariate-lab."""

from typing import Any

import numpy as np

from checks.compare import close
from checks.costs import (
    Model,
    broad_cost_diagnoses,
    cost_diagnoses,
    loop_diagnoses,
    unused_arguments,
)
from checks.diagnoses import right_with, times, when
from checks.exercise import Exercise
from checks.trial import Case

LINE = Model(x="x", y="y", weights=("w", "b"), notebook_rows=97)
DJ_DW, DJ_DB = 0, 1  # where each stands in compute_gradient's result


def _inputs(x: list[float], y: list[float], w: float, b: float) -> dict[str, Any]:
    return {"x": np.array(x), "y": np.array(y), "w": w, "b": b}


ORDINARY = _inputs([1.0, 2.0, 4.0, 5.0, 7.0], [3.0, 2.0, 7.0, 5.0, 12.0], w=1.5, b=0.5)
INTEGERS = _inputs([2, 3, 7, 10], [1, 6, 4, 9], w=0.75, b=-0.2)
ONE_CITY = _inputs([3.0], [4.0], w=-2.0, b=1.0)
PERFECT_FIT = _inputs([1.0, 2.0, 6.0], [5.0, 7.0, 15.0], w=2.0, b=3.0)

PREDICTION_DIAGNOSES = [
    right_with(
        lambda x, y, w, b: {"w": b, "b": w},
        "w and b swapped",
        "w is the slope, which multiplies x. b is added afterwards.",
    ),
    right_with(
        lambda x, y, w, b: {"x": y, "y": x},
        "x and y swapped",
        "Make the prediction from x, and compare it with y.",
    ),
    right_with(
        lambda x, y, w, b: {"b": -b},
        "b is subtracted",
        "The prediction adds b. If you subtract the whole prediction, put it in brackets.",
    ),
    right_with(
        lambda x, y, w, b: {"b": b / w},
        "b is multiplied by w",
        "Only x is multiplied by w. Check your brackets.",
    ),
]

COST = Exercise(
    "compute_cost",
    examples=[
        Case(ORDINARY, 1.35),
        Case(INTEGERS, 2.460625),
        Case(ONE_CITY, 40.5),
        Case(PERFECT_FIT, 0.0),
    ],
    diagnoses=[
        *PREDICTION_DIAGNOSES,
        *cost_diagnoses(LINE),
        *broad_cost_diagnoses(LINE),
        when(
            lambda t: t.again(**PERFECT_FIT).value().item() > 1e-9,
            "prediction is wrong",
            "A line through every point should cost 0. Predict with w times x, plus b.",
        ),
    ],
    praise="You can now give any line a score.",
)

GRADIENT = Exercise(
    "compute_gradient",
    examples=[
        Case(ORDINARY, (1.6, 0.4)),
        Case(INTEGERS, (-5.225, -1.075)),
        Case(ONE_CITY, (-27.0, -9.0)),
        Case(PERFECT_FIT, (0.0, 0.0)),
    ],
    diagnoses=[
        when(
            lambda t: t.value().size == 1,
            "only one number returned",
            "Return both slopes, with a comma between them: dj_dw, dj_db.",
        ),
        when(
            lambda t: len(t.got) == 2 and t.value().size > 2,
            "not added up to one number",
            "Each slope is a single number. Add up over all the examples.",
        ),
        when(
            lambda t: close(t.value()[::-1], t.wanted()),
            "results in the wrong order",
            "Return dj_dw first and dj_db second.",
        ),
        when(
            lambda t: (
                (LINE.missing_by(t, 3) - LINE.missing_by(t)).all()
                and close(LINE.missing_by(t, 3), LINE.missing_by(t, -3))
            ),
            "errors lose their sign",
            "No square and no abs here: the sign of an error says which way to move.",
        ),
        times(lambda m: -1, "sign reversed", "An error is prediction minus y, in that order."),
        times(lambda m: m, "totals not divided", "Divide both sums by m, the number of examples."),
        times(lambda m: m, "dj_db not divided by m", "dj_db is an average too.", output=DJ_DB),
        times(lambda m: m, "dj_dw not divided by m", "dj_dw is an average too.", output=DJ_DW),
        times(lambda m: 1 / 2, "half the right size", "The cost divides by 2m, the gradient by m."),
        times(
            lambda m: 2,
            "twice too large",
            "The 2 from the square cancels the cost's 1/2, so the gradient has no 2 in it.",
        ),
        times(lambda m: 1 / m, "divided by m twice", "A mean already divides by m."),
        times(
            lambda m: m / LINE.notebook_rows,
            "m is fixed",
            "Take m from the length of x, not from the notebook's data.",
        ),
        when(
            lambda t: close(t.value(), t.wanted()[[DJ_DB, DJ_DB]]),
            "errors not multiplied by x",
            "For dj_dw, multiply each error by its own x before you add it to the total.",
        ),
        when(
            lambda t: close(t.value(), t.wanted()[[DJ_DW, DJ_DW]]),
            "dj_db multiplied by x",
            "Only dj_dw has the factor x. dj_db averages the errors as they are.",
        ),
        when(
            lambda t: (
                t.right_in(DJ_DB)
                and any(
                    close(t.got[DJ_DW], t.wanted(DJ_DB) * x)
                    for x in (t.inputs["x"].sum(), t.inputs["x"].mean(), t.inputs["x"][-1])
                )
            ),
            "multiplied by x after adding up",
            "Multiply each error by its own x first, and add up afterwards.",
        ),
        *PREDICTION_DIAGNOSES,
        right_with(
            lambda x, y, w, b: {"y": -y},
            "y is added",
            "An error is a difference: subtract the true value from the prediction.",
        ),
        *unused_arguments(LINE),
        *loop_diagnoses(LINE),
        when(
            lambda t: (
                t.right_in(DJ_DB)
                and close(*t.again(y=0 * t.inputs["y"]).got)
                and t.again(y=0 * t.inputs["y"]).value().all()
            ),
            "only y is multiplied by x",
            "x multiplies the whole error. Put brackets round the subtraction.",
        ),
        when(lambda t: len(t.got) > 2, "too many results", "Return just dj_dw and dj_db."),
        when(
            lambda t: LINE.missing_by(t).any() or t.again(**PERFECT_FIT).value().all(),
            "slope without any error",
            "On a line through every point both slopes must be 0. Check the prediction, "
            "start the totals at 0, and return the slopes themselves.",
        ),
        when(
            lambda t: t.right_in(DJ_DB),
            "only dj_db is right",
            "For dj_dw, average each error times its own x.",
        ),
        when(
            lambda t: t.right_in(DJ_DW),
            "only dj_dw is right",
            "For dj_db, average the errors, just as they are.",
        ),
    ],
    praise="You know which way is downhill.",
)


def compute_cost_test(compute_cost: Any) -> None:
    """Check Exercise 1."""
    COST.check(compute_cost)


def compute_gradient_test(compute_gradient: Any) -> None:
    """Check Exercise 2."""
    GRADIENT.check(compute_gradient)
