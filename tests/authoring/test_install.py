"""Installed outside the checkout, the package writes a course that works."""

import re
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from support import ROOT, run

from regression_course.authoring.demo import CROWD
from regression_course.files import read_files
from regression_course.grading.sandbox import confine
from regression_course.hub import environment

GIT = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
LAB = "02-univariate-lab"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of the checkout as it is now, committed or not."""
    copy = tmp_path_factory.mktemp("repository")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run([*GIT, *command], cwd=copy, check=True)
    return copy


def install(folder, requirement):
    """Into a new environment that borrows this one's libraries, but not its editable install."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "-q", "--no-deps", requirement], check=True)
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    return folder / "bin"


@pytest.mark.parametrize("kind", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_init_then_demo(repository, tmp_path, kind):
    requirement = f"git+{repository.as_uri()}"
    if kind == "wheel":
        run(tmp_path, "pip", "wheel", "-q", "--no-deps", repository)
        [requirement] = tmp_path.glob("*.whl")
    programs = install(tmp_path / "env", requirement)
    where = "from regression_course.template import *; print(template_folder())"
    template = Path(run(tmp_path, programs / "python", "-c", where).strip())
    assert template.is_relative_to(tmp_path / "env")
    # A Hub's package is built from these, and is built again whenever the first seems to differ.
    [package] = tmp_path.glob("env/lib/*/site-packages/regression_course")
    assert read_files(package) == read_files(environment.PACKAGE)
    assert package.with_suffix(".pth").read_text() == environment.HEAD_START.read_text()

    assert "cd 'my own' &&" in run(tmp_path, programs / "course", "init", "my own")
    mine = tmp_path / "my own"
    assert read_files(mine / "source") == read_files(ROOT / "source")
    gradebook = (mine / "gradebook.db").read_bytes()
    with open(mine / "nbgrader_config.py", "a") as config:
        config.write(f"c.CourseDirectory.db_url = 'sqlite:///{mine}/gradebook.db'\n")
    said = run(mine, programs / "course", "demo", *[LAB] * (kind == "wheel"))
    rows = {
        line.split()[0]: line for line in said.partition(LAB)[2].splitlines()[:14] if line.strip()
    }
    assert all("20 / 24" in rows[name] for name in ("right", "right-restyled", "right-damaged"))
    assert "10 / 24" in rows["partly-right"] and " 0 / 24" in rows["blank"]
    assert "twice too large" in rows["mistake-1"]
    points = re.findall(r"^ right\S* +(\d+) /", said, re.MULTILINE)
    assignments = 1 if kind == "wheel" else 6
    assert len(points) == 3 * assignments and points[0::3] == points[1::3] == points[2::3]
    assert len(list(mine.glob("demo/feedback/*/*/*.html"))) == 8 * assignments + CROWD
    assert f"course mark {LAB}" in said
    assert "mistake-1" in (mine / "demo/grades.csv").read_text()
    assert (mine / "gradebook.db").read_bytes() == gradebook and not (mine / "submitted").exists()

    if kind == "wheel" and not confine.obstacle():  # the installed solutions are out of reach
        peek = f"open('{template}/source/{LAB}/lab.ipynb')"
        notebook = (mine / "release" / LAB / "lab.ipynb").read_text()
        (mine / "submitted/ann" / LAB).mkdir(parents=True)
        spying = notebook.replace("### START CODE HERE ###", peek)
        (mine / "submitted/ann" / LAB / "lab.ipynb").write_text(spying)
        run(mine, programs / "python", "-m", "nbgrader", "autograde", LAB)
        assert "Permission denied" in (mine / "autograded/ann" / LAB / "lab.ipynb").read_text()


def test_git_ignores_class_lists_submissions_and_keys(repository):
    private = ["class.csv", "Grades.csv", "list.xlsx", "submissions.zip", "client.key"]
    asked = ["git", "check-ignore", "--no-index", *private, "data/cities.csv", "source/a/b.zip"]
    assert subprocess.check_output(asked, cwd=repository, text=True).split() == private


def test_init_never_overwrites(tmp_path):
    (tmp_path / "utils.py").write_text("mine")
    assert "already has utils.py" in run(tmp_path, "course", "init", ".", succeeds=False)
    assert read_files(tmp_path) == {"utils.py": b"mine"}


def test_a_command_outside_a_course_says_so(tmp_path):
    assert "is not in a course" in run(tmp_path, "course", "demo", succeeds=False)


def test_the_demo_deletes_only_an_earlier_demo(tmp_path):
    (tmp_path / "nbgrader_config.py").touch()
    (tmp_path / "source/a").mkdir(parents=True)
    (tmp_path / "source/a/a.ipynb").touch()
    (tmp_path / "demo").mkdir()
    assert "not an earlier demo" in run(tmp_path, "course", "demo", succeeds=False)


def test_building_an_empty_course_says_what_to_do(tmp_path):
    (tmp_path / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'new'")
    assert "Put a notebook in source/NAME/" in run(tmp_path, "course", "build")


def test_help_loads_nothing_heavy():
    loaded = "import sys, regression_course.cli; print(*sys.modules)"
    assert not {"nbgrader", "numpy", "IPython"} & set(run(ROOT, "python", "-c", loaded).split())
