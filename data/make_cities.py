"""Simulate the lab's 97 cities: `python data/make_cities.py` rewrites cities.csv.

A straight line's cost depends on the data only through five means. The cities are drawn
at random and then shifted and stretched until those means equal the classic lab's, so
every well-known figure of that lab comes out the same here.
"""

from pathlib import Path

import numpy as np

CITIES = 97
SEED = 12
MEAN_X, MEAN_Y = 8.1598, 5.839135051546393
MEAN_XX, MEAN_XY, MEAN_YY = 81.40394282206185, 65.32884974555671, 64.14546775491135


def standardise(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def simulate() -> str:
    """The text of cities.csv."""
    random = np.random.RandomState(SEED)  # this generator's stream is frozen across versions
    size = standardise(random.gamma(0.7, size=CITIES))  # many small towns, a few large cities
    luck = standardise(random.normal(size=CITIES))
    luck = standardise(luck - size * np.mean(luck * size))  # now uncorrelated with size

    spread_x = np.sqrt(MEAN_XX - MEAN_X**2)
    explained = (MEAN_XY - MEAN_X * MEAN_Y) / spread_x
    unexplained = np.sqrt(MEAN_YY - MEAN_Y**2 - explained**2)
    x = MEAN_X + spread_x * size
    y = MEAN_Y + explained * size + unexplained * luck
    return "population,profit\n" + "".join(f"{a:.11f},{b:.11f}\n" for a, b in np.c_[x, y])


if __name__ == "__main__":
    Path(__file__).with_name("cities.csv").write_text(simulate(), newline="\n")
