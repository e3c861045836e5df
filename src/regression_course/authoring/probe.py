"""Tell whether a mutant behaves differently from the solution, whatever the tests say.

This file's text runs inside a notebook, so it imports nothing of ours. Both versions get
every input that the notebook and its tests use, and disturbed copies of those inputs.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

_CALLS = 40  # compared for each function
_random = np.random.default_rng(0)
differences: list[str] = []


def compare(namespace: dict[str, Any], solution: str, mutant: str, names: list[str]) -> None:
    other = {name: _copied(value) for name, value in namespace.items()}
    exec(solution, namespace)
    exec(mutant, other)
    for name in names:
        ours, theirs = namespace.get(name), other.get(name)
        if type(ours) is type(compare) and ours is not theirs:
            namespace[name] = _spy(name, ours, theirs)
        elif not _same(ours, theirs):
            differences.append(name)


def _copied(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray | pd.DataFrame | pd.Series) else value


def _spy(name: str, solution: Callable[..., Any], mutant: Any) -> Callable[..., Any]:
    calls = iter(range(_CALLS))

    def spy(*arguments: Any, **keywords: Any) -> Any:
        given = (arguments, keywords)
        if next(calls, None) is not None:
            for case in (given, _disturbed(given), _disturbed(given)):
                expected = _result(solution, case)
                if not isinstance(expected, Exception) and not _same(
                    expected, _result(mutant, case)
                ):
                    differences.append(name)
        return solution(*arguments, **keywords)

    return spy


def _result(function: Callable[..., Any], case: Any) -> Any:
    arguments, keywords = deepcopy(case)
    try:
        return function(*arguments, **keywords)
    except Exception as error:
        return error


def _disturbed(value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(map(_disturbed, value))
    if type(value) is dict:
        return {key: _disturbed(item) for key, item in value.items()}
    if type(value) is int:
        return value + int(_random.integers(1, 4))
    if isinstance(value, float):
        return value * _random.uniform(0.5, 1)
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":  # a column of ones stays one
        return np.where(value == 1, value, value * _random.uniform(0.5, 1, value.shape))
    return value


def _same(ours: Any, theirs: Any) -> bool:
    if isinstance(theirs, Exception):
        return False
    if isinstance(ours, tuple | list) and isinstance(theirs, tuple | list):
        return len(ours) == len(theirs) and all(map(_same, ours, theirs))
    if isinstance(ours, str | dict | set):
        return bool(ours == theirs)
    try:
        left, right = np.asarray(ours, float), np.asarray(theirs, float)
    except (TypeError, ValueError):  # figures and the like, which the outputs show
        return True
    return left.shape == right.shape and np.allclose(left, right, 1e-6, 1e-9, equal_nan=True)
