"""Checks for 03-guided-tasks: the functions. See also guided_data and guided_plots."""

from typing import Any

import numpy as np

from checks.compare import close, matches
from checks.costs import Model, broad_cost_diagnoses, cost_diagnoses
from checks.descent import Descent
from checks.diagnoses import Diagnosis, right_with, unused, when
from checks.exercise import Exercise
from checks.guided_data import ROWS
from checks.stand_ins import gives_a_cost
from checks.trial import Case, Trial

MODEL = Model(x="X", y="y", weights=("theta",), notebook_rows=ROWS)
DESCENT = Descent("X", "y", "theta", "alpha", "iterations", notebook_rows=ROWS)


def _column(*values: float) -> np.ndarray:
    return np.array(values).reshape(-1, 1)


def random_data(random: np.random.Generator, m: int, whole: bool = False) -> dict[str, Any]:
    """An irregular X and y for marking, of whole numbers if asked."""
    X, y = np.vander(random.uniform(-3, 6, m), 2, increasing=True), random.normal(4, 9, (m, 1))
    return {"X": X.astype(int), "y": y.astype(int)} if whole else {"X": X, "y": y}


def random_theta(random: np.random.Generator) -> np.ndarray:
    """A theta for marking, with no entry near zero."""
    return random.uniform(0.3, 3, (2, 1)) * random.choice([-1, 1], (2, 1))


ORDINARY = {
    "X": np.array([[1.0, 1], [1, 2], [1, 4], [1, 5], [1, 7]]),
    "y": _column(3.0, 2, 7, 5, 12),
}
INTEGERS = {"X": np.array([[1, 2], [1, 3], [1, 7], [1, 10]]), "y": _column(1, 6, 4, 9)}
ONE_ROW = {"X": np.array([[1.0, 3]]), "y": _column(4.0)}

SWAPPED_THETA = right_with(
    lambda theta, **others: {"theta": theta[::-1]},
    "intercept and slope swapped",
    "theta[0] is the intercept and theta[1] is the slope: the reverse of the lab's w, b.",
)
NO_INTERCEPT = when(
    lambda t: (
        close(t.again(theta=t.inputs["theta"] + _column(1, 0)).got, t.got)
        and not close(t.again(theta=t.inputs["theta"] + _column(0, 1)).got, t.got)
    ),
    "intercept left out",
    "Changing theta[0] does not change your result. Every prediction includes it.",
)


def _star_for_matrix_product(trial: Trial) -> bool:
    """X * theta.T also runs, but then a row's two products are never added up."""
    cancelling = trial.again(X=np.ones((3, 2)), y=np.zeros((3, 1)), theta=_column(1.0, -1))
    alone = trial.again(X=np.ones((3, 2)), y=np.zeros((3, 1)), theta=_column(1.0, 0))
    return alone.value().item() > 0 and close(cancelling.got, 2 * alone.value())


COST = Exercise(
    "cost_function",
    examples=[
        Case(ORDINARY | {"theta": _column(0.5, 1.5)}, 1.35),
        Case(INTEGERS | {"theta": _column(-0.2, 0.75)}, 2.460625),
        Case(ONE_ROW | {"theta": _column(1.0, -2)}, 40.5),
    ],
    diagnoses=[
        SWAPPED_THETA,
        NO_INTERCEPT,
        when(
            _star_for_matrix_product,
            "* used for @",
            "* multiplies entry by entry. @ also adds up each row, which gives the prediction.",
        ),
        *cost_diagnoses(MODEL),
        *broad_cost_diagnoses(MODEL),
    ],
)


def _waiting_for(cost_function: Any) -> Diagnosis:
    return when(
        lambda t: not gives_a_cost(cost_function),
        "cost_function is not ready",
        "This check needs a cost_function that returns a number. Go back to Task 4b.",
    )


def descent_exercise(cost_function: Any) -> Exercise:
    """Task 5. Its costs may come from the student's own cost_function."""
    first = ORDINARY | {"theta": _column(0.5, 1.0), "alpha": 0.02, "iterations": 3}
    second = INTEGERS | {"theta": _column(-0.2, 0.75), "alpha": 0.01, "iterations": 2}
    examples = [
        DESCENT.case(
            first,
            path=[[0.5, 1.0], [0.53, 1.158], [0.547392, 1.25368], [0.55716448, 1.311679808]],
            costs=[2.925, 1.88742, 1.508006783, 1.369192215],
            own_cost=cost_function,
        ),
        DESCENT.case(
            second,
            path=[[-0.2, 0.75], [-0.18925, 0.80225], [-0.18148125, 0.8327475]],
            costs=[2.460625, 2.234493328, 2.155615982],
            own_cost=cost_function,
        ),
    ]
    diagnoses = [_waiting_for(cost_function), *DESCENT.diagnoses(), *DESCENT.broad_diagnoses()]
    return Exercise("gradient_descent", examples, diagnoses, may_change=["theta"])


