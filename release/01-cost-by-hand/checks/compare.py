"""When two results count as the same."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

TOLERANCE = 1e-5  # above the noise of single precision, and far below any real mistake


@dataclass
class Either:
    """An expected result that may be given in several ways."""

    ways: list[Any]


@dataclass
class Shaped:
    """Any numbers at all, in this shape."""

    shape: tuple[int, ...]


def numbers(value: Any) -> np.ndarray:
    """`value` as an array of floats. Raises ValueError unless it is made of numbers."""
    array = np.asarray(value)
    if array.dtype == object and all(isinstance(item, int | float) for item in array.flat):
        return array.astype(float)
    if array.dtype.kind not in "iuf":
        raise ValueError("not made of numbers")
    return array.astype(float)


def flat(value: Any) -> np.ndarray:
    """All the numbers in `value`, in one run. Raises ValueError if it holds anything else."""
    if isinstance(value, Either):
        return flat(value.ways[0])
    if isinstance(value, tuple | list) and value:
        return np.concatenate([flat(item) for item in value])
    return numbers(value).ravel()


def outline(value: Any) -> tuple[int, ...] | None:
    """The shape of a result, if it is made of numbers and has one."""
    try:
        array = np.asarray(value.ways[0] if isinstance(value, Either) else value)
    except (TypeError, ValueError):
        return None
    return array.shape if array.dtype.kind in "biuf" else None


def close(got: Any, expected: Any, tolerance: float = TOLERANCE) -> bool:
    """Do the two hold the same numbers in the same order, whatever their shapes?"""
    try:
        ours, theirs = flat(got), flat(expected)
    except (TypeError, ValueError):
        return False
    if ours.size != theirs.size:
        return False
    if np.isfinite(theirs).all():  # np.allclose says the same, but is slow
        return bool((abs(ours - theirs) <= tolerance * (1 + abs(theirs))).all())
    return np.allclose(ours, theirs, tolerance, tolerance, True)


def items(value: Any) -> list[Any]:
    """What `a, b = value` would unpack. Raises TypeError if it has no order, or no length."""
    if isinstance(value, str | set | Mapping):
        raise TypeError("not a sequence")
    len(value)
    return list(value if isinstance(value, tuple | list) else np.asarray(value))


def matches(got: Any, expected: Any, tolerance: float = TOLERANCE) -> bool:
    """Is `got` a right way to give `expected`? The type of `expected` says how strict to be.

    a number           any single number, also inside a one-element array
    an array           the same numbers in the same shape
    a list or a tuple  any sequence of that length whose items match
    a dict             the same keys, with values that match
    text, True, False  just that
    None               None, or the NaN that None becomes in an array
    ...                anything
    """
    try:
        match expected:
            case Either(ways):
                return any(matches(got, way, tolerance) for way in ways)
            case Shaped(shape):
                return numbers(got).shape == tuple(shape)
            case None:
                return got is None or bool(np.isnan(numbers(got).item()))
            case str():
                return isinstance(got, str) and got == expected
            case bool() | np.bool_():
                return isinstance(got, bool | np.bool_) and bool(got == expected)
            case dict():
                same_keys = isinstance(got, Mapping) and got.keys() == expected.keys()
                return same_keys and all(matches(got[k], v, tolerance) for k, v in expected.items())
            case tuple() | list():
                pairs = list(zip(items(got), expected, strict=True))
                return all(matches(ours, theirs, tolerance) for ours, theirs in pairs)
            case np.ndarray() if expected.dtype.kind not in "iuf":
                return np.array_equal(got, expected)
            case np.ndarray() if expected.ndim:
                return np.shape(got) == expected.shape and close(got, expected, tolerance)
        return expected is ... or close(got, expected, tolerance)
    except (TypeError, ValueError):
        return False
