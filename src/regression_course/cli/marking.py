"""Commands that start the course's Jupyter server, which also serves the marking page."""

import os
import sys
from importlib.resources import files
from typing import Annotated, NoReturn
from urllib.parse import quote

import typer

from regression_course.cli.shared import course_with, find_course

app = typer.Typer()
TO_JUPYTER = {"allow_extra_args": True, "ignore_unknown_options": True}


@app.command(context_settings=TO_JUPYTER)
def mark(
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="assignment", help="The one to show first.")
    ] = None,
) -> None:
    """Open the marking page. Options go to `jupyter lab`."""
    options, page = arguments or [], "/marking"
    if options and not options[0].startswith("-"):
        # In the path, because Jupyter prints this address with "?token=" after it.
        page += f"/for/{quote(course_with(options.pop(0))[1])}"
    start_jupyter([f"--LabApp.default_url={page}", *options])


def start_jupyter(options: list[str]) -> NoReturn:
    os.chdir(find_course().root)
    ours = [
        "--ServerApp.jpserver_extensions=regression_course.nbgrader_ext.lab=True",
        "--ServerApp.jpserver_extensions=regression_course.marking=True",
        f"--LabApp.extra_labextensions_path={files('regression_course.marking') / 'labextensions'}",
    ]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "jupyterlab", *ours, *options])
