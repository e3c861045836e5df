"""Exercises 4 and 5: the normal equation, and three cures for a singular one."""

import numpy as np
from hidden.portland import GLOBALS, floats, integers
from numpy.linalg import cholesky, inv, lstsq, matrix_rank, pinv, solve

from checks.compare import Either, Shaped
from hidden.describe import exercise, hint, is_replaced, slip
from hidden.tables import decimals, signed, whole, with_ones


def healthy(random, m, n, table=floats):
    while True:  # far from singular, so that every exact method is accurate
        X, y = table(random, m, n)
        if np.linalg.cond(X) < 25:
            return X, y


def full_rank(random):
    X, y = healthy(random, 6, 2)
    sizes = [(5, 2), (4, 1), (random.integers(9, 12), 4)]
    return {
        "tables of several shapes": [healthy(random, m, n) for m, n in sizes],
        "a square X, unequal units, and integers": [
            healthy(random, 3, 2),
            ((X * [1, 40, 0.2]).round(2), y),
            healthy(random, 6, 2, integers),
        ],
    }


def theta_slips(right):
    """For a function of X, y and perhaps more, that is otherwise `right`."""
    return [
        *slip(
            "returns predictions",
            "Return theta itself, which has one number for each column of X.",
            lambda X, y, *more: X @ right(X, y, *more),
        ),
        *slip(
            "ones added again",
            "X already has its column of ones. Use it as it comes.",
            lambda X, y, *more: right(with_ones(X), y, *more),
        ),
        *slip(
            "a column is dropped",
            "Keep every column of X: theta needs one number for each.",
            lambda X, y, *more: right(X[:, 1:], y, *more),
        ),
        *slip(
            "m in the formula",
            "Neither multiply nor divide by the number of rows.",
            lambda X, y, *more: right(X, y, *more) / len(y),
            lambda X, y, *more: right(X, y, *more) * len(y),
        ),
        *hint(
            "returns a matrix",
            "theta is a vector. Check that y takes part, and that every product is @ and not *.",
            lambda X, *more: Shaped(X.T.shape),
            lambda X, *more: Shaped((X.shape[1], X.shape[1])),
        ),
        *hint(
            "a vector where a matrix belongs",
            "inv takes a matrix. solve takes the matrix first, and the vector second.",
            raises="1-dimensional array given",
        ),
        *GLOBALS,
    ]


def best_fit(X, y):
    return lstsq(X, y, rcond=1e-10)[0]


LSTSQ = slip(
    "returns all four results of lstsq",
    "np.linalg.lstsq returns four things. theta is the first of them.",
    lambda X, y: (best_fit(X, y), ..., ..., ...),
)
INVERT = "Multiplying by a matrix does not undo it. You need its inverse, or a solver."


def z_scored(X):
    return with_ones((X[:, 1:] - X[:, 1:].mean(0)) / X[:, 1:].std(0))


@exercise(
    full_rank,
    theta_slips(best_fit),
    LSTSQ,
    slip("inverse missing", INVERT, lambda X, y: X.T @ X @ X.T @ y),
    slip(
        "each entry inverted",
        "1 / A and A ** -1 work entry by entry. A matrix's inverse is np.linalg.inv(A).",
        lambda X, y: 1 / (X.T @ X) @ X.T @ y,
    ),
    slip(
        "features are scaled",
        "The normal equation needs no scaling. Return theta for X as it is given.",
        lambda X, y: best_fit(z_scored(X), y),
        lambda X, y: best_fit(z_scored(X), y) * ([1] + [(1 - 1 / len(y)) ** -0.5] * (len(X.T) - 1)),
    ),
    hint(
        "X itself is inverted",
        "inv and solve need a square matrix, and X is not one. Read the formula again.",
        raises="must be square",
    ),
    hint(
        "a singular matrix is inverted",
        "X already has its ones: do not add more. And the transpose goes first in the product.",
        raises="Singular matrix",
    ),
    praise="The bottom of the bowl, in a single jump.",
)
def normal_equation(X, y):
    return best_fit(X, y)


def tangled(random):
    def of(m, pattern, unit=0.5):  # after the ones: new, copied, multiplied or summed columns
        while True:
            columns, kept = [np.ones(m, dtype=type(unit))], [0]
            for position, letter in enumerate(pattern, start=1):
                first, last = columns[random.choice(kept[1:-1] or kept)], columns[kept[-1]]
                new = whole(random, m, -9, 12) * unit
                columns.append({"n": new, "c": last, "m": -3 * last, "s": first + 2 * last}[letter])
                kept += [position] if letter == "n" and len(kept) < m else []
            X = np.column_stack(columns)
            if np.linalg.cond(X[:, kept]) < 100:  # the new columns really are new
                return (X,)

    return {
        "copies and multiples": [of(5, "ncnmn"), of(6, "nnmncn"), of(5, "nnn")],
        "mixtures of several columns": [of(6, "nnsnsn"), of(5, "nnmsn", unit=1)],
        "too few rows, and a constant feature": [of(3, "nmnnn"), of(4, "mnn")],
    }


