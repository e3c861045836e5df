"""The machinery that the assignments share. The banks in answers/ try the diagnoses."""

import re
import warnings

import numpy as np
import pytest

from checks import Case, Exercise, Part, matches, seeded
from checks.by_hand import OWN_LINE, X, Y
from checks.guided import descent_exercise
from checks.stand_ins import on_its_own
from plots import slider
from utils import needs

DOUBLE = Exercise(
    "double",
    [Case({"v": np.array([1.0, 4])}, np.array([2.0, 8])), Case({"v": np.ones(1)}, np.full(1, 2))],
)
SECRET = [Case({"v": np.array([31337.0])}, np.array([62674.0]))]


@pytest.mark.parametrize(
    ("got", "expected", "verdict"),
    [
        (np.array([[2.0]]), 2.0, True),
        ("2", 2.0, False),
        (True, 1.0, False),
        (np.nan, 2.0, False),
        (np.ones(2), np.ones((2, 1)), False),
        (np.ones((2, 1)), [1.0, 1.0], True),
        (np.array([1, 2]), (1.0, 2.0), True),
        ((1, 2, 3), (1.0, 2.0), False),
    ],
)
def test_matches(got, expected, verdict):
    assert matches(got, expected) == verdict


def test_a_right_answer_gets_one_line_however_noisy_it_is(capsys):
    def noisy(v):
        print("working")
        warnings.warn("careful", stacklevel=1)
        return 2 * v

    DOUBLE.check(noisy)
    assert capsys.readouterr() == ("✓ double is right. Well done!\n", "")


def test_a_wrong_answer_is_shown_on_stderr(capsys):
    DOUBLE.check(lambda v: 3 * v)
    out, err = capsys.readouterr()
    assert not out
    assert re.search(
        r"v = \[1.0, 4.0\].*Returned: \[3.0, 12.0\].*Expected: \[2.0, 8.0\]", err, re.S
    )


def test_a_function_cannot_spoil_the_examples(capsys):
    DOUBLE.check(lambda v: np.multiply(v, 2, out=v))
    assert "Mistake: changes its inputs" in capsys.readouterr().err
    assert DOUBLE.examples[0].inputs["v"].tolist() == [1, 4]


def test_marking_shows_nothing_of_the_hidden_cases(capsys):
    def tell(v):
        print(v)
        raise RuntimeError(v)

    assert DOUBLE.grade(tell, Part("value", 2, SECRET)) == 0
    out, err = capsys.readouterr()
    assert "RuntimeError" in out
    assert not re.search("31337|62674", out + err)


def test_a_constant_earns_nothing_even_where_it_is_right():
    assert DOUBLE.grade(lambda v: np.array([62674.0]), Part("value", 2, SECRET)) == 0


def test_hidden_inputs_depend_on_student_and_exercise_alone(monkeypatch):
    def draw(seed, name):
        monkeypatch.setenv("GRADING_SEED", seed)
        return seeded(name).random()

    assert draw("1", "a") == draw("1", "a")
    assert len({draw("1", "a"), draw("2", "a"), draw("1", "b")}) == 3


def test_own_line_is_marked_by_its_true_cost():
    random = np.random.default_rng(0)
    scores = set()
    for w, lift in zip(random.uniform(0.01, 0.8, 400), random.normal(0, 1, 400) ** 5, strict=True):
        b = Y.mean() - w * X.mean() + lift
        cost = np.mean((w * X + b - Y) ** 2) / 2
        scores.add(score := OWN_LINE.grade(my_w=w, my_b=b))
        assert score == (cost < 39.213) + 2 * (cost < 0.7)
    assert scores == {0, 1, 3}


def test_a_missing_cost_function_does_not_stop_its_caller():
    notebook = {}
    exec("def caller(X, y, theta): return cost_function(X, y, theta)", notebook)
    assert np.isfinite(on_its_own(notebook["caller"])(np.ones((3, 2)), np.ones((3, 1)), [1, 2]))


def test_needs_names_the_exercise_and_lets_an_interrupt_through(capsys):
    with needs("Exercise 1"):
        raise TypeError
    assert capsys.readouterr().out.startswith("This cell needs Exercise 1.")
    with pytest.raises(KeyboardInterrupt), needs("Exercise 1"):
        raise KeyboardInterrupt


def test_slider_is_a_still_picture_without_ipywidgets(monkeypatch, capsys):
    monkeypatch.delenv("NBGRADER_EXECUTION", raising=False)
    monkeypatch.setattr(slider, "find_spec", lambda name: None)
    drawn = []
    slider.slider(drawn.append, "slope", [0.1, 0.2], start=1)
    assert drawn == [1]
    assert "still picture" in capsys.readouterr().out


@pytest.mark.parametrize("use", ["float(cost)", "cost[0][0]"])
def test_a_cost_inside_an_array_suits_either_kind_of_caller(use):
    notebook = {"cost_function": lambda X, y, theta: np.array([[4.0]])}
    exec(f"def caller(X):\n cost = cost_function(X, X, X)\n return {use}", notebook)
    assert on_its_own(notebook["caller"])(np.ones(2)) == 4


def test_history_may_hold_a_wrong_cost_taken_out_of_its_array():
    case = descent_exercise(lambda X, y, theta: theta[1]).examples[0]
    path = case.facts["path"]
    assert matches((path[-1], [point[1, 0] for point in path[1:]]), case.also_right[0])
