"""Where each assignment stands, and what the instructor does next."""

from collections.abc import Sequence
from dataclasses import dataclass

from regression_course.classroom.marks import Marks, State, Work
from regression_course.classroom.output import some
from regression_course.classroom.times import spell

# In the order in which they are best dealt with.
NEXT_STEP = {
    State.UNGRADED: "Run `nbgrader autograde {assignment}`.",
    State.UNREADABLE: "Ask for the work again, or mark it by hand in formgrader.",
    State.OUTDATED: "Look at the new work in formgrader, then save or resolve each mark.",
    State.UNMARKED: "Mark the written answers in formgrader.",
    State.UNDATED: "Give the time with `course received {assignment} STUDENT WHEN`, "
    "or the class's times with `course import --worksheet`.",
}


@dataclass
class Task:
    """Students whose marks wait for the same thing."""

    state: State
    next_step: str
    work: list[Work]


def tasks(marks: Marks) -> list[Task]:
    return [
        Task(state, step.format(assignment=marks.assignment), work)
        for state, step in NEXT_STEP.items()
        if (work := marks.having(state))
    ]


def regrade_notice(marks: Marks) -> str:
    return (
        "The tests or the grader have changed since grading. To apply that, run "
        f"`course build {marks.assignment}` and `nbgrader autograde {marks.assignment}`."
    )


def needs_attention(work: Work) -> bool:
    return bool(work.causes) or work.state in (State.UNREADABLE, State.OUTDATED, State.UNDATED)


def status_lines(term: Sequence[Marks], everyone: bool = False) -> list[str]:
    """What `course status` prints. Without `everyone`, only what awaits the instructor."""
    rows = overview(term)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
        for name, *rest in rows
    ]
    for marks in term:
        waiting = tasks(marks) or marks.unplaced or marks.tests_changed
        if everyone or waiting or any(map(needs_attention, marks.work)):
            lines += ["", *details(marks, None if everyone else 6)]
    if not any(marks.work for marks in term):
        lines += ["", "There are no students yet. Run `course roster FILE`."]
    elif not everyone:
        lines += ["", "`course status ASSIGNMENT` names every student."]
    return lines


def overview(term: Sequence[Marks]) -> list[list[str]]:
    """A header, and a row of counts for each assignment."""
    rows = [["Assignment", "Due", "Handed in", "To grade", "To mark", "Attention", "Final"]]
    for marks in term:
        numbers = [
            len(marks.having(State.UNGRADED)),
            len(marks.having(State.UNMARKED)),
            sum(map(needs_attention, marks.work)),
            len(marks.having(State.FINAL)),
        ]
        due = f"{marks.due:%d %b %H:%M}" if marks.due else "-"
        handed_in = f"{len(marks.handed_in)}/{len(marks.work)}"
        rows.append([marks.assignment, due, handed_in, *(str(n or "-") for n in numbers)])
    return rows


def details(marks: Marks, limit: int | None = None) -> list[str]:
    """Who is in which state. Lists of names are cut to `limit`."""

    def names(work: Sequence[Work]) -> str:
        return some([w.student.id for w in work], limit)

    lines = [f"{marks.assignment}, " + (f"due {spell(marks.due)}" if marks.due else "no due date")]
    if marks.tests_changed:
        lines.append(f"  {regrade_notice(marks)}")
    for task in tasks(marks):
        lines.append(f"  {task.state.capitalize()} ({len(task.work)}): {names(task.work)}")
        lines.append(f"    {task.next_step}")
    causes = [f"    {w.student.id}: {' '.join(w.causes)}" for w in marks.work if w.causes]
    for title, items in (
        ("The grader reports", causes),
        ("Not placed by the last import", [f"    {what}" for what in marks.unplaced]),
    ):
        if items:
            lines += [f"  {title} ({len(items)}):", *items[:limit]]
            if limit and len(items) > limit:
                lines.append(f"    and {len(items) - limit:,} more")
    late = [
        f"{w.student.id} ({f'{w.days_late} d' if w.days_late else 'by the LMS'})"
        for w in marks.work
        if w.late
    ]
    extended = [f"{w.student.id} ({w.due:%d %b %H:%M})" for w in marks.work if w.due != marks.due]
    for title, items in (("Late", late), ("Extended", extended)):
        if items:
            lines.append(f"  {title} ({len(items)}): {some(items, limit)}")
    for state in [State.MISSING] if limit else [State.MISSING, State.FINAL]:
        if work := marks.having(state):
            lines.append(f"  {state.capitalize()} ({len(work)}): {names(work)}")
    return lines
