"""The inline check and the marking of a function that you wrote."""

import os
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from checks.compare import close
from checks.diagnoses import GENERAL, Diagnosis, first_mistake, shows
from checks.report import (
    NOT_ATTEMPTED,
    Mark,
    Mistake,
    describe,
    report_marks,
    report_right,
    report_wrong,
)
from checks.trial import Case, Trial

CONSTANT = Mistake(
    "same answer for every input",
    "Work the result out from the arguments, and check that you return the variable that holds it.",
)
CHANGES_INPUTS = Mistake(
    "changes its inputs",
    "Operators such as -= and *= overwrite the caller's array. Store the result under a new name.",
)
PRINTS = Mistake(
    "prints instead of returning",
    "print only shows a value on the screen. Hand it back with `return`, so that it can be used.",
)
NOT_FINITE = Mistake(
    "result is inf or nan",
    "These come from dividing by 0, or from numbers that explode. Print what you divide by.",
)
MEMORISED = Mistake(
    "right only on the check's examples",
    "Marking uses other numbers. Work the result out from the arguments, whatever they are.",
)


def seeded(name: str) -> np.random.Generator:
    """Random numbers for marking the exercise `name`: the same ones for the same student."""
    seed = int(os.environ.get("GRADING_SEED", "0"))
    return np.random.default_rng([abs(seed), zlib.crc32(name.encode())])


@dataclass(frozen=True)
class Part:
    """A share of an exercise's points, earned if `holds` is true on every one of the cases."""

    label: str
    points: float
    cases: Sequence[Case]
    holds: Callable[[Trial], bool] = lambda trial: trial.right


@dataclass(frozen=True)
class Exercise:
    """A function to write: its public examples, and the mistakes to look for, in order.

    Diagnoses look at the first example that fails, so the first should be irregular
    enough that no two mistakes give the same result on it.
    """

    name: str
    examples: Sequence[Case]
    diagnoses: Sequence[Diagnosis] = ()
    may_change: Sequence[str] = ()  # the arguments that it may update in place
    praise: str = "Well done!"
    constant_diagnoses: Sequence[Diagnosis] = ()  # for when every example gives the same result
    infinite_diagnoses: Sequence[Diagnosis] = ()  # for when the result is all inf or nan

    def passes(self, trial: Trial) -> bool:
        """Is the result right, with the caller's data left as it was?"""
        return trial.right and set(trial.changed) <= set(self.may_change)

    def check(self, function: Any) -> None:
        """The inline check: try the public examples, and say how it went."""
        trials = [Trial(function, case) for case in self.examples]
        failed = [trial for trial in trials if not self.passes(trial)]
        if failed:
            report_wrong(self.name, self._diagnose(trials, failed[0]), _facts(failed[0]))
        else:
            report_right(self.name, self.praise)

    def grade(self, function: Any, *parts: Part) -> float:
        """The marking: print feedback that shows none of the parts' cases; return the score."""
        public = [Trial(function, case) for case in self.examples]
        cases = {id(case): case for part in parts for case in part.cases}
        # Right results in the wrong order lose only the last part.
        backwards = _backwards(public[0])
        hidden = {key: Trial(backwards or function, case) for key, case in cases.items()}
        trials = [*public, *hidden.values()]
        failed = [trial for trial in trials if not self.passes(trial)]

        counts = _attempted(trials) and not _constant(trials)
        marks = _marks(parts, hidden, counts)
        if backwards:
            marks[-1] = Mark("the results in the right order", parts[-1].points, False)
        if all(mark.earned for mark in marks) or not failed:
            return report_marks(self.name, marks, None)

        if all(map(self.passes, public)) and not any(mark.earned for mark in marks):
            mistake: Mistake | None = MEMORISED
        else:
            mistake = self._diagnose(trials, failed[0])
        score = report_marks(self.name, marks, mistake)
        if mistake is None and failed[0].error is not None:
            print(f"Your function stopped with an error: {type(failed[0].error).__name__}.")
        return score

    def _diagnose(self, trials: Sequence[Trial], failed: Trial) -> Mistake | None:
        if not _attempted(trials):
            # During marking, numpy's warnings arrive as printed text too.
            prints = any(t.printed and "Warning: " not in t.printed for t in trials)
            return PRINTS if prints else NOT_ATTEMPTED
        if failed.right:
            return CHANGES_INPUTS
        if shows(lambda t: t.value().size and not np.isfinite(t.value()).any(), failed):
            return first_mistake(self.infinite_diagnoses, failed) or NOT_FINITE
        if _constant(trials):
            return first_mistake(self.constant_diagnoses, failed) or CONSTANT
        return first_mistake([*self.diagnoses, *GENERAL], failed)


def _attempted(trials: Sequence[Trial]) -> bool:
    return callable(trials[0].function) and any(trial.attempted for trial in trials)


def _constant(trials: Sequence[Trial]) -> bool:
    try:
        return len(trials) > 1 and all(close(t.value(), trials[0].value()) for t in trials)
    except (TypeError, ValueError):
        return False


def _backwards(trial: Trial) -> Callable[..., Any] | None:
    """The function with its results turned round, if that is what puts them right."""

    def turned(*arguments: Any) -> Any:
        return trial.function(*arguments)[::-1]

    several = isinstance(trial.expected, tuple)
    return turned if several and not trial.right and Trial(turned, trial.case).right else None


def _marks(parts: Sequence[Part], hidden: dict[int, Trial], counts: bool) -> list[Mark]:
    marks: list[Mark] = []
    for part in parts:
        trials = [hidden[id(case)] for case in part.cases]
        earned = counts and all(shows(part.holds, trial) for trial in trials)
        wrong_again = not all(m.earned for m in marks) and not all(t.right for t in trials)
        marks.append(Mark(part.label, part.points, earned, not earned and wrong_again))
    return marks


def _facts(trial: Trial) -> list[tuple[str, str]]:
    """What went in, what came back and what should have."""
    facts = [
        ("" if position else "Input:", f"{name} = {describe(value)}")
        for position, (name, value) in enumerate(trial.inputs.items())
    ]
    facts += [("Printed:", line[:200]) for line in trial.printed.splitlines()[:10]]
    if trial.error is None:
        facts.append(("Returned:", describe(trial.got)))
    else:
        facts.append(("Error:", f"{type(trial.error).__name__}: {trial.error}"))
    return [*facts, ("Expected:", describe(trial.expected))]
