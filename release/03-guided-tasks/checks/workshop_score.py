"""The last exercise of 04-multivariate-workshop: the score R²."""

from collections.abc import Callable

import numpy as np

from checks.compare import close
from checks.diagnoses import right_with, times, unused, when
from checks.exercise import Exercise
from checks.trial import Case, Trial
from checks.workshop_examples import column

Y = column([3.0, 8.0, 4.0, 10.0, 15.0])


def _lost(trial: Trial, y_hat: np.ndarray) -> float:
    """How far below 1 the function scores these predictions."""
    return 1 - trial.again(y_hat=y_hat).value().item()


def _lost_by(trial: Trial, *misses: float) -> float:
    """The same, if the first examples are missed by `misses` and the rest are hit."""
    return _lost(trial, trial.inputs["y"] + column([*misses, *[0] * (trial.m - len(misses))]))


def _loses_times(factor: Callable[[int], float]) -> Callable[[Trial], bool]:
    return lambda t: close(1 - t.value(), factor(t.m) * (1 - t.wanted()))


def _shifted(trial: Trial, by: float) -> Trial:
    return trial.again(y=trial.inputs["y"] + by, y_hat=trial.inputs["y_hat"] + by)


def _stretched(trial: Trial, by: float) -> Trial:
    return trial.again(y=trial.inputs["y"] * by, y_hat=trial.inputs["y_hat"] * by)


BOTH_SUMS = "Above and below the line stands a plain sum of squares. Treat the two alike."

SCORE = Exercise(
    "score",
    examples=[
        Case({"y": Y, "y_hat": column([5.0, 7.0, 6.0, 13.0, 12.0])}, 0.712765957),
        Case({"y": column([2, 4, 9]), "y_hat": column([3, 4, 8])}, 0.923076923),
        Case({"y": Y, "y_hat": Y.copy()}, 1.0),
        Case({"y": Y, "y_hat": np.full(Y.shape, 8.0)}, 0.0),
        Case({"y": column([1.0, 2.0, 3.0]), "y_hat": column([3.0, 2.0, 1.0])}, -3.0),
    ],
    diagnoses=[
        when(
            lambda t: t.value().size > 1,
            "not added up to one number",
            "Add up each set of squares first, and then divide one total by the other.",
        ),
        when(
            lambda t: close(1 - t.value(), t.wanted()),
            "not subtracted from 1",
            "You have the share of the variation that is left. R² is the share that is gone.",
        ),
        times(lambda m: 100, "given as a percentage", "Return a fraction: 1 is a perfect score."),
        times(lambda m: -1, "sign reversed", "Subtract the fraction from 1, in that order."),
        when(
            lambda t: (
                close(t.value() ** 2, t.wanted()) or close((1 - t.value()) ** 2, 1 - t.wanted())
            ),
            "square root taken",
            "R² takes no square root. Note that np.linalg.norm and np.std take one for you.",
        ),
        when(
            lambda t: close(1 - t.value(), 1 / (1 - t.wanted())),
            "fraction upside down",
            "The model's squared errors go above the line, and those of the mean below it.",
        ),
        when(
            lambda t: t.wanted() < 0 and (close(t.got, 0) or close(t.got, -t.wanted())),
            "never below zero",
            "R² is negative for a model that is worse than the mean. Return it as it is.",
        ),
        right_with(
            lambda y, y_hat: {"y": y_hat, "y_hat": y},
            "y and y_hat swapped",
            "The sum below the line measures the true values against their own mean.",
        ),
        when(
            lambda t: any(
                _loses_times(f)(t) for f in (lambda m: m, lambda m: 1 / m, lambda m: 1 / 2)
            ),
            "only one of the sums is divided",
            BOTH_SUMS,
        ),
        when(
            lambda t: (
                close(t.again(y_hat=3 * t.inputs["y_hat"] + 1).got, t.got)
                and not close(t.again(y_hat=t.inputs["y"]).got, t.got)
            ),
            "correlation, not R²",
            "A correlation does not notice if every prediction is too high. Use the errors.",
        ),
        when(
            lambda t: close(t.value(), t.wanted() ** 2),
            "result is squared",
            "The square is only part of the name. The formula already gives R² itself.",
        ),
        unused("y"),
        unused("y_hat"),
        when(
            lambda t: close(_stretched(t, 2).value(), 4 * t.value()),
            "squared errors, not R²",
            "Compare the model's squared errors with those of always predicting the mean.",
        ),
        when(
            lambda t: _lost_by(t, 1) and close(_lost_by(t, 1, -1), 0),
            "errors cancel",
            "Square each error first, and add up afterwards.",
        ),
        when(
            lambda t: close(t.again(y_hat=np.roll(t.inputs["y_hat"], 1)).got, t.got),
            "predictions not paired with y",
            "Subtract each prediction from its own y, and keep both arrays the same shape.",
        ),
        when(
            lambda t: close(t.again(y_hat=t.inputs["y_hat"] + 1).got, t.got),
            "variance of the errors",
            "A variance forgives errors that are all alike. Add up the squared errors themselves.",
        ),
        when(
            lambda t: _lost_by(t, 1) and close(_lost_by(t, 3, -4), 7 * _lost_by(t, 1)),
            "absolute errors",
            "R² squares each difference, above the line and below it.",
        ),
        when(
            lambda t: close(_lost_by(t, 0), 0) and not close(_shifted(t, 10).value(), t.value()),
            "mean not subtracted",
            "Below the line, square each y's distance from the mean of y.",
        ),
        when(
            lambda t: (
                close(_lost_by(t, 1, -1), 2 * (1 - t.wanted()) / 27)  # this example's squares: 27
                and not close(_lost_by(t, 1, 1), _lost_by(t, 1, -1))
            ),
            "mean of the predictions",
            "The sum below the line uses only the true values, and their own mean.",
        ),
        when(
            lambda t: close(t.again(y_hat=t.inputs["y"] + column([1, 0, 0, 0, 0])).got, 0),
            "1 is divided too",
            "Divide one sum by the other first, and then take the result from 1.",
        ),
    ],
    praise="Now you can say how good a model is, in any units.",
    infinite_diagnoses=[
        when(
            lambda t: np.isinf(_lost_by(t, 1)) and _lost_by(t, -1) == -_lost_by(t, 1),
            "errors not squared",
            "Without squares, the distances from the mean add up to 0. Square each difference "
            "(** 2), above the line and below it.",
        ),
        when(
            lambda t: np.isinf(_lost_by(t, 1)),
            "divides by zero",
            "Your sum below the line is 0. Square each y's distance from the mean of y first, "
            "and add up afterwards.",
        ),
    ],
)
