"""The checks that you run in the notebooks, after each exercise.

A check tries your answer on a few small examples and gives one of three reports:

    ○ no answer yet   nothing to check so far
    ✗ not right yet   the input, what came back, what was expected and, if the check
                      recognises it, the mistake and a next step
    ✓ right           on you go

Run a check as often as you like: it works on copies and costs no points. After you hand
in, the same answer is marked on other numbers, so solve the task and not the examples.

The checks themselves are in the folder checks/, in files named after the assignments.
"""

from checks.by_hand import good_line, identity_test, own_line_test, step_test, table_test
from checks.guided import cost_function_test, cost_grid_test, descent_test, prediction_test
from checks.guided_data import design_test, loading_test
from checks.guided_plots import contour_test, convergence_test, fit_test, scatter_test, surface_test
from checks.lab import compute_cost_test, compute_gradient_test
from checks.stand_ins import drawable, on_its_own, practice_bowl, practice_descent

__all__ = [
    "compute_cost_test",
    "compute_gradient_test",
    "contour_test",
    "convergence_test",
    "cost_function_test",
    "cost_grid_test",
    "descent_test",
    "design_test",
    "drawable",
    "fit_test",
    "good_line",
    "identity_test",
    "loading_test",
    "on_its_own",
    "own_line_test",
    "practice_bowl",
    "practice_descent",
    "prediction_test",
    "scatter_test",
    "step_test",
    "surface_test",
    "table_test",
]
