"""The tasks that ask for values or for a plot. A plot is judged by what it holds, not its looks."""

import numpy as np
import pandas as pd
from saved_run import saved

from checks.compare import close, matches, numbers
from checks.figures import read_panels, same_points
from checks.values import Part, Values, hint, slip
from utils import DATA

HOUSEHOLDS = np.loadtxt(DATA / "households.csv", delimiter=",", skiprows=1)
INCOME, FOOD = HOUSEHOLDS.T
ROWS = len(HOUSEHOLDS)
THETA, COSTS = saved("theta").ravel(), saved("costs")
FITTED = np.polyval(THETA[::-1], INCOME)
EXACT = 1e-7


def is_mean(value, column):
    """Values balance round their mean."""
    return abs(np.mean(numbers(column) - numbers(value).item())) < EXACT


def has_rows_of_the_file(data):
    return len(data) > 1 and np.isin(numbers(data[["income", "food"]]), HOUSEHOLDS).all()


load_table = Values(
    "The table",
    ["data", "m", "mean_food"],
    [
        Part(
            "data: the whole file, with the columns income and food",
            lambda data: list(data.columns) == ["income", "food"] and close(data, HOUSEHOLDS),
            hint(
                "not a DataFrame",
                "Keep in `data` just what pandas' reader returns.",
                lambda data: data is not None and not isinstance(data, pd.DataFrame),
            ),
            hint(
                "header read as data",
                "The file's first line names the columns, and pandas expects that by default.",
                lambda data: len(data) == ROWS + 1,
            ),
            slip(
                "rows are missing",
                "Keep every row in `data`. Use .head() only to look at it, and skip no lines.",
                lambda data: len(data) < ROWS and has_rows_of_the_file(data),
            ),
            hint(
                "holds the summary",
                "Look at data.describe(), but do not store it in `data`.",
                lambda data: "mean" in data.index,
            ),
            hint(
                "only one column",
                "The columns are separated by commas, and neither is an index. Use the defaults.",
                lambda data: data.shape[1] == 1,
            ),
            slip(
                "the table is changed",
                "Keep `data` as the file has it. Make changes in a copy, under another name.",
                lambda data: len(data) == ROWS and has_rows_of_the_file(data),
            ),
        ),
        Part(
            "m: the number of households",
            lambda data, m: matches(m, ROWS, 0) or matches(m, len(data), 0),
            slip(
                "m is not the number of rows",
                ".shape is (rows, columns) and .size counts cells. You want the rows alone.",
                lambda m: np.size(m) == 2 or matches(m, 2) or matches(m, 2 * ROWS),
            ),
        ),
        Part(
            "mean_food: the mean of the food column",
            lambda data, mean_food: is_mean(mean_food, FOOD) or is_mean(mean_food, data["food"]),
            hint(
                "method not called",
                "A method needs brackets after its name to do its work.",
                lambda mean_food: callable(mean_food),
            ),
            slip(
                "not the food column",
                'Pick the column first, with data["food"], and take the mean of that.',
                lambda mean_food: any(
                    close(mean_food, mean)
                    for mean in (HOUSEHOLDS.mean(axis=0), INCOME.mean(), HOUSEHOLDS.mean())
                ),
            ),
            slip(
                "median for mean",
                "The 50% row of describe() is the median. The task asks for the mean.",
                lambda mean_food: close(mean_food, np.median(FOOD)),
            ),
            slip(
                "result is rounded",
                "Have pandas compute the mean; do not copy it from the screen.",
                lambda mean_food: abs(mean_food - FOOD.mean()) < 0.005,
            ),
        ),
    ],
)


def households(data):
    """The file's numbers, or those of the student's own table if that counts."""
    return HOUSEHOLDS if data is None else numbers(data[["income", "food"]])


def is_design(X, incomes=INCOME):
    return matches(X, np.vander(incomes, 2, increasing=True))


