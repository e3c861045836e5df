"""One call of your function on one example."""

import copy
import io
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from checks.compare import TOLERANCE, matches
from checks.errors import error_facts
from checks.result import describe


@dataclass(frozen=True)
class Case:
    """Some inputs, in the order of the function's arguments, and the right result."""

    part: str
    inputs: dict[str, Any]
    expected: Any
    mistaken: Callable[[], Sequence[Any]]  # what each of the exercise's mistakes gives here
    tolerance: float = TOLERANCE


class Call:
    """Calls `function` on a copy of the case's inputs, and keeps what happened."""

    def __init__(self, function: Any, case: Case, may_change: Sequence[str] = ()) -> None:
        self.function, self.case = function, case
        self.got: Any = None
        self.error: Exception | None = None
        arguments, printed = copy.deepcopy(case.inputs), io.StringIO()
        with redirect_stdout(printed), redirect_stderr(io.StringIO()), np.errstate(all="ignore"):
            try:
                self.got = function(*arguments.values())
            except Exception as error:
                self.error = error
        if isinstance(self.got, np.ndarray | list | tuple):
            self.got = _snapshot(self.got)
        self.printed = printed.getvalue()
        self.changed = [
            name
            for name, before in case.inputs.items()
            if name not in may_change and not matches(arguments[name], before, 0)
        ]
        self.right = self.gives(case.expected)
        self.passed = self.right and not self.changed

    def gives(self, expected: Any) -> bool:
        return self.error is None and matches(self.got, expected, self.case.tolerance)

    def again(self, **changes: Any) -> "Call":
        """Call the function once more, with some inputs replaced. `expected` stays as it was."""
        return Call(self.function, replace(self.case, inputs=self.case.inputs | changes))

    def facts(self) -> list[tuple[str, str]]:
        """What went in, what came back and what should have."""
        facts = [
            ("" if position else "Input:", f"{name} = {describe(value)}")
            for position, (name, value) in enumerate(self.case.inputs.items())
        ]
        facts += [("Printed:", line[:200]) for line in self.printed.splitlines()[:5]]
        facts += error_facts(self.error) if self.error else [("Returned:", describe(self.got))]
        return [*facts, ("Expected:", describe(self.case.expected))]


def _snapshot(value: Any) -> Any:
    """A copy of the lists and arrays in a result, which the next call might otherwise change."""
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_snapshot, value))
    return np.array(value) if isinstance(value, np.ndarray) else value
