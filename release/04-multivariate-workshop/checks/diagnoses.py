"""Ways to recognise a mistake, and the mistakes that any function can make."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from checks.compare import close
from checks.report import Mistake
from checks.trial import Trial


class Diagnosis(NamedTuple):
    """A mistake, and the sign by which a failed trial gives it away."""

    sign: Callable[[Any], Any]
    mistake: Mistake


def shows(sign: Callable[[Any], Any], evidence: Any) -> bool:
    """Is `sign` true of the evidence? Not if the evidence is too odd for it to be worked out."""
    try:
        with np.errstate(all="ignore"):
            return bool(sign(evidence))
    except Exception:
        return False


def first_mistake(diagnoses: Iterable[Diagnosis], evidence: Any) -> Mistake | None:
    """The first mistake whose sign shows."""
    return next((mistake for sign, mistake in diagnoses if shows(sign, evidence)), None)


def when(sign: Callable[[Any], Any], name: str, next_step: str) -> Diagnosis:
    """The mistake `name` was made if `sign(trial)` is true."""
    return Diagnosis(sign, Mistake(name, next_step))


def times(
    factor: Callable[[int], float], name: str, next_step: str, output: int | None = None
) -> Diagnosis:
    """The result (or one of several) is `factor(m)` times the expected one."""
    return when(lambda t: close(t.value(output), factor(t.m) * t.wanted(output)), name, next_step)


def right_with(changes: Callable[..., dict[str, Any]], name: str, next_step: str) -> Diagnosis:
    """The function gives the expected result once its inputs are bent by `changes(**inputs)`."""
    return when(lambda t: t.again(**changes(**t.inputs)).right, name, next_step)


def raises(kind: type[Exception], pattern: str, name: str, next_step: str) -> Diagnosis:
    """The function stopped with this kind of error, and a message that matches `pattern`."""
    return when(
        lambda t: isinstance(t.error, kind) and re.search(pattern, str(t.error)), name, next_step
    )


def resized(trial: Trial, rows: int) -> Trial:
    """The trial again, with its examples repeated until there are `rows` of them."""
    return trial.again(
        **{
            name: value[np.arange(rows) % trial.m]
            for name, value in trial.inputs.items()
            if isinstance(value, np.ndarray) and value.ndim and len(value) == trial.m
        }
    )


def unused(argument: str, notebook_rows: int | None = None) -> Diagnosis:
    """Changing `argument` changes nothing.

    A function that reads the notebook's data instead may only run on as many rows as
    that has, so give `notebook_rows` for an argument that holds data.
    """

    def sign(trial: Trial) -> bool:
        if trial.error is not None and notebook_rows:
            trial = resized(trial, notebook_rows)
        other = trial.again(**{argument: trial.inputs[argument] * 2 + 1})
        return close(other.value(), trial.value(), tolerance=1e-12)

    return when(
        sign,
        f"{argument} is not used",
        f"Changing the argument {argument} does not change your result. Did you leave it out, "
        "overwrite it, or use a variable from elsewhere in the notebook in its place?",
    )


def _as_floats(**inputs: Any) -> dict[str, Any]:
    return {name: a.astype(float) for name, a in inputs.items() if isinstance(a, np.ndarray)}


def _rounded(trial: Trial) -> bool:
    return trial.well_shaped and any(
        close(trial.value(), trial.wanted().round(digits), 1e-12) for digits in range(7)
    )


GENERAL = [
    right_with(
        _as_floats,
        "fails on whole numbers",
        "An array of integers cannot hold decimals, and nor can a copy or zeros_like of it. "
        "Put your results in a new array of floats.",
    ),
    when(
        _rounded,
        "result is rounded",
        "Return the full value: no round, no int, and / in place of //.",
    ),
    when(
        lambda t: isinstance(t.got, str),
        "returns text",
        "Return the number itself, not a string that shows it.",
    ),
    when(
        lambda t: (
            not isinstance(t.expected, tuple | list)
            and not t.well_shaped
            and close(t.got, t.expected)
        ),
        "right numbers, wrong shape",
        "Compare your result's .shape with the docstring; .reshape(...) changes it.",
    ),
    raises(
        UnboundLocalError,
        "",
        "variable has no starting value",
        "Give a running total its first value, such as 0, before the loop that adds to it.",
    ),
    raises(
        NameError,
        "",
        "unknown name",
        "Your function uses a name that does not exist. Check its spelling, and that "
        "the line or cell that defines it has run.",
    ),
    raises(
        TypeError,
        r"bitwise_xor|for \^",
        "^ used for a power",
        "In Python a power is written with two stars: 3 ** 2 is 9.",
    ),
    raises(
        TypeError,
        "is not callable",
        "a value is called like a function",
        "Python reads 2(a) and x(i) as calls. Write 2 * (a) to multiply and x[i] to index, "
        "and do not give a variable the name of a function, such as sum.",
    ),
    raises(
        TypeError,
        r"positional arguments? but|required positional argument",
        "wrong number of arguments",
        "Give each function exactly the arguments that its task lists, in that order.",
    ),
    raises(
        TypeError,
        "'tuple' and 'int'|'int' and 'tuple'|'tuple' object cannot be interpreted",
        "a shape is used as a number",
        ".shape is a tuple, such as (5,). The number of rows is .shape[0], or len(...).",
    ),
    raises(
        TypeError,
        "'(float|int)' object is not subscriptable",
        "a single number is indexed",
        "Square brackets work on arrays and lists. Take them off the plain number.",
    ),
    raises(
        TypeError,
        r"np.sum\(generator\)",
        "np.sum of a generator",
        "For `... for i in ...`, use Python's own sum, without np.",
    ),
    raises(
        AttributeError,
        "'NoneType' object has no attribute 'append'",
        "result of append is stored",
        ".append changes the list and returns None. Write it without `name =` in front.",
    ),
    raises(
        IndexError,
        "out of bounds|out of range",
        "index past the end",
        "An index is too large. Print the array's .shape, or the list's len: the row comes "
        "first, then the column, and both count from 0, so the last of m items is number m - 1.",
    ),
    raises(
        IndexError,
        "too many indices",
        "too many indices",
        "Print the array's .shape. A flat array takes one index, and a table takes two.",
    ),
    raises(
        IndexError,
        "only integers",
        "a value is used as an index",
        "`for v in x` gives you the values. For the positions, use `for i in range(len(x))`.",
    ),
    raises(
        ValueError,
        "setting an array element with a sequence",
        "an array is stored in a single entry",
        "One entry holds one number. If your value is an array with just one element, "
        "as_number(value) or value.item() takes the number out.",
    ),
    raises(
        ValueError,
        "broadcast|not aligned|mismatch in its core dimension",
        "shapes do not fit",
        "Print the .shape of each array in the line that fails. * pairs up equal shapes; "
        "@ needs as many columns on its left as rows on its right.",
    ),
]
