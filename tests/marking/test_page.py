"""The marking page in Chromium, on the server that `course mark` starts."""

import itertools
import re

import pytest
import requests
from axe_playwright_python.sync_playwright import Axe
from marking import staffroom
from marking.staffroom import ANSWERS, PATIENCE, POINTS, assert_everything_agrees, given, hand_in
from playwright.sync_api import expect
from support import graded, needs_chromium, write_source

from regression_course.marking.actions import ACTIONS
from regression_course.nbgrader_ext import commands
from regression_course.nbgrader_ext.gradebook.marks import class_marks
from regression_course.nbgrader_ext.gradebook.opening import open_gradebook
from regression_course.nbgrader_ext.gradebook.records import read_records, write_record

pytestmark = [needs_chromium, pytest.mark.xdist_group("marking")]


@pytest.mark.slow
def test_a_whole_class_is_marked_by_keyboard(visit, course):
    marker = visit("/")
    row = marker.week()[".assignments tbody tr"]
    expect(row).to_have_text(re.compile(r"sums\s*Fri 5 Feb, 23:59\s*10 / 10\s*10\s*8\s*5\s*1$"))
    expect(marker[".students tr:has-text('late')"].last).to_contain_text("−0.8so far 5.2 / 8")
    marker.begin()
    expect(marker[".guide"]).to_contain_text("never negative?")
    expect(marker[".model"]).to_have_text("Model answerSigns cancel in pairs.")
    assert marker.page.evaluate("document.documentElement.scrollHeight") == 800
    first = marker.student()
    expect(marker[".answer h2"]).not_to_have_text(first)
    marker.press("n")
    expect(marker[".answer h2"]).to_have_text(first)

    order = marker.mark()
    kinds = [kind for kind, _ in itertools.groupby(ANSWERS[student][1] for student in order)]
    assert sorted(kinds) == ["1", "12", "2", "3"]  # like answers came together
    expect(marker["#progress"]).to_contain_text("9 of 10 markedyou: 8")

    marker.press("Enter")  # on to Needs attention
    expect(marker[".reading"]).to_contain_text("import absent")
    expect(marker[".reading .note"]).to_contain_text("package")
    marker.press("f")
    for left in (4, 3, 2, 1):
        expect(marker["#progress"]).to_have_text(f"{left} to decide")
        expect(marker[".reading"]).to_contain_text("lab.ipynb is empty")
        marker.press(*(["z"] if left > 1 else ["0", "Enter"]))
    expect(marker["h1"]).to_have_text("Nothing needs attention.")
    marker.press("q")
    expect(marker.week()[".assignments td"].nth(5)).to_have_text("10")
    assert given(course, "average") == {"held": 1, "broken": 0}
    assert given(course) == POINTS | {"broken": 0}
    page = staffroom.feedback(course)["di"]
    assert "Names the <strong>signs</strong>" in page and "Covers" not in page


def test_either_verdict_takes_one_key(visit, course):
    with open_gradebook(course) as gradebook:
        record = read_records(gradebook, "sums")["held"]
        record.verdict("lab", "average").second = 0.75
        write_record(gradebook, gradebook.find_submission("sums", "held").id, record)
        gradebook.db.commit()
    marker = visit().week()
    marker.page.get_by_role("link", name="Decide").click()
    expect(marker[".choices"]).to_contain_text("grader's score0OThe other verdict0.75")
    marker.press("o")
    marker.saved()
    assert given(course, "average") == {"held": 0.75}
    marker.press("u", "Enter")
    marker.saved()
    [held] = (mark for mark in class_marks(course, "sums")[0].all if mark.student.id == "held")
    assert held.scores["average"] == 0


def test_nothing_is_saved_by_passing_by(visit, course):
    marker = visit().begin()
    first = marker.student()
    marker.press("Enter")
    expect(marker["#hint"]).to_contain_text("Tick an item")
    marker.press("s", "3", "Enter")
    expect(marker["#hint"]).to_contain_text("from 0 to 2")
    marker.press("Backspace")
    marker.type("0,5c")
    marker.type("Half of **it**.")
    marker.press("Escape", "ArrowRight")
    assert marker.student() != first
    marker.press("ArrowLeft")
    marker.saved()
    assert given(course) == {}

    marker.page.keyboard.down("Enter")
    second = marker.student()
    for _ in range(3):  # the key is held, and repeats
        marker.page.keyboard.down("Enter")
    marker.page.keyboard.up("Enter")
    expect(marker[".panel .pill"]).to_have_text("Offered")
    marker.saved()
    assert given(course) == {first: 0.5} and marker.student() == second

    marker.press("1", "c")
    marker.type("hal")
    marker.press("Tab", "Enter")
    marker.saved()
    assert staffroom.comment_on(course, second) == "Half of **it**."
    marker.press("u")
    marker.saved()
    assert given(course) == {first: 0.5} and not staffroom.comment_on(course, second)
    assert marker.student() == second

    marker.press("h")
    expect(marker[".history li"]).to_have_count(3)
    expect(marker[".history li"].last).to_contain_text("open → 0.5; comment “Half of **it**.”")
    marker[".history li"].last.get_by_role("button", name="Undo").click()
    expect(marker[".history li"]).to_have_count(4)
    assert given(course) == {}


