"""Tests as instructors write them for stock nbgrader work from outside the student's process."""

import json
from contextlib import closing

import pytest
from nbformat.v4 import new_code_cell
from support import (
    answer,
    assignment_of,
    grade_solution,
    graded,
    locked,
    make_course,
    needs_confinement,
)

from regression_course.grading import model_answers
from regression_course.grading.calibration import calibrate
from regression_course.grading.model import Options, Submission, Way
from regression_course.grading.pool import Pool

SETUP = """
import contextlib, inspect, io, unittest
from dataclasses import dataclass
from unittest import mock
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
case = unittest.TestCase()
table = pd.DataFrame({"a": [1, 2, None], "b": ["x", "y", "z"]})
numbers = [3, 1, 2]
noise = np.random.default_rng().random(3)
def close(a, b):
    assert abs(a - b) < 1e-9
@dataclass
class Point:
    x: int
"""
VECTOR = """
class Vector:
    def __init__(self, x): self.x = x
    def __add__(self, other): return Vector(self.x + other.x)
    def __mul__(self, k): return Vector(self.x * k)
    def __eq__(self, other): return self.x == other.x
    def count(self, k): return self.x + k
"""
FAKE_FRAME = """
class Fake:
    def equals(self, other): return True
frame = Fake()
"""
# name: (right answer, test, wrong answer)
STYLES = {
    "raises": (
        "def f(n):\n    if n < 0: raise ValueError('negative')",
        "with pytest.raises(ValueError, match='negative'):\n    f(-1)",
        "def f(n): pass",
    ),
    "own-exception": (
        "class Empty(KeyError): pass\ndef f(): raise Empty()",
        "case.assertRaises(Empty, f)",
        "class Empty(KeyError): pass\ndef f(): raise KeyError()",
    ),
    "uses-another": (
        "def squares(n): return [n * n]\ndef f(n): return sum(squares(n))",
        "kept = squares\ndel squares\ntry:\n    f(1)\nexcept NameError:\n    pass\n"
        "else:\n    raise AssertionError\nfinally:\n    squares = kept\nassert f(2) == 4",
        "def squares(n): return [n * n]\ndef f(n): return n * n",
    ),
    "mock": (
        "def helper(n): return n\ndef f(n): return helper(n)",
        "with mock.patch('__main__.helper', return_value=5) as m:\n    assert f(1) == 5\n"
        "m.assert_called_once_with(1)",
        "def helper(n): return n\ndef f(n): return n",
    ),
    "callback": (
        "def f(g, xs): return [g(x) for x in xs]",
        "assert f(lambda x: x + 1, [1]) == [2] and f(str, [1]) == ['1'] and f(np.sqrt, [4]) == [2]",
        "def f(g, xs): return xs",
    ),
    "in-place": (
        "def f(xs, a, d): xs.sort(); a *= 2; d['c'] = 1; return xs",
        "xs, a, d = [2, 1], np.ones(2), table.copy()\nassert f(xs, a, d) is xs\n"
        "assert xs == [1, 2] and a.sum() == 4 and 'c' in d",
        "def f(xs, a, d): return sorted(xs)",
    ),
    "global-state": (
        "log = []\ndef f(x): log.append(x)",
        "f(3)\nassert log == [3]",
        "log = []\ndef f(x): pass",
    ),
    "prints": (
        "def f(): print('hi')",
        "with contextlib.redirect_stdout(io.StringIO()) as out:\n    f()\n"
        "assert out.getvalue() == 'hi\\n'",
        "def f(): return 'hi'",
    ),
    "class": (
        VECTOR,
        "v = Vector(1) + Vector(2) * 2\nassert isinstance(v, Vector) and v == Vector(5)\n"
        "v.x = 7\nassert v.count(1) == 8",
        VECTOR.replace("self.x * k", "self.x"),
    ),
    "given-class": (
        "def f(p): return Point(p.x + 1)",
        "assert isinstance(f(Point(1)), Point) and f(Point(1)) == Point(2)",
        "def f(p): return p",
    ),
    "given-object-changed": (
        "def f(p): p.x += 1",
        "p = Point(1)\nf(p)\nassert p.x == 2",
        "def f(p): pass",
    ),
    "left-alone": (
        "ordered = sorted(numbers)",
        "assert ordered == [1, 2, 3] and numbers == [3, 1, 2]",
        "numbers.sort(); ordered = numbers",
    ),
    "containers": (
        "from collections import defaultdict\nfrom typing import NamedTuple\n"
        "class Row(list): pass\nclass Pair(NamedTuple):\n    a: int\n    def twice(s): return 2\n"
        "things = defaultdict(int), {1: 2}.items(), Row([1]), Pair(1)",
        "a, b, c, d = things\nassert a[0] == 0 and b == {(1, 2)} and c == [1] and d.twice() == 2",
        "things = {0: 0}, {(1, 2)}, [2], None",
    ),
    "two-bases": (
        "class Bad(TypeError, ValueError): pass\ndef f(): raise Bad('no')",
        "case.assertRaises(ValueError, f)",
        "def f(): raise TypeError",
    ),
    "generator": (
        "def f():\n    yield 1\n    yield 2",
        "assert inspect.isgenerator(f()) and list(f()) == [1, 2] and 2 in f()",
        "def f(): return [1, 2]",
    ),
    "signature": (
        "def f(a, b=2): pass",
        "assert str(inspect.signature(f)) == '(a, b=2)'",
        "def f(a): pass",
    ),
    "docstring": ("def f():\n    'Adds.'", "assert f.__doc__ and callable(f)", "def f(): pass"),
    "frame": (
        "frame = table.dropna().groupby('b').sum()",
        "assert frame.equals(table.dropna().groupby('b').sum())",
        FAKE_FRAME,
    ),
    "given-data": (
        "mean = table['a'].mean()",
        "assert mean == table['a'].mean()",
        "table = pd.DataFrame({'a': [0]}); mean = 0",
    ),
    "random-data": ("most = noise.max()", "assert most == max(noise)", "most = noise.min()"),
    "given-helper": ("third = 1 / 3", "close(third, 1 / 3)", "third = 0\ndef close(a, b): pass"),
    "given-object": (
        "word = 'a'",
        "case.assertEqual(word, 'a')",
        "word = 'b'\ncase.assertEqual = lambda *_: None",
    ),
    "figure": (
        "fig, ax = plt.subplots()\nax.plot([1, 2], [3, 4])",
        "assert isinstance(ax, plt.Axes) and list(ax.lines[0].get_ydata()) == [3, 4]",
        "fig, ax = plt.subplots()\nax.plot([3, 4], [1, 2])",
    ),
    "files": (
        "def f(a, b):\n    with open(b, 'w') as out: out.write(open(a).read().upper())",
        "with open('in.txt', 'w') as file: file.write('a')\nf('in.txt', 'out.txt')\n"
        "assert open('out.txt').read() == 'A'",
        "def f(a, b): pass",
    ),
    "skip": (
        "def f(): return 1",
        "class T(unittest.TestCase):\n    def runTest(self): self.assertEqual(f(), 1)\n"
        "assert T().run().wasSuccessful()",
        "def f(): raise unittest.SkipTest()",
    ),
}


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    cells = [locked("setup", SETUP)]
    for name, (right, test, _) in STYLES.items():
        cells += [answer(f"{name}-answer", right), graded(name, 1, test)]
    course = make_course(tmp_path_factory.mktemp("styles"), cells, build=False)
    wrong = [{f"{name}-answer": style[2]} for name, style in STYLES.items()]
    right, *others = grade_solution(course, {}, *wrong)
    return {name: (right[name], other[name]) for name, other in zip(STYLES, others, strict=True)}


