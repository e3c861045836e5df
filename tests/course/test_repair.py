"""The search that finds an unforeseen slip, by mending it in a copy of the student's function."""

import ast
import io
import linecache
from contextlib import redirect_stderr, suppress
from importlib import import_module

import numpy as np
import pytest
from course.notebooks import COURSE, HOW_SURE, NORMAL, TASKS, WORKSHOP, banks, inside
from hypothesis import given, settings
from hypothesis import strategies as st

from checks.edits import edits

RIDGE = """def ridge(X, y, penalty):
    L = np.eye({})
    L[0, 0] = 0
    return np.linalg.solve(X.T @ X + penalty * L, X.T @ y)"""
SKIPPING = """def steps_to_converge(costs, tolerance=1e-3):
    k = 1
    while k < len(costs):
        if 0 <= costs[k - 1] - costs[k] < tolerance:
            return k
        k += 1
        k += 1"""


def checked(name, source, seconds=60, **names):
    """What the check prints, and the notebook's names afterwards."""
    linecache.cache["<cell>"] = (len(source), None, source.splitlines(True), "<cell>")
    with inside(COURSE.folder("release", name)), redirect_stderr(said := io.StringIO()):
        import_module("checks.repair").SECONDS = seconds  # plenty, even on a slow machine
        names |= {"__name__": "__main__", "np": np, "check": import_module("public_tests").check}
        exec(compile(source, "<cell>", "exec"), names)
        exec(f"check({ast.parse(source).body[-1].name!r})", names)
    return said.getvalue(), names


@pytest.mark.parametrize(
    ("name", "source", "mistakes", "place"),
    [
        (NORMAL, RIDGE.format("len(X)"), ["rows and columns mixed up"], "`len(X)` in the line"),
        (NORMAL, RIDGE.format(3), ["a number is typed in"], "`L = np.eye(3)`"),
        (
            NORMAL,
            "def normal_equation(X, y): return np.linalg.inv(X @ X.T) @ X.T @ y",
            ["the wrong way round"],
            "`X @ X.T` in",
        ),
        (
            NORMAL,
            "def shortest_solution(X, y): return np.linalg.pinv(X) @ X.T @ y",
            ["a step too many"],
            "`… @ X.T` in",
        ),
        (
            WORKSHOP,
            "def score(y, f): return 1 - abs(y - y.mean()).sum() / abs(y - f).sum()",
            ["the wrong way round", "square, root and abs mixed up"],
            "`abs` in",
        ),
        (
            HOW_SURE,
            "def one_hot(labels, words): return np.array([labels == w for w in words[:-1]])",
            ["arrays joined the wrong way", "wrong entries picked"],
            "`words[:-1]` in",
        ),
        (  # np.eye would mend it too, by chance
            TASKS,
            "def cost_grid(X, y, across, up): return np.zeros(len(up), len(across))",
            ["shape given as two arguments"],
            "In:",
        ),
        (  # np.c_ can be indexed for ever
            WORKSHOP,
            "def predict(x, w, r): return w @ np.c_[x[:, 0] * 0 + 1, (x - r.mean(0)) / r.std(0)]",
            ["the wrong way round"],
            "np.c_",
        ),
        (
            HOW_SURE,
            "def fit(X, y): return np.linalg.lstsq(X, y)[0]\n"
            "def bootstrap_slopes(X, y, resamples):\n"
            "    found = []\n"
            "    for rows in resamples:\n"
            "        found.append(fit(X[rows], y[rows])[1])\n"
            "        return np.array(found)",
            ["a line is indented too far", "wrong entries picked"],
            "`return np.array(found)`",
        ),
        # Many changes to this one never end.
        (NORMAL, SKIPPING, ["a line too many"], "`k += 1`"),
    ],
)
def test_a_slip_is_named_with_its_place(name, source, mistakes, place):
    said = checked(name, source)[0]
    named = [line[9:] for line in said.splitlines() if line.startswith("Mistake: ")]
    assert sorted(named) == sorted(mistakes) and place in said


def test_a_change_that_brings_in_a_known_slip_is_not_reported():
    source = """def descend(X, y, theta, alpha, iterations):
    for _ in range(iterations):
        theta = theta - alpha * X.T @ (X @ theta - y) / len(X)
    return theta, [7]"""
    said = checked(NORMAL, source)[0]
    assert "Mistake: the record of costs is wrong" in said and "Look at" not in said


def test_the_search_leaves_the_notebook_as_it_was():
    source = "calls = []\n" + RIDGE.format("calls.append(1) or len(X)")
    said, names = checked(NORMAL, source)
    assert "rows and columns mixed up" in said and len(names["calls"]) < 30
    assert names["ridge"].__code__.co_filename == "<cell>"


def test_a_function_that_may_draw_or_write_is_not_searched():
    said = checked(NORMAL, RIDGE.format("io.SEEK_SET + len(X)"), io=io)[0]
    assert "Mistake: shapes do not fit" in said and "Shapes:   X (5, 3), L (5, 5)" in said


def test_a_search_that_never_ends_leaves_the_plain_report():
    source = RIDGE.format("len(X) if 'check' in globals() else sum(range(10**15))")
    assert "Mistake: shapes do not fit" in checked(NORMAL, source, seconds=1)[0]


def test_the_marking_does_not_search(monkeypatch, capsys):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    checked(NORMAL, RIDGE.format("len(X)"))
    assert "Mistake: shapes do not fit" in capsys.readouterr().out


@settings(max_examples=15)
@given(st.data())
def test_any_answer_can_be_changed_and_most_changes_are_python(data):
    answers = [a.code for bank in banks(NORMAL) for a in bank.right]
    tree = ast.parse(data.draw(st.sampled_from(answers)).replace("theta", "θ"))
    for source in [ast.unparse(node) for node in tree.body if isinstance(node, ast.FunctionDef)]:
        changed, readable = edits(source)[::7], 0
        for edit in changed:
            assert edit.line in source.split("\n")
            with suppress(SyntaxError):
                readable += bool(ast.parse(edit.source))
        assert readable > 0.8 * len(changed)