def grid_case(inputs: dict[str, Any], heights: Any, cost_function: Any) -> Case:
    """A case for cost_grid, whose heights may also come from the student's cost_function."""
    data = {"X": inputs["X"], "y": inputs["y"]}
    own = [
        Trial(cost_function, Case(data | {"theta": _column(theta0, theta1)}, 0.0))
        for theta1 in inputs["theta1_values"]
        for theta0 in inputs["theta0_values"]
    ]
    if not all(trial.well_shaped for trial in own):
        return Case(inputs, np.array(heights))
    own_heights = np.reshape([trial.value() for trial in own], np.shape(heights))
    return Case(inputs, np.array(heights), [own_heights])


def grid_exercise(cost_function: Any) -> Exercise:
    """Task 6a."""

    def case(theta0: list[float], theta1: list[float], heights: list[list[float]]) -> Case:
        values = {"theta0_values": np.array(theta0), "theta1_values": np.array(theta1)}
        return grid_case(ORDINARY | values, heights, cost_function)

    def swapped(trial: Trial) -> bool:
        one = trial.again(theta0_values=np.array([0.0]), theta1_values=np.array([0.5]))
        return close(one.got, Trial(cost_function, Case(ORDINARY | {"t": _column(0.5, 0)})).got)

    def flat_theta(trial: Trial) -> bool:
        """Does the grid hold what cost_function makes of a flat theta, or fail as it does?"""
        one = trial.again(theta0_values=np.array([0.5]), theta1_values=np.array([2.0]))
        flat, upright = (
            Trial(cost_function, Case(ORDINARY | {"theta": theta}))
            for theta in (np.array([0.5, 2]), _column(0.5, 2))
        )
        if flat.error is not None:
            return repr(one.error) == repr(flat.error)
        return close(one.got, flat.got) and not close(flat.got, upright.got)

    def grid_is(change: Any) -> Any:
        return lambda t: any(
            matches(t.got, change(heights)) for heights in (t.expected, *t.case.also_right)
        )

    layout = "Give the grid a row for each theta1 and a column for each theta0."
    diagnoses = [
        _waiting_for(cost_function),
        when(
            flat_theta,
            "theta is not a column",
            "cost_function needs a theta of shape (2, 1), such as np.array([[a], [b]]). A flat "
            "one gives flat predictions, and then every prediction meets every y.",
        ),
        when(grid_is(np.transpose), "rows and columns swapped", layout),
        when(grid_is(np.ravel), "one long list", layout),
        when(
            grid_is(np.trunc),
            "decimals are lost",
            "An array of integers drops the decimals of what you store in it. Use floats.",
        ),
        when(
            lambda t: t.well_shaped and not t.value().all(),
            "part of the grid is not filled",
            "Store a cost inside the inner loop, at every position, and return after both loops.",
        ),
        when(
            lambda t: t.well_shaped and swapped(t),
            "intercept and slope swapped",
            "theta0 comes first in theta, and theta1 second.",
        ),
        *[unused(name) for name in ("theta0_values", "theta1_values")],
        *[unused(name, ROWS) for name in ("X", "y")],
    ]
    examples = [
        case([-1, 0.5, 3], [0, 1.5], [[29.4, 20.325, 10.2], [1.875, 1.35, 5.475]]),
        case([0, 2], [1, 3], [[3.8, 1.8], [22.2, 35.4]]),
    ]
    return Exercise("cost_grid", examples, diagnoses)


PREDICT = Exercise(
    "predict",
    examples=[  # a list of numbers is matched by shape (n,) and by shape (n, 1)
        Case({"x": np.array([1.0, 2.5, 4]), "theta": _column(0.2, 0.5)}, [0.7, 1.45, 2.2]),
        Case({"x": np.array([2, 7]), "theta": _column(-1.5, 0.25)}, [-1.0, 0.25]),
        Case({"x": np.array([3.0]), "theta": _column(1.0, -2)}, [-5.0]),
    ],
    diagnoses=[
        when(
            lambda t: t.value().size == 1 and t.m > 1,
            "only one prediction",
            "Return a prediction for every income in x.",
        ),
        when(
            lambda t: np.shape(t.got) == (1, t.m) and close(t.got, t.expected),
            "predictions lie in a row",
            "Return shape (n,) or (n, 1), not (1, n). .ravel() flattens an array.",
        ),
        SWAPPED_THETA,
        NO_INTERCEPT,
        right_with(
            lambda x, theta: {"theta": theta * _column(-1, 1)},
            "intercept is subtracted",
            "The prediction adds the intercept.",
        ),
        when(
            lambda t: close(t.got, 1000 * t.wanted()) or t.again(x=1000 * t.inputs["x"]).right,
            "units converted",
            "Stay in thousands of francs, for both x and the result.",
        ),
        when(
            lambda t: isinstance(t.error, ValueError) and t.again(x=np.ones(2)).value().size == 1,
            "no column of ones",
            "x holds only incomes. To use @, first build a design matrix from it.",
        ),
        unused("x"),
        unused("theta"),
    ],
)


def cost_function_test(cost_function: Any) -> None:
    """Check Task 4b."""
    COST.check(cost_function)


def descent_test(gradient_descent: Any, cost_function: Any) -> None:
    """Check Task 5."""
    descent_exercise(cost_function).check(gradient_descent)


def cost_grid_test(cost_grid: Any, cost_function: Any) -> None:
    """Check Task 6a."""
    grid_exercise(cost_function).check(cost_grid)


def prediction_test(predict: Any) -> None:
    """Check Task 9."""
    PREDICT.check(predict)
