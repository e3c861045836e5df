"""Checks for 03-guided-tasks: the plots, judged by what they hold and not by their looks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from checks.compare import close, numbers
from checks.diagnoses import Diagnosis, shows, when
from checks.figures import Panel, read_panels, same_points, summarise
from checks.guided_data import ROWS, households
from checks.task import Answer, Requirement, Task

Sign = Callable[[Panel, Answer], Any]


class Plot:
    """A figure to store under `name`: what it must show, and what its axes measure."""

    def __init__(
        self,
        name: str,
        contents: dict[str, Sign],
        axes: list[str],
        mistakes: list[tuple[Sign, str, str]],
        subject: str = "plot",
    ) -> None:
        """`axes` holds a word that belongs in each axis label, and so in none of the others."""
        self.name = name

        def drawn(panel: Panel, answer: Answer) -> bool:
            return any(shows(lambda sign: sign(panel, answer), sign) for sign in contents.values())

        def crossed(panel: Panel, answer: Answer) -> bool:
            across, up = (text.lower() for text in panel.labels[:2])
            return axes[1] in across and axes[0] in up and axes[0] not in across

        def labelled(panel: Panel, answer: Answer) -> bool:
            return all(panel.labels) and drawn(panel, answer) and not crossed(panel, answer)

        requirements = [Requirement(what, 1, _somewhere(sign)) for what, sign in contents.items()]
        with_labels = f"the right {subject}, with a label on each axis"
        requirements.append(Requirement(with_labels, 1, _somewhere(labelled)))
        complete = [need.holds for need in requirements[:-1]]
        self.task = Task(
            name,
            [name],
            requirements,
            [
                when(
                    lambda a: a.panels is None,
                    "not a figure",
                    f"Begin with {name} = plt.figure(), and then draw.",
                ),
                when(
                    lambda a: not a.panels,
                    "nothing drawn",
                    f"{name} is empty. Draw after you create it and before plt.show(). "
                    "With pandas, store what its plot method returns.",
                ),
                *[_unless(complete, *mistake) for mistake in mistakes],
                when(_somewhere(crossed), "labels swapped", "Exchange the x and y labels."),
                when(
                    _somewhere(lambda panel, a: drawn(panel, a) and not all(panel.labels)),
                    "an axis has no label",
                    "Say what each axis shows, for instance with plt.xlabel or ax.set_xlabel.",
                ),
            ],
            praise="A reader could follow that.",
            show=summarise,
        )

    def check(self, figure: Any, **given: Any) -> None:
        """The inline check. `given` holds the values that the figure should show."""
        self.task.check(**{self.name: figure}, panels=read_panels(figure), **given)

    def grade(self, figure: Any, **given: Any) -> float:
        """The marking: a point for each thing to show, and one for the labels."""
        return self.task.grade(**{self.name: figure}, panels=read_panels(figure), **given)


def _somewhere(sign: Sign) -> Callable[[Answer], bool]:
    return lambda a: any(shows(lambda panel: sign(panel, a), panel) for panel in a.panels)


def _unless(complete: list[Any], sign: Sign, name: str, next_step: str) -> Diagnosis:
    """A mistake in the contents, looked for only when something is missing from them."""
    return when(
        lambda a: not all(has(a) for has in complete) and _somewhere(sign)(a), name, next_step
    )


def _are_households(groups: list[np.ndarray], answer: Answer) -> bool:
    """Is one of the groups, or all together, the file's data or the student's own?"""
    candidates = [*groups, np.concatenate(groups)] if groups else []

    def shown(table: Any) -> bool:
        return any(same_points(points, *numbers(table).T) for points in candidates)

    def from_design(a: Answer) -> bool:
        return len(a.X) == ROWS and shown(np.column_stack([a.X[:, 1], a.y]))

    return shown(households()) or shows(shown, answer.data) or shows(from_design, answer)


def _has_dots(panel: Panel, answer: Answer) -> bool:
    return _are_households(panel.dots, answer) and not _are_households(panel.lines, answer)


DOT_MISTAKES: list[tuple[Sign, str, str]] = [
    (
        lambda p, a: _are_households([points[:, ::-1] for points in p.dots + p.lines], a),
        "axes swapped",
        "The feature, income, goes across. The target, food, goes up.",
    ),
    (
        lambda p, a: _are_households(p.lines, a),
        "dots joined by lines",
        "The households are in no order, so draw separate dots, as plt.scatter does.",
    ),
    (lambda p, a: not p.dots, "no dots", "Draw a dot for each household."),
    (
        lambda p, a: not _has_dots(p, a),
        "other data",
        "Draw all the households, with income and food just as they are.",
    ),
]
DOTS: dict[str, Sign] = {"a dot for each household, income across and food up": _has_dots}
SCATTER = Plot("scatter_figure", DOTS, ["income", "food"], DOT_MISTAKES)


def _follows(panel: Panel, theta: Any) -> list[np.ndarray]:
    """The panel's lines that have this intercept and slope."""
    wide = [line for line in panel.lines if np.ptp(line[:, 0]) > 0]
    return [
        line for line in wide if close(line[:, 1], np.polyval(np.ravel(theta)[::-1], line[:, 0]))
    ]


