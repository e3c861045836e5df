"""Checks for 03-guided-tasks: the table and the design matrix."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from checks.compare import close, matches, numbers
from checks.diagnoses import shows, when
from checks.task import Answer, Requirement, Task

ROWS = 235
COLUMNS = ["income", "food"]


@cache
def households() -> np.ndarray:
    """The file's numbers: a row for each household, with its income and its food bill."""
    file = Path(__file__).resolve().parent.parent / "data" / "households.csv"
    return np.loadtxt(file, delimiter=",", skiprows=1)


def _whole_table(data: Any) -> bool:
    return list(data.columns) == COLUMNS and close(data, households())


def table_or_stand_in(data: Any) -> tuple[pd.DataFrame, int]:
    """Your table if it is right, or else ours; and its number of rows."""
    if not shows(_whole_table, data):
        data = pd.DataFrame(households().copy(), columns=COLUMNS)
    return data, ROWS


def _is_mean_of(value: Any, column: Any) -> bool:
    """Values balance round their mean."""
    return abs(np.sum(numbers(column) - numbers(value).item())) < 1e-6


def _food(answer: Answer) -> list[Any]:
    """The true column, and the student's own."""
    return [households()[:, 1], *([answer.data["food"]] if "food" in dir(answer.data) else [])]


LOADING = Task(
    "The table",
    ["data", "m", "mean_food"],
    [
        Requirement(
            "data: the whole file, with the columns income and food",
            1,
            lambda a: _whole_table(a.data),
        ),
        Requirement(
            "m: the number of households",
            0.5,
            lambda a: any(matches(a.m, len(column)) for column in _food(a)),
        ),
        Requirement(
            "mean_food: the mean of the food column",
            0.5,
            lambda a: any(_is_mean_of(a.mean_food, column) for column in _food(a)),
        ),
    ],
    [
        when(
            lambda a: a.data is not None and not isinstance(a.data, pd.DataFrame),
            "not a DataFrame",
            "Keep in `data` just what pandas' reader returns.",
        ),
        when(
            lambda a: len(a.data) == ROWS + 1,
            "header read as data",
            "The file's first line names the columns, and pandas expects that by default.",
        ),
        when(
            lambda a: len(a.data) < ROWS,
            "rows are missing",
            "Keep every row in `data`. Use .head() only to look at it, and skip no lines.",
        ),
        when(
            lambda a: a.data.shape[1] == 1,
            "only one column",
            "The columns are separated by commas, and neither is an index. Use the defaults.",
        ),
        when(
            lambda a: np.size(a.m) == 2 or matches(a.m, 2) or matches(a.m, 2 * ROWS),
            "m is not the number of rows",
            ".shape is (rows, columns) and .size counts cells. You want the rows alone.",
        ),
        when(
            lambda a: callable(a.mean_food),
            "method not called",
            "A method needs brackets after its name to do its work.",
        ),
        when(
            lambda a: (
                np.size(a.mean_food) == 2
                or _is_mean_of(a.mean_food, households()[:, 0])
                or _is_mean_of(a.mean_food, households())
            ),
            "not the food column",
            'Pick the column first, with data["food"], and take the mean of that.',
        ),
        when(
            lambda a: matches(a.mean_food, np.median(households()[:, 1])),
            "median for mean",
            "The 50% row of describe() is the median. The task asks for the mean.",
        ),
        when(
            lambda a: 1e-8 < abs(a.mean_food - households()[:, 1].mean()) < 0.005,
            "result is rounded",
            "Have pandas compute the mean; do not copy it from the screen.",
        ),
    ],
    show=lambda value: (
        f"a table of shape {value.shape}" if isinstance(value, pd.DataFrame) else repr(value)[:60]
    ),
)


def _own_or_true(answer: Answer, position: int, column: Any) -> bool:
    """Is this the file's column, or the one in the student's own `data`?"""
    return close(column, households()[:, position]) or close(column, answer.data.iloc[:, position])


def _is_array(value: Any, columns: int) -> bool:
    return isinstance(value, np.ndarray) and value.shape[1:] == (columns,)


DESIGN = Task(
    "The design matrix",
    ["X", "y"],
    [
        Requirement(
            "X: an array of shape (m, 2), with ones and then the incomes",
            1,
            lambda a: (
                _is_array(a.X, 2) and (a.X[:, 0] == 1).all() and _own_or_true(a, 0, a.X[:, 1])
            ),
        ),
        Requirement(
            "y: an array of shape (m, 1), with the food bills",
            1,
            lambda a: _is_array(a.y, 1) and _own_or_true(a, 1, a.y),
        ),
    ],
    [
        when(
            lambda a: any(isinstance(v, pd.DataFrame | pd.Series | list) for v in (a.X, a.y)),
            "not a numpy array",
            "Convert it with np.array(...), or with pandas' .to_numpy().",
        ),
        when(lambda a: a.X.size == ROWS, "no column of ones", "Put ones in front of the incomes."),
        when(
            lambda a: a.X.shape == (2, ROWS),
            "X is on its side",
            "X needs a row for each household. X.T swaps rows and columns.",
        ),
        when(
            lambda a: a.X.shape in [(2 * ROWS,), (2 * ROWS, 1)],
            "columns joined end to end",
            "The two columns must stand side by side.",
        ),
        when(
            lambda a: (a.X[:, 1] == 1).all(),
            "ones in the second column",
            "The ones come first, to meet theta[0].",
        ),
        when(
            lambda a: (a.X[:, 0] == 0).all(),
            "zeros for ones",
            "Zeros would wipe out the intercept. The first column holds ones.",
        ),
        when(
            lambda a: close(a.X[:, -1], households()[:, 1]) or close(a.y, households()[:, 0]),
            "feature and target mixed up",
            "Income goes into X. Food goes into y, and only there.",
        ),
        when(
            lambda a: a.y.size == ROWS and a.y.shape != (ROWS, 1),
            "y is not a column",
            "Give y the shape (m, 1). For .reshape, -1 means 'as many as it takes'.",
        ),
    ],
)


def loading_test(data: Any, m: Any, mean_food: Any) -> None:
    """Check Task 2."""
    LOADING.check(data=data, m=m, mean_food=mean_food)


def design_test(X: Any, y: Any, data: Any) -> None:
    """Check Task 4a."""
    DESIGN.check(X=X, y=y, data=data)
