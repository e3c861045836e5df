"""What a check found, what that is worth, and how it is printed."""

import os
import sys
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from checks.compare import Either


class Mistake(NamedTuple):
    """A mistake that a check can name. Both texts are fixed: they never hold hidden values."""

    name: str
    next_step: str
    is_slip: bool = False  # the check has seen that, but for this, the work is right

    def __str__(self) -> str:
        return f"Mistake: {self.name}\nNext step: {self.next_step}"


NOT_ATTEMPTED = "not attempted"


@dataclass
class Result:
    """Which parts of an answer are right, the main part first; and if not all, why."""

    parts: dict[str, bool]
    mistakes: list[Mistake] = field(default_factory=list)
    facts: list[tuple[str, str]] = field(default_factory=list)  # such as ("Expected:", "3.0")
    note: str = ""
    in_array: bool = False  # a function gives its one number inside an array
    used_earlier: bool = True  # as far as can be seen, the earlier answer played a part
    waits_for: str = ""  # the wrong earlier answer, whose mistake was left out of this result
    unwrapped: str = ""  # the right earlier function, whose number had to come out of its array

    @property
    def right(self) -> bool:
        return all(self.parts.values())

    def look_closer(self) -> None:
        """Find out more for the report, in ways that are too slow for the marking."""

    @property
    def slipped(self) -> bool:
        """Do named slips explain all that is wrong?"""
        return bool(self.mistakes) and all(mistake.is_slip for mistake in self.mistakes)

    @property
    def share(self) -> float:
        """The one rule for partial credit.

        The parts count equally. Where a named slip explains all that is wrong, the parts that
        it spoils keep half (a quarter, if it takes two slips). Without a named slip, they keep
        nothing, and the other parts count only if the main one is right.
        """
        verdicts = list(self.parts.values())
        passed = sum(verdicts) / len(verdicts)
        if self.slipped:
            return passed + (1 - passed) / 2 ** len(self.mistakes)
        return passed if verdicts[0] else 0.0


def report(title: str, result: Result, praise: str) -> None:
    """Print one of the three outcomes: right, not attempted or wrong."""
    if result.right:
        print(f"✓ {title} is right. {result.note or praise}")
        return
    # On stderr, Run All carries on and Validate notices. In marking, stderr would cost the cell.
    marking = os.environ.get("NBGRADER_EXECUTION") == "autograde"
    said = list(map(str, result.mistakes)) or ["Work it through on paper, or open a hint."]
    if [mistake.name for mistake in result.mistakes] == [NOT_ATTEMPTED]:
        lines = [f"○ {title} has no answer yet."]
        lines += said if marking else [result.mistakes[0].next_step]  # the marking counts blanks
    else:
        lines = [f"✗ {title} is not right yet. {result.note}".strip()]
        lines += [*(f"    {label:<10}{text}" for label, text in result.facts), *said]
    print("\n".join(lines), file=sys.stdout if marking else sys.stderr)


def describe(value: Any) -> str:
    """A value as short, readable text."""
    if isinstance(value, Either):
        return describe(value.ways[0])
    if isinstance(value, tuple):
        return "(" + ", ".join(map(describe, value[:8])) + ")"
    if isinstance(value, list):
        return "[" + ", ".join(map(describe, value[:8])) + (", ...]" if value[8:] else "]")
    if isinstance(value, np.ndarray) and value.ndim:
        shape = f" of shape {value.shape}" if value.ndim > 1 or len(value) > 8 else ""
        return describe(value[:9].tolist()) + shape
    if isinstance(value, np.ndarray | np.generic):
        value = value.item()
    if isinstance(value, float):
        return repr(float(f"{value:.7g}"))
    if type(value).__name__ in ("DataFrame", "Series"):
        return f"a pandas {type(value).__name__} of shape {value.shape}"
    return "a function" if callable(value) else repr(value)[:200]
