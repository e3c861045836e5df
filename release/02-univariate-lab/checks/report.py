"""What a check prints. There are three outcomes: not attempted, wrong and right."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np


class Mistake(NamedTuple):
    """A mistake that a check can recognise. Both texts are fixed: they never hold values."""

    name: str
    next_step: str

    def __str__(self) -> str:
        return f"Mistake: {self.name}\nNext step: {self.next_step}"


NOT_ATTEMPTED = Mistake(
    "not attempted",
    "Nothing came back: a function must hand back its result with `return`. "
    "Write your answer between the START and END lines, and run that cell.",
)


class Mark(NamedTuple):
    """One property of an answer, what it is worth, and whether the answer has it."""

    label: str
    points: float
    earned: bool
    knock_on: bool = False  # lost, but perhaps only for the same reason as an earlier mark


def describe(value: Any) -> str:
    """A value as short, readable text."""
    if isinstance(value, tuple):
        return "(" + ", ".join(map(describe, value)) + ")"
    if isinstance(value, list):
        return "[" + ", ".join(map(describe, value[:8])) + (", ...]" if value[8:] else "]")
    if isinstance(value, np.ndarray) and value.ndim:
        shape = f" of shape {value.shape}" if value.ndim > 1 or len(value) > 8 else ""
        return describe(value[:9].tolist()) + shape
    if isinstance(value, np.ndarray | np.generic):
        value = value.item()
    if isinstance(value, float):
        return repr(float(f"{value:.8g}"))
    return repr(value)[:200]


def report_right(name: str, praise: str = "Well done!") -> None:
    """Say that an inline check passed."""
    print(f"✓ {name} is right. {praise}")


def report_wrong(name: str, mistake: Mistake | None, facts: Iterable[tuple[str, str]] = ()) -> None:
    """Say that an inline check failed, and why.

    The report goes to stderr, so that Run All carries on and Validate still notices.
    """
    if mistake and mistake.name == NOT_ATTEMPTED.name:
        lines = [f"○ {name} has no answer yet."]
    else:
        lines = [f"✗ {name} is not right yet."]
        lines += [f"    {label:<10}{text}" for label, text in facts]
    lines.append(str(mistake or "Compare your result with the expected one, or open a hint."))
    print("\n".join(lines), file=sys.stderr)


def report_marks(name: str, marks: Sequence[Mark], mistake: Mistake | None) -> float:
    """Print the feedback on a handed-in answer, and return its score."""
    score = float(sum(mark.points for mark in marks if mark.earned))
    print(f"{name}: {score:g} of {sum(mark.points for mark in marks):g} points")
    for label, points, earned, knock_on in marks:
        sign = "✓" if earned else "○" if knock_on else "✗"
        print(f"  {sign} {label} ({points if earned else 0:g}/{points:g})")
    if any(mark.knock_on for mark in marks):
        print("Parts marked ○ need the right result too, and may only be waiting for the ✗.")
    if mistake:
        print(mistake)
    return score
