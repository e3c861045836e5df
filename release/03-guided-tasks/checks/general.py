"""The mistakes that any function can make.

A mistake in the results must show on every call that failed. An error speaks for itself.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from checks.calls import Call
from checks.compare import close, flat, items, matches, outline
from checks.errors import explain, matches_error
from checks.result import NOT_ATTEMPTED, Mistake

Sign = Callable[[Call], Any]
_EMPTY_BODY = 6  # bytes of compiled code in a function that only returns None


def on_all(sign: Sign, calls: Sequence[Call]) -> bool:
    """Is `sign` true of every call? Not if a result is too odd for it to be worked out."""
    try:
        with np.errstate(all="ignore"):
            return all(sign(call) for call in calls)
    except (TypeError, ValueError, LookupError):
        return False


def stops_with(pattern: str, calls: Sequence[Call]) -> bool:
    """Does the first error, which the report shows, match as "ItsType: its message"?"""
    errors = [call.error for call in calls if call.error]
    return any(matches_error(pattern, error) for error in errors[:1])


def compiled(function: Any, attribute: str) -> Any:
    """Something about a function's compiled code, if it has any."""
    return getattr(getattr(function, "__code__", None), attribute, ())


def no_result(name: str, calls: Sequence[Call]) -> Mistake | None:
    """Why there is nothing to compare, if that is so."""
    function = calls[0].function
    blank = "Write your answer between the START and END lines, and run that cell."
    if function is None:
        return Mistake(NOT_ATTEMPTED, f"Nothing is called {name} yet. {blank}")
    if not callable(function):
        step = f"{name} now holds a value. Give that another name, and run your `def` again."
        return Mistake("the function's name is reused", step)
    if stops_with("^NotImplementedError", calls[:1]):
        return Mistake(NOT_ATTEMPTED, blank)
    if any(call.error or call.got is not None for call in calls):
        return None
    # During marking, numpy's warnings arrive as printed text too.
    if any(call.printed and "Warning: " not in call.printed for call in calls):
        step = "print only shows a value on the screen. Hand it back with `return`."
        return Mistake("prints instead of returning", step)
    if len(compiled(function, "co_code")) <= _EMPTY_BODY:
        return Mistake(NOT_ATTEMPTED, blank)
    step = "Your function hands nothing back. Check that it reaches a `return` with the result."
    return Mistake("nothing is returned", step)


def _right_on_floats(call: Call) -> bool:
    arrays = {k: v for k, v in call.case.inputs.items() if isinstance(v, np.ndarray)}
    whole = {name: array.astype(float) for name, array in arrays.items() if array.dtype.kind == "i"}
    return bool(whole) and call.again(**whole).right


def _rounded(call: Call) -> bool:
    got, wanted = flat(call.got), flat(call.case.expected)
    gaps = abs(got - wanted) if got.size == wanted.size and (wanted % 1).any() else np.inf
    return any(np.all(gaps < 10.0**-d) and close(got, got.round(d), 1e-12) for d in range(6))


def _as_text(call: Call) -> bool:
    return isinstance(call.got, str) and close(float(call.got), call.case.expected, 1e-2)


def _several(call: Call) -> bool:
    return isinstance(call.case.expected, tuple) and call.error is None


SLIPS: list[tuple[Sign, str, str]] = [
    (
        lambda c: c.changed and (c.right or _right_on_floats(c)),
        "changes its inputs",
        "-=, *=, x[i] = ..., .sort() and .pop() change the caller's own array or list. "
        "Put the result into a new one.",
    ),
    (
        lambda c: _several(c) and c.gives(c.case.expected[::-1]),
        "results in the wrong order",
        "The values are right. Return them in the order that the task gives.",
    ),
    (
        lambda c: _several(c) and matches(list(dict(c.got).values()), c.case.expected),
        "returns a dict",
        "The values are right. Return them with just a comma between them.",
    ),
    (
        lambda c: close(c.got, c.case.expected, c.case.tolerance),
        "right numbers, wrong shape",
        "Compare your result's .shape with the expected one; .reshape(...) changes it.",
    ),
    (
        _right_on_floats,
        "fails on whole numbers",
        "An array of integers cannot hold decimals, and nor can a copy or zeros_like of it. "
        "Put your results in a new array of floats.",
    ),
    (_rounded, "result is rounded", "Return the full value: no round, no int, and / for //."),
    (
        lambda c: matches(c.got, c.case.expected, 0.05) and (flat(c.case.expected) % 1).any(),
        "close, but not exact",
        "It is nearly right. Add no small number for safety, and round nothing on the way.",
    ),
    (_as_text, "returns text", "Return the number itself, not a string that shows it."),
]


def _ignores(name: str) -> Sign:
    def sign(call: Call) -> bool:
        value = call.case.inputs[name]
        ripple = 1 + np.arange(np.size(value)).reshape(np.shape(value)) ** 2 % 7
        other = call.again(**{name: value + (ripple if np.ndim(value) else 1)})
        return np.isfinite(flat(call.got)).all() and close(other.got, call.got, 1e-12)

    return sign


