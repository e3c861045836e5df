"""Time the classroom commands through the real command line, with stock nbgrader's beside them.

    python -m benchmarks.classroom COURSE ASSIGNMENT

COURSE has graded work for ASSIGNMENT. It is copied first, and stays as it is.
"""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from regression_course.nbgrader_ext.course.folder import Course
from regression_course.nbgrader_ext.course.inventory import take_inventory

BIN = Path(sys.executable).parent
SETTINGS = """
c.CourseDirectory.root = {root!r}
c.CourseDirectory.db_url = "sqlite:///" + {root!r} + "/gradebook.db"
c.Deadlines.timezone = "Europe/Berlin"
c.Deadlines.percent_per_day = 10
"""


def time_classroom(course: Path, assignment: str) -> dict[str, float]:
    """Wall-clock seconds by command."""
    with tempfile.TemporaryDirectory() as scratch:
        root, empty = Path(scratch, "graded"), Path(scratch, "empty")
        unneeded = shutil.ignore_patterns("autograded", "feedback", "backups", ".venv", ".course")
        shutil.copytree(course, root, ignore=unneeded)
        _configure(root)
        folders = sorted(root.glob(f"submitted/*/{assignment}"))
        _write_inputs(Path(scratch), folders)
        # The roster and the archives go into a course that has no students yet.
        for name in ("empty", "stock"):
            without_class = shutil.ignore_patterns("submitted", "gradebook.db")
            shutil.copytree(root, Path(scratch, name), ignore=without_class)
            _configure(Path(scratch, name))
            _time(Path(scratch, name), "course", "build", assignment)
        stock_exporter = "--exporter=nbgrader.plugins.CsvExportPlugin"
        commands = {
            "course roster": (empty, "course", "roster", "../canvas.csv"),
            "stock nbgrader db student import": (
                *(Path(scratch, "stock"), "nbgrader", "db", "student", "import", "../plain.csv"),
            ),
            "course roster, updating everyone": (root, "course", "roster", "../plain.csv"),
            "course import, Canvas": (empty, "course", "import", assignment, "../canvas.zip"),
            "course import, Moodle, replacing all": (
                *(empty, "course", "import", assignment, "../moodle.zip"),
                *("--worksheet", "../worksheet.csv"),
            ),
            "nbgrader db student list": (root, "nbgrader", "db", "student", "list"),
            "course due": (root, "course", "due", assignment, "2020-01-01"),
            "course extend": (root, "course", "extend", assignment, folders[0].parent.name, "+2d"),
            "course status": (root, "course", "status"),
            "course report": (root, "course", "report", assignment),
            "course export table": (root, "course", "export", "table"),
            "course export canvas": (root, "course", "export", "canvas"),
            "course export moodle": (root, "course", "export", "moodle"),
            "nbgrader export": (root, "nbgrader", "export"),
            "stock nbgrader export": (root, "nbgrader", "export", stock_exporter),
        }
        seconds = {"course status, reading every submission": _time(root, "course", "status")}
        # As autograde leaves a course: later commands then read only the work that has changed.
        copy, students = Course.find(root), [folder.parent.name for folder in folders]
        with copy.locked():
            take_inventory(copy, assignment, students, remember=True)
        seconds |= {name: _time(*command) for name, command in commands.items()}
        for step in ("submitted", "replaced"):
            if len(list(empty.glob(f"{step}/*/{assignment}"))) != len(folders):
                raise RuntimeError(f"The imports did not bring every student into {step}/.")
        return seconds


def _configure(copy: Path) -> None:
    """Keep a copy to its own folder, whatever paths the original's settings name."""
    with (copy / "nbgrader_config.py").open("a") as config:
        config.write(SETTINGS.format(root=str(copy)))


def _time(folder: Path, program: str, *arguments: str) -> float:
    start = time.perf_counter()
    done = subprocess.run([BIN / program, *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{program} {' '.join(arguments)} failed:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - start


def _write_inputs(scratch: Path, folders: list[Path]) -> None:
    """Class lists and archives as an LMS would give them, with made-up names."""
    tables = {
        "canvas": [["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]],
        "plain": [["id", "first_name", "last_name", "email", "lms_user_id"]],
        "worksheet": [["Identifier", "Full name", "ID number", "Last modified (submission)"]],
    }
    with (
        zipfile.ZipFile(scratch / "canvas.zip", "w", zipfile.ZIP_DEFLATED) as canvas,
        zipfile.ZipFile(scratch / "moodle.zip", "w", zipfile.ZIP_DEFLATED) as moodle,
    ):
        for n, folder in enumerate(folders, 1):
            login, last, number = folder.parent.name, f"Number{n}", f"{n:07}"
            tables["canvas"].append([f"{last}, Simulated", str(n), number, login, f"S{n % 8}"])
            tables["plain"].append([login, "Simulated", last, f"s{n}@example.edu", str(n)])
            tables["worksheet"].append(
                [
                    f"Participant {n}",
                    f"Simulated {last}",
                    number,
                    "Friday, 5 February 2027, 9:00 PM",
                ]
            )
            notebooks = {path.name: path.read_bytes() for path in folder.glob("*.ipynb")}
            for name, content in (notebooks or {"note.txt": b"No notebook."}).items():
                canvas.writestr(f"{last.lower()}simulated_{n}_{n}_{name}", content)
                moodle.writestr(
                    f"Simulated {last}_{n}_assignsubmission_file/{name}", content + b"\n"
                )
    for name, rows in tables.items():
        with (scratch / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    timings = time_classroom(Path(sys.argv[1]), sys.argv[2])
    print(json.dumps({name: round(value, 2) for name, value in timings.items()}, indent=2))