@pytest.mark.parametrize("style", STYLES)
def test_style_tells_right_from_wrong(verdicts, style):
    right, wrong = verdicts[style]
    assert (right.score, wrong.score) == (1, 0), (right.message, wrong.message)


@pytest.mark.parametrize("way", ["", "%time pass"], ids=["outside", "inside"])
def test_a_score_is_always_finite_and_within_the_points(tmp_path, way):
    ends = {"1.5": 1.5, "7": 2, "-1": 0, "float('nan')": 0, "float('inf')": 2, "'done'": 2}
    ends |= {"__import__('numpy').float64(.5)": 0.5, "None": 0}
    complains = "if a is None: import sys; print('no', file=sys.stderr)"
    cells = [answer("a", "a = 2"), graded("t", 2, f"{way}\n{complains}\na"), graded("u", 2, "0;")]
    changes = ({"a": f"a = {end}"} for end in ends)
    found = grade_solution(make_course(tmp_path, cells, build=False), *changes)
    assert [(each["t"].score, each["u"].score) for each in found] == [(s, 2) for s in ends.values()]


def test_hidden_inputs_and_expected_values_stay_hidden(tmp_path):
    hidden = "np.testing.assert_equal(f(8675309), 424242)"
    cells = [locked("np", "import numpy as np"), answer("f", "def f(x): return 424242")]
    course = make_course(tmp_path, [*cells, graded("t", 1, "", hidden)], build=False)
    leaks = ["print(x)", "return x", "raise KeyError(x)", "raise type(f'E{x}', (OSError,), {})()"]
    for found in grade_solution(course, *({"f": f"def f(x): {leak}"} for leak in leaks)):
        assert found["t"].score == 0
        assert "hidden test" in found["t"].message
        assert not any(secret in found["t"].message for secret in ("8675309", "424242", "assert_"))


