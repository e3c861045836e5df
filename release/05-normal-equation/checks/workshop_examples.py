"""Two small data sets that the checks of assignments 04 and 05 share."""

import numpy as np
from numpy.typing import ArrayLike

# A small design matrix, and the weights and costs along three steps at a rate of 0.1.
DESIGN = np.array([[1, 2, -1], [1, 0.5, 3], [1, -1, 2], [1, 3, 1], [1, 0, -2]])
TARGETS = np.array([4.0, 1.0, -2.0, 7.0, 3.0])
PATH = [
    [0.5, 1.0, -1.5],
    [0.71, 1.315, -1.05],
    [0.84365, 1.516825, -0.78675],
    [0.92997575, 1.646468875, -0.63357225],
]
COSTS = [4.775, 1.995355625, 0.965740276, 0.580758869]
# The same in whole numbers, for two steps at a rate of 0.05.
WHOLE_DESIGN = np.array([[1, 2], [1, 3], [1, 7], [1, -4]])
WHOLE_TARGETS = np.array([1, 6, 4, -3])
WHOLE_PATH = [[-0.25, 0.75], [-0.2125, 0.79375], [-0.18125, 0.79109375]]
WHOLE_COSTS = [2.140625, 2.096865234, 2.077583929]
# X, y, path, costs and rate, for the checks of descent. The last takes no steps.
DESCENTS = [
    (DESIGN, TARGETS, PATH, COSTS, 0.1),
    (WHOLE_DESIGN, WHOLE_TARGETS, WHOLE_PATH, WHOLE_COSTS, 0.05),
    (DESIGN, TARGETS, PATH[:1], COSTS[:1], 0.1),
]


def column(values: ArrayLike) -> np.ndarray:
    """The values as an array of shape (m, 1)."""
    return np.reshape(values, (-1, 1))