def keeping(keep, order=lambda X: range(X.shape[1]), stop=False):
    """An independent_columns with another test, `keep(X, kept, j)`, or another loop."""

    def answer(X):
        kept = []
        for j in order(X):
            if keep(X, kept, j):
                kept.append(j)
            elif stop:
                break
        return kept

    return answer


def is_new(X, kept, j):
    return matrix_rank(X[:, [*kept, j]]) > len(kept)


def but(change):
    return lambda X: change(X, independent_columns(X))


RANK = "A column is new only if it raises the rank of those kept so far."
POSITIONS = "Return the positions of the columns to keep, as a list such as [0, 2]."


@exercise(
    tangled,
    slip("returns the columns themselves", POSITIONS, but(lambda X, kept: X[:, kept])),
    slip("returns True or False", POSITIONS, but(lambda X, k: [j in k for j in range(len(X.T))])),
    slip(
        "returns the dropped columns",
        POSITIONS,
        but(lambda X, kept: [j for j in range(len(X.T)) if j not in kept]),
    ),
    slip("counts from 1", "The first column has position 0.", but(lambda X, k: [j + 1 for j in k])),
    slip(
        "first column left out",
        "The column of ones is a column like any other.",
        but(lambda X, kept: kept[1:]),
        keeping(is_new, lambda X: range(1, len(X.T))),
    ),
    slip(
        "last column left out",
        "Try every column: there are X.shape[1] of them, while len(X) counts the rows.",
        keeping(is_new, lambda X: range(len(X.T) - 1)),
        keeping(is_new, lambda X: range(len(X))),
    ),
    slip(
        "works from the right",
        "Go from left to right, so that the first of two repeats is the one that stays.",
        keeping(is_new, lambda X: range(len(X.T))[::-1]),
        lambda X: sorted(keeping(is_new, lambda X: range(len(X.T))[::-1])(X)),
    ),
    slip(
        "nothing kept after the first repeat",
        "Compare the rank with how many columns you are trying, not with the position in X. "
        "And when a column fails, go on to the next.",
        keeping(is_new, stop=True),
    ),
    slip(
        "a redundant column is kept",
        f"{RANK} An equal rank is not enough.",
        keeping(lambda X, kept, j: matrix_rank(X[:, [*kept, j]]) >= len(kept)),
    ),
    slip(
        "columns compared in pairs",
        f"One can be a sum of others. {RANK}",
        keeping(lambda X, kept, j: all(matrix_rank(X[:, [k, j]]) == 2 for k in kept)),
    ),
    hint(
        "only exact copies are dropped",
        RANK,
        keeping(lambda X, kept, j: not any((X[:, k] == X[:, j]).all() for k in kept)),
    ),
    hint("returns a count", POSITIONS, matrix_rank),
    hint("every column is kept", RANK, lambda X: list(range(len(X.T)))),
    hint(
        "keeps the first few columns",
        f"{RANK} Note that X[:, kept] picks columns, and X[kept] picks rows.",
        lambda X: list(range(matrix_rank(X))),
    ),
    hint("no column is kept", f"Test the kept columns with the new one. {RANK}", lambda X: []),
    hint(
        "only the first column is kept",
        "Is `return` inside the loop? And take the rank of all the columns that you are trying.",
        lambda X: [0],
    ),
    hint(
        "rank of the positions",
        "matrix_rank needs the columns themselves, not their positions. Pick them out of X first.",
        lambda X: [1],
    ),
    GLOBALS,
    praise="Nothing is said twice any more.",
)
def independent_columns(X):
    return keeping(is_new)(X)


def singular(random):
    def of(m, n, extra, unit=0.5):
        """A table with `extra` redundant columns, on which any cut-off finds the same rank."""
        rank = min(m, n + 1)
        while True:
            base = with_ones(whole(random, (m, n), -9, 12) * unit)
            X = np.hstack([base, base @ random.integers(1, 3, (n + 1, extra))])
            sizes = [np.linalg.svd(A)[1] for A in (X, X.T @ X, X @ X.T)]
            if all(s[rank - 1] > 1e-3 * s[0] and (s[rank:] < 2e-16 * s[0]).all() for s in sizes):
                return X, decimals(random, m, -9, 20)

    return {
        "redundant columns": [of(4, 1, 1), of(6, 2, 2)],
        "too few rows": [of(2, 3, 0), of(1, 2, 0)],
        "a healthy table, and integers": [of(6, 2, 0), of(5, 1, 1, unit=1)],
    }


def without_redundant(X, y):
    theta, kept = np.zeros(X.shape[1]), independent_columns(X)
    theta[kept] = best_fit(X[:, kept], y)
    return theta


