"""Checks for 01-cost-by-hand."""

from collections.abc import Callable
from typing import Any

import numpy as np

from checks.by_hand_numbers import DECIMALS, is_answer, near, not_added_up, off_by, rounded
from checks.compare import close, matches, numbers
from checks.diagnoses import when
from checks.task import Answer, Requirement, Task

X = np.array([9, 12, 15, 17, 12.5])
Y = np.array([3.0, 3.3, 4.0, 6.0, 6.3])


def _is_identity(matrix: Any) -> bool:
    """The identity is the matrix that leaves whatever it multiplies as it was."""
    sample = np.vander([1.0, 2, 3, 4, 5])
    return matches(numbers(matrix) @ sample, sample)


IDENTITY = Task(
    "identity",
    ["A"],
    [
        Requirement(
            "a 5 by 5 array, with 1 on the diagonal and 0 elsewhere",
            1,
            lambda a: isinstance(a.A, np.ndarray) and _is_identity(a.A),
        )
    ],
    [
        when(lambda a: callable(a.A), "function not called", "Add brackets, with the size inside."),
        when(lambda a: _is_identity(a.A), "not an array", "Turn your list into one with np.array."),
        when(
            lambda a: numbers(a.A).shape != (5, 5),
            "wrong shape",
            "A needs 5 rows and 5 columns. Print A.shape to see what it has.",
        ),
        when(
            lambda a: np.ptp(a.A) == 0,
            "all entries equal",
            "Only the diagonal holds ones. Everything else is zero.",
        ),
        when(
            lambda a: _is_identity(a.A[::-1]),
            "the other diagonal",
            "The ones run from the top left to the bottom right.",
        ),
        when(
            lambda a: not close(np.diag(a.A), np.ones(5)),
            "diagonal is not all ones",
            "Each of A[0, 0] to A[4, 4] must be 1.",
        ),
    ],
    praise="numpy is working, and so are you.",
)


def _table(slope: int) -> Task:
    """The table for the line y = slope * x. Each column is tested by undoing it."""
    names = [f"{column}_{slope}" for column in ("predictions", "errors", "squares", "cost")]

    def column(position: int) -> Callable[[Answer], np.ndarray]:
        return lambda answer: numbers(getattr(answer, names[position])).ravel()

    predictions, errors, squares, cost = map(column, range(4))

    def slip(undone: Callable[[Answer], Any], target: Callable[[Answer], Any]) -> Any:
        return lambda a: np.count_nonzero(abs(undone(a) - target(a)) > DECIMALS) in (1, 2)

    def needs_five(answer: Answer) -> bool:
        given = [getattr(answer, name) for name in names[:3]]
        return any(value is not None and np.size(value) != 5 for value in given)

    def repeated(answer: Answer) -> bool:
        given = [getattr(answer, name) for name in names[:3]]
        return any(np.shape(value) == (10,) and close(value[:5], value[5:]) for value in given)

    requirements = [
        Requirement(
            "each prediction is the slope times the size",
            1,
            lambda a: near(predictions(a) / slope, X),
        ),
        Requirement(
            "each error is the prediction minus the price",
            1,
            lambda a: near(errors(a) + Y, predictions(a)),
        ),
        Requirement(
            "each square is the error times itself",
            1,
            lambda a: near(np.sqrt(squares(a)), abs(errors(a))),
        ),
        Requirement(
            "the cost is the sum of the squares, divided by 2m",
            1,
            lambda a: is_answer(names[3], cost(a)),
        ),
    ]
    diagnoses = [
        when(
            repeated,
            "a list is repeated",
            "2 * a list repeats the list. To double each number, use an array: np.array(...).",
        ),
        when(
            needs_five,
            "not five numbers",
            "Each column has one number for each house. Write decimals with a point: 12.5.",
        ),
        when(
            lambda a: near(predictions(a) / slope, 100 * X),
            "sizes not rescaled",
            "Use x, the size in hundreds of square feet.",
        ),
        when(
            lambda a: near(predictions(a) / slope, Y),
            "predicted from the price",
            "A prediction is made from the size x. The true price y comes in only for the error.",
        ),
        when(
            lambda a: np.ptp(predictions(a) / X) < 1e-9 and not near(predictions(a) / slope, X),
            "a different line",
            f"This line predicts {slope} times the size.",
        ),
        when(
            slip(lambda a: predictions(a) / slope, lambda a: X),
            "a slip in the predictions",
            "Most are right. Go through the five houses again.",
        ),
        when(
            lambda a: near(Y - errors(a), predictions(a)),
            "errors have the wrong sign",
            "An error is the prediction minus the true price, in that order.",
        ),
        when(
            slip(lambda a: errors(a) + Y, predictions),
            "a slip in the errors",
            "Most are right. Add each to its true price: you should get the prediction back.",
        ),
        when(
            lambda a: near(squares(a) / 2, errors(a)) or near(squares(a), errors(a)),
            "errors not squared",
            "Multiply each error by itself. In Python that is ** 2, with two stars.",
        ),
        when(
            slip(lambda a: np.sqrt(squares(a)), lambda a: abs(errors(a))),
            "a slip in the squares",
            "Most are right. Square each error again, and keep all its decimals.",
        ),
        not_added_up(names[3], "The cost is a single number. Add up the squares, with sum(...)."),
        off_by(names[3], 2, "twice too large", "Divide by 2m, not m."),
        off_by(names[3], 10, "total not divided", "You have the sum. Now divide it by 2m."),
        off_by(names[3], 5, "not divided by m", "Divide by the number of houses as well as by 2."),
        off_by(
            names[3],
            25,
            "multiplied by m",
            "Python reads a / 2 * 5 as (a / 2) * 5. Put brackets round 2 * 5.",
        ),
        rounded(names[3]),
    ]
    return Task(f"The table for w = {slope}", names, requirements, diagnoses)


