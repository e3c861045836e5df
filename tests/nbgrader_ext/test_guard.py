"""While a course's settings do not load, nothing is graded, released or returned."""

import json
import os
import secrets
import shutil
import subprocess
from contextlib import contextmanager

import pytest
import requests
from hub.school import free_ports, until
from support import BIN, ROOT, Work, add_setting, make_course, run, submit, sums, write_source

from regression_course.errors import CourseError
from regression_course.files import read_files
from regression_course.hub.system import listening
from regression_course.nbgrader_ext import commands
from regression_course.nbgrader_ext.course.config import CONFIG, GUARD_FILE
from regression_course.nbgrader_ext.course.folder import Course

UNQUOTED = "c.Deadlines.timezone = America/New_York"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"))
    submit(course, "ann", Work(course))
    for command in ("Autograde", "GenerateFeedback"):
        commands.convert(course, command, "sums")
    submit(course, "bob", Work(course))
    return course.root


@pytest.fixture
def root(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "course")


def refusal(root, *command, cwd=None):
    before = read_files(root)
    said = run(cwd or root, *command, succeeds=False)
    assert read_files(root) == before
    return said.splitlines()[-1]


@pytest.mark.parametrize(
    "command",
    [
        "nbgrader autograde sums",
        "nbgrader generate_assignment sums --force",
        "nbgrader generate_feedback sums",
        "nbgrader release_assignment sums --course=x",
        "nbgrader release_feedback sums --course=x",
        "nbgrader export",
        "nbgrader db assignment add sums --duedate=2040-01-01",
        "course build",
    ],
)
def test_every_command_stops_and_names_the_line(root, command):
    place = add_setting(root, UNQUOTED)
    assert refusal(root, *command.split()).startswith(f"Error: {place} NameError")


def test_a_fault_that_nbgrader_would_not_notice_stops_it_too(root):
    place = add_setting(root, "c.Deadline.timezone = 'Asia/Tokyo'")
    assert place in refusal(root, "nbgrader", "db", "assignment", "add", "sums")


@pytest.mark.parametrize(
    "slip", ["ExportAp.plugin_class", "ExportApp.plugin_cls", "ExchangeFactory.colect"]
)
def test_a_misspelt_line_does_not_leave_stock_in_charge(root, slip):
    place = add_setting(root, f"c.{slip} = 'campus.Own'")
    with pytest.raises(CourseError, match=f"{place}.*Did you mean"):
        Course.find(root)


def test_without_its_line_the_export_is_still_ours(root):
    add_setting(root, "del c.ExportApp['plugin_class']")
    assert "Using exporter: CsvExport\n" in run(root, "nbgrader", "export")
    assert Course.find(root).config.ExportApp.plugin_class.endswith(".CsvExport")


def test_from_another_folder_or_with_another_file(root, tmp_path):
    (tmp_path / "other.py").write_text("c.Grader.workers = one")
    other = f"--JupyterApp.config_file={tmp_path}/other.py"
    assert "other.py, line 1" in refusal(root, "nbgrader", "autograde", "sums", other)
    place = add_setting(root, UNQUOTED)
    there = f"--course-dir={root}"
    assert place in refusal(root, "nbgrader", "autograde", "sums", there, cwd=tmp_path)


def test_a_file_that_is_emptied_or_deleted(root):
    (root / CONFIG).write_text("")
    assert "It must have the line" in refusal(root, "nbgrader", "autograde", "sums")
    (root / CONFIG).unlink()
    assert "is missing" in refusal(root, "nbgrader", "export")
    with pytest.raises(CourseError, match="is missing"):
        Course.find(root / "source")


def test_a_broken_guard_file_stops_the_course_until_it_is_written_again(root):
    course = Course.find(root)
    (root / GUARD_FILE).write_text("{\n,")
    said = f"{GUARD_FILE}, line 2.*delete it and run `course build`"
    with pytest.raises(CourseError, match=said):
        commands.convert(course, "Autograde", "sums")
    with pytest.raises(CourseError, match=said):
        commands.exchange(course, "ReleaseAssignment", "sums")
    with pytest.raises(SystemExit, match=said):
        commands.export(course, root / "grades.csv")
    (root / GUARD_FILE).unlink()
    commands.convert(course, "GenerateAssignment", "sums")
    assert (root / GUARD_FILE).read_bytes() == (ROOT / GUARD_FILE).read_bytes()


def test_the_courses_own_json_and_authenticator_stay(root):
    (root / GUARD_FILE).write_text(json.dumps({"Execute": {"timeout": 77}}))
    (root / "campus.py").write_text(
        "from nbgrader.auth import NoAuthPlugin\n"
        "class Campus(NoAuthPlugin):\n"
        "    def add_student_to_course(self, student, course): print('Campus enrols', student)"
    )
    add_setting(root, "c.Authenticator.plugin_class = 'campus.Campus'")
    commands.convert(Course.find(root), "GenerateAssignment", "sums")
    assert Course.find(root).config.Execute.timeout == 77
    said = run(root, "nbgrader", "db", "student", "add", "cy")
    assert "Campus enrols cy" in said and "Collisions" not in said


def test_a_stock_course_stays_stock_even_when_course_builds_it(tmp_path):
    (tmp_path / CONFIG).write_text("c.CourseDirectory.course_id = 'theirs'\n")
    write_source(tmp_path, sums())
    commands.convert(Course.find(tmp_path), "GenerateAssignment", "sums")
    assert (tmp_path / "release/sums/lab.ipynb").exists() and not (tmp_path / GUARD_FILE).exists()


@contextmanager
def formgrader(folder):
    """Plain Jupyter Server, without our extension."""
    port, token = free_ports(), secrets.token_hex()
    options = ["--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    environment = os.environ | {"HOME": str(folder.parent), "JUPYTER_TOKEN": token}
    server = subprocess.Popen([BIN / "jupyter-server", *options], cwd=folder, env=environment)
    session = requests.Session()
    session.trust_env, session.headers["Authorization"] = False, f"token {token}"
    try:
        until(lambda: listening(port) or server.poll() is not None, "the server")
        yield lambda method, path: session.request(
            method, f"http://127.0.0.1:{port}/formgrader/{path}"
        )
    finally:
        server.terminate()
        server.wait()


def test_formgrader_stops_while_the_file_is_broken(root):
    sound = (root / CONFIG).read_text()
    actions = ["assign", "release", "collect", "generate_feedback", "release_feedback"]
    doors = [("POST", f"api/assignment/sums/{action}") for action in actions]
    doors += [("POST", "api/submission/sums/bob/autograde"), ("GET", "manage_assignments")]
    place = add_setting(root, UNQUOTED)
    with formgrader(root) as ask:
        for _ in ("broken before the server started", "and broken while it runs"):
            before = read_files(root)
            for door in doors:
                reply = ask(*door)
                assert reply.status_code == 503 and place in reply.text
            assert read_files(root) == before
            (root / CONFIG).write_text(sound)
            reply = ask("POST", "api/submission/sums/bob/autograde").json()
            assert reply["success"] and "bob: 6" in reply["log"]
            add_setting(root, UNQUOTED)