@exercise(
    singular,
    theta_slips(best_fit),
    LSTSQ,
    slip(
        "fits, but is not the shortest",
        "Many thetas make these predictions. Let the pseudo-inverse choose, from all of X.",
        without_redundant,
        lambda X, y: without_redundant(X, y)[independent_columns(X)],
    ),
    hint("inverse missing", INVERT, lambda X, y: X.T @ y),
    hint(
        "ordinary inverse",
        "inv and solve need a square matrix that is not singular. Use the pseudo-inverse.",
        raises="Singular matrix|must be square",
    ),
    builds_on="normal_equation",
    if_it_uses=["pinv", "lstsq"],  # the plain formula would fail here, however right it was
    praise="Of all the best fits, you pick the most modest.",
)
def shortest_solution(X, y):
    theta = pinv(X, rcond=1e-10) @ y
    return Either([theta, normal_equation(X, y)]) if is_replaced(normal_equation) else theta


def penalised(random):
    def on(X, y):
        return X, y, abs(signed(random, 1).item()) + 2

    X, y = floats(random, 5, 2)
    return {
        "tables of several shapes": [
            on(*healthy(random, m, n)) for m, n in [(5, 2), (4, 1), (9, 4)]
        ],
        "redundant columns, and too few rows": [
            on(np.hstack([X, X[:, 1:]]), y),
            on(*floats(random, 2, 3)),
            on(*floats(random, 3, 2)),
        ],
        "integers": [on(*integers(random, 6, 2))],
    }


def solution(A, b):
    """The theta with A theta = b, or each way to get it from a stand-in for an earlier answer."""
    if not is_replaced(normal_equation):
        return solve(A, b)

    def ways(A, b):  # as the square system, or as a table with made-up rows
        root = cholesky(A)
        return normal_equation(A, b), normal_equation(root.T, solve(root, b))

    means = A[0, 1:] / A[0, 0]
    centred = ways(A[1:, 1:] - np.outer(A[0, 1:], means), b[1:] - b[0] * means)
    return Either([*ways(A, b), *(np.append(b[0] / A[0, 0] - means @ w, w) for w in centred)])


def adding(extra):
    """A ridge that adds `extra(identity, L, penalty)` to its matrix."""

    def answer(X, y, penalty):
        identity = np.eye(X.shape[1])
        added = extra(identity, np.diag(np.arange(len(X.T)) > 0), penalty)
        return solution(X.T @ X + added, X.T @ y)

    return answer


def on_healthy(answer):
    """What this mistake gives on a singular table is rounding noise, so it says nothing."""
    return lambda X, y, p: answer(X, y, p) if matrix_rank(X) == len(X.T) else ...


def pulled(X, y, penalty):
    """Least squares, with one made-up row that pulls each slope to 0."""
    pulls = np.sqrt(penalty) * np.eye(X.shape[1])[1:]
    return best_fit(np.vstack([X, pulls]), np.pad(y, (0, len(pulls))))


DIAGONAL = "Add the penalty along the diagonal only, and to every place on it but the first."


@exercise(
    penalised,
    theta_slips(pulled),
    slip(
        "intercept is penalised",
        "Set the top left entry of the identity matrix to 0. Python counts from 0.",
        adding(lambda eye, L, p: p * eye),
        adding(lambda eye, L, p: p * L[::-1, ::-1]),
        adding(lambda eye, L, p: p * np.diag(np.arange(len(L)) != 1)),
    ),
    slip(
        "penalty added to every entry",
        DIAGONAL,
        on_healthy(adding(lambda eye, L, p: p)),
        on_healthy(adding(lambda eye, L, p: p * (1 - eye + L))),
        adding(lambda eye, L, p: p + L),
    ),
    slip("penalty subtracted", "Add the penalty.", adding(lambda eye, L, p: -p * L)),
    slip(
        "penalty rescaled",
        "Use the penalty as it is given, with no factor of m or 2.",
        *[
            lambda X, y, p, a=a, k=k: ridge(X, y, p * a * float(len(y)) ** k)
            for a, k in [(1, 1), (1, -1), (2, 0), (0.5, 0), (0.5, -1), (2, 1)]
        ],
    ),
    slip(
        "penalty squared",
        "The penalty appears once in the formula, with no square.",
        adding(lambda eye, L, p: p * p * L),
    ),
    slip("penalty is not used", "Multiply L by the penalty.", adding(lambda eye, L, p: L)),
    slip(
        "penalty added after inverting",
        "Add the penalty to the matrix first, and then invert or solve.",
        on_healthy(lambda X, y, p: (inv(X.T @ X) + p * np.diag(np.arange(len(X.T)) > 0)) @ X.T @ y),
    ),
    slip(
        "inverse missing",
        INVERT,
        lambda X, y, p: (X.T @ X + p * np.diag(np.arange(len(X.T)) > 0)) @ X.T @ y,
    ),
    hint("penalty is not used", DIAGONAL, on_healthy(lambda X, y, p: best_fit(X, y))),
    builds_on="normal_equation shortest_solution",
    praise="A small penalty, and there is always exactly one answer.",
)
def ridge(X, y, penalty):
    answer = adding(lambda eye, L, p: p * L) if is_replaced(normal_equation) else pulled
    return answer(X, y, penalty)
