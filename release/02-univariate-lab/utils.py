"""Helpers for the notebooks: loading data, drawing, and waiting for unfinished exercises.

The pictures are drawn by the files in the folder plots/, one for each assignment.
"""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from plots.by_hand import explore_bowl, plot_houses, plot_lines, plot_step
from plots.guided import plot_matrix_product
from plots.lab import explore_slopes, plot_cities, plot_descent, plot_downhill, plot_three_cities
from plots.normal_equation import (
    explore_rates,
    plot_curves,
    plot_misses_by_degree,
    plot_portland,
    plot_projection,
    plot_three_rates,
    plot_valleys,
    plot_work,
)
from plots.workshop import (
    plot_each_feature,
    plot_price_histogram,
    plot_ranges,
    plot_residuals,
    plot_score_idea,
    plot_steps_downhill,
    plot_training,
    plot_two_tasks,
)

__all__ = [
    "DATA",
    "as_number",
    "explore_bowl",
    "explore_rates",
    "explore_slopes",
    "load_data",
    "needs",
    "plot_cities",
    "plot_curves",
    "plot_descent",
    "plot_downhill",
    "plot_each_feature",
    "plot_houses",
    "plot_lines",
    "plot_matrix_product",
    "plot_misses_by_degree",
    "plot_portland",
    "plot_price_histogram",
    "plot_projection",
    "plot_ranges",
    "plot_residuals",
    "plot_score_idea",
    "plot_step",
    "plot_steps_downhill",
    "plot_three_cities",
    "plot_three_rates",
    "plot_training",
    "plot_two_tasks",
    "plot_valleys",
    "plot_work",
]

DATA = Path(__file__).resolve().parent / "data"


@contextmanager
def needs(exercise: str, meanwhile: str = "") -> Iterator[None]:
    """Run the indented code, and if it fails, say which exercise it is waiting for."""
    try:
        yield
    except Exception:
        advice = "Once that is right, run the cells from there to here."
        print(f"This cell needs {exercise}. {advice} {meanwhile}".strip())


def as_number(value: Any) -> float:
    """A plain float, from a number or from an array that holds just one."""
    return float(np.asarray(value).item())


def load_data(path: str | Path = DATA / "cities.csv") -> tuple[np.ndarray, np.ndarray]:
    """Return x (population, in 10,000s) and y (profit, in $10,000s), each of shape (m,).

    Without a path you get the lab's 97 simulated cities. A file of your own, of up to
    10 MB, needs two columns of numbers, x and then y, with or without a header. If the
    header names "population" and "profit", those are used wherever they stand.
    """
    rows = _read_rows(Path(path))
    first = next(line for line, cells in rows.items() if any(map(_NUMBER.fullmatch, cells)))
    above = [cells for line, cells in rows.items() if line < first]
    header = [name.lower() for name in above[-1]] if above else []
    named = [i for word in ("population", "profit") for i, n in enumerate(header) if word in n]
    columns, width = (named, len(header)) if len(set(named)) == 2 else ([0, 1], 2)

    pairs = []
    for line, cells in list(rows.items())[len(above) :]:
        pair = [cells[i] for i in columns if i < len(cells)]
        if len(cells) > width or len(pair) != 2 or not all(map(_NUMBER.fullmatch, pair)):
            raise ValueError(
                f"{path}, line {line}: expected two plain numbers, x and y, but found {cells}. "
                "Correct or delete that line."
            )
        pairs.append(pair)

    with_comma = [cell for pair in pairs for cell in pair if "," in cell]
    if with_comma and (
        any("." in cell for pair in pairs for cell in pair)
        or all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for cell in with_comma)
    ):
        raise ValueError(
            f"{path}: the comma in {with_comma[0]} could mark decimals or thousands. "
            "Save the numbers with decimal points and no thousands separators."
        )
    x, y = np.array([[float(cell.replace(",", ".")) for cell in pair] for pair in pairs]).T
    return x.copy(), y.copy()


_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?")


def _read_rows(path: Path) -> dict[int, list[str]]:
    """The cells of each line that is not empty, by line number."""
    if path.stat().st_size > 10_000_000:
        raise ValueError(f"{path} is larger than 10 MB. Use a sample of its rows.")
    lines = path.read_text(encoding="utf-8-sig", errors="replace").replace("−", "-").splitlines()
    for separator in ";\t|, ":
        rows = {}
        for number, line in enumerate(lines, start=1):
            cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
            cells = [cell.strip() for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows[number] = cells
        if any(sum(bool(_NUMBER.fullmatch(c)) for c in cells) > 1 for cells in rows.values()):
            return rows
    raise ValueError(f"{path} has no line with two plain numbers. Save it as CSV (UTF-8).")