def _has_stray_line(panel: Panel, answer: Answer) -> bool:
    """Given all of X, plt.plot draws a line for each column, and so one for the ones."""
    upright = [line for line in panel.lines if len(line) > 2 and (line[:, 0] == 1).all()]
    return 0 < len(upright) < len(panel.lines)


def _has_line(panel: Panel, answer: Answer) -> bool:
    """Theta's line, or what became of it with the student's own X."""

    def from_design(line: np.ndarray) -> bool:
        heights = np.inner(answer.X, np.ravel(answer.theta))
        return any(same_points(line, x, heights) for x in (households()[:, 0], answer.X[:, 1]))

    found = _follows(panel, answer.theta) or any(shows(from_design, line) for line in panel.lines)
    return bool(found) and not _has_stray_line(panel, answer)


FIT = Plot(
    "fit_figure",
    DOTS | {"the line that theta describes, and no stray one": _has_line},
    ["income", "food"],
    [
        *DOT_MISTAKES,
        (lambda p, a: not p.lines, "no line", "Add the model's predictions, with plt.plot."),
        (
            _has_stray_line,
            "drawn against all of X",
            "The column of ones has become an upright line at 1. Plot against income alone.",
        ),
        (
            lambda p, a: _follows(p, a.theta[::-1]),
            "intercept and slope swapped",
            "theta[0] is the intercept, and theta[1] is the slope.",
        ),
        (
            lambda p, a: _follows(p, a.theta * [[0], [1]]),
            "intercept left out",
            "Add theta[0] to every prediction.",
        ),
        (
            lambda p, a: not _follows(p, a.theta),
            "a different line",
            "Work out the line from theta: incomes across, their predictions up.",
        ),
    ],
    subject="dots or line",
)


def _is_curve(points: np.ndarray, costs: Any) -> bool:
    steps = np.arange(len(costs))
    return same_points(points, steps, costs) or same_points(points, steps + 1, costs)


def _has_curve(panel: Panel, costs: Any, axes: tuple[int, int] = (0, 1)) -> bool:
    return any(_is_curve(points[:, axes], costs) for points in panel.lines + panel.dots)


CONVERGENCE = Plot(
    "convergence_figure",
    {"every value of costs, against the step number": lambda p, a: _has_curve(p, a.costs)},
    ["step", "cost"],
    [
        (
            lambda p, a: _has_curve(p, a.costs, axes=(1, 0)),
            "axes swapped",
            "The step number goes across, and the cost goes up.",
        ),
        (
            lambda p, a: any(close(points[:, 1], a.costs) for points in p.lines + p.dots),
            "steps misnumbered",
            "Number the steps 1, 2, 3 and so on.",
        ),
        (
            lambda p, a: any(np.isin(points[:, 1], a.costs).all() for points in p.lines + p.dots),
            "some costs missing or out of order",
            "Draw all of costs, from the first to the last.",
        ),
        (lambda p, a: True, "other data", "Draw the values in costs, just as they are."),
    ],
)


