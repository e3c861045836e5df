"""The machinery behind public_tests.py, and one module of checks for each assignment.

    report      what a check prints
    compare     when two results count as the same
    trial       one call of your function on one example
    exercise    the inline check and the marking of a function
    task        the same for a cell that defines values or draws
    figures     what a figure holds
    stand_ins   how a later task carries on without an earlier one
    diagnoses   mistakes that any function can make
    costs       mistakes in cost functions and other averages
    descent     mistakes in gradient descent

You will find no solutions here. The expected values are plain numbers, and a mistake
is recognised from how your result relates to them, or from how your function behaves.
"""

from checks.compare import close, matches, numbers
from checks.exercise import Exercise, Part, seeded
from checks.report import Mark, Mistake
from checks.task import Requirement
from checks.trial import Case, Trial

__all__ = [
    "Case",
    "Exercise",
    "Mark",
    "Mistake",
    "Part",
    "Requirement",
    "Trial",
    "close",
    "matches",
    "numbers",
    "seeded",
]
