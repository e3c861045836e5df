"""The engine in checks/ and hidden/, on exercises that have nothing to do with regression."""

import json
import textwrap
from contextlib import ExitStack
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from course.notebooks import inside
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support import ROOT

from checks.compare import Either, matches
from checks.functions import read
from checks.result import Mistake, Result
from checks.values import Part, Values
from hidden.describe import _to_json
from regression_course.errors import CourseError
from regression_course.files import read_files, write_files
from regression_course.nbgrader_ext.course.examples import examples_file

EXERCISES = """
import numpy as np
from hidden.describe import exercise, hint, slip

def runs(random):
    return {
        "long": [(random.uniform(1, 9, 4).round(2),) for _ in range(3)],
        "short": [(random.uniform(1, 9, 1).round(2),)],
    }

@exercise(runs, slip("tripled", "Double it.", lambda v: 3 * v))
def double(v):
    return 2 * v

@exercise(runs, builds_on="double")
def double_sum(v):
    return double(v).sum()

@exercise(lambda random: {"all": [(95,), (85,), (20,)]}, slip("small", "Shout.", lambda n: grade(n).lower()))
def grade(n):
    return "A" if n > 90 else "B"

@exercise(lambda random: {"all": [("noon",), ("moon",)]}, hint("opposite", "Flip it.", lambda w: w != w[::-1]))
def mirrors(word):
    return word == word[::-1]
"""  # noqa: E501


@pytest.fixture
def hand_in(tmp_path, capsys):
    """Check and mark an answer. Gives the score out of 8, and all that was printed."""
    files = {"hidden/exercises.py": EXERCISES, "stand_ins.py": "def double(v): return v**0.5"}
    write_files(tmp_path, {name: text.encode() for name, text in files.items()})
    with ExitStack() as stack:
        stack.enter_context(inside(tmp_path, ROOT))

        def hand_in(source, *names):
            notebook = {"np": np, "check": import_module("public_tests").check}
            notebook["mark"] = import_module("hidden.marking").mark
            exec(textwrap.dedent(source), notebook)
            exec(f"check({names[0]!r}); score = mark(*{names}, points=8)", notebook)
            return notebook["score"], "".join(reversed(capsys.readouterr()))

        yield hand_in


@pytest.mark.parametrize(
    ("got", "expected", "verdict"),
    [
        (np.array([[2.0]]), 2.0, True),
        (np.float32(1 / 3), 1 / 3, True),
        ("2", 2.0, False),
        (True, 1.0, False),
        (1, True, False),
        (np.nan, 2.0, False),
        (np.ones(2), np.ones((2, 1)), False),
        (np.ones((2, 1)), [1.0, 1.0], True),
        (np.array([1, 2]), (1.0, 2.0), True),
        (pd.Series({"a": 1, "b": 2}), (1.0, 2.0), True),
        ((1, 2, 3), (1.0, 2.0), False),
        ({1, 2}, [1, 2], False),
        (0, Either([np.zeros(3), 0]), True),
    ],
)
def test_matches(got, expected, verdict):
    assert matches(got, expected) == verdict


leaves = st.none() | st.booleans() | st.integers(-99, 99) | st.floats(-1e9, 1e9) | st.text()
tables = arrays(st.sampled_from([int, float]), array_shapes(), elements=st.integers(-9, 9))
values = st.recursive(
    leaves | tables,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=6,
)


@given(values)
def test_any_example_comes_back_from_the_release_as_it_was(value):
    [back] = read(json.dumps(["stamp", _to_json(value, 17)]))
    assert repr(back) == repr(value) and matches(back, value, 0)


@pytest.mark.parametrize(
    ("parts", "slips", "share"),
    [
        ([True, True], 0, 1),
        ([True, False], 0, 0.5),
        ([False, True], 0, 0),
        ([False, False], 1, 0.5),
        ([True, False], 1, 0.75),
        ([False, False], 2, 0.25),
    ],
)
def test_the_one_rule_for_partial_credit(parts, slips, share):
    assert Result(dict(enumerate(parts)), [Mistake("a", "b", True)] * slips).share == share


def test_a_right_answer_gets_one_line_however_noisy_it_is(hand_in):
    noisy = "import sys\ndef double(v): print(v); print(v, file=sys.stderr); return v + v"
    score, said = hand_in(noisy, "double")
    assert score == 8 and said.startswith("✓ double is right. Well done!\ndouble: 8 of 8 points")


