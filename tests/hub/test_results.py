"""A result on Submit, from the students' own accounts."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from hub import drill
from hub.school import processes_of, until

from regression_course.hub import desk

pytestmark = pytest.mark.xdist_group("hub")
RIGHT, WRONG = drill.answered("slope = 2"), drill.answered("slope = 3")


@contextmanager
def paused(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def score(school, student):
    return school.receipt(student)["report"]["lines"][0]["score"]


def test_each_submission_goes_into_the_gradebook_as_autograde_would_put_it(school):
    student = school.crowd[13]
    school.hand_in(student, WRONG)
    assert score(school, student) == 0
    school.hand_in(student, RIGHT)
    assert score(school, student) == 1
    assert school.mark(student)["score (1)"] == "1"
    said = school.grader("nbgrader", "autograde", "drill", "--student", student).output
    assert "0 to grade, 1 unchanged" in said
    replaced = school.course.glob(f"replaced/{student}/**/drill.ipynb")
    assert WRONG in [path.read_text() for path in replaced]


def test_while_the_grader_is_busy_work_is_received_and_counts_as_handed_in(school):
    student = school.crowd[14]
    with paused(school.service("results")):
        school.hand_in(student, RIGHT)
        [receipt, *_] = json.loads(school.ask(student, {"action": "receipts"}).stdout)
        assert receipt["received"].startswith("Received") and receipt["report"] is None
        assert school.mark(student)["status"] == "not yet graded"
    assert score(school, student) == 1


def test_endless_loops_hold_up_nobody_else(school):
    loopers, student = school.crowd[15:19], school.crowd[19]
    for looper in loopers:  # more than there are workers; they wait, to spare the other tests' CPU
        school.hand_in(looper, drill.answered("import time\nwhile True: time.sleep(1)"))
    school.hand_in(student, RIGHT)
    assert score(school, student) == 1
    assert [desk.receipts(school.hub, looper)[0]["report"] for looper in loopers] == [None] * 4
    school.hand_in(loopers[0], RIGHT)
    assert score(school, loopers[0]) == 1


def test_late_work_replaces_nothing_until_the_instructor_says_so(school):
    accepted, declined, extended = students = school.crowd[20:23]
    school.grader("course", "due", "drill", "2020-01-01 12:00")
    try:
        for student in students:
            school.hand_in(student, WRONG)  # late too, but there may be nothing to replace
            school.hand_in(student, RIGHT)
        for student in students:
            report = school.receipt(student)["report"]
            assert report["standing"] == "late" and report["lines"][0]["score"] is None
        assert (
            f"course late drill {accepted}" in school.grader("nbgrader", "collect", "drill").output
        )
        assert f"course late drill {accepted}" in school.grader("course", "status", "drill").output

        def holds_right_answer(student):
            path = school.course / "submitted" / student / "drill/drill.ipynb"
            return path.exists() and path.read_text() == RIGHT

        assert not any(map(holds_right_answer, students))
        school.grader("course", "late", "drill", accepted.upper(), "--accept")
        school.grader("course", "late", "drill", "Simulated Student 23", "--decline")
        school.grader("course", "extend", "drill", extended, "2099-01-01")
        until(lambda: holds_right_answer(accepted) and holds_right_answer(extended), "the work")
        until(lambda: score(school, accepted) == 1, "the accepted work's result")
        assert school.receipt(declined)["decision"] == "declined"
        assert not holds_right_answer(declined)
    finally:
        school.grader("course", "due", "drill", "2099-01-01")


def test_past_the_rate_work_is_graded_and_its_points_are_not_shown(school):
    student = school.crowd[23]
    with paused(school.service("results")):
        for text in [WRONG] * 10 + [RIGHT]:
            school.hand_in(student, text)
    report = school.receipt(student)["report"]
    [line] = report["lines"]
    assert (line["state"], line["score"]) == ("present", None) and "an hour" in report["note"]
    assert school.mark(student)["score (1)"] == "1"


def test_validate_on_an_endless_loop_says_so_and_leaves_the_server_free(school):
    student = school.crowd[4]
    session, base = school.server(student)
    school.student(student, "nbgrader", "fetch_assignment", "drill")
    looping = drill.answered("x, i = [1], 0\nwhile i < len(x):\n    slope = x[i]")
    school.student(student, "tee", "drill/drill.ipynb", input=looping)
    with ThreadPoolExecutor() as threads:
        address, uid = f"{base}/assignments/validate", school.identity(student)["user"]
        validating = threads.submit(session.post, address, json={"path": "drill/drill.ipynb"})
        until(lambda: any("validate" in " ".join(p.cmdline()) for p in processes_of({uid})), "it")
        note = {"type": "file", "format": "text", "content": "saved meanwhile"}
        assert session.put(f"{base}/api/contents/note.txt", json=note).ok and not validating.done()
    assert "never finishes" in validating.result().json()["value"]["failed"][0]["error"]
