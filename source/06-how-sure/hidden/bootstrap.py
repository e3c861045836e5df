"""Exercises 1 and 2: the slopes of resamples, and an interval."""

from itertools import accumulate

import numpy as np
from hidden.fitting import FIT_ERRORS, fit, table, then

from hidden.describe import exercise, hint, partly_right, slip
from hidden.tables import decimals, whole, with_ones


def resampled_tables(random):
    def example(m, n, count, numbers=None):
        X, y = table(random, m, n, numbers)
        resamples = []
        while len(resamples) < count:  # each has a repeated row, and one clear best fit
            rows = random.integers(m, size=m)
            if n + 2 <= len(set(rows)) < m and np.linalg.cond(X[rows]) < 500:
                resamples.append(rows)
        return X, y, np.array(resamples)

    return {
        "one feature": [example(4, 1, 2), example(6, 1, 3), example(5, 1, 1)],
        "several features": [example(7, 2, 3), example(8, 3, 2)],
        "whole numbers": [example(5, 1, 6, whole)],
    }


def refits(keep=slice(1, None), one=lambda X, y, rows: fit(X[rows], y[rows])):
    return lambda X, y, resamples: np.array([one(X, y, rows)[keep] for rows in resamples])


def overwriting(X, y, resamples):
    return refits()(X, y, list(accumulate(resamples, lambda before, rows: before[rows])))


@exercise(
    resampled_tables,
    slip(
        "resamples the last resample",
        "X = X[rows] loses the sample, and the next round draws from what is left. Give the "
        "resampled rows names of their own.",
        overwriting,
    ),
    slip(
        "intercept kept",
        "theta[0] is the intercept. Keep only the weights that come after it.",
        refits(slice(None)),
    ),
    slip(
        "wrong weights kept",
        "The intercept is the first weight, and all the others are slopes: theta[1:].",
        *map(refits, [0, slice(1), slice(-1), slice(2, None)]),
    ),
    slip(
        "only one slope kept",
        "X may have several features. theta[1:] keeps every slope, where theta[1] keeps one.",
        *map(refits, [1, -1, slice(1, 2), slice(-1, None)]),
    ),
    slip(
        "first resample dropped, not the intercept",
        "On the finished table, [1:] drops a row. Cut each theta, or use [:, 1:].",
        then(lambda thetas: thetas[1:], refits(slice(None))),
    ),
    slip(
        "rows and columns swapped",
        "Each resample gets a row, and each feature a column. np.array(a_list) does that.",
        then(np.transpose, refits()),
    ),
    slip(
        "X and y not resampled together",
        "A penguin's measurements belong together. Take the same rows from X and from y.",
        refits(one=lambda X, y, rows: fit(X[rows], y)),
        refits(one=lambda X, y, rows: fit(X, y[rows])),
    ),
    slip(
        "repeated rows removed",
        "A row that was drawn twice must count twice. Index with the row numbers as they are.",
        refits(one=lambda X, y, rows: fit(X[np.unique(rows)], y[np.unique(rows)])),
    ),
    slip(
        "row numbers shifted",
        "The row numbers already count from 0. Use them as they are.",
        refits(one=lambda X, y, rows: fit(X[rows - 1], y[rows - 1])),
    ),
    slip(
        "fitted without the ones",
        "Fit with all of X's columns, and drop the intercept afterwards, from theta.",
        refits(slice(None), lambda X, y, rows: fit(X[rows, 1:], y[rows])),
    ),
    slip(
        "ones added again",
        "X already has its column of ones. Fit it as it is.",
        refits(one=lambda X, y, rows: fit(with_ones(X[rows]), y[rows])),
    ),
    slip(
        "only one resample is used",
        "Add each resample's slopes to the list inside the loop, and return after the loop.",
        *[then(lambda s, k=k: s[k], refits()) for k in (0, -1, slice(1), slice(-1, None))],
    ),
    slip(
        "slopes averaged",
        "Return every resample's slopes. It is their spread that we are after.",
        then(lambda slopes: slopes.mean(axis=0), refits()),
    ),
    hint(
        "the whole table is fitted each time",
        "Every row of your result is the same. Fit X[rows] and y[rows], for each resample's rows.",
        refits(one=lambda X, y, rows: fit(X, y)),
    ),
    hint(
        "draws rows of its own",
        "The drawing has been done for you. Use the row numbers in resamples.",
        reads=["random", "draw_resamples"],
    ),
    *FIT_ERRORS,
    praise="One sample, and as many lines as you like.",
)
def bootstrap_slopes(X, y, resamples):
    return refits()(X, y, resamples)