design_matrix = Values(
    "The design matrix",
    ["X", "y"],
    [
        Part(
            "X: an array of shape (m, 2), with ones and then the incomes",
            lambda X, data: isinstance(X, np.ndarray) and is_design(X, households(data)[:, 0]),
            slip("not a numpy array", "Convert it with np.array(...).", lambda X: is_design(X)),
            slip("no column of ones", "Put ones before the incomes.", lambda X: close(X, INCOME)),
            slip(
                "X is on its side",
                "X needs a row for each household. X.T swaps rows and columns.",
                lambda X: is_design(np.transpose(X)),
            ),
            slip(
                "columns joined end to end",
                "The two columns must stand side by side.",
                lambda X: is_design(np.reshape(X, (2, -1)).T),
            ),
            slip(
                "ones in the second column",
                "The ones come first, to meet theta[0].",
                lambda X: is_design(numbers(X)[:, ::-1]),
            ),
            slip(
                "zeros for ones",
                "Zeros would wipe out the intercept. The first column holds ones.",
                lambda X: is_design(X + np.array([1, 0])),
            ),
            hint(
                "feature and target mixed up",
                "Income goes into X. Food goes into y, and only there.",
                lambda X: close(numbers(X)[:, -1], FOOD),
            ),
        ),
        Part(
            "y: an array of shape (m, 1), with the food bills",
            lambda y, data: isinstance(y, np.ndarray) and matches(y, households(data)[:, 1:]),
            slip(
                "not a numpy array",
                "Convert it with np.array(...), or with pandas' .to_numpy().",
                lambda y: not isinstance(y, np.ndarray) and close(y, FOOD),
            ),
            slip(
                "y is not a column",
                "Give y the shape (m, 1). For .reshape, -1 means 'as many as it takes'.",
                lambda y: close(y, FOOD),
            ),
            hint("feature and target mixed up", "Food goes into y.", lambda y: close(y, INCOME)),
        ),
    ],
    builds_on=["data"],
)


def plot(name, content, shows, words, *mistakes, builds_on=None):
    """A figure that `shows(panel, earlier)` its content. `words` belong in its x and y labels.

    Each mistake is (slip or hint, name, next step, sign(panel)).
    """

    def drawn(panels):
        return [panel for panel in panels if not panel.empty]

    def crossed(panel):
        across, up = (text.lower() for text in panel.labels[:2])
        return words[1] in across and words[0] in up and words[0] not in across

    def labelled(panels, earlier):
        wanted = [panel for panel in drawn(panels) if shows(panel, earlier)] or drawn(panels)
        return any(all(panel.labels) and not crossed(panel) for panel in wanted)

    def somewhere(sign):
        return lambda panels: any(map(sign, drawn(panels)))

    def right(panels, earlier):
        return any(shows(panel, earlier) for panel in drawn(panels))

    def given(rule):
        return rule if builds_on else lambda panels: rule(panels, None)

    parts = [
        Part(
            content,
            given(right),
            hint(
                "not a figure",
                f"Begin with {name} = plt.figure(), and then draw.",
                lambda panels: isinstance(panels, str),
            ),
            *[hint(*NO_AXES, lambda panels: not panels)] * (name == "surface_figure"),
            hint(
                "nothing drawn",
                f"{name} is empty. Draw after you create it and before plt.show(). "
                "With pandas, store what its plot method returns.",
                lambda panels: not drawn(panels),
            ),
            *[kind(title, step, somewhere(sign)) for kind, title, step, sign in mistakes],
        ),
        Part(
            "a label on each axis",
            given(labelled),
            slip("labels swapped", "Exchange the x and y labels.", somewhere(crossed)),
            hint(
                "an axis has no label",
                "The third axis needs one too: ax.set_zlabel.",
                somewhere(lambda panel: all(panel.labels[:2])),
            ),
            hint(
                "an axis has no label",
                "The y axis needs one too: plt.ylabel or ax.set_ylabel.",
                somewhere(lambda panel: panel.labels[0]),
            ),
            hint(
                "an axis has no label",
                "Say what each axis shows, with plt.xlabel or ax.set_xlabel, before plt.show().",
                lambda: True,
            ),
        ),
    ]
    earlier = [builds_on] if builds_on else []
    called = ["panels", *["earlier"] * len(earlier)]
    return Values(name, [name], parts, "A reader could follow that.", earlier, called, read_panels)


NO_AXES = (
    "the figure has no axes",
    'Add them with ax = surface_figure.add_subplot(projection="3d"), before plt.show(). '
    "Axes3D(figure), which older examples use, no longer adds itself to the figure.",
)


def are_households(groups, table=HOUSEHOLDS):
    """Is one of the groups of points, or all together, the table?"""
    candidates = [*groups, np.concatenate(groups)] if groups else []
    return any(same_points(points, *table.T) for points in candidates)


def has_dots(panel, data=None):
    table = households(data)
    return are_households(panel.dots, table) and not are_households(panel.lines, table)


