"""One mistake costs once and reads as one. The banks change a single answer; these change two."""

import io
import json
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

from checks.by_hand import X, Y, good_line_cost
from checks.compare import close
from checks.lab import COST
from checks.workshop import SCORE

ROOT = Path(__file__).parents[2]
LABELS = '\nplt.xlabel("Income")\nplt.ylabel("Food")'
LOAD = 'data = pd.read_csv("data/households.csv"{})\nm = {}\nmean_food = data.iloc[:, 1].mean()'


@pytest.fixture
def losses(monkeypatch):
    """Run a source notebook with other answers. Gives the feedback of each test that lost."""
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("NBGRADER_EXECUTION", "test")
    plt.switch_backend("agg")

    def run(number, **answers):
        (path,) = ROOT.glob(f"source/{number}-*/*.ipynb")
        names, lost = {}, {}
        for cell in json.loads(path.read_text("utf-8"))["cells"]:
            flags = cell["metadata"].get("nbgrader", {})
            if cell["cell_type"] != "code" or "picture" in cell["metadata"].get("tags", []):
                continue
            source = "".join(cell["source"])
            if flags.get("solution"):
                source = answers.get(flags["grade_id"].removesuffix("-answer"), source)
            said = io.StringIO()
            with (
                redirect_stdout(said),
                redirect_stderr(said),
                warnings.catch_warnings(action="ignore"),
            ):
                exec(source, names)
            plt.close("all")
            if flags.get("points") and "✗" in said.getvalue():
                lost[flags["grade_id"]] = said.getvalue()
        return lost

    return run


def test_wrong_predictions_may_be_doubled_for_the_next_table(losses):
    table = "predictions_{0} = {1}\nerrors_{0} = predictions_{0} - y\n"
    table += "squares_{0} = errors_{0}**2\ncost_{0} = squares_{0}.sum() / 10"
    first, second = table.format(1, "x + [0, 0, 1, 0, 0]"), table.format(2, "2 * predictions_1")
    assert list(losses("01", table_1=first, table_2=second)) == ["table_1"]


@pytest.mark.parametrize("slip", [("", "data.size"), (", nrows=5", "len(data)")])
def test_a_slip_in_loading_does_not_reach_the_design_matrix(losses, slip):
    design = 'X = np.column_stack([np.ones(m), income])\ny = data[["food"]].to_numpy()'
    assert list(losses("03", load_table=LOAD.format(*slip), design_matrix=design)) == ["load_table"]


@pytest.mark.parametrize("columns", ["np.zeros(m), income", "income, np.ones(m)"])
def test_the_fit_may_be_drawn_from_a_wrong_design_matrix(losses, columns):
    design = f"X = np.column_stack([{columns}])\ny = food[:, None]"
    fit = "fit_figure = plt.figure()\nplt.scatter(X[:, 1], y)\nplt.plot(X[:, 1], X @ theta)"
    assert list(losses("03", design_matrix=design, fit_plot=fit + LABELS)) == ["design_matrix"]


def test_ridge_may_call_a_wrong_normal_equation(losses):
    wrong = "def normal_equation(X, y):\n    return np.linalg.pinv(X) @ y / len(y)"
    ridge = """def ridge(X, y, penalty):
    pulls = penalty**0.5 * np.eye(X.shape[1])[1:]
    return normal_equation(np.vstack([X, pulls]), np.pad(y, (0, len(pulls))))"""
    assert list(losses("05", normal_equation=wrong, ridge=ridge)) == ["normal_equation"]


def test_labels_on_the_wrong_plot_are_not_called_missing(losses):
    scatter = "scatter_figure = plt.figure()\nplt.scatter(food, income)" + LABELS
    assert "✗ the right plot, with a label" in losses("03", scatter_plot=scatter)["scatter_plot"]


def test_one_slip_gets_one_cross_and_the_wrong_order_costs_one_point(losses):
    lost = losses(
        "02",
        compute_cost="def compute_cost(x, y, w, b): return np.mean((w * x + b - y) ** 2)",
        compute_gradient="""def compute_gradient(x, y, w, b):
    return np.mean(w * x + b - y), np.mean((w * x + b - y) * x)""",
    )
    assert lost["compute_cost"].count("  ✗ ") == 1
    assert "○ arrays of integers" in lost["compute_cost"]
    assert "9 of 10" in lost["compute_gradient"]
    assert "✗ the results in the right order" in lost["compute_gradient"]


@pytest.mark.parametrize("value", [np.inf, -np.inf, np.nan])
def test_inf_and_nan_are_not_taken_for_another_mistake(capsys, value):
    assert not close(value, value)
    COST.check(lambda x, y, w, b: value)
    assert "Mistake: result is inf or nan" in capsys.readouterr().err
    SCORE.check(lambda y, y_hat: value)
    assert "correlation" not in capsys.readouterr().err


@pytest.mark.parametrize(("w", "b"), [(0.3, 0.6), (0.35, 0), (0.2, 2)])
def test_the_printed_cost_of_a_good_line_is_its_true_cost(w, b):
    assert good_line_cost(w, b) == pytest.approx(np.mean((w * X + b - Y) ** 2) / 2, abs=1e-6)
