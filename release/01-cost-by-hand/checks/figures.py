"""What a figure holds: its dots, lines, surfaces, contours and labels, as plain numbers.

pyplot, Axes methods, pandas and seaborn all end in the same matplotlib objects, so it
does not matter which of them drew it. Colours, sizes and styles are never looked at.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.lines import AxLine
from mpl_toolkits.mplot3d.art3d import Line3DCollection, Poly3DCollection


@dataclass
class Panel:
    """One set of axes. Every array has a row for each point."""

    labels: list[str]  # of the x and y axes and, in three dimensions, of the z axis
    dots: list[np.ndarray] = field(default_factory=list)  # points with a marker
    lines: list[np.ndarray] = field(default_factory=list)  # points joined up
    surfaces: list[np.ndarray] = field(default_factory=list)  # corners, as x, y, z
    contours: list[tuple[np.ndarray, list[np.ndarray]]] = field(default_factory=list)

    @property
    def empty(self) -> bool:
        return not (self.dots or self.lines or self.surfaces or self.contours)


def read_panels(drawing: Any) -> list[Panel] | None:
    """The panels with something in them, or None if `drawing` leads to no figure.

    It may be a figure, a part of one (Axes, a line), a seaborn grid, or a list of those.
    """
    try:
        while isinstance(drawing, list | tuple | np.ndarray):
            drawing = drawing[0]
        figure = drawing if isinstance(drawing, Figure) else drawing.figure
        all_axes = [ax for ax in figure.axes if ax.get_label() != "<colorbar>"]
    except (AttributeError, IndexError, TypeError):
        return None
    return [panel for panel in map(_read_panel, all_axes) if not panel.empty]


def summarise(drawing: Any) -> str:
    """What the check found in a figure, in words."""
    panels = read_panels(drawing)
    if not panels:
        return "something that is not a figure" if panels is None else "an empty figure"
    panel = panels[0]
    things = [f"{len(dots)} dots" for dots in panel.dots[:3]]
    things += [f"a line through {len(line)} points" for line in panel.lines[:3]]
    things += ["a surface"] * len(panel.surfaces[:3])
    things += [f"{len(curves)} contours" for _, curves in panel.contours[:3]]
    return f"a figure with {', '.join(things)}, and the labels {panel.labels}"


def same_points(points: np.ndarray, x: Any, y: Any) -> bool:
    """Are these the points (x, y), in any order?"""
    wanted = np.column_stack([np.ravel(x), np.ravel(y)]).astype(float)
    if points.shape != wanted.shape:
        return False
    ours, theirs = (p[np.lexsort(p.round(9).T)] for p in (points, wanted))
    return np.allclose(ours, theirs, rtol=1e-6, atol=1e-9)


def _read_panel(ax: Any) -> Panel:
    solid = ax.name == "3d"
    labels = [ax.get_xlabel(), ax.get_ylabel(), *([ax.get_zlabel()] if solid else [])]
    panel = Panel([text.strip() for text in labels])
    for line in ax.get_lines():
        points = _endless(line) if isinstance(line, AxLine) else _points(line.get_xydata())
        if len(points) and str(line.get_marker()).strip().lower() not in ("none", ""):
            panel.dots.append(points)
        if len(points) > 1 and line.get_linestyle() != "None":
            panel.lines.append(points)
    for drawn in ax.collections:
        if isinstance(drawn, ContourSet):
            paths = [_points(path.vertices) for path in drawn.get_paths()]
            panel.contours.append((np.array(drawn.levels), [p for p in paths if len(p)]))
        elif isinstance(drawn, Poly3DCollection | Line3DCollection):
            panel.surfaces.append(_corners(drawn))
        elif isinstance(drawn, PathCollection) and len(points := _points(drawn.get_offsets())):
            panel.dots.append(points)
    return panel


def _points(values: Any) -> np.ndarray:
    return np.asarray(values, dtype=float).reshape(-1, 2)


def _endless(line: Any) -> np.ndarray:
    """Two points on a line drawn with axline."""
    first, second = line.get_xy1(), line.get_xy2()
    return _points([first, np.add(first, [1, line.get_slope()]) if second is None else second])


def _corners(surface: Any) -> np.ndarray:
    """matplotlib has no public way to read these back."""
    if isinstance(surface, Line3DCollection):
        return np.concatenate([np.reshape(wire, (-1, 3)) for wire in surface._segments3d])
    if hasattr(surface, "_vec"):  # where matplotlib kept them up to version 3.10
        return np.asarray(surface._vec)[:3].T
    faces = np.asarray(surface._faces)
    return faces[~np.broadcast_to(surface._invalid_vertices, faces.shape[:2])]
