"""Pictures for 01-cost-by-hand."""

import numpy as np
from matplotlib.axes import Axes
from numpy.polynomial import Polynomial

from utils import (
    BLUE,
    GREEN,
    GREY,
    PURPLE,
    RED,
    as_number,
    draw_misses,
    label,
    panels,
    show,
    slider,
)

SIZE = "Size x (100 sq ft)"
PRICE = "Price y (million rupees)"


def plot_houses(x: np.ndarray, y: np.ndarray, w: float | None = None) -> None:
    """The houses and, if a slope is given, that line with its errors."""
    (ax,) = panels(width=5.5)
    if w is None:
        ax.scatter(x, y, color=BLUE)
    else:
        draw_misses(ax, x, y, w * x)
        ax.plot([0, x.min()], [0, w * x.min()], color=RED)
        ax.legend(loc="upper left")
    ax.set(xlim=(0, 18), ylim=(0, 9))
    label(ax, SIZE, PRICE, "Five houses" if w is None else f"The line w = {w:g} and its errors")
    show(
        "Five houses as dots, with size across and price up. Larger ones tend to cost more."
        if w is None
        else f"The line with slope {w:g}, and a stick from each house to the line for its error."
    )


def plot_lines(x: np.ndarray, y: np.ndarray, lines: dict[str, tuple[float, float]]) -> None:
    """The houses and up to three lines, each given as name: (w, b)."""
    ends = np.array([0, 18])
    heights = [np.polyval(np.array(line, dtype=float).ravel(), ends) for line in lines.values()]
    (ax,) = panels(width=5.5)
    ax.scatter(x, y, color=BLUE, zorder=3, label="houses")
    looks = [(RED, "-"), (GREEN, "--"), (PURPLE, ":")]
    for name, height, (color, dashes) in zip(lines, heights, looks, strict=False):
        ax.plot(ends, height, dashes, color=color, label=name)
    ax.legend(loc="upper left")
    label(ax, SIZE, PRICE, "Which line fits best?")
    show(f"The five houses as dots, with {' and '.join(lines)}.")


def _parabola(costs: dict[float, float]) -> Polynomial:
    """Three points fix a parabola, so three costs give us all the others."""
    return Polynomial.fit(list(costs), list(map(as_number, costs.values())), 2)


def _draw_bowl(ax: Axes, bowl: Polynomial, low: float, high: float) -> None:
    slopes = np.linspace(low, high, 60)
    ax.plot(slopes, bowl(slopes), color=GREY)


def explore_bowl(x: np.ndarray, y: np.ndarray, costs: dict[float, float]) -> None:
    """A line beside the parabola through three {slope: cost} points, with a slider."""
    bowl, slopes = _parabola(costs), [step / 20 for step in range(-20, 41)]

    def draw(i: int) -> None:
        left, right = panels(2, width=4.6)
        draw_misses(left, x, y, slopes[i] * x)
        left.set_ylim(-18, 35)
        label(left, SIZE, PRICE, f"The line w = {slopes[i]:g}")
        _draw_bowl(right, bowl, slopes[0], slopes[-1])
        right.plot(list(costs), bowl(list(costs)), "s", color=GREEN, label="worked by hand")
        right.plot(slopes[i], bowl(slopes[i]), "o", color=RED, markersize=9, label="this line")
        right.legend(loc="upper center")
        label(right, "Slope w", "Cost J", f"Its cost: {bowl(slopes[i]):.2f}")

    slider(
        draw,
        "slope w",
        slopes,
        50,
        "Left: a line and its errors. Right: the cost against the slope, a bowl whose bottom "
        "is near w = 0.35.",
    )


def plot_step(costs: dict[float, float], before: float, after: float) -> None:
    """One step on the bowl, from the slope `before` to the slope `after`."""
    bowl, after = _parabola(costs), as_number(after)
    (ax,) = panels(width=5.5)
    _draw_bowl(ax, bowl, min(after, 0) - 0.2, max(after, before) + 0.2)
    start, end = (before, bowl(before)), (after, bowl(after))
    ax.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": RED, "shrinkB": 5})
    ax.plot(*start, "s", color=BLUE, label="before")
    ax.plot(*end, "o", color=GREEN, label="after")
    ax.legend(loc="upper center")
    label(ax, "Slope w", "Cost J", f"Your step takes the cost from {start[1]:.2f} to {end[1]:.2f}")
    show(f"An arrow on the bowl of the cost, from the slope {before:g} to {after:.2f}.")