TABLES = {slope: _table(slope) for slope in (1, 2)}

STEP = Task(
    "The step",
    ["gradient", "w_next"],
    [
        Requirement(
            "the gradient is the average of error times x, at w = 1",
            2,
            lambda a: is_answer("gradient", a.gradient),
        ),
        Requirement(
            "w_next is one step downhill from w = 1", 1, lambda a: is_answer("w_next", a.w_next)
        ),
    ],
    [
        not_added_up("gradient", "The gradient is a single number: average the five products."),
        when(
            lambda a: near(a.gradient, 28.055),
            "the example's gradient",
            "That is the gradient at w = 0.5. Use the errors at w = 1, from Exercise 2.",
        ),
        off_by("gradient", 5, "total not divided", "The gradient is an average: divide by m."),
        off_by("gradient", 1 / 2, "half the right size", "The gradient divides by m, not 2m."),
        off_by("gradient", 2, "twice too large", "The gradient is a plain average, with no 2."),
        off_by("gradient", -1, "sign reversed", "An error is the prediction minus the price."),
        when(
            lambda a: near(a.gradient + Y.mean(), X.mean()),
            "errors not multiplied by x",
            "Multiply each error by its house's size x before you average.",
        ),
        rounded("gradient"),
        when(
            lambda a: is_answer("w_next", 2 - a.w_next),
            "step goes uphill",
            "Subtract the step from w: a positive gradient means that w is too large.",
        ),
        when(
            lambda a: is_answer("w_next", 1 - a.w_next) or is_answer("w_next", 1 + a.w_next),
            "the step, not the new w",
            "That is how far w moves. Say where it lands, starting from w = 1.",
        ),
        when(
            lambda a: near(a.w_next + a.gradient, 1),
            "learning rate left out",
            "Multiply the gradient by the learning rate before you subtract it.",
        ),
        when(
            lambda a: any(is_answer("w_next", 1 - (1 - a.w_next) * k) for k in (5, 10, 0.1)),
            "a different learning rate",
            "This step uses a learning rate of 0.005.",
        ),
        when(
            lambda a: is_answer("w_next", a.w_next + 0.5),
            "step starts from the wrong w",
            "The example started from w = 0.5. Your step starts from w = 1.",
        ),
        rounded("w_next"),
    ],
    praise="That was gradient descent, by hand.",
)

