"""Mistakes in gradient descent, found by comparing your steps with a known path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from checks.compare import close, numbers
from checks.diagnoses import Diagnosis, unused, when
from checks.trial import Case, Trial


@dataclass(frozen=True)
class Descent:
    """What an exercise calls its arguments. The function returns (weights, history)."""

    x: str
    y: str
    weights: str
    rate: str
    steps: str
    notebook_rows: int
    initial_cost: bool = False  # does the history begin with the cost before any step?

    def case(
        self, inputs: dict[str, Any], path: Sequence[Any], costs: Sequence[float], own_cost: Any
    ) -> Case:
        """A case, from the weights and costs at the start and after each step.

        The history may follow the student's `own_cost` function instead of `costs`,
        so that a mistake made there does not lose points here as well.
        """
        path = [np.reshape(point, inputs[self.weights].shape) for point in path]
        data = {"x": inputs[self.x], "y": inputs[self.y]}
        own = [Trial(own_cost, Case(data | {"weights": point}, 0.0)) for point in path]
        histories = [list(costs)]
        if all(trial.error is None for trial in own):
            histories.append([t.value().item() if t.well_shaped else t.got for t in own])
        first = 0 if self.initial_cost else 1
        expected, *others = [(path[-1], history[first:]) for history in histories]
        return Case(inputs, expected, others, facts={"path": path, "histories": histories})

    def step(self, trial: Trial, **changes: Any) -> np.ndarray:
        """How far the function moves the weights in a single step."""
        once = trial.again(**{self.steps: 1}, **changes)
        return once.value(0) - once.inputs[self.weights].ravel()

    def right_step(self, trial: Trial) -> np.ndarray:
        """How far it should."""
        start, after = trial.case.facts["path"][:2]
        return (after - start).ravel()

    def heads_downhill(self, trial: Trial) -> bool:
        """For partial credit: the first step has the right direction, if not the right length."""
        factors = self.step(trial) / self.right_step(trial)
        return bool(factors[0] > 0) and close(factors, np.full_like(factors, factors[0]), 1e-5)

    def diagnoses(self) -> list[Diagnosis]:
        """The mistakes to look for. The first example should take at least three steps."""
        return [
            *self._result_diagnoses(),
            *self._count_diagnoses(),
            *self._step_diagnoses(),
            *[unused(name, self.notebook_rows) for name in (self.x, self.y)],
            *[unused(name) for name in (self.weights, self.rate, self.steps)],
            *self._history_diagnoses(),
        ]

    def broad_diagnoses(self) -> list[Diagnosis]:
        """For when no exact mistake is found: these at least say which part to look at."""
        return [
            when(
                lambda t: self.step(t, **{self.rate: 0.0}).any(),
                f"{self.weights} is replaced",
                f"A step starts from the old {self.weights}, and subtracts the learning rate "
                "times the gradient. With a rate of 0, nothing should move.",
            ),
            when(
                lambda t: close(self.step(t, **{self.y: -t.inputs[self.y]}), self.right_step(t)),
                "y is added",
                "An error is a difference: subtract the true value from the prediction.",
            ),
            when(
                lambda t: self.heads_downhill(t) and not close(self.step(t), self.right_step(t)),
                "steps of the wrong length",
                "The direction is right. Divide by the number of examples, and nothing else.",
            ),
            when(
                lambda t: t.right_in(0) and not t.right_in(1),
                "history does not hold the costs",
                f"{self.weights} is right. Call your cost function, and record what it returns.",
            ),
        ]

    def _result_diagnoses(self) -> list[Diagnosis]:
        order = f"Return two things: {self.weights} first, then the list of costs."
        return [
            when(
                lambda t: (
                    t.got is not None and not (isinstance(t.got, tuple | list) and len(t.got) == 2)
                ),
                "does not return two things",
                order,
            ),
            when(lambda t: close(t.got[1], t.expected[0]), "results in the wrong order", order),
            when(
                lambda t: numbers(t.got[0]).shape != t.expected[0].shape,
                f"{self.weights} changes shape",
                f"The step must have the shape of {self.weights}, or numpy broadcasts the two. "
                "Print both shapes.",
            ),
        ]

    def _count_diagnoses(self) -> list[Diagnosis]:
        def ends_at(trial: Trial, step: int) -> bool:
            return close(trial.got[0], trial.case.facts["path"][step])

        def moved(trial: Trial) -> np.ndarray:
            return trial.value(0) - trial.inputs[self.weights].ravel()

        count = f"range({self.steps}) runs exactly {self.steps} times."
        return [
            when(
                lambda t: ends_at(t, 0),
                f"{self.weights} never changes",
                f"Store the result of each step in {self.weights}, and return that.",
            ),
            when(
                lambda t: ends_at(t, 1) and not t.right_in(0),
                "only one step is taken",
                "Each step must start where the last one ended, and `return` goes after the loop.",
            ),
            when(lambda t: ends_at(t, -2), "one step too few", count),
            when(
                lambda t: t.again(**{self.steps: t.inputs[self.steps] - 1}).right_in(0),
                "one step too many",
                count,
            ),
            when(
                lambda t: (
                    not t.right_in(0) and close(moved(t), t.inputs[self.steps] * self.right_step(t))
                ),
                "gradient computed only once",
                "The slope changes as you move. Work out the errors afresh inside the loop.",
            ),
        ]

    def _step_diagnoses(self) -> list[Diagnosis]:
        def step_is(factor: Callable[[int], float]) -> Callable[[Trial], bool]:
            return lambda t: close(self.step(t), factor(t.m) * self.right_step(t), 1e-5)

        def order_matters(trial: Trial) -> bool:
            """Whichever weight comes first moves rightly, and the others do not."""
            x, weights = trial.inputs[self.x], trial.inputs[self.weights]
            backwards = self.step(trial, **{self.x: x[:, ::-1], self.weights: weights[::-1]})
            forwards, right = self.step(trial), self.right_step(trial)
            firsts = [forwards[0], backwards[0]]
            return close(firsts, right[[0, -1]], 1e-5) and not close(forwards, right, 1e-5)

        return [
            when(
                step_is(lambda m: -1),
                "steps go uphill",
                "Subtract the gradient, and take each error as prediction minus true value.",
            ),
            when(
                step_is(lambda m: m),
                "gradient not divided by m",
                "The gradient is an average: divide the sum by the number of examples.",
            ),
            when(
                step_is(lambda m: 1 / m),
                "gradient divided by m twice",
                "A mean already divides by m. Divide only once.",
            ),
            when(
                step_is(lambda m: 2),
                "steps twice too long",
                "The 2 from the square cancels the cost's 1/2, so the gradient has no 2 in it.",
            ),
            when(
                step_is(lambda m: 1 / 2),
                "steps half as long",
                "The cost divides by 2m, but its gradient divides by m.",
            ),
            when(
                step_is(lambda m: m / self.notebook_rows),
                "m is fixed",
                "Take m from the length of the argument, not from the notebook's data.",
            ),
            when(
                lambda t: close(self.step(t), np.full(t.wanted(0).size, self.right_step(t).sum())),
                "one sum for all the weights",
                "Each weight needs a sum of its own. np.sum without an axis adds up everything.",
            ),
            when(
                lambda t: close(self.step(t), np.full(t.wanted(0).size, self.right_step(t)[0])),
                "errors not multiplied by x",
                "For each weight, multiply the errors by that weight's column before adding up.",
            ),
            when(
                lambda t: self.step(t).any() and not self.step(t).all(),
                "a weight is left out",
                "Every weight moves in every step, the first and the last included.",
            ),
            when(
                order_matters,
                "updates not simultaneous",
                "Work out every part of the gradient from the old weights, then change them all.",
            ),
        ]

    def _history_diagnoses(self) -> list[Diagnosis]:
        def history_is(pick: Callable[[list[Any]], Any]) -> Callable[[Trial], bool]:
            return lambda t: (
                t.right_in(0)
                and any(close(t.got[1], pick(history)) for history in t.case.facts["histories"])
            )

        rule = "Record one cost after each step"
        rule += ", and one before the first." if self.initial_cost else ", and no other."
        return [
            when(history_is(lambda costs: costs[:-1]), "cost recorded before the step", rule),
            when(history_is(lambda costs: costs[-1]), "only the last cost is kept", rule),
            when(history_is(lambda costs: costs[1:]), "initial cost missing", rule)
            if self.initial_cost
            else when(history_is(lambda costs: costs), "initial cost included", rule),
            when(
                lambda t: t.right_in(0) and len(t.got[1]) != len(t.expected[1]),
                "wrong number of costs",
                f"{rule} Start a new list inside the function.",
            ),
            when(
                lambda t: t.right_in(0) and np.ptp(t.value(1)) == 0,
                "recorded cost never changes",
                "Work out the cost inside the loop, from the weights that you have just updated.",
            ),
        ]
