"""The look that all the pictures share."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

# From Okabe and Ito's palette, which stays distinct with every common colour blindness.
BLUE = "#0072B2"  # data
ORANGE = "#E69F00"
RED = "#D55E00"  # the model
GREEN = "#009E73"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
GREY = "#666666"  # errors and contours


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
    grid = np.asarray(heights, dtype=float)
    for values in (np.asarray(up, dtype=float), np.asarray(across, dtype=float)):
        fine.append(np.linspace(values.min(), values.max(), points))
        grid = (np.vander(fine[-1], 3) @ np.polyfit(values, grid, 2)).T
    return fine[1], fine[0], grid
