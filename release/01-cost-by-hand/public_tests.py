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

from checks.by_hand import (
    good_line,
    good_line_cost,
    identity_test,
    own_line_test,
    step_test,
    table_test,
)
from checks.guided import cost_function_test, cost_grid_test, descent_test, prediction_test
from checks.guided_data import design_test, loading_test, table_or_stand_in
from checks.guided_plots import contour_test, convergence_test, fit_test, scatter_test, surface_test
from checks.lab import compute_cost_test, compute_gradient_test
from checks.normal_equation import (
    descend_test,
    find_scaling_test,
    independent_columns_test,
    normal_equation_test,
    polynomial_features_test,
    ridge_test,
    shortest_solution_test,
    steps_to_converge_test,
)
from checks.stand_ins import drawable, on_its_own, practice_bowl, practice_descent
from checks.workshop import (
    normalize_test,
    score_test,
    workshop_cost_test,
    workshop_descent_test,
    workshop_predict_test,
)

__all__ = [
    "compute_cost_test",
    "compute_gradient_test",
    "contour_test",
    "convergence_test",
    "cost_function_test",
    "cost_grid_test",
    "descend_test",
    "descent_test",
    "design_test",
    "drawable",
    "find_scaling_test",
    "fit_test",
    "good_line",
    "good_line_cost",
    "identity_test",
    "independent_columns_test",
    "loading_test",
    "normal_equation_test",
    "normalize_test",
    "on_its_own",
    "own_line_test",
    "polynomial_features_test",
    "practice_bowl",
    "practice_descent",
    "prediction_test",
    "ridge_test",
    "scatter_test",
    "score_test",
    "shortest_solution_test",
    "step_test",
    "steps_to_converge_test",
    "surface_test",
    "table_or_stand_in",
    "table_test",
    "workshop_cost_test",
    "workshop_descent_test",
    "workshop_predict_test",
]