def heaps(random):
    def values(count):
        return decimals(random, count, -9, 30)

    return {
        "the middle 95%": [(values(6), 95), (values(41),), (values(60), 95)],
        "other percentages": [(values(5), 50), (values(12), 80), (values(30), 99)],
        "whole numbers": [(whole(random, 8), 90)],
    }


def cuts(low, high, **options):
    """The percentiles that `low` and `high` work out from the percentage."""
    return lambda values, p: tuple(np.percentile(values, [low(p), high(p)], **options))


def tail(percent):
    return (100 - percent) / 2


def top(percent):
    return 100 - tail(percent)


def by_position(values, percent):
    ordered, count = np.sort(values), len(values)
    return ordered[int(count * tail(percent) / 100)], ordered[int(count * top(percent) / 100)]


@exercise(
    heaps,
    slip(
        "what is left out is not halved",
        "The two ends share what is left out. For the middle 95%, each loses 2.5%.",
        cuts(lambda p: 100 - p, lambda p: p),
    ),
    slip(
        "upper cut in the wrong place",
        "The upper cut is as far below 100 as the lower is above 0: 97.5, for the middle 95%.",
        cuts(tail, lambda p: p),
        cuts(tail, lambda p: 100 - p),
        cuts(tail, lambda p: p - tail(p)),
    ),
    slip(
        "always the same cuts",
        "Work the two cuts out from percent, which changes from call to call.",
        *[cuts(lambda p, k=k: k, lambda p, k=k: 100 - k) for k in (2.5, 5, 10)],
    ),
    slip(
        "brackets missing",
        "Python divides before it subtracts. Put 100 - percent into brackets.",
        cuts(lambda p: 100 - p / 2, lambda p: p / 2),
    ),
    slip(
        "fractions given for percentages",
        "np.percentile counts from 0 to 100, so give it 2.5 and not 0.025.",
        cuts(lambda p: tail(p) / 100, lambda p: top(p) / 100),
    ),
    slip(
        "the cut is rounded",
        "Half of 5 is 2.5. Divide with /, and not with //.",
        cuts(lambda p: tail(p) // 1, lambda p: 100 - tail(p) // 1),
    ),
    slip(
        "percent is halved, not the rest",
        "percent is the share to keep. Halve what is left of 100 when you take it away.",
        cuts(lambda p: p / 2, lambda p: 100 - p / 2),
    ),
    slip(
        "picked by position",
        "A cut usually falls between two values. Let np.percentile find the point between them.",
        by_position,
        *[cuts(tail, top, method=method) for method in ("lower", "higher", "nearest")],
    ),
    slip(
        "returns the width",
        "Return both ends, with a comma between them.",
        then(lambda ends: ends[1] - ends[0], cuts(tail, top)),
    ),
    hint(
        "the cuts are returned, not the values there",
        "2.5 and 97.5 say where to cut. np.percentile(values, ...) gives the values at the cuts.",
        lambda values, p: (tail(p), top(p)),
    ),
    hint(
        "smallest and largest value",
        "That is all of the values. Cut the two ends off, with np.percentile.",
        lambda values, p: (values.min(), values.max()),
    ),
    partly_right(
        "upper end is wrong",
        "The lower end is right. For the middle 95%, the upper cut is at 97.5.",
        lambda values, p: (np.percentile(values, tail(p)), ...),
    ),
    partly_right(
        "lower end is wrong",
        "The upper end is right. For the middle 95%, the lower cut is at 2.5.",
        lambda values, p: (..., np.percentile(values, top(p))),
    ),
    hint(
        "a cut is out of range",
        "Print your two cuts. percent is a number like 95. np.percentile takes 0 to 100, and "
        "np.quantile takes 0 to 1.",
        raises="(Percentiles|Quantiles) must be in the range",
    ),
    hint(
        "built from the standard deviation",
        "That is another kind of interval. Here, cut off the ends with np.percentile.",
        reads=["std"],
    ),
    praise="Now you can say how sure you are.",
)
def interval(values, percent=95):
    return cuts(tail, top)(values, percent)
