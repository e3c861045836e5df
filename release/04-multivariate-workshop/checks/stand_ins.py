"""How a later task of 03-guided-tasks carries on while an earlier one does not work.

That way a mistake costs points once, and nobody is stuck for good on a single task.
"""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from checks.compare import numbers
from checks.trial import Case, Trial


def gives_a_cost(cost_function: Any) -> bool:
    """Does the function run, and return one number, be it right or wrong?"""
    inputs = {"X": np.vander(np.arange(5.0), 2, True), "y": np.ones((5, 1)), "theta": np.eye(2, 1)}
    return Trial(cost_function, Case(inputs, 0.0)).well_shaped


def cost_or_stand_in(cost_function: Any) -> Callable[..., Any]:
    """Your cost function, working on copies; or if it gives no cost, some number that varies."""
    if not gives_a_cost(cost_function):
        return lambda X, y, theta: np.sum(np.ravel(theta) * [3, 7])
    return lambda X, y, theta: cost_function(X.copy(), y.copy(), theta.copy())


def on_its_own(function: Any) -> Callable[..., Any]:
    """`function`, shielded for marking from any fault in the cost_function that it calls."""
    notebook = function.__globals__

    def shielded(*arguments: Any) -> Any:
        own, spare = notebook.get("cost_function"), copy.deepcopy(arguments)
        cost = cost_or_stand_in(own)
        try:  # a plain number suits most callers, even if the cost came inside an array
            notebook["cost_function"] = lambda X, y, theta: numbers(cost(X, y, theta)).flat[0]
            return function(*arguments)
        except (IndexError, TypeError):  # this one expects the array
            notebook["cost_function"] = cost
            return function(*spare)
        finally:
            notebook["cost_function"] = own

    return shielded


def drawable(values: Any, shape: tuple[int, ...]) -> np.ndarray:
    """`values` as an array of this shape. Raises ValueError if no plot could show them."""
    array = numbers(values)
    if np.squeeze(array).shape != tuple(size for size in shape if size > 1):
        raise ValueError(f"expected shape {shape}")
    if not (abs(array) < 1e100).all() or np.ptp(array) == 0:
        raise ValueError("expected finite numbers that are not all equal")
    return array.reshape(shape)


def practice_descent() -> tuple[np.ndarray, np.ndarray]:
    """A made-up theta and 200 made-up costs."""
    return np.array([[0.4], [0.2]]), 1 + 0.97 ** np.arange(200)


def practice_bowl(theta0_values: np.ndarray, theta1_values: np.ndarray) -> np.ndarray:
    """Made-up heights, with a row for each theta1."""
    return 0.1 + np.hypot(theta0_values - 0.4, 2 * theta1_values[:, np.newaxis] - 0.4)
