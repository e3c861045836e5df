"""When two results count as the same."""

from typing import Any

import numpy as np

TOLERANCE = 1e-6  # relative: far above floating-point noise, far below any real mistake


def numbers(value: Any) -> np.ndarray:
    """`value` as an array of floats. Raises ValueError unless it is made of numbers."""
    array = np.asarray(value)
    if array.dtype == object and all(isinstance(item, int | float) for item in array.flat):
        return array.astype(float)
    if array.dtype.kind not in "iuf":
        raise ValueError("not made of numbers")
    return array.astype(float)


def close(got: Any, expected: Any, tolerance: float = TOLERANCE) -> bool:
    """Do the two hold the same numbers in the same order, whatever their shapes?

    inf and nan are close to nothing: too many different mistakes end in them.
    """
    try:
        ours, theirs = numbers(got).ravel(), numbers(expected).ravel()
    except (TypeError, ValueError):
        return False
    if ours.size != theirs.size or not np.isfinite([ours, theirs]).all():
        return False
    return np.allclose(ours, theirs, rtol=tolerance, atol=1e-9)


def shaped_like(got: Any, expected: Any) -> bool:
    """Has `got` the form that `expected` asks for? See `matches`."""
    try:
        if isinstance(expected, tuple | list):
            return len(got) == len(expected) and all(map(shaped_like, got, expected))
        if expected is None:
            return got is None or bool(np.isnan(numbers(got)).all())
        if np.ndim(expected) == 0:
            return numbers(got).size == 1
        return numbers(got).shape == np.shape(expected)
    except (TypeError, ValueError):
        return False


def matches(got: Any, expected: Any, tolerance: float = TOLERANCE) -> bool:
    """Is `got` a right way to give `expected`? The type of `expected` says how strict to be.

    a number           any single number, also inside a one-element array
    an array           the same numbers in the same shape
    a list or a tuple  any sequence of that length whose items match
    None               None, or the NaN that None becomes in an array
    """
    if not shaped_like(got, expected):
        return False
    if isinstance(expected, tuple | list):
        return all(matches(a, b, tolerance) for a, b in zip(got, expected, strict=True))
    return expected is None or close(got, expected, tolerance)