def test_two_markers_never_get_the_same_answer(visit, course):
    one, other = visit().begin(), visit().week()
    other.page.get_by_role("button", name="You:").click()
    other.type("Second\n")
    other["#first"].focus()
    other.begin()
    ones, others = [], []
    while len(ones) + len(others) < len(ANSWERS):
        ones += one.mark(1)
        others += other.mark(1)
    assert ones and others and sorted(ones + others) == sorted(ANSWERS)
    one.saved(), other.saved()
    assert_everything_agrees(course, POINTS)
    one.press("h")
    expect(one[".history li:has-text('· Second ·')"]).to_have_count(len(others))


@pytest.mark.parametrize("arrives", [False, True], ids=["the request", "the reply"])
def test_a_connection_cut_during_a_save_loses_nothing(visit, course, arrives):
    def cut(route):
        if arrives:
            route.fetch()
        route.abort()

    marker = visit().begin()
    students = marker.mark(1)
    marker.saved()
    marker.context.route("**/api/mark", cut)
    student = marker.student()
    marker.press("0", "Enter", "ArrowLeft")  # a slip, put right while nothing gets through
    marker.tick(ANSWERS[student][1])
    marker.press("c")
    marker.type("Typed in a tunnel.\n")
    expect(marker["#alerts"]).to_contain_text("cannot be reached. 2 changes kept in this browser")
    expect(marker["#saved"]).to_have_text("2 not saved")
    marker.page.reload()
    expect(marker["#saved"]).to_have_text("2 not saved")
    marker.context.unroute("**/api/mark")
    marker.saved()
    assert_everything_agrees(course, {s: POINTS[s] for s in [*students, student]})
    assert staffroom.comment_on(course, student) == "Typed in a tunnel."
    marker.press("h")
    expect(marker[".history li"]).to_have_count(3)


def test_the_address_that_is_printed_logs_in_and_shows_the_assignment(browser, course, server):
    page = browser.new_page()
    start = page.request.get(server.url, max_redirects=0).headers["location"].rstrip("?")
    page.goto(f"{server.url}{start}?token={server.token}")  # as Jupyter puts it together
    expect(page.locator("#first")).to_be_focused(timeout=PATIENCE)
    assert page.url == f"{server.url}/marking#/sums"
    page.close()


def test_a_server_killed_and_restarted_loses_nothing(visit, course, server):
    marker = visit().begin()
    marker.mark(2)
    marker.student()
    server.kill()
    marker.mark(1)
    expect(marker["#saved"]).to_contain_text("not saved")
    server.token = "another"  # as after any restart; the browser's cookie still holds
    server.start("sums")
    marker.saved()
    marker.mark()
    marker.saved()
    assert_everything_agrees(course, POINTS)


def test_a_resubmission_and_a_regrade_in_mid_marking(visit, course):
    marker = visit().begin()
    rewrote, recoded = marker.mark(2)
    overtaken = marker.student()
    marker.saved()
    hand_in(course, rewrote, f"Really: {ANSWERS[rewrote][0][:-1]}!")
    hand_in(course, recoded, ANSWERS[recoded][0], square="def square(x): return x ** 2")
    hand_in(course, overtaken, "A change of mind.")
    cells = staffroom.cells()
    cells[4] = graded("square", 2, "assert square(4) == 16")
    write_source(course.root, cells)
    commands.convert(course, "GenerateAssignment", "sums")
    staffroom.grade(course)
    assert given(course) == {recoded: POINTS[recoded]}

    marker.press("0", "c")
    marker.type("About the old text.\n")
    expect(marker[".refused"]).to_contain_text("Not saved: 0 of 2 for an answer to Question 1.")
    assert overtaken not in given(course)
    marker.page.get_by_role("button", name="Look at it again").click()
    expect(marker[".reading .work"]).to_have_text("A change of mind.")
    expect(marker["#comment"]).to_have_value("About the old text.")
    marker.press("Enter", "q")

    marker.begin().mark()
    expect(marker[".reopened"]).to_contain_text(f"The earlier mark was {POINTS[rewrote]}")
    expect(marker[".earlier"]).to_have_text(ANSWERS[rewrote][0])
    expect(marker[".reopened ins"].first).to_have_text("Really:")
    marker.press("Enter")
    marker.mark()
    marker.saved()
    assert_everything_agrees(course, POINTS | {overtaken: 0})


def test_a_rubric_changed_half_way(visit, course):
    marker = visit().begin()
    marker.mark(4)
    marker.student()
    marker.press("e", "Enter", "Tab")
    marker.type("0,5\n")
    marker.press("a")
    marker.type("Short and clear.")
    marker.press("Tab")
    marker.type("0.25\n")
    expect(marker[".item input"]).to_have_count(4)
    student = marker.student()
    marker.tick(ANSWERS[student][1] + "4")
    marker.press("Enter")
    marker.mark()
    marker.saved()
    points = {s: POINTS[s] - 0.5 * ("1" in keys) for s, (_, keys) in ANSWERS.items()}
    assert_everything_agrees(course, points | {student: points[student] + 0.25})
    assert "Short and clear." in staffroom.feedback(course)[student]