def _factor(call: Call) -> float:
    return flat(call.got)[0] / flat(call.case.expected)[0]


def _offset(call: Call) -> float:
    return flat(call.got)[0] - flat(call.case.expected)[0]


def _wrong_only(place: int) -> Sign:
    def sign(call: Call) -> bool:
        right = call.case.expected
        return _several(call) and call.gives((*right[:place], ..., *right[place + 1 :]))

    return sign


_COUNT = "Compare your result's shape with the expected one, and find the line where they part."
_SIZES: dict[str, Callable[[Any, Any], bool]] = {  # from the shapes: what came, what was expected
    "one number where several are asked for": lambda got, right: got == () != right,
    "one row for each column": lambda got, right: len(right) == 2 and got == right[::-1],
    "one column too few": lambda got, right: got == (right[0], right[1] - 1),
    "one column too many": lambda got, right: got == (right[0], right[1] + 1),
    "one row or entry too few": lambda got, right: got == (right[0] - 1, *right[1:]),
    "one row or entry too many": lambda got, right: got == (right[0] + 1, *right[1:]),
    "a table where a flat array is asked for": lambda got, right: (len(got), len(right)) == (2, 1),
    "a flat array where a table is asked for": lambda got, right: (len(got), len(right)) == (1, 2),
    "wrong number of columns": lambda got, right: got[0] == right[0] and got[1] != right[1],
    "wrong number of rows or entries": lambda got, right: got[0] != right[0],
}


def _sized(sign: Callable[[Any, Any], bool]) -> Sign:
    def sized(call: Call) -> bool:
        got, right = outline(call.got), outline(call.case.expected)
        return None not in (got, right) and got != right and sign(got, right)

    return sized


def _count(call: Call) -> int:
    return len(items(call.got)) if isinstance(call.got, tuple | list) else 1


def general_slip(failed: Sequence[Call]) -> Mistake | None:
    """A slip in how a result that is otherwise right is given."""
    found = (Mistake(name, step, True) for sign, name, step in SLIPS if on_all(sign, failed))
    return next(found, None)


def one_size_only(calls: Sequence[Call]) -> Mistake | None:
    """The function is right just where its first argument has a certain number of columns."""
    shapes = [outline(next(iter(call.case.inputs.values()), 0)) or () for call in calls]
    passed = [shape[1:] for shape, call in zip(shapes, calls, strict=True) if call.passed]
    failed = [shape[1:] for shape, call in zip(shapes, calls, strict=True) if not call.passed]
    if min(len(passed), len(failed)) < 2 or len(set(passed)) > 1 or passed[0] in failed:
        return None
    step = "It is right for some tables. Look for a size or a position that you have typed in."
    return Mistake("works for one number of columns only", step)


def general_hint(failed: Sequence[Call], constant: bool) -> Mistake | None:
    """Something that is wrong, whatever else may be."""
    if errors := [call.error for call in failed if call.error]:
        return explain(errors[0])
    case = failed[0].case
    measured = on_all(lambda c: (flat(c.case.expected) % 1).any(), failed[:1])
    signs: list[tuple[Sign, str, str]] = [
        (
            lambda c: not (abs(flat(c.got)) < 1e9 * (1 + abs(flat(c.case.expected)).max())).all(),
            "result is inf, nan or huge",
            "That comes from dividing by 0, or from numbers that explode. Print the divisor.",
        ),
        (
            lambda c: constant,
            "same answer for every input",
            "Work the result out from the arguments, and return the variable that holds it.",
        ),
        (
            lambda c: len(failed) > 2 and close(c.got, _factor(failed[0]) * flat(c.case.expected)),
            "out by a fixed factor",
            "Divide what you returned by what was expected, and look for that number in your code.",
        ),
        (
            lambda c: _several(c) and _count(c) != len(c.case.expected),
            "wrong number of results",
            "Return each thing that the task lists, and no other, with commas between them.",
        ),
        (
            lambda c: isinstance(c.case.expected, float) and np.ndim(c.got) and np.size(c.got) > 1,
            "not added up to one number",
            "The result is a single number. Print the shapes: is a sum missing, or does a loop use "
            "a whole array where it should use one entry?",
        ),
        *[
            (
                _ignores(name),
                f"{name} is not used",
                f"Changing the argument {name} does not change your result. Did you leave it out, "
                "overwrite it, or use a variable from elsewhere in the notebook in its place?",
            )
            for name in (case.inputs if measured else ())
        ],
        *[(_sized(sign), name, _COUNT) for name, sign in _SIZES.items()],
        *[
            (
                _wrong_only(place),
                f"only the {ordinal} result is wrong",
                "The rest is right. Follow that one back through your code, line by line.",
            )
            for place, ordinal in enumerate(["first", "second", "third"])
        ],
        (
            lambda c: len(failed) > 2 and close(flat(c.got) - _offset(failed[0]), c.case.expected),
            "out by a fixed amount",
            "Take what was expected from what you returned, and look for that number in your code.",
        ),
    ]
    return next((Mistake(name, step) for sign, name, step in signs if on_all(sign, failed)), None)
