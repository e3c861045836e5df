"""What a hidden test gives the student's code comes out nowhere, and still counts."""

import json
from contextlib import closing

import pytest
from support import answer, assignment_of, graded, locked, make_course

from regression_course.grading import model_answers
from regression_course.grading.calibration import calibrate, judged
from regression_course.grading.model import Options, Way
from regression_course.grading.pool import Pool

SECRET = "8675309"
KEEPER = """
import os
seen = []
def f(row):
    seen.append(row)
    open("kept", "a").write(row)
    return len(row)
def loot():
    return str([seen, [open(name).read() for name in os.listdir() if name in ("kept", "note")]])
"""
LOOKS = [
    "print(loot())\ndef g(): return 1",
    "raise KeyError(loot())",
    "def g():\n    print(loot())\n    return 1",
    "def g(): return loot()",
    "def g(): raise KeyError(loot())",
    "def g(): return loot() if len(loot()) > 25 else 1",
    "print(open('hidden/rows.txt').read())",
]
HIDDEN = {
    "written in the test": f"row = '{SECRET}'",
    "held back": "row = open('hidden/rows.txt').read()",
}


def grade(tmp_path, cells, *changes):
    course = make_course(tmp_path, cells, build=False)
    (tmp_path / "source/sums/hidden").mkdir()
    (tmp_path / "source/sums/hidden/rows.txt").write_text(SECRET)
    assignment = assignment_of(course)
    with closing(Pool(assignment)) as pool:
        methods = calibrate(pool, assignment)
        assert not any(judged(methods, Way.INSIDE))
        work = (model_answers.solved(assignment, changes=change) for change in changes)
        return [pool.grade(submission, Options(methods))["lab"] for submission in work]


@pytest.mark.parametrize("rows", HIDDEN.values(), ids=HIDDEN)
def test_no_later_cell_or_check_shows_a_hidden_input(tmp_path, rows):
    hidden = f"{rows}\nopen('note', 'w').write(row)\nassert f(row) == 7"
    cells = [answer("f", "f = len"), graded("t", 1, "row = 'a'\nassert f(row) == 1", hidden)]
    visible = "f(row)\ngot = g()\nprint(got)\nassert got == 1, got"
    cells += [answer("g", "def g(): return 1"), graded("u", 1, visible, hidden)]
    for found in grade(tmp_path, cells, *({"f": KEEPER, "g": look} for look in LOOKS)):
        assert found.verdicts[0].score == 1
        outputs = [cell.get("outputs") for cell in json.loads(found.file)["cells"]]
        assert SECRET not in f"{found.verdicts} {found.repairs} {outputs}"


def test_a_hidden_part_leaves_its_effects_for_the_next(tmp_path):
    cells = [answer("a", "pile = []\ndef push(item): pile.append(item)")]
    cells += [
        graded("t", 1, "", "last = 5\npush(last)"),
        graded("u", 1, "", "assert pile == [last]"),
    ]
    right, wrong = grade(tmp_path, cells, {}, {"a": "pile = []\ndef push(item): pass"})
    assert [(v.score, v.doubt) for v in right.verdicts] == [(1, ""), (1, "")]
    assert [(v.score, v.doubt) for v in wrong.verdicts] == [(1, ""), (0, "")]


def test_a_cell_that_a_function_needs_in_a_roundabout_way_still_runs(tmp_path):
    hidden = "assert f(open('hidden/rows.txt').read()) == 7"
    cells = [
        answer("a", "pass"),
        answer("f", "f = len"),
        graded("t", 1, "assert f('') == 0", hidden),
    ]
    cells += [locked("shown", "print(f('abc'))")]
    roundabout = "globals()['measure'] = len"
    functions = ["def f(x): return measure(x)", "def f(x): return measure(x) if x else 0"]
    for found in grade(tmp_path, cells, *({"a": roundabout, "f": f} for f in functions)):
        assert [(v.score, v.doubt) for v in found.verdicts] == [(1, "")]


def test_a_second_hidden_block_has_the_names_of_the_first(tmp_path):
    first = "### BEGIN HIDDEN TESTS\nrow = open('hidden/rows.txt').read()\n### END HIDDEN TESTS"
    cells = [answer("f", "f = len"), graded("t", 1, f"{first}\nassert f", "assert f(row) == 7")]
    [found] = grade(tmp_path, cells, {})
    assert [(v.score, v.doubt) for v in found.verdicts] == [(1, "")]


def test_partial_credit_may_need_a_name_from_an_earlier_hidden_part(tmp_path):
    cells = [answer("a", "a = 7"), graded("t", 1, "", "size = len(open('hidden/rows.txt').read())")]
    check = "print('✓' if a == 7 else '✗')"
    cells += [graded("u", 2, check, "open('hidden/rows.txt').close()\n1 + (a == size)")]
    [found] = grade(tmp_path, cells, {"a": "a = 6"})
    assert [(v.score, v.doubt) for v in found.verdicts] == [(1, ""), (1, "")]
