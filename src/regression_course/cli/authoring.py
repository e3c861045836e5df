"""Commands that start, build and check a course."""

import logging
import textwrap
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()
Assignment = Annotated[
    str | None, typer.Argument(help="By default, every one.", show_default=False)
]


def _report(passed: bool, text: str) -> None:
    typer.secho("  ok    " if passed else "  FAIL  ", fg="green" if passed else "red", nl=False)
    typer.echo(text)


@app.command()
def init(directory: Path) -> None:
    """Write a working course into a new folder."""
    from regression_course.authoring import start

    course = start.init(directory)
    typer.echo(f"{course.root} now holds {len(course.assignments())} assignments, built and ready.")
    typer.echo(f"Next: cd {directory} && course demo")


@app.command()
def build(assignment: Assignment = None) -> None:
    """Generate the releases, and ready the gradebook."""
    from regression_course.nbgrader_ext import commands
    from regression_course.nbgrader_ext.course import Course

    course, log, handler = Course.find(), logging.Logger("build"), logging.StreamHandler()
    handler.addFilter(lambda record: record.levelno < logging.ERROR)  # `main` prints errors
    log.addHandler(handler)
    for name in course.assignments(assignment):
        commands.convert(course, "GenerateAssignment", name, log)


@app.command()
def check(
    assignment: Assignment = None,
    thorough: Annotated[
        bool,
        typer.Option("--thorough", help="Also try answers/, many seeds and mutated solutions."),
    ] = False,
    seeds: Annotated[int, typer.Option(min=1, help="Seeds to try with --thorough.")] = 200,
) -> None:
    """Prove assignments fit to hand out."""
    from regression_course.authoring import check
    from regression_course.nbgrader_ext.course import Course

    course, failed = Course.find(), False
    for name in course.assignments(assignment):
        typer.secho(name, bold=True)
        for finding in check.check(course, name, seeds if thorough else None):
            _report(not finding.faults, finding.claim)
            for fault in finding.faults[:30]:
                typer.echo(textwrap.indent(fault, " " * 10))
            if len(finding.faults) > 30:
                typer.echo(f"          ... and {len(finding.faults) - 30} more.")
            failed |= bool(finding.faults)
    raise typer.Exit(int(failed))
