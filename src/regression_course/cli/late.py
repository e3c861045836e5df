"""`course late`: decide about late work that would replace earlier work."""

from typing import Annotated

import typer

from regression_course.cli.shared import Assignment, Students, course_with, say
from regression_course.errors import CourseError

app = typer.Typer()


@app.command()
def late(
    assignment: Assignment,
    students: Students = None,
    accept: Annotated[
        bool | None,
        typer.Option("--accept/--decline", help="Let it replace the earlier work, or not."),
    ] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Decide on all that waits.")] = False,
) -> None:
    """List the late work that waits on the Hub, or decide on it."""
    from regression_course.handin.arrivals import decide, decision
    from regression_course.handin.layout import Hub
    from regression_course.nbgrader_ext.gradebook.opening import read_gradebook
    from regression_course.nbgrader_ext.gradebook.students import read_register
    from regression_course.nbgrader_ext.gradebook.waiting import Inbox

    course, name = course_with(assignment)
    if (hub := Hub.of(course.root)) is None:
        raise CourseError("This course has no Hub, and only a Hub holds late work back.")
    with read_gradebook(course) as gradebook:
        inbox = Inbox(hub, course, gradebook, name)
        named = [read_register(gradebook).find(typed).id for typed in students or []]
    held = {student: work for student in inbox.by_student if (work := inbox.late(student))}
    if unknown := [student for student in named if student not in held]:
        raise CourseError(f"No late work of {unknown[0]}'s waits. See `course late {name}`.")
    chosen = [held[student] for student in named]
    if accept is None:
        for work in chosen or sorted(held.values()):
            when = f"{inbox.rules.local(work.time):%a %-d %b %H:%M}"
            state = decision(hub, work) or "waits"
            say([f"{work.student}  {when}  {state}  {hub.inbound / work.name}"])
        hint = f"Decide with `course late {name} STUDENT --accept`, or --decline."
        say([hint if held else "No late work waits."])
        return
    if not (chosen or everyone):
        raise CourseError("Name the students, or give --all.")
    for work in chosen or inbox.undecided():
        decide(hub, work, "accepted" if accept else "declined")
        outcome = "replaces the earlier work, as late" if accept else "is set aside"
        say([f"The late work of {work.student} {outcome}."])