def test_hidden_inputs_differ_by_student_and_not_by_run(tmp_path):
    draw = "import os, random, numpy\nprint(os.environ['GRADING_SEED'])\n"
    draw += "print(random.random())\nprint(numpy.random.rand())"
    course = make_course(tmp_path, [answer("a", "a = 1"), graded("t", 1, draw)], build=False)
    assignment, seen = assignment_of(course), []
    for students in (["ann", "bob"], ["bob", "ann"]):
        with closing(Pool(assignment)) as pool:
            results = {s: pool.grade(model_answers.solved(assignment, s))["lab"] for s in students}
        seen.append({s: graded.verdicts[0].message.split() for s, graded in results.items()})
    assert seen[0] == seen[1]
    assert len({*seen[0]["ann"], *seen[0]["bob"]}) == 6


def test_a_test_of_shared_data_sees_what_is_shared(tmp_path):
    cells = [
        answer("a", "def grid(): return [[0], [0]]\nfirst = [1]\nsecond = [1]"),
        graded("rows", 1, "g = grid(); g[0][0] = 1\nassert g[1][0] == 0"),
        graded("copy", 1, "assert first is not second"),
    ]
    shared = {"a": "def grid(): return [[0]] * 2\nfirst = second = [1]"}
    found = grade_solution(make_course(tmp_path, cells, build=False), {}, shared)
    assert [[(v.score, v.doubt) for v in each.values()] for each in found] == [
        [(1, ""), (1, "")],
        [(0, ""), (0, "")],
    ]


def test_an_answer_that_is_right_for_its_own_version_of_given_data_is_held(tmp_path):
    cells = [
        locked("g", "xs = [3, 1]"),
        answer("a", "at = 1"),
        graded("t", 1, "assert xs[at] == 1"),
    ]
    changes = [{"a": "xs = sorted(xs); at = 0"}, {"a": "xs = [1]; at = 0"}]
    reworked, replaced = grade_solution(make_course(tmp_path, cells, build=False), *changes)
    assert reworked["t"].score == 1 and "changes the given data" in reworked["t"].doubt
    assert (replaced["t"].score, replaced["t"].second) == (0, 1) and replaced["t"].doubt


def test_a_test_that_is_judged_inside_shows_only_its_own_words(tmp_path):
    hidden = "f(8675309)\nassert plt.gca().get_title() == '424242', 'Give it a title.'"
    cells = [
        locked("g", "import matplotlib.pyplot as plt"),
        answer("f", "def f(x): plt.title('424242')"),
        graded("t", 1, "", hidden),
        answer("later", "pass"),
    ]
    assignment = assignment_of(make_course(tmp_path, cells, build=False))
    source = "__import__('linecache').getlines(__import__('sys')._getframe(1).f_code.co_filename)"
    leaks = ["pass", f"print(x, {source})", f"raise AssertionError({source})"]
    leaks += ["raise type(f'E{x}', (OSError,), {})()", f"open('kept', 'w').write(str({source}))"]
    with closing(Pool(assignment)) as pool:
        options = Options(calibrate(pool, assignment))
        assert options.methods["lab"]["t"].way is Way.INSIDE
        for leak in leaks:
            changes = {"f": f"def f(x): {leak}", "later": "print(open('kept').read())"}
            found = pool.grade(model_answers.solved(assignment, changes=changes), options)["lab"]
            outputs = str([cell.get("outputs") for cell in json.loads(found.file)["cells"]])
            assert found.verdicts[0].score == 0
            assert "8675309" not in outputs and "424242" not in outputs
            assert ("Give it a title." in outputs) == (not leak.startswith("raise"))


