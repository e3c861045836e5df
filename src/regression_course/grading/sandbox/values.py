"""Plain data as JSON, and back. Decoding builds only the types listed here.

A value is None, a bool, a number, a string, or a list that starts with a tag. What is
not plain data goes to `refer`, whose node comes back to `resolve` on the other side.
"""

import re
from base64 import b64decode, b64encode
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import PosixPath
from typing import Any

import numpy as np
import pandas as pd

from regression_course.grading.sandbox.wire import WireError

MAX_DEPTH = 50
_FEW = 20  # more floats than this travel quicker as bytes than as text
_DTYPE = re.compile(r"[<>|][biufcSUmM]\d{1,6}(\[\w{1,4}\])?")
_PANDAS_DTYPE = re.compile(r"\w+(\[\w+(, [A-Z][\w/+:-]*|, (left|right|both|neither))?\])?")
_SEQUENCES = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque)}
_MAPPINGS = {kind.__name__: kind for kind in (dict, Counter, OrderedDict)}
_FACTORIES = {kind.__name__: kind for kind in (int, float, str, list, set, dict)}
_SINGLETONS = {"NA": pd.NA, "NaT": pd.NaT, "Ellipsis": ...}
_KEYS: type = type({}.keys())

# Types that are rebuilt from a few simpler values: type -> (take apart, put together).
_COMPOSITES: dict[type, tuple[Callable[[Any], tuple], Callable[..., Any]]] = {
    complex: (lambda z: (z.real, z.imag), complex),
    range: (lambda r: (r.start, r.stop, r.step), range),
    slice: (lambda s: (s.start, s.stop, s.step), slice),
    Fraction: (lambda f: (f.numerator, f.denominator), lambda a, b: Fraction(int(a), int(b))),
    Decimal: (lambda d: (str(d),), Decimal),
    PosixPath: (lambda p: (str(p),), PosixPath),
    date: (lambda d: (d.isoformat(),), date.fromisoformat),
    time: (lambda t: (t.isoformat(),), time.fromisoformat),
    datetime: (lambda d: (d.isoformat(),), datetime.fromisoformat),
    timedelta: (lambda d: (d.days, d.seconds, d.microseconds), timedelta),
    defaultdict: (
        lambda d: (getattr(d.default_factory, "__name__", ""), dict(d)),
        lambda factory, items: defaultdict(_FACTORIES.get(factory), items),
    ),
    type({}.items()): (lambda items: (dict(items),), dict.items),
    _KEYS: (lambda keys: (list(keys),), lambda keys: dict.fromkeys(keys).keys()),
    pd.Timestamp: (lambda t: (t.isoformat(),), lambda t: pd.Timestamp(datetime.fromisoformat(t))),
    pd.Timedelta: (lambda d: (d.value,), lambda ns: pd.Timedelta(int(ns))),
    pd.Interval: (lambda i: (i.left, i.right, i.closed), pd.Interval),
    pd.RangeIndex: (
        lambda i: (range(i.start, i.stop, i.step), i.name),
        lambda numbers, name: pd.RangeIndex(numbers, name=name),
    ),
    pd.MultiIndex: (
        lambda i: ([i.get_level_values(level) for level in range(i.nlevels)],),
        pd.MultiIndex.from_arrays,
    ),
    pd.Index: (
        lambda i: (_column(i), i.name),
        lambda data, name: pd.Index(data, data.dtype, name=name, tupleize_cols=False),
    ),
    pd.Categorical: (
        lambda c: (c.codes, c.categories, c.ordered),
        lambda codes, categories, ordered: pd.Categorical.from_codes(codes, categories, ordered),
    ),
    pd.Series: (
        lambda s: (_column(s), s.index, s.name),
        lambda data, index, name: pd.Series(data, index, data.dtype, name),
    ),
    pd.DataFrame: (
        lambda f: ([_column(column) for _, column in f.items()], f.index, f.columns),
        lambda data, index, columns: (
            pd.DataFrame({i: pd.Series(d, dtype=d.dtype) for i, d in enumerate(data)} or None)
            .reindex(range(len(data[0]) if data else len(index)))
            .set_axis(index, axis=0)
            .set_axis(columns, axis=1)
        ),
    ),
}
_BUILDERS = {kind.__name__: build for kind, (_, build) in _COMPOSITES.items()}


def _column(column: Any) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _has_methods(kind: type) -> bool:
    return any(callable(value) and name[0] != "_" for name, value in vars(kind).items())