# The lines (w, b) that are good enough fill an ellipse. These are its coefficients.
BEATS_BOTH = (3.191053288, 0.466939939, 0.017822135, -2.191053288, -0.161112101, -1.0)
NEAR_THE_BEST = (8.560432205, 1.252629566, 0.047810289, -5.877796902, -0.432205011, 1.0)


def _depth(ellipse: tuple[float, ...], w: Any, b: Any) -> float:
    w, b = numbers(w).item(), numbers(b).item()
    return -float(np.dot(ellipse, [w * w, w * b, b * b, w, b, 1]))


def _inside(ellipse: tuple[float, ...], w: Any, b: Any) -> bool:
    return _depth(ellipse, w, b) > 1e-7


def _height(answer: Answer) -> float:
    """How far the line passes above the middle of the houses."""
    return numbers(answer.my_w * X.mean() + answer.my_b - Y.mean()).item()


OWN_LINE = Task(
    "Your line",
    ["my_w", "my_b"],
    [
        Requirement(
            "a rising line with a lower cost than both w = 1 and w = 2",
            1,
            lambda a: a.my_w > 0 and _inside(BEATS_BOTH, a.my_w, a.my_b),
        ),
        Requirement("a cost below 0.7", 2, lambda a: _inside(NEAR_THE_BEST, a.my_w, a.my_b)),
    ],
    [
        when(
            lambda a: a.my_w > a.my_b > 0 and _inside(NEAR_THE_BEST, a.my_b, a.my_w),
            "slope and intercept swapped",
            "my_w multiplies the size, and my_b is added.",
        ),
        when(lambda a: a.my_w <= 0, "line does not rise", "Larger houses cost more: raise my_w."),
        when(lambda a: _height(a) > 0.3, "line too high", "Lower my_w or my_b a little."),
        when(lambda a: _height(a) < -0.3, "line too low", "Raise my_w or my_b a little."),
        when(
            lambda a: abs(_height(a)) <= 0.3 and a.my_w > Y.mean() / X.mean(),
            "line too steep",
            "The height is about right. Lower my_w, and raise my_b to make up for it.",
        ),
        when(
            lambda a: abs(_height(a)) <= 0.3,
            "line too flat",
            "The height is about right. Raise my_w, and lower my_b to make up for it.",
        ),
    ],
    praise="Its cost is below 0.7.",
)


def good_line(w: Any, b: Any) -> tuple[float, float]:
    """w and b as plain numbers. Raises ValueError unless the line's cost is below 0.7."""
    if not _inside(NEAR_THE_BEST, w, b):
        raise ValueError("the line's cost is not below 0.7 yet")
    return numbers(w).item(), numbers(b).item()


def good_line_cost(w: Any, b: Any) -> float:
    """The cost of a `good_line`, read off from how deep it lies in the ellipse."""
    return 0.7 - _depth(NEAR_THE_BEST, *good_line(w, b)) / (2 * NEAR_THE_BEST[2])


def identity_test(A: Any) -> None:
    """Check Exercise 1."""
    IDENTITY.check(A=A)


def table_test(slope: int, *columns: Any) -> None:
    """Check Exercise 2 or 3: the predictions, errors, squares and cost of a line."""
    TABLES[slope].check(**dict(zip(TABLES[slope].names, columns, strict=True)))


def step_test(gradient: Any, w_next: Any) -> None:
    """Check Exercise 4."""
    STEP.check(gradient=gradient, w_next=w_next)


def own_line_test(my_w: Any, my_b: Any) -> None:
    """Check Exercise 5."""
    OWN_LINE.check(my_w=my_w, my_b=my_b)
