"""A made-up function that the checks put in the place of yours, for as long as yours is wrong.

That way a mistake in one exercise costs no points in the exercises that call it.
"""

import numpy as np


def normal_equation(*arguments: np.ndarray, **named: np.ndarray) -> np.ndarray:
    """No solution at all: just a number for each column, whatever the order of the rows."""
    table, targets = (np.asarray(each, dtype=float) for each in (*arguments, *named.values()))
    return np.arcsinh(table.T @ table) @ np.arcsinh(table.T @ targets)


shortest_solution = normal_equation
