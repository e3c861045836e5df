"""Answers that depend on one another. The banks change a single answer, and these change two."""

from dataclasses import replace
from importlib import import_module
from itertools import product

import numpy as np
import pandas as pd
import pytest
from course.notebooks import (
    COURSE,
    LAB,
    NORMAL,
    TASKS,
    WORKSHEET,
    WORKSHOP,
    assignment,
    banks,
    computed,
    errors,
    fetched,
    graded,
    inside,
    losses,
    notebook,
    place,
    run_in_kernel,
    text,
    ticked,
)
from nbformat.v4 import new_code_cell

LABELS = '\nplt.xlabel("Income")\nplt.ylabel("Food")'
LOAD = 'data = pd.read_csv("data/households.csv"){}\nm = {}\nmean_food = data.iloc[:, 1].mean()'
DESIGN = 'X = np.column_stack([np.ones(len(data)), data.income])\ny = data[["food"]].to_numpy()'
FIT = "fit_figure = plt.figure()\nplt.scatter(X[:, 1], y)\nplt.plot(X[:, 1], X @ theta)" + LABELS
TABLE = """predictions_{0} = {1}
errors_{0} = predictions_{0} - y
squares_{0} = errors_{0}**2
cost_{0} = squares_{0}.sum() / 10"""
COST = "def cost_function(x, y, t):\n    return (x @ t - y).T @ (x @ t - y) / ({} * len(y))"
DESCENT = """def gradient_descent(X, y, theta, alpha, iterations):
    costs = np.zeros(iterations)
    for i in range(iterations):
        theta = theta - alpha * X.T @ (X @ theta - y) / len(y)
        costs[i] = {}
    return theta, costs"""
LOGGING = """log = []
def cost_function(X, y, theta):
    log.append(theta.copy())
    return np.mean((X @ theta - y) ** 2) / 2"""
PLAYING_BACK = """def gradient_descent(X, y, theta, alpha, iterations):
    path = log[-iterations:]
    return path[-1], [np.mean((X @ point - y) ** 2) / 2 for point in path]"""
GRID = """def cost_grid(X, y, across, up):
    return np.array([[cost_function(X, y, np.array([[a], [b]])) for a in across] for b in up])"""
UNCALLED = 'scatter_figure = plt.figure()\nplt.scatter(income, food)\nplt.xlabel = "Income"'
FIT_BY = "def normal_equation(X, y): return {}"
PLAIN, PSEUDO = "np.linalg.inv(X.T @ X) @ X.T @ y", "np.linalg.pinv(X) @ y"
RIDGE = """def ridge(X, y, penalty):
    L = np.diag(np.arange(X.shape[1]) {}) * 1.0
    rows = np.vstack([X, penalty**0.5 * L]), np.append(y, 0 * L[0])
    means = X[:, 1:].mean(axis=0)
    centred = np.vstack([X[:, 1:] - means, penalty**0.5 * L[1:, 1:]])
    slopes = lambda: normal_equation(centred, np.append(y - y.mean(), 0 * means))
    return {}"""
RIDGES = [
    "normal_equation(*rows)",
    "normal_equation(X=X.T @ X + penalty * L, y=X.T @ y)",
    "np.append(y.mean() - means @ slopes(), slopes())",
]
HANDED_ON = "def shortest_solution(X, y): return normal_equation(X, y)"
BY_RANK = f"""def shortest_solution(X, y):
    return normal_equation(X, y) if np.linalg.matrix_rank(X) == X.shape[1] else {PSEUDO}"""
SLIPPED, BLANK = FIT_BY.format(f"{PLAIN} / len(y)"), FIT_BY.format("None")

# For each assignment: some answers, and the score of each test that they do not get in full.
CASES = {
    WORKSHEET: [
        (
            {
                "table_1": TABLE.format(1, "x + [0, 0, 1, 0, 0]"),
                "table_2": TABLE.format(2, "2 * predictions_1"),
            },
            {"table_1": 3.5},
        ),
        (
            {
                "table_1": TABLE.format(1, "np.array([1, 5, 2, 8, 3])"),
                "table_2": TABLE.format(2, "2 * predictions_1"),
            },
            {"table_1": 0, "table_2": 0},
        ),
    ],
    TASKS: [
        (
            {"load_table": LOAD.format("", "data.size"), "design_matrix": DESIGN},
            {"load_table": 1.65},
        ),
        (
            {"load_table": LOAD.format(".head()", "len(data)"), "design_matrix": DESIGN},
            {"load_table": 1.65},
        ),
        (
            {
                "design_matrix": "X = np.column_stack([0 * income, income])\ny = food[:, None]",
                "fit_plot": FIT,
            },
            {"design_matrix": 1.5},
        ),
        *[
            ({"cost_function": COST.format(divisor), "gradient_descent": DESCENT.format(use)}, lost)
            for divisor, lost in [(2, {}), (1, {"cost_function": 3})]
            for use in ("cost_function(x=X, y=y, t=theta)[0, 0]", "cost_function(X, y, theta)")
        ],
        ({"cost_function": COST.format(2), "cost_grid": GRID}, {}),
        ({"scatter_plot": UNCALLED}, {"scatter_plot": 1}),
        ({"cost_function": "cost_function = 0.8"}, {"cost_function": 0}),
        ({"cost_function": LOGGING, "gradient_descent": PLAYING_BACK}, {"gradient_descent": 0}),
        (
            {"fit_plot": "fit_figure = plt.figure()\nplt.scatter(income, food)" + LABELS},
            {"fit_plot": 0},
        ),
    ],
    NORMAL: [
        *[
            (
                {"normal_equation": SLIPPED, "ridge": RIDGE.format("> 0", way)},
                {"normal_equation": 3},
            )
            for way in RIDGES
        ],
        (
            {
                "shortest_solution": f"def shortest_solution(X, y): return {PSEUDO} / len(y)",
                "ridge": RIDGE.format("> 0", "shortest_solution(*rows)"),
            },
            {"shortest_solution": 1.5},
        ),
        (
            {"normal_equation": SLIPPED, "ridge": RIDGE.format(">= 0", RIDGES[0])},
            {"normal_equation": 3, "ridge": 2},
        ),
        ({"normal_equation": SLIPPED, "shortest_solution": BY_RANK}, {"normal_equation": 3}),
        (
            {
                "normal_equation": FIT_BY.format(f"{PSEUDO} / len(y)"),
                "shortest_solution": HANDED_ON,
            },
            {"normal_equation": 3},
        ),
        *[
            (
                {
                    "normal_equation": earlier,
                    "shortest_solution": HANDED_ON,
                    "ridge": "def ridge(X, y, penalty): return normal_equation(X, y)",
                },
                {"normal_equation": score, "shortest_solution": 0, "ridge": 0},
            )
            for earlier, score in [
                (SLIPPED, 3),
                (BLANK, 0),
                ("from stand_ins import normal_equation", 0),
            ]
        ],
    ],
}


