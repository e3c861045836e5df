"""One call of your function on one example."""

import copy
import io
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from checks.compare import TOLERANCE, matches, numbers, shaped_like


@dataclass(frozen=True)
class Case:
    """Some inputs, in the order of the function's arguments, and the right result."""

    inputs: dict[str, Any]
    expected: Any = None  # a tuple if the function returns several things
    also_right: Sequence[Any] = ()  # other results that are as good
    tolerance: float = TOLERANCE
    facts: dict[str, Any] = field(default_factory=dict)  # more numbers, for diagnoses


class Trial:
    """Calls `function` on a copy of the case's inputs, and keeps what happened."""

    def __init__(self, function: Callable[..., Any], case: Case) -> None:
        self.function = function
        self.case = case
        self.inputs = case.inputs
        self.expected = case.expected
        self.got: Any = None
        self.error: Exception | None = None

        arguments = copy.deepcopy(case.inputs)
        printed = io.StringIO()
        with warnings.catch_warnings(), redirect_stdout(printed), redirect_stderr(printed):
            warnings.simplefilter("ignore")
            try:
                self.got = function(*arguments.values())
            except Exception as error:
                self.error = error
        self.printed = printed.getvalue()
        self.changed = [
            name
            for name, before in case.inputs.items()
            if isinstance(before, np.ndarray) and not np.array_equal(before, arguments[name])
        ]

    @property
    def attempted(self) -> bool:
        """Did the function do anything at all?"""
        if self.error is not None:
            return not isinstance(self.error, NotImplementedError)
        return self.got is not None

    @property
    def right(self) -> bool:
        """Is the result the expected one?"""
        return self.error is None and any(
            matches(self.got, expected, self.case.tolerance)
            for expected in (self.expected, *self.case.also_right)
        )

    @property
    def well_shaped(self) -> bool:
        """Has the result the expected form, whatever its values?"""
        return self.error is None and shaped_like(self.got, self.expected)

    def right_in(self, output: int) -> bool:
        """Of several results, is the one at position `output` right?"""
        try:
            return len(self.got) == len(self.expected) and any(
                matches(self.got[output], expected[output], self.case.tolerance)
                for expected in (self.expected, *self.case.also_right)
            )
        except (TypeError, LookupError):
            return False

    @property
    def m(self) -> int:
        """The number of examples: the length of the first argument."""
        return len(next(iter(self.inputs.values())))

    def value(self, output: int | None = None) -> np.ndarray:
        """The result (or one of several) as a flat array. Raises if it is not numbers."""
        return _flat(self.got if output is None else self.got[output])

    def wanted(self, output: int | None = None) -> np.ndarray:
        """The expected result, in the same form as `value`."""
        return _flat(self.expected if output is None else self.expected[output])

    def again(self, **changes: Any) -> "Trial":
        """Call the function once more, with some inputs replaced. `expected` stays as it was."""
        return Trial(self.function, replace(self.case, inputs=self.inputs | changes))


def _flat(value: Any) -> np.ndarray:
    if isinstance(value, tuple):
        return np.concatenate([_flat(item) for item in value])
    return numbers(value).ravel()
