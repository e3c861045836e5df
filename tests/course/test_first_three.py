"""The figures that the first three assignments must reproduce, from their own code."""

import pytest

WORKSHEET, LAB, TASKS = "01-cost-by-hand", "02-univariate-lab", "03-guided-tasks"
each_assignment = pytest.mark.parametrize("assignment", [WORKSHEET, LAB, TASKS])


@pytest.mark.parametrize(
    ("assignment", "cell", "figure"),
    [
        (WORKSHEET, "hand-rescale", "x = [ 9.  12.  15.  17.  12.5]\ny = [3.  3.3 4.  6.  6.3]"),
        (WORKSHEET, "hand-best-line", "y = 0.30349 x + 0.54422"),
        (WORKSHEET, "hand-best-line", "The cost of the best line: 0.600"),
        (LAB, "lab-load", "(97,) (97,)"),
        (LAB, "lab-cost-print", "75.203"),
        (LAB, "lab-gradient-print", "0.0: dj_dw = -65.32884975, dj_db = -5.83913505"),
        (LAB, "lab-gradient-print", "0.2: dj_dw = -47.41610118, dj_db = -4.00717505"),
        (LAB, "lab-train-run", "w = 1.16636235, b = -3.63029144"),
        (LAB, "lab-predict-print", "35,000 people we predict a profit of $4519.77"),
        (LAB, "lab-predict-print", "70,000 people we predict a profit of $45342.45"),
        (TASKS, "tasks-train-run", "theta0 = 0.1475, theta1 = 0.4851"),
    ],
)
def test_printed_figure(run_notebook, assignment, cell, figure):
    assert figure in run_notebook(assignment)[cell]


@pytest.mark.parametrize(("slope", "cost"), [(1, 39.213), (2, 246.318)])
def test_worksheet_costs(run_notebook, slope, cost):
    names = {}
    exec(run_notebook(WORKSHEET).cells[f"hand-table_{slope}-answer"].source, names)
    assert names[f"cost_{slope}"] == pytest.approx(cost)


@each_assignment
def test_solution_passes_every_check_and_draws_every_picture(run_notebook, assignment):
    run = run_notebook(assignment)
    for cell, points in run.graded():
        assert run.score(cell) == points if points else run[cell].startswith("✓")
    for key, cell in run.cells.items():
        assert not run.stream(key, "stderr")
        assert "This cell needs" not in run[key]
        if "picture" in cell.metadata.get("tags", []):
            assert run.pictures(key) == 1


@each_assignment
def test_untouched_notebook_runs_through_and_earns_nothing(run_notebook, assignment):
    run = run_notebook(assignment, solved=False)
    for cell, points in run.graded():
        assert "Mistake: not attempted" in run.stream(cell, "stdout" if points else "stderr")
        assert not points or run.score(cell) == 0
    assert any("This cell needs" in run[key] for key in run.cells)