def encode(value: Any, refer: Callable[[Any], list], within: tuple[int, ...] = ()) -> Any:
    kind = type(value)
    if value is None or kind in (bool, float, str):
        return value
    if kind is int:
        return value if abs(value) < 2**63 else ["int", hex(value)]
    if kind is np.float64:
        return ["float64", float(value)]
    if len(within) >= MAX_DEPTH or id(value) in within:
        return refer(value)
    within = (*within, id(value))

    def each(items: Any) -> list:
        return [encode(item, refer, within) for item in items]

    if kind is list and len(value) > _FEW and set(map(type, value)) == {float}:
        return ["floats", b64encode(np.array(value).tobytes()).decode()]
    if kind in _SEQUENCES.values():
        return [kind.__name__, each(value)]
    if kind in _MAPPINGS.values():
        return [kind.__name__, each(value.keys()), each(value.values())]
    if issubclass(kind, pd.Index) and kind not in _COMPOSITES:
        kind = pd.Index
    if kind in _COMPOSITES:
        return [kind.__name__, each(_COMPOSITES[kind][0](value))]
    if issubclass(kind, np.ndarray | np.generic):
        array = np.asarray(value)
        if np.ma.is_masked(value) and array.dtype.kind == "f":
            array = np.ma.filled(value, np.nan)
        if _DTYPE.fullmatch(array.dtype.str):
            tag = "array" if issubclass(kind, np.ndarray) else "scalar"
            return [tag, array.dtype.str, list(array.shape), b64encode(array.tobytes()).decode()]
        if array.dtype.kind == "O":
            return ["objects", list(array.shape), each(array.flat)]
    if issubclass(kind, pd.api.extensions.ExtensionArray):
        return ["extension", str(value.dtype), each(value)]
    if issubclass(kind, tuple) and hasattr(kind, "_fields") and not _has_methods(kind):
        return ["namedtuple", kind.__name__, list(value._fields), each(value)]
    if kind in (bytes, bytearray):
        return ["bytes", b64encode(value).decode()]
    for base, plain in ((float, float.__float__), (int, int.__int__), (str, str.__str__)):
        if issubclass(kind, base):  # the value travels; a subclass's behaviour does not
            return encode(plain(value), refer, within)
    for name, singleton in _SINGLETONS.items():
        if value is singleton:
            return ["singleton", name]
    return refer(value)


def decode(node: Any, resolve: Callable[[list], Any]) -> Any:
    """The value of a node that may be hostile. Raises only WireError."""
    try:
        return _decode(node, resolve, MAX_DEPTH + 1)
    except Exception as error:
        raise WireError("a value is malformed") from error


def _decode(node: Any, resolve: Callable[[list], Any], depth: int) -> Any:
    if node is None or isinstance(node, bool | int | float | str):
        return node
    if depth == 0 or not isinstance(node, list):
        raise ValueError("too deep, or not a value")

    def each(items: list) -> list:
        return [_decode(item, resolve, depth - 1) for item in items]

    match node:
        case ["float64", float(number)]:
            return np.float64(number)
        case ["floats", str(data)]:
            return np.frombuffer(b64decode(data), float).tolist()
        case [str(tag), list(items)] if tag in _SEQUENCES:
            return _SEQUENCES[tag](each(items))
        case [str(tag), list(keys), list(items)] if tag in _MAPPINGS:
            return _MAPPINGS[tag](dict(zip(each(keys), each(items), strict=True)))
        case [str(tag), list(parts)] if tag in _BUILDERS:
            return _BUILDERS[tag](*each(parts))
        case ["array" | "scalar" as tag, str(dtype), list(shape), str(data)]:
            if not _DTYPE.fullmatch(dtype):
                raise ValueError("not a plain dtype")
            array = np.frombuffer(b64decode(data), dtype).reshape(shape).copy()
            return array if tag == "array" else array[()]
        case ["objects", list(shape), list(items)]:
            return np.fromiter(each(items), object, len(items)).reshape(shape)
        case ["extension", str(dtype), list(items)]:
            return pd.array(each(items), dtype if _PANDAS_DTYPE.fullmatch(dtype) else object)
        case ["namedtuple", str(name), list(fields), list(items)] if len(fields) < 256:
            return namedtuple(name, fields, rename=True)(*each(items))
        case ["bytes", str(data)]:
            return b64decode(data)
        case ["int", str(digits)]:
            return int(digits, 16)
        case ["singleton", str(name)]:
            return _SINGLETONS[name]
    return resolve(node)


class NotPlain(Exception):
    """A value holds something that cannot be copied."""


def refuse(value: Any) -> Any:
    """A `refer` or `resolve` for callers that want plain data only."""
    raise NotPlain


def is_plain(value: Any) -> bool:
    try:
        encode(value, refuse)
    except NotPlain:
        return False
    return True


def overwrite(target: Any, value: Any) -> bool:
    """Make a value equal to another in place, as a called function did to its copy."""
    kind = type(target)
    if kind is not type(value):
        return False
    if kind is np.ndarray and target.shape == value.shape and target.flags.writeable:
        np.copyto(target, value, casting="unsafe")
    elif kind in (list, deque):
        target.clear()
        target.extend(value)
    elif kind in (set, defaultdict, *_MAPPINGS.values()):
        target.clear()
        target.update(value)
    elif kind in (pd.DataFrame, pd.Series):
        kind.__init__(target, value)
    else:
        return False
    return True
