"""What all the notebooks share: loading data, and the look of the pictures.

Each assignment's own pictures are in pictures.py, beside its notebook.
"""

import csv
import html
import os
import re
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import HTML, DisplayHandle, display
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

DATA = Path(__file__).resolve().parent / "data"

# From Okabe and Ito's palette, which stays distinct with every common colour blindness.
BLUE = "#0072B2"  # data
ORANGE = "#E69F00"
RED = "#D55E00"  # the model
GREEN = "#009E73"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
GREY = "#666666"  # errors and contours


def as_number(value: Any) -> float:
    """A plain float, from a number or from an array that holds just one."""
    return float(np.asarray(value).item())


def load_data(path: str | Path = DATA / "cities.csv") -> tuple[np.ndarray, np.ndarray]:
    """Return x (population, in 10,000s) and y (profit, in $10,000s), each of shape (m,).

    Without a path you get the lab's 97 simulated cities. A file of your own needs two
    columns of numbers, x and then y, with or without a header. If the header names
    "population" and "profit", those are used wherever they stand.
    """
    advice = "Save it as CSV (UTF-8): the header population,profit and then rows like 6.5,-1.25"
    try:
        rows = _read_rows(Path(path))
    except (csv.Error, UnicodeError) as error:
        raise ValueError(f"{path} cannot be read as a table ({error}). {advice}") from None

    first = rows[min(rows)]
    if first == ["0", "1"]:  # what pandas writes for columns that have no names
        raise ValueError(f"{path} starts with 0 and 1: is that a header or a city? {advice}")
    has_header = len(rows) > 1 and not any(re.match(r"[-+.]*\d", cell) for cell in first)
    header = rows.pop(min(rows)) if has_header else []
    named = [i for word in ("population", "profit") for i, n in enumerate(header) if word in n]
    columns, width = (named, len(header)) if len(set(named)) == 2 else ([0, 1], 2)

    pairs = []
    for line, cells in rows.items():
        try:
            pair = [float(cells[column]) for column in columns]
        except (ValueError, IndexError):
            pair = [np.nan]
        if len(cells) > width or not np.isfinite(pair).all():
            raise ValueError(f"{path}, line {line}: {cells} is not two plain numbers. {advice}")
        pairs.append(pair)
    x, y = np.array(pairs).T
    return x.copy(), y.copy()


def _read_rows(path: Path) -> dict[int, list[str]]:
    """The cells of each line that is not empty, by line number."""
    lines = path.read_text(encoding="utf-8-sig").lower().rstrip().splitlines() or [""]
    sniffer = csv.Sniffer()
    sniffer.preferred = [";", "\t", "|", ",", " "]  # in 6,5;7 the comma is no separator
    separator = sniffer.sniff(lines[-1].strip(), "".join(sniffer.preferred)).delimiter
    reader = csv.reader(map(str.strip, lines), delimiter=separator, skipinitialspace=True)
    rows = {line: cells for line, cells in enumerate(reader, start=1) if any(cells)}
    if not rows:
        raise csv.Error("it is empty")
    return rows


def panels(columns: int = 1, width: float = 5.0, height: float = 3.5, **options: Any) -> list[Axes]:
    """A new figure with a row of panels, each `width` by `height` inches."""
    size = (columns * width, height)
    figure, axes = plt.subplots(1, columns, figsize=size, squeeze=False, **options)
    figure.subplots_adjust(wspace=0.28, bottom=0.15)
    return list(axes[0])


def label(ax: Axes, x: str, y: str, title: str = "") -> None:
    """Label a panel's axes, and take away the half of its frame that says nothing."""
    ax.set(xlabel=x, ylabel=y)
    ax.set_title(title, loc="left", fontsize=11)
    ax.spines[["top", "right"]].set_visible(False)


def draw_misses(ax: Axes, x: ArrayLike, y: ArrayLike, predictions: ArrayLike) -> None:
    """The data as dots, the predictions as a line, and each miss as a stick between them."""
    ax.vlines(x, y, predictions, color=GREY, linewidth=0.9, label="errors")
    order = np.argsort(x)
    ax.plot(np.take(x, order), np.take(predictions, order), color=RED, label="line")
    ax.scatter(x, y, s=18, color=BLUE, zorder=3, label="data")


def smooth_bowl(
    across: ArrayLike, up: ArrayLike, heights: ArrayLike, points: int = 90
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fill in a coarse grid of a bowl's heights (one row for each value of `up`).

    Every slice through the bowl is a parabola, so a few heights fix all the rest.
    """
    fine = []
    grid = np.asarray(heights, dtype=float).reshape(np.size(up), np.size(across))
    for values in (np.asarray(up, dtype=float), np.asarray(across, dtype=float)):
        fine.append(np.linspace(values.min(), values.max(), points))
        grid = (np.vander(fine[-1], 3) @ np.polyfit(values, grid, 2)).T
    return fine[1], fine[0], grid


def show(description: str, place: DisplayHandle | None = None) -> None:
    """Show the current figure, or put it in an earlier one's `place`.

    The description is its alternative text. JupyterLab does not read that out, so it also
    stands under the picture.
    """
    figure = plt.gcf()
    plt.close(figure)
    alternative = {"image/png": {"alt": description}}
    if place:
        place.update(figure, metadata=alternative)
    else:
        display(figure, metadata=alternative)
        _caption(description)


def _caption(description: str, more: str = "") -> None:
    if "NBGRADER_EXECUTION" not in os.environ:
        display(HTML(f"<small>{html.escape(description)}</small>{more}"))


# A saved notebook keeps no slider, and JupyterLab puts an error in its place. This hides that.
_NO_ERROR = """<style class="above-slider">
.jp-OutputArea-child:has(.above-slider) + * .jupyter-widgets.jp-OutputArea-output:not(:has(*))
{ display: none }</style>"""


def slider(
    draw: Callable[[int], None], name: str, values: Sequence[float], start: int, description: str
) -> None:
    """Let the reader choose among `values`. `draw(i)` makes the figure for `values[i]`.

    The picture is an ordinary output, so it is still there when a saved notebook is opened.
    """
    draw(start)
    if "NBGRADER_EXECUTION" in os.environ or find_spec("ipywidgets") is None:
        show(description)
        return
    import ipywidgets

    def redraw(change: Any) -> None:
        draw(change.new)
        show(description, place)

    place = display(HTML(""), display_id=True)
    show(description, place)
    _caption(f"{description} If the slider below is missing, run this cell again.", _NO_ERROR)
    control = ipywidgets.SelectionSlider(
        options=[(f"{value:g}", position) for position, value in enumerate(values)],
        value=start,
        description=name,
        continuous_update=False,
        style={"description_width": "initial"},
        layout={"width": "32em"},
    )
    control.observe(redraw, "value")
    display(control)
