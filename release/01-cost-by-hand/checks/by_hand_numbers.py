"""Comparing numbers that were worked out by hand.

In 01-cost-by-hand the numbers are the answers, so only their fingerprints are kept.
"""

import zlib
from typing import Any

import numpy as np

from checks.compare import numbers
from checks.diagnoses import Diagnosis, when
from checks.task import Answer, Requirement

DECIMALS = 5.1e-4  # how far a number may be out, if it was rounded to three decimals

# The fingerprint of each answer when it is written with 0, 1, 2 and 3 decimals.
FINGERPRINTS = {
    "cost_1": (3937927111, 732958432, 603831745, 2173862144),
    "cost_2": (2889780866, 4139483669, 2013192548, 2609209200),
    "gradient": (884468121, 4151154255, 934884679, 475312679),
    "w_next": (4108050209, 4053385499, 155762586, 168201448),
}


def is_answer(name: str, value: Any, decimals: int = 3) -> bool:
    """Is `value` the answer called `name`, to so many decimals?"""
    text = f"{numbers(value).item():.{decimals}f}"
    return zlib.crc32(text.encode()) == FINGERPRINTS[name][decimals]


def near(got: Any, expected: Any) -> bool:
    """Are these the same numbers, to three decimals?"""
    got, expected = numbers(got).ravel(), numbers(expected).ravel()
    return got.size == expected.size and bool((abs(got - expected) <= DECIMALS).all())


def carried(
    label: str, points: float, name: str, right: Any, source: str = "", rule: Any = None
) -> Requirement:
    """For marking: `name` is right, or follows by `rule` from the student's own `source`."""

    def holds(answer: Answer) -> bool:
        if near(getattr(answer, name), right):
            return True
        earlier = numbers(getattr(answer, source)).ravel()
        real_try = np.ptp(earlier) > 0 if earlier.size > 1 else earlier.item() not in (0, 1)
        return real_try and near(getattr(answer, name), rule(earlier))

    return Requirement(label, points, holds)


def off_by(name: str, factor: float, mistake: str, next_step: str) -> Diagnosis:
    return when(lambda a: is_answer(name, numbers(getattr(a, name)) / factor), mistake, next_step)


def not_added_up(name: str, next_step: str) -> Diagnosis:
    return when(lambda a: np.size(getattr(a, name)) == 5, "not added up to one number", next_step)


def rounded(name: str) -> Diagnosis:
    def sign(answer: Answer) -> bool:
        value = numbers(getattr(answer, name)).item()
        return not is_answer(name, value) and any(
            value != 0 and value == round(value, d) and is_answer(name, value, d) for d in range(3)
        )

    return when(sign, "rounded too much", "Keep at least three decimals.")
