import os
import shutil
import tempfile
from pathlib import Path

import pytest


def _need(obstacle):
    if obstacle and (os.environ.get("REQUIRE_HUB") == "1" or os.environ.get("CI") == "true"):
        pytest.fail(obstacle)
    if obstacle:
        pytest.skip(obstacle)


@pytest.fixture(scope="session")
def installed():
    """One Hub for all the tests in the xdist group "hub"."""
    from hub.school import School, obstacle

    _need(obstacle())
    school = School(Path(tempfile.mkdtemp(prefix="hub-", dir="/tmp")))  # pytest's folder is closed
    try:
        school.prepare()
        school.install(using="from-checkout")
        (school.hub.env / "bin/course").unlink()  # so that the code is installed again
        school.install()  # from the wheel too, which has a copy of the solutions of its own
        school.grader("nbgrader", "release_assignment", "drill")
        yield school
    finally:
        school.remove()


@pytest.fixture
def school(installed):
    if not installed.running:
        installed.start()
    return installed


@pytest.fixture
def browser():
    _need(not shutil.which("chromium") and "the browser tests need chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))
