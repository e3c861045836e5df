"""The checks that you run in the notebooks, after each exercise.

A check tries your answer on a few small examples and gives one of three reports:

    ○ no answer yet   nothing to check so far
    ✗ not right yet   the input, what came back, what was expected and, if the check
                      recognises it, the mistake and a next step
    ✓ right           on you go

Run a check as often as you like: it works on copies and costs no points. After you hand
in, the same answer is marked on other numbers, so solve the task and not the examples.

The checks themselves are in the folder checks/, one file for each assignment.
"""

from checks.lab import compute_cost_test, compute_gradient_test

__all__ = [
    "compute_cost_test",
    "compute_gradient_test",
]
