"""Exercise 4: cross-validation."""

import numpy as np
from hidden.fitting import FIT_ERRORS, fit, table, then

from hidden.describe import exercise, hint, slip
from hidden.tables import whole


def folded_tables(random):
    def example(m, n, k, numbers=None):
        return *table(random, m, n, numbers), random.permutation(np.arange(m) % k)

    return {
        "folds of one size": [example(6, 1, 2), example(12, 2, 3), example(15, 1, 5)],
        "folds of different sizes": [example(11, 2, 4), example(8, 1, 3, whole)],
        "one row in each fold": [example(6, 1, 6)],
    }


def typical(errors, m):
    return np.sqrt(np.mean(errors**2))


def rounds(measure=typical, train=np.logical_not, judge=lambda held: held):
    def answer(X, y, folds):
        misses = []
        for fold in range(folds.max() + 1):
            fitted, judged = train(folds == fold), judge(folds == fold)
            misses.append(measure(X[judged] @ fit(X[fitted], y[fitted]) - y[judged], len(y)))
        return np.array(misses)

    return answer


def all_rows(held):
    return held | True


@exercise(
    folded_tables,
    slip(
        "square root missing",
        "That is the mean squared error. The typical miss is its square root.",
        rounds(lambda errors, m: np.mean(errors**2)),
    ),
    slip(
        "errors not squared before averaging",
        "Square each error, then take the mean, and take the square root last.",
        rounds(lambda errors, m: np.mean(abs(errors))),
        rounds(lambda errors, m: abs(np.mean(errors))),
        rounds(lambda errors, m: np.mean(errors)),
    ),
    slip(
        "not divided by the size of the fold",
        "Take the mean of the fold's squared errors, inside the square root. np.mean does it.",
        rounds(lambda errors, m: np.sqrt(np.sum(errors**2))),
        rounds(lambda errors, m: np.sqrt(np.sum(errors**2) / m)),
        rounds(lambda errors, m: np.sqrt(np.sum(errors**2)) / len(errors)),
    ),
    slip(
        "the cost's half is kept",
        "The typical miss has no 1/2: it is the square root of the plain mean of the squares.",
        rounds(lambda errors, m: np.sqrt(np.mean(errors**2) / 2)),
        rounds(lambda errors, m: np.mean(errors**2) / 2),
    ),
    slip(
        "standard deviation of the errors",
        "std first subtracts the mean error, which hides a model that is always too high. "
        "Square the errors as they are.",
        rounds(lambda errors, m: errors.std()),
    ),
    slip(
        "trained on the held-out fold too",
        "The model must not see the rows that judge it. Fit inside the loop, on the other folds.",
        rounds(train=all_rows),
    ),
    slip(
        "trained on the fold itself",
        "Fit on the rows outside the fold, folds != fold, and measure on the rows inside it.",
        rounds(train=lambda held: held),
        rounds(train=lambda held: held, judge=np.logical_not),
    ),
    slip(
        "measured on training rows",
        "Measure the miss only on the fold that was held out.",
        rounds(judge=np.logical_not),
        rounds(judge=all_rows),
    ),
    slip(
        "a fold is skipped",
        "The folds run from 0 up to and including folds.max(), so there are folds.max() + 1.",
        then(lambda misses: misses[:-1], rounds()),
        then(lambda misses: misses[1:], rounds()),
        then(lambda misses: misses[1:-1], rounds()),
    ),
    slip(
        "only one fold's miss is returned",
        "Add each fold's miss to the list inside the loop, and return after the loop.",
        then(lambda misses: misses[0], rounds()),
        then(lambda misses: misses[-1], rounds()),
    ),
    slip(
        "misses averaged",
        "Return one miss for each fold. We will average them later.",
        then(np.mean, rounds()),
    ),
    slip(
        "loops over the rows' fold numbers",
        "`for fold in folds` visits a fold once for each of its rows. Count from 0 to the last "
        "fold instead.",
        lambda X, y, folds: rounds()(X, y, folds)[folds],
    ),
    slip(
        "wrong number of folds",
        "A fold with no rows gives nan. The number of folds is folds.max() + 1.",
        *[
            lambda X, y, folds, count=count: np.append(
                rounds()(X, y, folds), np.full(len(y), np.nan)
            )[: count(folds)]
            for count in (len, lambda folds: 5, lambda folds: folds.max() + 2)
        ],
        lambda X, y, folds: np.append(rounds()(X, y, folds)[1:], np.nan),
    ),
    hint(
        "makes folds of its own",
        "The rows have been dealt for you: folds == 0 picks out those of fold 0.",
        reads=["array_split", "KFold", "permutation", "shuffle"],
    ),
    *FIT_ERRORS,
    praise="Every row has had its turn as a stranger.",
)
def cross_validate(X, y, folds):
    return rounds()(X, y, folds)
