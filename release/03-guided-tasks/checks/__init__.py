"""The machinery behind public_tests.py, and the checks of each assignment.

The machinery:

    report      what a check prints
    compare     when two results count as the same
    trial       one call of your function on one example
    exercise    the inline check and the marking of a function
    task        the same for a cell that defines values or draws
    figures     what a figure holds
    diagnoses   mistakes that any function can make
    costs       mistakes in cost functions and other averages
    descent     mistakes in gradient descent

The assignments:

    01  by_hand                      the worksheet
        by_hand_numbers              comparing numbers that were worked out by hand
    02  lab                          the cost and the gradient
    03  guided                       the functions
        guided_data                  the table and the design matrix
        guided_plots                 the plots
        stand_ins                    how a later task carries on without an earlier one
    04  workshop                     the cost and descent
        workshop_normalize           normalize and predict
        workshop_score               R²
        workshop_scaling             mistakes in scaling, also for 05
        workshop_examples            two small data sets, also for 05
    05  normal_equation              scaling, descent and polynomials
        normal_equation_convergence  the convergence test
        normal_equation_solving      the normal equation, and its three cures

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
