"""What Python's errors mean, in a function or in a cell, and where they came from."""

import re
import traceback
from collections.abc import Sequence

import numpy as np

from checks.result import Mistake

# The pattern of an error, the mistake's name, and the next step.
ERRORS = [
    (
        "^UnboundLocalError",
        "variable has no starting value",
        "A name is read before it has a value. Give a running total its first value before the "
        "loop, and check that every branch of an `if` sets what you use after it.",
    ),
    (
        "^NameError",
        "unknown name",
        "Your code uses a name that does not exist. Check its spelling, and that "
        "the line or cell that defines it has run.",
    ),
    (
        r"bitwise_xor|for \^",
        "^ used for a power",
        "In Python a power is written with two stars: 3 ** 2 is 9.",
    ),
    (
        "is not callable",
        "a value is called like a function",
        "Python reads 2(a), x(i) and x.shape() as calls. Write 2 * (a), x[i] and x.shape, "
        "and do not give a variable the name of a function, such as sum.",
    ),
    (
        "(function|method|Dispatcher|ufunc)' object is not subscriptable",
        "a function is given square brackets",
        "A call takes round brackets: np.ones(5), and np.array([1, 2]) for a list.",
    ),
    (
        "Field elements must be|array\\(\\) takes from",
        "an array is not given as one list",
        "np.array takes one list. For a table, that is a list of rows: np.array([[1], [2]]).",
    ),
    (
        "inhomogeneous shape",
        "rows of different lengths",
        "Each row of an array needs the same shape. Print the pieces that you put together.",
    ),
    (
        "only integer scalar arrays",
        "an array where a whole number belongs",
        "range, a size and a list's index each take one number. Arrays to join go into one list.",
    ),
    (
        r"InvalidIndexError|key of type tuple|Multi-dimensional indexing|^KeyError: \(slice",
        "a pandas table is indexed like an array",
        'Pick a column by its name, table["name"], or turn it into an array with .to_numpy().',
    ),
    (
        "with string dtype|Could not convert string .* to numeric",
        "a column holds text",
        "Look at the table's .head(). Was the file's header read as a row, or is this another "
        "column than you meant?",
    ),
    (
        "Unknown projection",
        "the axes are not 3-D",
        'Write projection="3d", with a small d.',
    ),
    (
        "levels must be increasing",
        "contour levels out of order",
        "After x, y and the heights, give levels= a count or a rising list of heights.",
    ),
    (
        "Singular matrix",
        "a singular matrix is inverted",
        "Its columns repeat one another. Are there two of ones, or is a transpose misplaced?",
    ),
    (
        r"stack\w*\(\) takes 1 positional",
        "arrays not given as one list",
        "The functions that join arrays take one list: np.hstack([a, b]), with square brackets.",
    ),
    (
        "return arrays must be of ArrayType",
        "one argument too many",
        "np.square, np.sqrt and np.abs take just the array. For other powers, write a ** n.",
    ),
    (
        "as a data type",
        "shape given as two arguments",
        "A shape is one argument, in brackets of its own: np.ones((3, 1)).",
    ),
    (
        "positional arguments? but|required positional argument",
        "wrong number of arguments",
        "The error names a function. Give it just the arguments that its task or its help lists.",
    ),
    (
        "unexpected keyword",
        "no argument of that name",
        "The error names a function. Spell the argument as that function's `def` or help does.",
    ),
    (
        "'tuple' and '(int|float)'|'[\\w.]+' and 'tuple'|'tuple' object cannot be interpreted",
        "a shape is used as a number",
        "A tuple, such as the .shape (5,), is no number. The number of rows is .shape[0].",
    ),
    (
        "float(64)?' object cannot be interpreted as an integer",
        "a decimal is used as a count",
        "range and shapes take whole numbers. Is it the right variable? And / gives a decimal.",
    ),
    (
        "'(float|int|numpy.float64)' object is not subscriptable|index to scalar variable",
        "a single number is indexed",
        "Square brackets work on arrays and lists. Take them off the plain number.",
    ),
    (
        "'(int|float|numpy.float64)' object is not iterable",
        "a single number is looped over",
        "`for` and `sum` need several values. To count up to m, write range(m).",
    ),
    (
        "'(builtin_function_or_method|method|function)'",
        "function not called",
        "A function or method needs round brackets after its name to do its work: x.mean().",
    ),
    (
        r"np.sum\(generator\)",
        "np.sum of a generator",
        "For `... for i in ...`, use Python's own sum, without np.",
    ),
    (
        "'Axes' object has no attribute '(plot_surface|plot_wireframe|set_zlabel)",
        "the axes are not 3-D",
        'Make them with add_subplot(projection="3d").',
    ),
    (
        "has no attribute '[xyz]label'|pyplot' has no attribute 'set_",
        "plt and ax mixed up",
        "Write plt.xlabel(...), but ax.set_xlabel(...). For z there is only ax.set_zlabel(...).",
    ),
    (
        "'NoneType' object has no attribute 'append'",
        "result of append is stored",
        ".append changes the list and returns None. Write it without `name =` in front.",
    ),
    (
        "^AttributeError: (?!'NoneType)",
        "no such function or method",
        "Check the spelling of the name after the dot, and that it belongs to what is before it.",
    ),
    (
        "^IndexError.*(out of bounds|out of range)",
        "index past the end",
        "An index is too large. Print the array's .shape, or the list's len: the row comes "
        "first, then the column, and both count from 0, so the last of m items is number m - 1.",
    ),
    (
        "too many indices|^AxisError",
        "too many indices",
        "Print the array's .shape. A flat array has one index (axis 0), and a table has two.",
    ),
    (
        "^IndexError: (only integers|arrays used as indices)",
        "a value is used as an index",
        "`for v in x` gives you the values. For the positions, use `for i in range(len(x))`.",
    ),
    (
        "array element with a sequence|array with ndim > 0 to a scalar|converted to Python scalars",
        "an array is used as one number",
        "One entry, float(...) and math's functions each take one number. If your array has just "
        "one element, value.item() takes the number out.",
    ),
    (
        "truth value of an array",
        "an array is used as a condition",
        "`if` needs one True or False. To ask whether an array was given, write `is None`.",
    ),
    (
        "same number of dimensions|must match exactly",
        "arrays do not fit together",
        "Arrays that stand side by side need as many rows as each other. np.hstack joins tables, "
        "such as np.ones((m, 1)); np.column_stack takes flat arrays too.",
    ),
    (
        "not aligned|mismatch in its core dimension|not have enough dimensions",
        "shapes do not fit",
        "A matrix product needs as many columns on its left as rows on its right. Compare the "
        "shapes in the line that fails: which of them is not what the task's formula needs?",
    ),
    (
        "x and y must (have|be the) same|All arrays must be of the same length",
        "x and y differ in length",
        "A plot needs one x for each y. Print both shapes; range(1, n) has n - 1 numbers.",
    ),
    (
        r"must match number of (columns|rows) in z|Shapes of [xy] .* and z",
        "the grid does not fit its axes",
        "Give the values across first, one for each column, then those up, one for each row, "
        "and then the grid as it is.",
    ),
    (
        "shape mismatch: objects cannot be broadcast|Z must be 2-dim|Input z must be 2D",
        "a grid is needed",
        "x, y and the heights must be tables of one shape. np.meshgrid makes the first two.",
    ),
    (
        "could not broadcast input array|non-broadcastable output",
        "a value does not fit its place",
        "If the line stores something, with =, += or -=, both sides need the same shape. If it "
        "calls a function, check the arguments against that function's help.",
    ),
    (
        "broadcast",
        "shapes do not fit",
        "+, - and * work entry by entry, so both sides need the same shape. Compare the shapes "
        "in the line that fails. For a matrix product, write @.",
    ),
    (
        "cannot reshape",
        "reshaped to another size",
        ".reshape keeps the number of entries. Write -1 for the size that depends on the data.",
    ),
    (
        "boolean index did not match",
        "True and False do not line up",
        "To pick rows with True and False, you need one for each row of that very array.",
    ),
    (
        "need at least one array|zero-size array|(is an )?empty (sequence|iterable)",
        "nothing to work on",
        "The list or array is empty here. Print it: is that right for this input?",
    ),
    (
        "Integers to negative integer powers",
        "** -1 is no inverse",
        "It works entry by entry. A matrix's inverse is np.linalg.inv(A).",
    ),
    (
        "Cannot cast ufunc",
        "decimals stored in integers",
        "+=, -= and /= write into the old array, which holds integers. Write a = a - b.",
    ),
    (
        "values to unpack|cannot unpack",
        "names and values do not pair up",
        "`a, b = ...` needs just as many values on the right as names on the left.",
    ),
    (
        "'list' and|and 'list'|can only concatenate list|can't multiply sequence|list indices",
        "a list is used as an array",
        "A list cannot do arithmetic, and takes one whole number as index. Use np.array(...).",
    ),
    (
        "'range' and|and 'range'",
        "a range is used as an array",
        "range cannot do arithmetic. np.arange can.",
    ),
    (
        "NoneType",
        "None is used as a value",
        "Something here is None: a default, or the result of .append, .sort or a function that "
        "has no `return`.",
    ),
    (
        r"has no len\(\)|len\(\) of unsized",
        "the length of a single number",
        "len counts the entries of a list or an array, and this is just one number.",
    ),
    (
        "^ZeroDivisionError",
        "division by zero",
        "Print what you divide by, for the input shown. Should it be able to be 0?",
    ),
    (
        "^FileNotFoundError",
        "no file of that name",
        "Copy the path from the task, with its folder, and with / between the two.",
    ),
    (
        "^KeyError",
        "no column or key of that name",
        "Spell it as the table does, capitals included. By position, pandas needs .iloc[...].",
    ),
    (
        "^(ModuleNotFound|Import)Error",
        "no such library",
        "Check the spelling of the import. The notebook's first cell imports all that you need.",
    ),
    (
        "^RecursionError",
        "the function calls itself",
        "Use another name for the function that you mean to call.",
    ),
    (
        "^(Deprecation|Future)Warning",
        "works only in older libraries",
        "The marking has newer libraries, which refuse this. The error says what to write instead.",
    ),
]
# These say how a slip shows. The slip itself may be on any line before.
SYMPTOMS = {
    "shapes do not fit",
    "index past the end",
    "too many indices",
    "arrays do not fit together",
    "a value does not fit its place",
    "an array is used as one number",
    "a single number is indexed",
    "a single number is looped over",
    "a shape is used as a number",
    "True and False do not line up",
    "reshaped to another size",
    "nothing to work on",
    "division by zero",
}