@pytest.mark.parametrize("name", CASES)
def test_a_mistake_costs_once_and_no_work_earns_nothing(name):
    results = graded(name, [notebook(name, **answers) for answers, _ in CASES[name]])
    scores = [{test: lost.score for test, lost in losses(r).items()} for r in results]
    assert scores == [expected for _, expected in CASES[name]]


@pytest.mark.parametrize(
    ("name", "earlier", "later"),
    [
        (TASKS, "cost_function", "gradient_descent"),
        (TASKS, "cost_function", "cost_grid"),
        (WORKSHOP, "compute_cost", "gradient_descent"),
        (WORKSHOP, "normalize", "predict"),
        (NORMAL, "normal_equation", "ridge"),
    ],
)
def test_a_right_answer_is_ticked_whatever_the_one_that_it_calls(name, earlier, later):
    by_test = {bank.test: bank for bank in banks(name)}
    firsts = [*by_test[earlier].right, *by_test[earlier].wrong[:2]]
    with inside(COURSE.folder("release", name)):
        catalogue = import_module("checks.catalogue")
        for first, second in product(firsts, by_test[later].right):
            names = {"np": np, "pd": pd, "as_number": import_module("utils").as_number}
            exec(f"{first.code}\n{second.code}", names)
            assert catalogue.judge(catalogue.find(later), names).right, (first, second)


def test_a_cost_inside_an_array_leaves_no_cell_waiting(tmp_path):
    descent = DESCENT.format("cost_function(X, y, theta)")
    document = notebook(
        TASKS, cost_function=COST.format(2), gradient_descent=descent, cost_grid=GRID
    )
    document.cells[place(document, "tasks-surface-data") :] = [
        new_code_cell("print(cost_function(X, y, theta).shape)")
    ]
    run_in_kernel(document, fetched(TASKS, tmp_path))
    printed = "".join(text(cell) for cell in document.cells if cell.cell_type == "code")
    assert errors(document) == [] and {"gradient_descent", "cost_grid"} <= ticked(document)
    assert "waits" not in printed and "heights has shape (17, 21)" in printed
    assert printed.endswith("(1, 1)\n")  # the student's function is as they wrote it


def test_a_cell_waits_for_the_answer_that_is_wrong():
    answers = {"normal_equation": SLIPPED, "ridge": RIDGE.format("> 0", RIDGES[0])}
    printed = computed(NORMAL, **answers)[1]
    assert "waits for: normal_equation." in printed[place(notebook(NORMAL), "normal-ridge-print")]


def test_a_given_cell_that_never_ends_costs_no_points(monkeypatch):
    limits = assignment(TASKS).limits
    monkeypatch.setattr(assignment(TASKS), "limits", replace(limits, cell_seconds=10))
    slow = DESCENT.format("cost_function(X, y, theta)\n        while i == 100: pass")
    [result] = graded(TASKS, [notebook(TASKS, gradient_descent=slow)])
    assert losses(result) == {} and "was stopped" in " ".join(result.repairs)


def test_a_check_names_the_real_cause(tmp_path):
    document = notebook(LAB, solved=False)
    del document.cells[place(document, "compute_cost-answer") :]
    causes = {
        "### START CODE HERE ###\nx_train.sum()": "nothing is called compute_cost",
        "def compute_costs(x, y, w, b): return 1": "your cell defines compute_costs",
        "### START CODE HERE ###\ndef J(x, y, w, b): return 1": "your cell defines J.",
        "def compute_cost(x, y, w, b):\nreturn 1": "expected an indented block",
        "def compute_cost(x, y, w, b): return np.hstack(x, y)": "take one list",
        "compute_cost = np.ones(3, 1)": "shape given as two arguments",
        "compute_cost = 75.2": "now holds a value",
    }
    checks = [new_code_cell('check("compute_cost")') for _ in causes]
    for source, check in zip(causes, checks, strict=True):
        document.cells += [new_code_cell(source), check]
    classic = "from public_tests import compute_cost_test\ncompute_cost_test({})"
    document.cells.append(new_code_cell(classic.format("lambda x, y, w, b: np.mean((w*x+b-y)**2)")))
    run_in_kernel(document, fetched(LAB, tmp_path))
    for check, cause in zip(checks, causes.values(), strict=True):
        assert cause in text(check)
    assert "Mistake: twice too large" in text(document.cells[-1])
