"""The figures that the workshop and the normal equation must reproduce, from their own code."""

import io
import re
import tomllib
from contextlib import chdir, redirect_stdout
from functools import cache
from pathlib import Path

import nbformat
import numpy as np
import pytest

from checks import Case, Exercise
from checks.workshop import lending
from public_tests import workshop_predict_test

ROOT = Path(__file__).parents[2]
WORKSHOP, NORMAL = "04-multivariate-workshop", "05-normal-equation"
each_assignment = pytest.mark.parametrize("assignment", [WORKSHOP, NORMAL])


def right_styles(assignment):
    banks = (ROOT / "answers" / assignment).glob("*.toml")
    return {f"{bank.stem}-answer": tomllib.loads(bank.read_text())["right"] for bank in banks}


@cache
def computed(assignment, style=None):
    """Run the cells that neither draw nor mark, with each exercise's right answer number `style`.

    Returns the notebook's names, and pairs of an expected output and what was printed.
    """
    (path,) = (ROOT / "source" / assignment).glob("*.ipynb")
    styles = {} if style is None else right_styles(assignment)
    names, outputs, printed = {}, [], io.StringIO()
    for cell in nbformat.read(path, 4).cells:
        flags = cell.metadata.get("nbgrader", {})
        if cell.source.startswith("**Expected output**"):
            outputs.append(
                (re.search("```text\n(.*?)```", cell.source, re.S)[1], printed.getvalue())
            )
        elif cell.cell_type == "code" and not (cell.metadata.get("tags") or flags["grade"]):
            if styles and cell.id == "workshop-patience":
                continue  # minutes, with loops
            answers = styles.get(flags["grade_id"])
            with chdir(ROOT), redirect_stdout(printed := io.StringIO()):
                exec(answers[style % len(answers)]["code"] if answers else cell.source, names)
            names[cell.id] = printed.getvalue()
    return names, outputs


def test_boston_has_twelve_features_and_no_column_b():
    names, _ = computed(WORKSHOP)
    assert names["features"].shape == (506, 12)
    assert "B" not in names["boston"].columns
    assert (names["prices"] == 50).sum() == 16


def test_worked_product():
    names, _ = computed(WORKSHOP)
    assert names["workshop-product"] == "[[ 8]\n [11]\n [14]]\n"


def test_toy_figures():
    names, _ = computed(WORKSHOP)
    row = [1, -0.20602098, 0.78951027, -0.41884901, -1.72218407, 0.17681922]
    w = [0.43422511, 0.6546597, 0.31910619, 0.34074398, -0.04576342, 0.6052419]
    assert names["normalize"](names["toy_x"])[0] == pytest.approx(row, abs=1e-8)
    assert names["toy_cost"] == pytest.approx(0.2911040132454303, abs=1e-14)
    assert names["toy_costs"][-1] == pytest.approx(0.1679955760288899, abs=1e-14)
    assert names["toy_fit"].ravel() == pytest.approx(w, abs=1e-8)


def test_boston_scores():
    names, _ = computed(WORKSHOP)
    assert "4000 steps at a rate of 0.001: R² = 0.7199" in names["workshop-patience"]
    assert "1000 steps at a rate of 0.2: R² = 0.7343" in names["workshop-patience"]
    best = np.linalg.lstsq(names["design"], names["prices"])[0]
    assert names["long_fit"] == pytest.approx(best, abs=1e-4)


def test_unscaled_boston_explodes_at_the_rate_that_the_text_gives():
    names, _ = computed(WORKSHOP)
    raw = np.insert(names["features"], 0, 1, axis=1)
    for rate, falls in [(0.9e-5, True), (1.1e-5, False)]:
        _, costs = names["gradient_descent"](raw, names["prices"], np.zeros((13, 1)), 100, rate)
        assert (costs[-1] < costs[0]) == falls


def test_portland_by_descent():
    names, _ = computed(NORMAL)
    assert names["z_theta"] == pytest.approx([0, 0.884042349, -0.0524551809], abs=1e-9)
    assert names["price_by_descent"] == pytest.approx(293101.15, abs=0.005)


def test_portland_by_the_normal_equation():
    names, _ = computed(NORMAL)
    theta = [89597.9095428, 139.21067402, -8738.01911233]
    assert names["exact_theta"] == pytest.approx(theta, abs=1e-6)
    assert names["exact_price"] == pytest.approx(293081.46, abs=0.005)


def test_three_cities_worked_examples():
    names, _ = computed(NORMAL)
    X, y = np.array([[1, 1], [1, 2], [1, 3]]), np.array([2, 7, 6])
    assert names["normal_equation"](X, y) == pytest.approx([1, 2])
    assert names["ridge"](X, y, 2) == pytest.approx([3, 1])


def test_learning_rates_and_degrees_behave_as_the_text_says():
    names, _ = computed(NORMAL)
    last = {rate: costs[-1] for rate, costs in names["histories"].items()}
    assert last[0.3] < last[1.3] < last[0.003] < 0.5 < 1000 < last[1.4]
    assert np.argmin(names["held_out_misses"]) == 2
    assert (np.diff(names["training_misses"]) < 0).all()


@each_assignment
def test_expected_outputs_hold_for_every_right_style(assignment):
    for style in range(max(map(len, right_styles(assignment).values()))):
        for expected, printed in computed(assignment, style)[1]:
            for line in expected.splitlines():  # a style may print lines of its own between them
                assert line in printed, f"style {style}"


@each_assignment
def test_in_a_kernel_solved_earns_all_and_untouched_nothing(run_notebook, assignment):
    solved, blank = run_notebook(assignment), run_notebook(assignment, solved=False)
    marked = {cell: points for cell, points in solved.graded() if points}
    assert {cell: solved.score(cell) for cell in marked} == marked
    assert {blank.score(cell) for cell in marked} == {0}
    assert not any(solved.stream(cell, "stderr") for cell in solved.cells)
    drawing = [
        key for key, cell in solved.cells.items() if "picture" in cell.metadata.get("tags", [])
    ]
    assert {solved.pictures(key) for key in drawing} == {1}
    for key in drawing:  # an unfinished exercise leaves a whole picture or a note, never both
        assert blank.pictures(key) != ("This cell needs" in blank[key])


def test_a_stand_in_is_lent_only_to_a_failing_function_and_taken_back():
    case = Case({"x": 3}, 7)
    exercise = Exercise("later", [case])
    for earlier, lent in [("2 * x", False), ("None", True)]:
        notebook = {}
        exec(f"earlier = lambda x: {earlier}\nlater = lambda x: earlier(x) + 1", notebook)
        own = notebook["earlier"]
        with lending(exercise, [case], notebook, {"earlier": lambda x: x + x}):
            assert notebook["later"](3) == 7
            assert (notebook["earlier"] is not own) == lent
        assert notebook["earlier"] is own


def test_inline_check_blames_the_earlier_exercise(capsys):
    def normalize(x, mode="std", reference=None):
        return x

    workshop_predict_test(lambda x, w, x_train: normalize(x) @ w, normalize)
    assert "Mistake: normalize is not right yet" in capsys.readouterr().err
