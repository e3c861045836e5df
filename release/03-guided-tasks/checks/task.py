"""The inline check and the marking of a cell that defines values or draws a figure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

from checks.diagnoses import Diagnosis, first_mistake, shows
from checks.report import (
    NOT_ATTEMPTED,
    Mark,
    Mistake,
    describe,
    report_marks,
    report_right,
    report_wrong,
)

Answer = SimpleNamespace  # the values of an answer, as attributes


class Requirement(NamedTuple):
    """Something that must be true of an answer, and what it is worth."""

    label: str
    points: float
    holds: Callable[[Answer], Any]


@dataclass(frozen=True)
class Task:
    """Names to define, what must be true of them, and the mistakes to look for, in order."""

    title: str
    names: Sequence[str]
    requirements: Sequence[Requirement]
    diagnoses: Sequence[Diagnosis] = ()
    praise: str = "Well done!"
    show: Callable[[Any], str] = describe

    def check(self, **values: Any) -> None:
        """The inline check. `values` holds each of the names, or None if it is missing."""
        answer = Answer(**values)
        unmet = [need.label for need in self.requirements if not shows(need.holds, answer)]
        if not unmet:
            return report_right(self.title, self.praise)
        given = [f"{name} = {self.show(values[name])}" for name in self.names]
        facts = [("" if i else "You have:", text) for i, text in enumerate(given)]
        report_wrong(self.title, self._diagnose(answer), [*facts, ("Expected:", unmet[0])])

    def grade(self, *requirements: Requirement, **values: Any) -> float:
        """The marking, by the task's own requirements unless others are given."""
        answer = Answer(**values)
        marks = [
            Mark(label, points, shows(holds, answer))
            for label, points, holds in requirements or self.requirements
        ]
        right = all(mark.earned for mark in marks)
        return report_marks(self.title, marks, None if right else self._diagnose(answer))

    def _diagnose(self, answer: Answer) -> Mistake | None:
        missing = [name for name in self.names if getattr(answer, name) is None]
        advice = f"Define {', '.join(missing)}, spelt just so, and run your cell."
        if len(missing) == len(self.names):
            return Mistake(NOT_ATTEMPTED.name, advice)
        mistake = first_mistake(self.diagnoses, answer)
        return mistake or (Mistake("a name is missing", advice) if missing else None)
