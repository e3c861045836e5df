"""Commands that start, build and check a course."""

import logging
import shlex
import sys
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from regression_course.cli.marking import TO_JUPYTER, start_jupyter

app = typer.Typer()
Assignment = Annotated[
    str | None, typer.Argument(help="By default, every one.", show_default=False)
]


def _report(passed: bool, text: str) -> None:
    typer.secho("  ok    " if passed else "  FAIL  ", fg="green" if passed else "red", nl=False)
    typer.echo(text)


@app.command()
def init(directory: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Write a working course into a new folder."""
    from regression_course.authoring import start

    course = start.init(directory)
    typer.echo(f"{course.root} now holds {len(course.assignments())} assignments, built and ready.")
    typer.echo(f"Next: cd {shlex.quote(str(directory))} && course demo")


@app.command()
def build(assignment: Assignment = None) -> None:
    """Write release/ from source/, and update the gradebook."""
    from regression_course.nbgrader_ext import commands
    from regression_course.nbgrader_ext.course.folder import Course

    course, log, handler = Course.find(), logging.Logger("build"), logging.StreamHandler()
    handler.addFilter(lambda record: record.levelno < logging.ERROR)  # `main` prints errors
    log.addHandler(handler)
    if not (names := course.assignments(assignment)):
        typer.echo("There is nothing to build yet. Put a notebook in source/NAME/.")
    for name in names:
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
    """Check that assignments are fit to hand out."""
    from regression_course.authoring import check
    from regression_course.nbgrader_ext.course.folder import Course

    course, failed = Course.find(), False
    for name in course.assignments(assignment):
        typer.secho(name, bold=True)
        for finding in check.check(course, name, seeds if thorough else None):
            _report(not finding.faults, finding.claim)
            for fault in finding.faults[:30]:
                typer.echo(textwrap.indent(fault, " " * 10))
            if len(finding.faults) > 30:
                typer.echo(f"          ... and {len(finding.faults) - 30} more.")
            for note in finding.notes:
                typer.echo(textwrap.indent(textwrap.fill(note, 90), " " * 10))
            failed |= bool(finding.faults)
    raise typer.Exit(int(failed))


@app.command()
def demo(assignment: Assignment = None) -> None:
    """Take a simulated class through the whole cycle, in demo/."""
    from regression_course.authoring import demo
    from regression_course.cli import demo_output
    from regression_course.nbgrader_ext.course.folder import Course

    course = Course.find()
    names = course.assignments(assignment)
    copy = demo.set_up(course, names)
    demo_output.introduce(copy)
    for name in names:
        typer.secho(f"\n{name}", bold=True)
        records = demo.teach(
            copy, course.root, name, lambda step: typer.echo(f"  {step}", nl=False)
        )
        demo_output.show_scores(records)
    demo_output.show_files(copy, names, demo.wrap_up(copy, names))


@app.command(context_settings=TO_JUPYTER)
def lab(context: typer.Context) -> None:
    """Open JupyterLab with nbgrader's tools. Options go to `jupyter lab`."""
    start_jupyter(context.args)


@app.command()
def doctor(
    prefix: Annotated[Path | None, typer.Option(help="Where the Hub is installed.")] = None,
) -> None:
    """Try whether students' code is confined, and check the Hub."""
    from regression_course.authoring import doctor
    from regression_course.cli.hub import served_here
    from regression_course.nbgrader_ext.course.folder import Course, NotACourse

    served = served_here()  # then the audit has the grader's account look at the course
    try:
        course = None if served else Course.find()
    except NotACourse:
        course = None
    findings = doctor.examine_host()
    findings += doctor.examine_course(course) if course else []
    if sys.platform == "linux":
        from regression_course.hub.audit import audit

        findings += audit(course, prefix)
    for passed, text in findings:
        _report(passed, text)
    if not (course or served):
        typer.echo("This folder is not in a course, so no course's settings were looked at.")
    raise typer.Exit(int(not all(passed for passed, _ in findings)))
