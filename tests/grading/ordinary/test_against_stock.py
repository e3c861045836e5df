"""Ordinary nbgrader tests give the scores that real, stock nbgrader gives.

Each file here is one notebook. A case has a read-only cell, `given`, an answer and a test, which
may have a `hidden` part. `others` are students' answers; `held` numbers those that a person must
confirm, and `forbidden` says what the case needs that grading does not allow.
"""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest
from support import BIN, answer, graded, locked, make_course, records, run, scores, write_source

from regression_course.nbgrader_ext.course.folder import Course

NOTEBOOKS = {p.stem: tomllib.loads(p.read_text()) for p in Path(__file__).parent.glob("*.toml")}
CASES = {name: case for cases in NOTEBOOKS.values() for name, case in cases.items()}
OTHERS = range(max(len(case.get("others", [])) for case in CASES.values()))


def cells(cases):
    for name, case in cases.items():
        if "given" in case:
            yield locked(f"{name}-given", case["given"])
        yield answer(f"{name}-answer", case["solution"])
        yield graded(name, case.get("points", 1), case.get("test", ""), case.get("hidden", ""))


def answers(student):
    if student == "blank":
        return {}
    chosen = {name: case["solution"] for name, case in CASES.items()}
    for name, case in CASES.items():
        others = {str(number): source for number, source in enumerate(case.get("others", []))}
        chosen[name] = others.get(student, chosen[name])
    return {f"{name}-answer": source for name, source in chosen.items()}


def hand_in(course):
    for student in ["solution", "blank", *map(str, OTHERS)]:
        folder, theirs = course.folder("submitted", "sums", student), answers(student)
        folder.mkdir(parents=True)
        for path in course.folder("release", "sums").glob("*.ipynb"):
            notebook = json.loads(path.read_text())
            for cell in notebook["cells"]:
                name = cell["metadata"]["nbgrader"]["grade_id"]
                cell["source"] = theirs.get(name, cell["source"])
            (folder / path.name).write_text(json.dumps(notebook))


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    ours, stock = tmp_path_factory.mktemp("ours"), tmp_path_factory.mktemp("stock")
    make_course(ours, build=False)
    (ours / "source/sums/lab.ipynb").unlink()
    (stock / "nbgrader_config.py").write_text("c.Execute.timeout = 300")
    for root in (ours, stock):
        for name, cases in NOTEBOOKS.items():
            write_source(root, list(cells(cases)), notebook=name)
        run(root, "nbgrader", "generate_assignment", "sums")
        hand_in(Course.find(root))
    with subprocess.Popen([BIN / "nbgrader", "autograde", "sums"], cwd=stock) as other:
        run(ours, "nbgrader", "autograde", "sums")
    assert other.returncode == 0
    graded_by_us = records(Course.find(ours))
    verdicts = {s: {v.name: v for v in record.verdicts} for s, record in graded_by_us.items()}
    return verdicts, scores(Course.find(stock))


@pytest.mark.parametrize("name", CASES)
def test_the_score_is_stocks(both, name):
    case, (verdicts, stock) = CASES[name], both
    students = ["solution", "blank", *map(str, range(len(case.get("others", []))))]
    assert stock["solution"][name] == case.get("points", 1)
    for student in students:
        verdict, is_held = verdicts[student][name], student in map(str, case.get("held", []))
        if "forbidden" in case and (is_held or "held" not in case):
            assert case["forbidden"] in verdict.doubt and not verdict.score, student
        else:
            found = (verdict.score, bool(verdict.doubt))
            assert found == (stock[student][name], is_held), (student, verdict)
    assert "failed" not in verdicts["solution"][name].message
