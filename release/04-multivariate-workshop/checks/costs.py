"""Mistakes in cost functions, and in other averages over the examples.

Most are found by experiment. With every weight at zero a model predicts 0, so we can
choose y to make it miss by any amounts we like, and watch what your function does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from checks.compare import close
from checks.diagnoses import Diagnosis, right_with, times, unused, when
from checks.trial import Trial


@dataclass(frozen=True)
class Model:
    """What an exercise calls its arguments, and how many rows its notebook's data has."""

    x: str
    y: str
    weights: Sequence[str]
    notebook_rows: int

    def missing_by(self, trial: Trial, *misses: float) -> np.ndarray:
        """The function's result if the first examples are missed by `misses`, the rest hit."""
        y = np.zeros(trial.inputs[self.y].shape)
        y.flat[: len(misses)] = np.negative(misses)
        changes = {name: 0.0 * trial.inputs[name] for name in self.weights}
        changes |= {self.x: np.ones(trial.inputs[self.x].shape), self.y: y}
        return trial.again(**changes).value()

    def in_proportion(self, trial: Trial) -> bool:
        """For partial credit: right but for a positive factor, such as a forgotten 1/2."""
        factor = trial.value().item() / trial.wanted().item()
        unit = 2 * trial.m * self.missing_by(trial, 1).item()
        return factor > 0 and close(factor, unit)


def unused_arguments(model: Model) -> list[Diagnosis]:
    """An argument that makes no difference."""
    return [unused(name, model.notebook_rows) for name in (model.x, model.y, *model.weights)]


def loop_diagnoses(model: Model) -> list[Diagnosis]:
    """Mistakes in a loop over the examples: each example should count as much as any other."""

    def influence(pattern: Callable[[np.ndarray], Any]) -> Callable[[Trial], bool]:
        def sign(trial: Trial) -> bool:
            one_miss_each = [model.missing_by(trial, *row) for row in np.eye(trial.m)]
            return trial.m > 2 and any(map(pattern, np.transpose(one_miss_each)))

        return sign

    return [
        when(
            influence(lambda share: share[-1] and not share[:-1].any()),
            "only the last example counts",
            "Add to the total with +=, on a line inside the loop, and set it to 0 before the loop.",
        ),
        when(
            influence(lambda share: share[0] and not share[1:].any()),
            "only the first example counts",
            "Is `return` inside the loop, or is an index fixed at 0? Return after the loop ends.",
        ),
        when(
            influence(lambda share: not share[0] and share[1:].all()),
            "first example skipped",
            "Python counts from 0: range(m) visits every example, range(1, m) misses the first.",
        ),
        when(
            influence(lambda share: not share[-1] and share[:-1].all()),
            "last example skipped",
            "range(m) already stops at m - 1, so range(m - 1) misses the last example.",
        ),
        when(
            influence(lambda share: share.all() and (share[1:] / share[:-1] > 2.5).all()),
            "division inside the loop",
            "The running total is divided again at every example. Divide once, after the loop.",
        ),
    ]


def cost_diagnoses(model: Model) -> list[Diagnosis]:
    """Mistakes in a cost function, whatever its arguments are called."""

    def cost(trial: Trial, *misses: float) -> float:
        result = model.missing_by(trial, *misses).item()
        if result == 0 and len(misses) == 1:
            raise ValueError("a function that sees no miss tells us nothing")
        return result

    def pairs_are_lost(trial: Trial) -> bool:
        shuffled = trial.again(**{model.y: np.roll(trial.inputs[model.y], 1)})
        return trial.m > 2 and close(shuffled.got, trial.got)

    return [
        when(
            lambda t: t.value().size > 1 and not isinstance(t.got, tuple),
            "not added up to one number",
            "The cost is a single number. Add up over all the examples, for instance with np.sum.",
        ),
        times(lambda m: 2, "twice too large", "Divide by 2m, not m."),
        times(lambda m: 2 * m, "total not divided", "You have the sum. Now divide it by 2m."),
        times(lambda m: m, "not divided by m", "Divide by the number of examples as well as by 2."),
        times(
            lambda m: m * m,
            "multiplied by m",
            "Python reads a / 2 * m as (a / 2) * m. Put brackets round 2 * m.",
        ),
        times(lambda m: 1 / 2, "half the right size", "You halve twice. Divide by 2m just once."),
        times(lambda m: 1 / m, "divided by m twice", "A mean already divides by m: only halve it."),
        times(
            lambda m: m / (m - 1), "divided by m - 1", "m is the number of examples, all of them."
        ),
        times(
            lambda m: m / model.notebook_rows,
            "m is fixed",
            "Take m from the length of the argument, not from the notebook's data.",
        ),
        times(lambda m: -1, "negative cost", "A cost is never below zero. Remove the minus sign."),
        right_with(
            lambda **inputs: {model.y: -inputs[model.y]},
            "y is added",
            "An error is a difference: subtract the true value from the prediction.",
        ),
        *unused_arguments(model),
        *loop_diagnoses(model),
        when(
            lambda t: close(cost(t, -3), -cost(t, 3)),
            "errors not squared",
            "Misses above and below the line cancel out. Square each error (** 2) before adding.",
        ),
        when(
            lambda t: cost(t, 3) < 0,
            "squared before subtracting",
            "Subtract first, then square the difference. Check your brackets.",
        ),
        when(
            lambda t: cost(t, 3) and close(cost(t, 3, -3), 0),
            "sum squared",
            "You add the errors and square the total. Square each error first, then add.",
        ),
        when(
            lambda t: close(cost(t, 3, -4), 7 * cost(t, 1)),
            "absolute errors",
            "This cost squares each error, so that a miss twice as big counts four times as much.",
        ),
        when(
            lambda t: close(cost(t, 3, -4), 5 * cost(t, 1)),
            "square root taken",
            "This cost takes no square root. Note that np.linalg.norm takes one for you.",
        ),
        when(
            pairs_are_lost,
            "every prediction meets every y",
            "Each prediction belongs with its own y. Subtracting shapes (m, 1) and (m,) "
            "gives an m by m table of all pairs: print both shapes and make them equal.",
        ),
    ]


def broad_cost_diagnoses(model: Model) -> list[Diagnosis]:
    """For when no exact mistake is found: these at least say which part to look at."""
    return [
        when(
            lambda t: t.again(**{name: 0 * a for name, a in t.inputs.items()}).value().item(),
            "cost without any error",
            "A model that misses nothing must cost 0. Start the total at 0, and add only errors.",
        ),
        when(
            model.in_proportion,
            "divided by the wrong number",
            "Your squared errors are right. Divide their sum once, by 2 * m in brackets.",
        ),
    ]