@pytest.mark.parametrize(
    ("body", "score", "mistake"),
    [
        ("return 3 * v", 4, "tripled"),
        ("v *= 2; return v", 4, "changes its inputs"),
        ("return 2 * v[None]", 4, "right numbers, wrong shape"),
        ("return 3 * v if v[0] > 99 else np.ones(4)", 0, "same answer for every input"),
        ("print(2 * v)", 0, "prints instead of returning"),
        ("pass", 0, None),
        ("return np.hstack(v, v)", 0, "arrays not given as one list"),
        ("return 2 * v[1:]", 0, "one row or entry too few"),
        ("return 2 * v + 0.75", 0, "out by a fixed amount"),
        ("return 3 * v if len(v) > 1 else 7 * v", 0, None),  # it fits only some examples
    ],
)
def test_wrong_answers(hand_in, body, score, mistake):
    got, said = hand_in(f"def double(v): {body}", "double")
    named = [line[9:] for line in said.splitlines() if line.startswith("Mistake: ")]
    assert (got, named) == (score, [mistake] if mistake else [])
    assert "no answer yet" in said if body == "pass" else "Input:" in said and "Expected:" in said


def test_text_and_booleans_are_results_like_any_other(hand_in):
    assert hand_in("def grade(n): return 'BA'[n > 90]", "grade")[0] == 8
    assert "Mistake: small" in hand_in("def grade(n): return 'ba'[n > 90]", "grade")[1]
    assert hand_in("def mirrors(w): return w[0] == w[-1]", "mirrors")[0] == 8
    assert "Mistake: opposite" in hand_in("def mirrors(w): return w[0] != w[-1]", "mirrors")[1]


def test_marking_uses_the_students_own_examples_and_shows_none(hand_in, monkeypatch):
    memorised = """
        from checks.catalogue import find
        known = {case.inputs["v"].sum(): case.expected for case in find("double").cases}
        def double(v):
            np.seen.append(v[0])
            print(v)
            return known[v.sum()]
    """
    seen = []
    for seed in "112":
        monkeypatch.setenv("GRADING_SEED", seed)
        monkeypatch.setattr(np, "seen", [], raising=False)
        score, said = hand_in(memorised, "double")
        assert score == 0 and "Mistake: right only on the check's examples" in said
        assert "." not in said.replace("right. ", "").partition("Next step")[0]
        seen.append(np.seen)
    assert seen[0] == seen[1] != seen[2]


@pytest.mark.parametrize("earlier", ["double = lambda v: 3 * v", "double = 5", ""])
def test_a_mistake_costs_once_and_the_students_names_are_left_as_they_were(hand_in, earlier):
    source = f"""
        {earlier}
        def double_sum(v): return sum(double(v))
        before = globals().get("double")
        check("double_sum")
        assert globals().get("double") is before
    """
    score, said = hand_in(source, "double_sum", "double")
    assert score == 8 and "It builds on double, which is not right yet." in said


def test_mark_says_which_name_it_lacks(hand_in):
    with pytest.raises(ValueError, match="must also list double"):
        hand_in("", "double_sum")


@pytest.mark.parametrize(
    ("right", "typo", "message"),
    [
        ("lambda v: 3 * v", "lambda v: 3 * vv", 'The mistake "tripled": NameError'),
        ("lambda v: 3 * v", "lambda v: v + v", 'no example shows the mistake "tripled"'),
        ("return 2 * v", "return 2 *", "line 13.*\nSyntaxError"),
    ],
)
def test_a_faulty_description_stops_the_build(tmp_path, right, typo, message):
    files = {f"{f}/{n}": d for f in ("checks", "hidden") for n, d in read_files(ROOT / f).items()}
    files["hidden/exercises.py"] = EXERCISES.replace(right, typo).encode()
    files["stand_ins.py"] = b"def double(v): return v**0.5"
    with pytest.raises(CourseError, match=message):
        examples_file(files, tmp_path)


def test_a_rule_with_a_misspelt_name_is_refused():
    with pytest.raises(NameError, match='"positive" uses totl'):
        Values("Sum", ["total"], [Part("positive", lambda totl: totl > 0)])