def _heights_at(points: np.ndarray, answer: Answer) -> np.ndarray:
    """The grid's height at each point, between its nodes too; NaN off the grid."""
    shares = []
    for place, values in zip(points.T, (answer.theta0_values, answer.theta1_values), strict=False):
        inside = (values[0] - 1e-9 <= place) & (place <= values[-1] + 1e-9)
        weights = np.array([np.interp(place, values, node) for node in np.eye(len(values))])
        shares.append(np.where(inside, weights, np.nan))
    return np.einsum("jp,ip,ij->p", *shares, answer.heights)


def _has_surface(panel: Panel, answer: Answer, order: tuple[int, ...] = (0, 1, 2)) -> bool:
    spans = [np.ptp(answer.theta0_values), np.ptp(answer.theta1_values)]
    return any(
        close(corners[:, 2], _heights_at(corners, answer)) and close(np.ptp(corners, 0)[:2], spans)
        for corners in (surface[:, order] for surface in panel.surfaces)
    )


def _true_contours(panel: Panel, answer: Answer, order: tuple[int, int] = (0, 1)) -> int:
    """How many contours run where the grid has the height of one of their levels."""
    count = 0
    for levels, curves in panel.contours:
        for curve in curves:
            gaps = abs(_heights_at(curve[:, order], answer)[:, np.newaxis] - levels).min(axis=1)
            # A filled contour also follows the frame, and a labelled one has ends cut short.
            count += np.mean(gaps < 1e-7 * np.ptp(answer.heights)) > 0.5
    return count


def _off_the_grid(groups: list[np.ndarray], answer: Answer) -> bool:
    """Are the axes counting rows and columns?"""
    reach = np.concatenate(groups)[:, :2].max(axis=0)
    return close(reach + 1, answer.heights.shape[::-1])


SWAPPED = ("axes swapped", "theta0 goes on the x axis and theta1 on the y axis.")
POSITIONS = ("positions for values", "Pass the values of theta0 and theta1 as well as heights.")
OTHER = ("other data", "Draw all of heights as it is, over theta0_values and theta1_values.")

SURFACE = Plot(
    "surface_figure",
    {"a 3-D surface of heights, over theta0 (x) and theta1 (y)": _has_surface},
    ["0", "1"],
    [
        (lambda p, a: not p.surfaces, "no surface", "Use plot_surface, on 3-D axes."),
        (lambda p, a: _has_surface(p, a, order=(1, 0, 2)), *SWAPPED),
        (lambda p, a: _off_the_grid(p.surfaces, a), *POSITIONS),
        (lambda p, a: True, *OTHER),
    ],
)

CONTOURS = Plot(
    "contour_figure",
    {
        "at least 5 contours of heights, over theta0 (x) and theta1 (y)": lambda p, a: (
            _true_contours(p, a) >= 5
        )
    },
    ["0", "1"],
    [
        (lambda p, a: not p.contours, "no contours", "Use plt.contour or plt.contourf."),
        (
            lambda p, a: _true_contours(p, a) == len(p.contours[0][1]),
            "too few contours",
            "Ask for more, for instance with levels=contour_levels.",
        ),
        (lambda p, a: _true_contours(p, a, order=(1, 0)) > 1, *SWAPPED),
        (lambda p, a: _off_the_grid(p.contours[0][1], a), *POSITIONS),
        (lambda p, a: True, *OTHER),
    ],
)


def scatter_test(figure: Any, data: Any) -> None:
    """Check Task 3."""
    SCATTER.check(figure, data=data)


def surface_test(figure: Any, theta0_values: Any, theta1_values: Any, heights: Any) -> None:
    """Check Task 6b."""
    SURFACE.check(figure, theta0_values=theta0_values, theta1_values=theta1_values, heights=heights)


def contour_test(figure: Any, theta0_values: Any, theta1_values: Any, heights: Any) -> None:
    """Check Task 6c."""
    CONTOURS.check(
        figure, theta0_values=theta0_values, theta1_values=theta1_values, heights=heights
    )


def convergence_test(figure: Any, costs: Any) -> None:
    """Check Task 7."""
    CONVERGENCE.check(figure, costs=costs)


def fit_test(figure: Any, data: Any, X: Any, y: Any, theta: Any) -> None:
    """Check Task 8."""
    FIT.check(figure, data=data, X=X, y=y, theta=theta)