DOT_MISTAKES = [
    (
        slip,
        "axes swapped",
        "The feature, income, goes across. The target, food, goes up.",
        lambda p: are_households(p.dots, HOUSEHOLDS[:, ::-1]),
    ),
    (
        slip,
        "dots joined by lines",
        "The households are in no order, so draw separate dots, as plt.scatter does.",
        lambda p: are_households(p.lines),
    ),
    (
        slip,
        "bars for dots",
        "The numbers are right. Draw them as dots, with plt.scatter.",
        lambda p: are_households(p.bars),
    ),
    (hint, "no dots", "Draw a dot for each household, with plt.scatter.", lambda p: not p.dots),
    (
        hint,
        "other data",
        "Draw all the households, with income and food just as they are.",
        lambda p: not has_dots(p),
    ),
]
scatter_plot = plot(
    "scatter_figure",
    "a dot for each household, income across and food up",
    has_dots,
    ["income", "food"],
    *DOT_MISTAKES,
    builds_on="data",
)


def follows(panel, theta):
    """Has one of the panel's lines this intercept and slope?"""
    wide = [line for line in panel.lines if np.ptp(line[:, 0]) > 0]
    return any(close(line[:, 1], np.polyval(theta[::-1], line[:, 0])) for line in wide)


def drawn_theta(line):
    """The intercept and the slope that a line's two ends give."""
    (x0, y0), (x1, y1) = line[line[:, 0].argmin()], line[line[:, 0].argmax()]
    slope = (y1 - y0) / (x1 - x0)
    return y0 - slope * x0, slope


def has_stray_line(panel):
    """Given all of X, plt.plot draws a line for each column, and so one for the ones."""
    return any(len(line) > 2 and (line[:, 0] == 1).all() for line in panel.lines)


def has_fit(panel, X):
    if X is None:
        return has_dots(panel) and follows(panel, THETA) and not has_stray_line(panel)
    across = [INCOME, X[:, 1]]  # the student's own X, with its mistake
    lines = (same_points(line, x, X @ THETA) for line in panel.lines for x in across)
    return any(lines) and any(same_points(dots, x, FOOD) for dots in panel.dots for x in across)


fit_plot = plot(
    "fit_figure",
    "the households as dots, and the line that theta describes",
    has_fit,
    ["income", "food"],
    (
        slip,
        "predictions drawn as dots",
        "The numbers are right. Draw them as a line, with plt.plot.",
        lambda p: not p.lines and any(same_points(d, INCOME, FITTED) for d in p.dots),
    ),
    (
        hint,
        "no line",
        "Add the predictions, with plt.plot, before plt.show().",
        lambda p: not p.lines,
    ),
    (slip, "no dots", "Add a dot for each household.", lambda p: not p.dots and follows(p, THETA)),
    (
        hint,
        "the line joins the households",
        "Draw the households as dots. The line goes through their predictions, not their bills.",
        lambda p: are_households(p.lines) and not follows(p, THETA),
    ),
    *DOT_MISTAKES,
    (
        slip,
        "drawn against all of X",
        "The column of ones has become an upright line at 1. Plot against income alone.",
        lambda p: has_stray_line(p) and follows(p, THETA),
    ),
    (
        slip,
        "intercept and slope swapped",
        "theta[0] is the intercept, and theta[1] is the slope.",
        lambda p: follows(p, THETA[::-1]),
    ),
    (slip, "intercept left out", "Add theta[0] too.", lambda p: follows(p, THETA * [0, 1])),
    (
        hint,
        "the line is not drawn against income",
        "Its heights are right. Give plt.plot the incomes first, and the predictions second.",
        lambda p: any(close(np.sort(c), np.sort(FITTED)) for line in p.lines for c in line.T),
    ),
    (
        hint,
        "predicted from food",
        "A prediction is made from the income. Food is what it is compared with.",
        lambda p: any(close(line[:, 1], np.polyval(THETA[::-1], FOOD)) for line in p.lines),
    ),
    (
        hint,
        "wrong intercept",
        "The slope is right. Add theta[0] to each prediction, just once.",
        lambda p: any(close(drawn_theta(line)[1], THETA[1]) for line in p.lines),
    ),
    (
        hint,
        "wrong slope",
        "The intercept is right. Multiply each income by theta[1], and by nothing else.",
        lambda p: any(close(drawn_theta(line)[0], THETA[0]) for line in p.lines),
    ),
    (
        hint,
        "a different line",
        "Run the cell that loads theta. Then draw the incomes across, and their predictions up.",
        lambda p: True,
    ),
    builds_on="X",
)


