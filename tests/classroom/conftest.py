import shutil

import pytest
from classroom.office import Office


@pytest.fixture(scope="session")
def built_course(tmp_path_factory):
    return Office.new(tmp_path_factory.mktemp("built")).root


@pytest.fixture
def office(built_course, tmp_path):
    return Office(shutil.copytree(built_course, tmp_path / "course"))