def matches_error(pattern: str, error: BaseException) -> bool:
    """Does the pattern occur in "ItsType: its message"?"""
    return bool(re.search(pattern, f"{type(error).__name__}: {error}"))


def explain(error: BaseException, own: Sequence[tuple[str, str, str]] = ()) -> Mistake | None:
    """The mistake behind an error. An exercise's `own` patterns are tried first."""
    known = (row for row in [*own, *ERRORS] if matches_error(row[0], error))
    return next((Mistake(name, next_step) for _, name, next_step in known), None)


def error_facts(error: BaseException) -> list[tuple[str, str]]:
    """The error, the notebook's line that was running, and the shapes of the arrays in it."""
    facts = [("Error:", f"{type(error).__name__}: {' '.join(str(error).split())}"[:300])]
    steps = traceback.walk_tb(error.__traceback__)
    ours = [step for step in steps if step[0].f_globals.get("__name__") == "__main__"]
    if ours and (line := traceback.StackSummary.extract(iter(ours[-1:]))[0].line):
        values = {name: ours[-1][0].f_locals.get(name) for name in re.findall(r"\w+", line)}
        shapes = [f"{name} {v.shape}" for name, v in values.items() if isinstance(v, np.ndarray)]
        facts += [("In:", line), *[("Shapes:", ", ".join(shapes))] * bool(shapes)]
    return facts
