"""What a student is given: few files, plain cells, and a notebook that runs at any stage."""

import re

import pytest
from course.notebooks import (
    COURSE,
    LAB,
    NAMES,
    WORKSHEET,
    assignment,
    banks,
    computed,
    each_assignment,
    errors,
    fetched,
    is_check,
    notebook,
    place,
    run_in_kernel,
    text,
    ticked,
)

from regression_course.files import read_files, write_files
from regression_course.grading import code
from regression_course.grading.model import Role
from regression_course.nbgrader_ext.course import sources
from regression_course.nbgrader_ext.course.folder import Course
from regression_course.template import template_files


@each_assignment
def test_the_release_is_current_and_holds_nothing_hidden(name):
    released = read_files(COURSE.folder("release", name))
    assert released == sources.read_source(COURSE, name, validate=False).release()
    assert not [path for path in released if "hidden" in path]
    assert not [path for path, data in released.items() if b"Rubric" in data]


def test_a_release_has_only_the_kinds_of_check_that_it_uses():
    assert "checks/functions.py" not in assignment(WORKSHEET).files
    assert not {"checks/values.py", "checks/figures.py"} & assignment(LAB).files.keys()


@pytest.mark.parametrize(
    ("changed", "regraded"),
    [(f"source/{LAB}/pictures.py", [LAB]), ("hidden/descent.py", NAMES[2:5]), ("utils.py", NAMES)],
)
def test_a_change_regrades_only_what_it_touches(tmp_path, monkeypatch, changed, regraded):
    def fingerprints():
        course = Course.find(tmp_path)
        return [sources.fingerprint(sources.read_assignment(course, name)) for name in NAMES]

    monkeypatch.setattr(sources, "examples_file", lambda *_: {})  # they follow from the files
    write_files(tmp_path, files := template_files())
    before = fingerprints()
    (tmp_path / changed).write_bytes(files[changed] + b"changed = True\n")
    pairs = zip(NAMES, before, fingerprints(), strict=True)
    assert [name for name, old, new in pairs if old != new] == regraded


@each_assignment
def test_cells_are_plain_and_leave_the_students_names_alone(name):
    [master] = assignment(name).masters
    asked = set()
    for cell in (cell for cell in master.cells if cell.kind == "code"):
        if cell.role is Role.TEST:
            assert cell.points and re.fullmatch(r'check\("\w+"\)\s*', cell.released)
            asked |= set(re.findall(r'"(\w+)"', cell.source))
        elif cell.role is not Role.ANSWER:
            assert not re.search(r"globals\(|\btry:|\bwith ", re.sub(r'#.*|".*"', "", cell.source))
            assert asked.isdisjoint(code.bound(cell.source))


@each_assignment
def test_each_written_question_has_a_rubric_that_adds_up(name):
    [master] = assignment(name).masters
    written = [c for c in master.cells if c.role is Role.ANSWER and c.kind == "markdown"]
    assert len(written) == 2
    for cell in written:
        items = re.findall(r"^- \+(\d) \S", cell.source.partition("\n**Rubric**\n")[2], re.M)
        assert sum(map(int, items)) == cell.points


@each_assignment
def test_the_untouched_notebook_runs_through_twice(tmp_path, name):
    document = notebook(name, solved=False)
    twice = [cell for cell in document.cells for _ in range(2)]
    run_in_kernel(document, fetched(name, tmp_path), twice)
    assert errors(document) == []
    assert {text(cell)[0] for cell in document.cells if is_check(cell)} == {"○"}


@pytest.mark.parametrize(
    ("name", "test", "wrap"),
    [
        (WORKSHEET, "table_1", "cost_1 = np.array([[cost_1]])"),
        (WORKSHEET, "descent_step", "w_next = [w_next]"),
        (LAB, "compute_cost", "plain = compute_cost\ncompute_cost = lambda *a: [[plain(*a)]]"),
    ],
)
@pytest.mark.slow
def test_the_pictures_take_a_number_inside_an_array(tmp_path, name, test, wrap):
    document = notebook(name)
    document.cells[place(document, f"{test}-answer")].source += f"\n{wrap}"
    run_in_kernel(document, fetched(name, tmp_path))
    assert errors(document) == [] and len(ticked(document)) == len(banks(name))


@each_assignment
@pytest.mark.slow
def test_what_a_check_accepts_the_later_cells_can_use(name):
    cells = notebook(name).cells
    expected = {
        index - 1: re.search("```text\n(.*?)```", cell.source, re.S)[1]
        for index, cell in enumerate(cells)
        if cell.source.startswith("**Expected output**")
    }
    styles = [(bank.test, answer) for bank in banks(name) for answer in bank.right]
    for test, answer in styles:
        printed = computed(name, skip=["workshop-patience"], **{test: answer.code})[1]
        assert "This cell waits" not in "".join(printed.values()), answer
        for index, lines in expected.items():  # a style may print lines of its own in between
            found = _numbers(printed[index])
            for number in _numbers(lines):
                assert pytest.approx(number, rel=1e-4, abs=1e-6) in found, answer


def _numbers(printed):
    return list(map(float, re.findall(r"-?\d+\.?\d*", printed)))