def curves(panel):
    return panel.lines + panel.dots + panel.bars


def is_curve(points):
    return any(same_points(points, np.arange(len(COSTS)) + first, COSTS) for first in (0, 1))


def outlines_curve(area):
    """Does the top of a filled shape run along the curve?"""
    steps = np.unique(area[:, 0])
    return is_curve(np.array([(step, area[area[:, 0] == step, 1].max()) for step in steps]))


def among_costs(points):
    return np.isclose(points[:, 1:], COSTS, rtol=1e-6).any(axis=1).all()


convergence_plot = plot(
    "convergence_figure",
    "every value of costs, against the step number",
    lambda p, _: any(map(is_curve, curves(p))) or any(map(outlines_curve, p.areas)),
    ["step", "cost"],
    (
        slip,
        "axes swapped",
        "The step number goes across, and the cost goes up.",
        lambda p: any(is_curve(points[:, ::-1]) for points in curves(p)),
    ),
    (
        slip,
        "steps misnumbered",
        "Number the steps 1, 2, 3 and so on.",
        lambda p: any(close(points[:, 1], COSTS, EXACT) for points in curves(p)),
    ),
    (
        hint,
        "some costs missing or out of order",
        "Draw all of costs, from the first to the last.",
        lambda p: any(map(among_costs, curves(p))),
    ),
    (
        hint,
        "other data",
        "Run the cell that loads costs. Then draw its values, just as they are.",
        lambda p: True,
    ),
)


def terms(theta0, theta1):
    """The cost is a bowl, so these six terms and the saved grid give its height anywhere."""
    return np.stack([theta0**0, theta0, theta1, theta0**2, theta0 * theta1, theta1**2], axis=-1)


GRID = np.meshgrid(saved("theta0_values"), saved("theta1_values"))
BOWL = np.linalg.lstsq(terms(*GRID).reshape(-1, 6), saved("heights").ravel(), rcond=None)[0]


def heights_at(points):
    return terms(points[:, 0], points[:, 1]) @ BOWL


def has_surface(panel, order=(0, 1, 2)):
    """Any grid will do, as long as the heights are the true ones."""
    return any(
        close(corners[:, 2], heights_at(corners)) and min(len(set(c)) for c in corners.T) >= 5
        for corners in (surface[:, order] for surface in panel.surfaces)
    )


def true_contours(panel, order=(0, 1)):
    """How many contours run where the cost has the height of one of their levels."""
    count = 0
    for levels, lines in panel.contours:
        for line in lines:
            gaps = abs(heights_at(line[:, order])[:, np.newaxis] - levels).min(axis=1)
            # Contours cut corners between the grid's points, and a filled one follows the frame.
            count += np.mean(gaps < 0.003) > 0.5
    return count


def counts_rows_and_columns(groups):
    return close(np.concatenate(groups)[:, :2].max(axis=0) + 1, GRID[0].shape[::-1])


SWAPPED = (slip, "axes swapped", "theta0 goes on the x axis and theta1 on the y axis.")
POSITIONS = (slip, "positions for values", "Pass the values of theta0 and theta1 too.")
OTHER = (hint, "other data", "Draw heights as it is, over theta0_values and theta1_values.")

surface_plot = plot(
    "surface_figure",
    "a 3-D surface of heights, over theta0 (x) and theta1 (y)",
    lambda p, _: has_surface(p),
    ["0", "1"],
    (hint, "no surface", "Use plot_surface, on 3-D axes.", lambda p: not p.surfaces),
    (*SWAPPED, lambda p: has_surface(p, order=(1, 0, 2))),
    (*POSITIONS, lambda p: counts_rows_and_columns(p.surfaces)),
    (*OTHER, lambda p: True),
)
contour_plot = plot(
    "contour_figure",
    "at least 5 contours of heights, over theta0 (x) and theta1 (y)",
    lambda p, _: true_contours(p) >= 5,
    ["0", "1"],
    (hint, "no contours", "Use plt.contour or plt.contourf.", lambda p: not p.contours),
    (
        hint,
        "too few contours",
        "Ask for more, for instance with levels=contour_levels.",
        lambda p: true_contours(p) == len(p.contours[0][1]),
    ),
    (*SWAPPED, lambda p: true_contours(p, order=(1, 0)) >= 5),
    (*POSITIONS, lambda p: counts_rows_and_columns(p.contours[0][1])),
    (*OTHER, lambda p: True),
)