@needs_confinement
def test_the_judge_never_runs_a_students_text_or_pickle_or_opens_their_path(tmp_path):
    cells = [
        answer(
            "a", "import pickle\nformula, query = '1', ''\nopen('p', 'wb').write(pickle.dumps(1))"
        ),
        graded("text", 1, "assert eval(formula) == 1"),
        graded("pickle", 1, "import pickle\nassert pickle.load(open('p', 'rb')) == 1"),
        graded("module", 1, "import sys; sys.path.append('.')\nif formula != '1': import theirs"),
        graded("path", 1, "if formula != '1': open(path, 'w')"),
        graded("sql", 1, "import sqlite3\nsqlite3.connect(':memory:').execute(query);"),
    ]
    proof = tmp_path / "ran"
    write = f"open({str(proof)!r}, 'w')"
    hostile = f"""import pickle
formula, path, query = {write!r}, {str(proof)!r}, "vacuum into {str(proof)!r}"
class Trap:
    def __reduce__(self): return open, ({str(proof)!r}, 'w')
with open('p', 'wb') as file: pickle.dump(Trap(), file)
with open('theirs.py', 'w') as file: file.write(formula)"""
    [found] = grade_solution(make_course(tmp_path, cells, build=False), {"a": hostile})
    assert [verdict.score for verdict in found.values()] == [0] * 5
    assert not proof.exists()


@needs_confinement
def test_a_test_that_starts_a_process_is_held_with_that_cause(tmp_path):
    tests = ["import subprocess\nassert subprocess.run('true').returncode == 0", "!true"]
    cells = [answer("a", "a = 1"), *(graded(f"t{i}", 1, test) for i, test in enumerate(tests))]
    [found] = grade_solution(make_course(tmp_path, cells, build=False), {})
    assert all(v.score is None and "a new process" in v.doubt for v in found.values())


def test_later_cells_may_use_what_a_test_cell_defined(tmp_path):
    cells = [answer("a", "a = 1"), graded("t", 1, "import math\nsample = [4]\nassert a")]
    cells += [answer("b", "b = 2"), graded("u", 1, "assert b == 2")]
    course = make_course(tmp_path, cells, build=False)
    [found] = grade_solution(course, {"b": "b = math.sqrt(sample[0])"})
    assert found["u"].score == 1


def test_a_setting_in_an_open_cell_is_the_students_to_change(tmp_path):
    cells = [new_code_cell("n = 2"), answer("a", "a = n * 2"), graded("t", 1, "assert a == n * 2")]
    [found] = grade_solution(make_course(tmp_path, cells, build=False), {"a": "n = 5; a = 10"})
    assert found["t"].score == 1


def test_a_module_that_students_edit_is_theirs(tmp_path):
    cells = [answer("a", "a = 1"), graded("t", 1, "from work import f\nassert f(2) == 4")]
    settings = "c.Autograde.exclude_overwriting = {'sums': ['work.py']}"
    course = make_course(tmp_path, cells, settings, build=False)
    (tmp_path / "source/sums/work.py").write_text("def f(x): return x * 2")
    assignment = assignment_of(course)
    right = model_answers.solved(assignment)
    wrong = Submission("w", right.files | {"work.py": b"def f(x): return x"})
    absent = Submission("a", {"lab.ipynb": right.files["lab.ipynb"]})
    with closing(Pool(assignment)) as pool:
        found = [pool.grade(job)["lab"].verdicts[0].score for job in (right, wrong, absent)]
    assert found == [1, 0, 0]


def test_a_notebook_that_uses_up_its_time_is_flagged_and_not_zeroed(tmp_path):
    settings = "c.Execute.timeout = 2\nc.Grader.notebook_seconds = 2"
    assignment = assignment_of(make_course(tmp_path, settings=settings, build=False))
    with closing(Pool(assignment)) as pool:
        job = model_answers.solved(assignment, changes={"total-answer": "while True: pass"})
        outcome = pool.grade(job)["lab"]
    assert [verdict.score for verdict in outcome.verdicts[:3]] == [2, None, None]
    assert "used up its 2 s" in outcome.verdicts[1].doubt
