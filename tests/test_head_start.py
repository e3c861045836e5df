"""Python's start helps only our own commands, and only in our own courses."""

import subprocess
import sys

import pytest
from support import ROOT

from regression_course.nbgrader_ext.course.config import GUARD_FILE

REPORT = """
import sys
launch = sys.modules.get("regression_course.grading.launch")
print("rfc3987_syntax" in sys.modules, len(launch._spares) if launch else 0)
"""


@pytest.mark.parametrize(
    ("program", "command", "is_ours", "expected"),
    [
        ("nbgrader", "autograde", True, "True 1"),
        ("nbgrader", "generate_feedback", True, "True 0"),
        ("nbgrader", "validate", True, "False 0"),
        ("nbgrader", "autograde", False, "False 0"),
        ("other", "autograde", True, "False 0"),
    ],
)
def test_what_is_done_before_the_program_runs(tmp_path, program, command, is_ours, expected):
    (tmp_path / program).write_text(REPORT)
    (tmp_path / GUARD_FILE).write_bytes((ROOT / GUARD_FILE).read_bytes() if is_ours else b"{}")
    ran = subprocess.run(
        [sys.executable, program, command], cwd=tmp_path, capture_output=True, text=True
    )
    assert (ran.stdout.strip(), ran.stderr) == (expected, "")
