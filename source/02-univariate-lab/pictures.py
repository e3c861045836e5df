"""Pictures for 02-univariate-lab."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from utils import BLUE, GREEN, GREY, RED, draw_misses, label, panels, show, slider, smooth_bowl

POPULATION = "Population (10,000 people)"
PROFIT = "Profit ($10,000)"


def plot_cities(x: np.ndarray, y: np.ndarray, predictions: np.ndarray | None = None) -> None:
    """The cities as dots and, if given, a line through the model's predictions."""
    (ax,) = panels(width=6)
    ax.scatter(x, y, s=18, color=BLUE, label="one city")
    if predictions is not None:
        ends = [x.argmin(), x.argmax()]
        ax.plot(x[ends], predictions[ends], color=RED, label="your model")
    ax.legend(loc="upper left")
    label(ax, POPULATION, PROFIT, "Profit against population")
    show(
        "Profit against population, one dot for each city. "
        + (
            "Most cities are small, and the dots rise to the right."
            if predictions is None
            else "The fitted line rises through the middle of the dots."
        )
    )


def plot_three_cities() -> None:
    """The worked example: three cities, a line, and its three errors."""
    (ax,) = panels(height=3)
    x, y, predictions = [1, 2, 3], [2, 7, 6], [3, 5, 7]
    draw_misses(ax, x, y, predictions)
    for position, text in zip([(1, 2.3), (2, 5.9), (3, 6.3)], ["+1", "−2", "+1"], strict=True):
        ax.annotate(text, position, xytext=(6, 0), textcoords="offset points")
    ax.set(xlim=(0.7, 3.4), ylim=(0, 8), xticks=x)
    ax.legend(loc="lower right")
    label(ax, POPULATION, PROFIT, "The line w = 2, b = 1 and its errors")
    show("Three cities and the line 2x + 1, which misses them by +1, −2 and +1.")


def explore_slopes(
    x: np.ndarray, y: np.ndarray, slopes: Sequence[float], costs: Sequence[float]
) -> None:
    """A line through the origin beside its cost, with a slider for its slope."""
    heights = np.ravel(costs)

    def draw(i: int) -> None:
        left, right = panels(2, width=4.6)
        draw_misses(left, x, y, slopes[i] * x)
        left.set_ylim(y.min() - 3, y.max() + 8)
        label(left, POPULATION, PROFIT, f"The line with w = {slopes[i]:g}, b = 0")
        right.plot(slopes, heights, color=GREY)
        right.plot(slopes[i], heights[i], "o", color=RED, markersize=9)
        label(right, "Slope w", "Cost J", f"Its cost: {heights[i]:.2f}")

    slider(
        draw,
        "slope w",
        slopes,
        3 * len(slopes) // 4,
        "Left: the cities, a line and its errors. Right: the cost against the slope, a bowl "
        "whose bottom is near w = 0.8.",
    )


def plot_downhill() -> None:
    """A bowl, and which way its slope tells us to move on either side."""
    (ax,) = panels(width=6, height=3)
    w = np.linspace(-1, 3, 41)
    ax.plot(w, 1 + (w - 1) ** 2, color=GREY)
    for side, text in [(-1, "slope below 0:\nincrease w"), (1, "slope above 0:\ndecrease w")]:
        here = 1 + 1.5 * side
        ax.plot([here - 0.4 * side, here + 0.4 * side], [2.05, 4.45], color=RED)
        ax.plot(here, 3.25, "o", color=RED)
        ax.annotate("", (here - 0.8 * side, 3.25), (here, 3.25), arrowprops={"arrowstyle": "->"})
        ax.text(here - 0.65 * side, 3.6, text, ha="center")
    ax.text(1, 0.4, "slope 0: the lowest cost", ha="center")
    ax.set_ylim(0, 5.2)
    label(ax, "w", "Cost J", "Downhill is against the slope")
    show(
        "A bowl. On each side an arrow points inwards, against the slope, towards the lowest cost."
    )


def plot_descent(
    path: ArrayLike, history: ArrayLike, ws: ArrayLike, bs: ArrayLike, costs: ArrayLike
) -> None:
    """The cost after each step, and the path of (w, b) over the contours of the cost."""
    steps, heights = np.array(path, dtype=float), np.array(history, dtype=float).ravel()
    across, up, bowl = smooth_bowl(ws, bs, costs)
    left, right = panels(2, width=4.8, height=3.8)
    left.plot(np.arange(1, len(heights) + 1), heights, color=RED)
    label(left, "Step", "Cost J", "The cost after each step")

    levels = bowl.min() + np.array([0.05, 0.3, 1, 3, 10, 30])
    contours = right.contour(across, up, bowl, levels, colors=GREY, linewidths=0.7)
    right.clabel(contours, fmt="%.1f", fontsize=8)
    right.plot(*steps.T, color=RED)
    right.plot(*steps[0], "s", color=BLUE, label="start")
    right.plot(*steps[-1], "o", color=GREEN, label=f"after {len(heights)} steps")
    right.set(xlim=(across[0], across[-1]), ylim=(up[0], up[-1]))
    right.legend(loc="lower left", framealpha=1)
    label(right, "Slope w", "Intercept b", "The path, on a map of the cost")
    show(
        "Left: the cost falls from 6.7 to 4.5 and levels off. Right: the path drops into a "
        "long, narrow valley, and then creeps along it."
    )