def test_any_exercise_opens_for_a_regrade_request(visit, course):
    marker = visit().week()
    marker["[type=search]"].fill("flo")
    marker.press("Tab", "Enter")
    expect(marker[".reading"]).to_contain_text("return x * x")
    marker.press("ArrowRight")
    expect(marker[".reading"]).to_contain_text("sum(values)")
    marker.type("1.5cCopied from the hint.\n")
    marker.saved()
    assert given(course, "total") == {"flo": 1.5}
    assert staffroom.comment_on(course, "flo", "total-answer") == "Copied from the hint."
    marker.press("ArrowLeft", "g")
    marker.saved()
    assert given(course, "total") == {}


def test_the_buttons_say_how_many_they_reached(visit, course):
    hand_in(course, "newcomer", "Because.")
    marker = visit().week()
    marker.page.get_by_role("button", name="Grade all").click()
    expect(marker[".job"]).to_contain_text("Graded 1 submission just now. 11 of 11 are up to date.")
    expect(marker["#first"]).to_have_text("Mark 9")
    marker.page.get_by_role("button", name="Return all feedback").click()
    expect(marker[".job.warn"]).to_contain_text("feedback for 11 students, and it reached 0.")
    expect(marker[".job.warn"]).to_contain_text("`course return`")


def test_a_students_script_formula_or_huge_answer_does_nothing(visit, course):
    run = "document.title='ran'"
    bomb = "".join(
        rf"\newcommand{{\{new}}}{{" + rf"\{old}" * 9 + "}"
        for old, new in itertools.pairwise("abcdefghijk")
    )
    texts = [
        f'<script>{run}</script><img src=x onerror="{run}"> [a](javascript:{run})',
        '<div style="position:fixed;inset:0" id="saved" class="alert">![](http://127.0.0.1:9/a)',
        rf"$\newcommand{{\a}}{{x}}{bomb}\k$",
        "word " * 1_000_000,
        "W" * 50_000 + "\ud800",
    ]
    for student, text in zip(ANSWERS, texts, strict=False):
        hand_in(course, student, text)
    hand_in(course, f'<img src=x onerror="{run}">', "Plain.")
    staffroom.grade(course)
    marker = visit().begin()
    marker.press("n")
    for done in range(1, len(ANSWERS) + 2):
        marker.student()
        expect(marker["#progress strong"]).to_have_text(str(done))
        assert marker[".work :is(script, [onerror], [style], [id], [href^=java])"].count() == 0
        size = "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
        assert marker.page.evaluate(size) == [1280, 800] and marker.page.title() != "ran"
        marker.press("0", "Enter")
    marker.saved()
    assert len(given(course)) == len(ANSWERS) + 1


@pytest.mark.parametrize(("width", "colours"), [(1280, "light"), (390, "dark")])
def test_every_screen_fits_and_passes_axe(visit, width, colours):
    marker = visit(viewport={"width": width, "height": 800}, color_scheme=colours).week()

    def check(shown):
        expect(marker[shown].first).to_be_visible()
        results = Axe().run(marker.page)
        assert not results.violations_count, results.generate_report()
        assert marker.page.evaluate("document.documentElement.scrollWidth") == width

    check(".students")
    marker.begin().press("1", "c")
    marker.type("Good.\n")
    marker.student()
    marker.press("c", "Control+a", "g")
    check(".suggestions")
    marker.press("Escape")
    for key, shown in (("h", ".history li"), ("a", "dialog form")):
        marker.press(key)
        check(shown)
        marker.press("Escape")
    marker.press("q")
    marker.week().page.get_by_role("link", name="Decide").click()
    check(".reading .code")


def test_nothing_is_read_or_written_without_logging_in(course, server):
    session = requests.Session()
    session.trust_env = False
    assert "/login" in session.get(f"{server.url}/marking").url
    xsrf = {"X-XSRFToken": session.cookies["_xsrf"]}
    for action in ACTIONS:
        reply = session.post(f"{server.url}/marking/api/{action}", json={}, headers=xsrf)
        assert reply.status_code == 403
    session.headers["Authorization"] = f"token {server.token}"
    for body in ("", "[]", '{"ids": 3}', '{"ids": ["\\ud800"]}', "[" * 9999, '{"ids": ["none"]}'):
        reply = session.post(f"{server.url}/marking/api/answers", body)
        assert reply.status_code == 400 and "Traceback" not in reply.text


def test_it_is_in_the_launcher(visit):
    marker = visit("/lab")
    with marker.context.expect_page() as opened:
        marker[".jp-LauncherCard:has-text('Marking')"].click()
    expect(opened.value.locator(".assignments")).to_contain_text("sums")
