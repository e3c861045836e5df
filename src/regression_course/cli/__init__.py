"""The `course` command: parses, calls, prints.

Commands import what they need when they run, so that `course --help` answers at once.
"""

import sys

import typer

from regression_course.cli import adopt, authoring, classroom, hub, late, lms, marking, pack
from regression_course.errors import CourseError, explained
from regression_course.head_start import import_quickly

app = typer.Typer(
    help="Build, check and teach an auto-graded Jupyter course.",
    epilog="To begin: init, then demo. Once a term: roster. Each week: pack, due, import or pull, "
    "`nbgrader autograde`, mark, and return or export. `course status` says what is left to do.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(authoring.app)
app.add_typer(adopt.app)
app.add_typer(pack.app)
app.add_typer(classroom.app)
app.add_typer(lms.app)
app.add_typer(marking.app)
app.add_typer(late.app)
app.add_typer(hub.app, name="hub")


def main() -> None:
    import_quickly()
    try:
        with explained():
            hub.leave_to_the_grader(sys.argv[1:])
            app(prog_name="course")
    except CourseError as error:
        sys.exit(f"Error: {error}")
