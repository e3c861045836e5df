"""What libraries do only once, done in a fork server so that no student's process has to."""

import re
import warnings
from contextlib import suppress
from importlib import import_module

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from regression_course.grading.sandbox import figures

FIRST_CELL = """
import matplotlib.pyplot as plt, pandas as pd
plt.plot([0, 1], label="a"); plt.scatter([0], [1]); plt.xlabel("x"); plt.legend(); plt.show()
pd.DataFrame({"a": [0.5]}).describe()
"""
IMPORTS_HEAVY = re.compile(r"\b(import|from) (seaborn|scipy|sklearn)\b")
_HEAVY = """seaborn scipy.linalg scipy.optimize scipy.stats sklearn.compose sklearn.ensemble
    sklearn.linear_model sklearn.metrics sklearn.model_selection sklearn.pipeline"""


def load_heavy() -> None:
    for name in _HEAVY.split():
        with suppress(Exception):  # the student's own import will then say why
            import_module(name)
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        from sklearn.linear_model import LinearRegression

        table = pd.DataFrame({"x": [0.0, 1.0]})
        LinearRegression().fit(table, table["x"]).predict(table)


def draw_rarer_things() -> None:
    """Formulas, contours and surfaces. A setting that the set-up cells made may forbid one."""
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        figure, heights = FigureCanvasAgg(Figure()).figure, np.eye(3)
        flat = figure.add_subplot(121, xlabel=r"$\theta_0$", yscale="log")
        figure.colorbar(flat.contour([1, 2, 3], [1, 2, 3], heights))
        solid = figure.add_subplot(122, projection="3d")
        solid.plot_surface(*np.indices(heights.shape), heights, cmap="viridis")
        figures.as_png(figure)
