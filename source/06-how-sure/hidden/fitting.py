"""What the exercises that fit a model share."""

from functools import partial

import numpy as np

from hidden.describe import hint
from hidden.tables import decimals, with_ones


def then(change, function):
    return lambda *arguments: change(function(*arguments))


def fit(X, y):
    return np.linalg.lstsq(X, y, rcond=None)[0]


def table(random, m, n, numbers=None):
    """X and y, of decimals unless `numbers` draws something else."""
    numbers = numbers or partial(decimals, low=-4, high=9)
    return with_ones(numbers(random, (m, n))), numbers(random, m)


FIT_ERRORS = [
    hint(
        "X and y have different rows",
        "Take the same rows from both before you fit: X[rows] and y[rows].",
        raises="Incompatible dimensions",
    ),
    hint(
        "X is not a table",
        "least_squares needs several whole rows of X, ones and all. Print the shape of what "
        "you give it, and check that X comes before y.",
        raises="Array must be two-dimensional",
    ),
]
