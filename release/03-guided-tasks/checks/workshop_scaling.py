"""Mistakes in scaling features, for assignments 04 and 05.

Every scaling subtracts a centre from each column and divides by a spread. The checks
scale one small table, see which two numbers you used, and look them up below.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from checks.compare import close, numbers
from checks.diagnoses import Diagnosis, when
from checks.trial import Trial

TABLE = np.array([[5.0, 180.0], [7.0, 90.0], [9.0, 200.0], [13.0, 160.0], [16.0, 120.0]])
MEAN = np.array([10.0, 150.0])
MEDIAN = np.array([9.0, 160.0])
MINIMUM = np.array([5.0, 90.0])
MAXIMUM = np.array([16.0, 200.0])
RANGE = np.array([11.0, 110.0])
POPULATION_DEVIATION = np.array([4.0, 40.0])
SAMPLE_DEVIATION = np.array([4.472135955, 44.72135955])

CENTRE, SPREAD = 0, 1
Reader = Callable[[Trial, Any], Any]  # finds (centre, spread) in a result of the trial


def read_scaling(rows: np.ndarray, scaled: Any) -> tuple[np.ndarray, np.ndarray]:
    """The centre and spread that turned `rows` into `scaled`, whose first column is ones."""
    after = numbers(scaled)[:, 1:]
    spread = (rows[1] - rows[0]) / (after[1] - after[0])
    centre = rows[0] - after[0] * spread
    if not close(after * spread + centre, rows):
        raise ValueError("the rows were not all treated alike")
    return centre, spread


def scaling_diagnoses(read: Reader, option: str) -> list[Diagnosis]:
    """A wrong centre or spread for TABLE. `option` is the argument that chooses the scaling."""

    def uses(which: int, values: Any, instead_of: Any = None) -> Callable[[Trial], bool]:
        def sign(trial: Trial) -> bool:
            got, wanted = read(trial, trial.got)[which], read(trial, trial.expected)[which]
            return (
                close(got, values)
                and not close(wanted, values)
                and (instead_of is None or close(wanted, instead_of))
            )

        return sign

    def shared_by_columns(trial: Trial) -> bool:
        first_and_last = [np.ravel(part)[[0, -1]] for part in read(trial, trial.got)]
        half_shared = [MAXIMUM - MINIMUM.min(), MAXIMUM.max() - MINIMUM]
        return any(uses(SPREAD, spread)(trial) for spread in half_shared) or any(
            close(a, b) and not close(a, 0) and not close(a, 1) for a, b in first_and_last
        )

    choose = f"Compare the docstring's rule for this {option} with the branch of yours that runs."
    return [
        when(
            shared_by_columns,
            "one statistic for the whole table",
            "Each column needs its own. Give axis=0 to every mean, std, max and min.",
        ),
        when(
            uses(CENTRE, MEAN / POPULATION_DEVIATION),
            "only the mean is divided",
            "Python divides before it subtracts. Put brackets round the subtraction.",
        ),
        when(
            uses(SPREAD, SAMPLE_DEVIATION, instead_of=POPULATION_DEVIATION),
            "sample deviation",
            "This exercise asks for the population deviation, which divides by m. "
            "That is numpy's default, ddof=0; pandas divides by m - 1.",
        ),
        when(
            uses(SPREAD, POPULATION_DEVIATION, instead_of=SAMPLE_DEVIATION),
            "population deviation",
            "This exercise asks for the sample deviation, which divides by m - 1. "
            "numpy divides by m unless you pass ddof=1.",
        ),
        when(
            lambda t: (
                uses(SPREAD, POPULATION_DEVIATION**2)(t) or uses(SPREAD, SAMPLE_DEVIATION**2)(t)
            ),
            "variance for deviation",
            "The standard deviation is the square root of the variance.",
        ),
        when(
            uses(SPREAD, MAXIMUM - MEAN),
            "maximum taken after subtracting",
            "Take every statistic from the columns as they were, before you subtract anything.",
        ),
        when(uses(SPREAD, -RANGE), "range is negative", "Take the minimum from the maximum."),
        when(uses(SPREAD, MAXIMUM), "divides by the maximum", choose),
        when(uses(SPREAD, RANGE), "divides by the range", choose),
        when(uses(SPREAD, POPULATION_DEVIATION), "divides by the deviation", choose),
        when(uses(SPREAD, SAMPLE_DEVIATION), "divides by the deviation", choose),
        when(uses(SPREAD, [1, 1]), "columns not divided", "Divide each column by its spread."),
        when(uses(CENTRE, [0, 0]), "mean not subtracted", choose),
        when(uses(CENTRE, MEAN), "subtracts the mean", choose),
        when(uses(CENTRE, MINIMUM), "subtracts the minimum", choose),
        when(uses(CENTRE, MEDIAN), "median for mean", "Use the mean, not the middle value."),
        when(
            lambda t: close(read(t, t.got)[SPREAD], -read(t, t.expected)[SPREAD]),
            "sign reversed",
            "Subtract the mean from the values, not the values from the mean.",
        ),
    ]
