"""The worksheet's exercises. No answer is stored: each rule is the one that the text gives."""

import numpy as np

from checks.compare import close, matches, numbers
from checks.values import Part, Values, hint, slip

X = np.array([9, 12, 15, 17, 12.5])
Y = np.array([3.0, 3.3, 4.0, 6.0, 6.3])
DECIMALS = 5.1e-4  # how far a number may be out, if it was rounded to three decimals


def run(value):
    return numbers(value).ravel()


def near(got, expected, within=DECIMALS):
    """Are these the same numbers, to three decimals?"""
    got, expected = run(got), run(expected)
    return got.size == expected.size and (abs(got - expected) <= within).all()


def rounded(got, expected):
    """Is this what rounding to fewer decimals would give?"""
    got = run(got)
    return got.all() and any(
        close(got, got.round(d), 1e-12) and near(got, expected, 0.51 * 10.0**-d) for d in range(3)
    )


def mostly(got, expected):
    """Are all but one or two of the five right?"""
    return run(got).size == 5 and np.count_nonzero(abs(run(got) - run(expected)) > DECIMALS) <= 2


def is_identity(matrix):
    """The identity is the matrix that leaves whatever it multiplies as it was."""
    sample = np.vander([1.0, 2, 3, 4, 5])
    return matches(numbers(matrix) @ sample, sample)


identity = Values(
    "The identity matrix",
    ["A"],
    [
        Part(
            "a 5 by 5 array, with 1 on the diagonal and 0 elsewhere",
            lambda A: isinstance(A, np.ndarray) and is_identity(A),
            hint("function not called", "Add brackets, with the size.", lambda A: callable(A)),
            slip("not an array", "Turn it into one with np.array.", lambda A: is_identity(A)),
            hint(
                "wrong shape",
                "A needs 5 rows and 5 columns. Print A.shape to see what it has.",
                lambda A: numbers(A).shape != (5, 5),
            ),
            hint(
                "all entries equal",
                "Only the diagonal holds ones. Everything else is zero.",
                lambda A: np.ptp(A) == 0,
            ),
            slip(
                "the other diagonal",
                "The ones run from the top left to the bottom right.",
                lambda A: is_identity(A[::-1]),
            ),
            hint(
                "diagonal is not all ones",
                "Each of A[0, 0] to A[4, 4] must be 1.",
                lambda A: not close(np.diag(A), np.ones(5)),
            ),
        )
    ],
    praise="numpy is working, and so are you.",
)

FIVE = "Each column has one number for each house. Write decimals with a point: 12.5, not 12,5."
COMMA = "Write decimals with a point. To Python, 1,5 is two numbers."
MORE_DECIMALS = "Keep at least three decimals wherever there are that many."
UNBRACKETED = "only the last term is divided", "Put brackets round the whole sum, and then divide."
LEFT_OUT = "a house is left out", "The sum has five terms, one for each house."


def only_last_divided(got, terms, by):
    return near(got, terms[:-1].sum() + terms[-1] / by)


def one_left_out(got, terms, by):
    return any(near(got, (terms.sum() - term) / by) for term in terms)


def table(w, builds_on=()):
    """The table for the slope w. Each column must follow from the one before it."""

    def sizes(before):  # the predictions for the slope 1 are the sizes
        return X if before is None else run(before)

    def cost_is(times, name, next_step):
        return slip(name, next_step, lambda s, cost: near(run(cost) / times, run(s).sum() / 10))

    def copied(column, of):
        step = f"That comes from the other table. Work from this table's own {of}."
        return hint("taken from the other table", step, column)

    other = (3 - w) * X - Y  # the other table's errors
    predictions = Part(
        "each prediction is the slope times the size",
        (lambda p, before: near(p, w * sizes(before))) if builds_on else lambda p: near(p, w * X),
        hint(
            "a list is repeated",
            "2 * a list repeats the list. To double each number, use an array: np.array(...).",
            lambda p: len(p) == 10 and close(p[:5], p[5:]),
        ),
        hint("not five numbers", FIVE, lambda p: run(p).size != 5),
        slip(
            "sizes not rescaled",
            "Use x, the size in hundreds of square feet.",
            lambda p: near(p, 100 * w * X),
        ),
        slip(
            "predicted from the price",
            "A prediction is made from the size x. The true price y comes in only for the error.",
            lambda p: near(p, w * Y),
        ),
        hint(
            "a different line",
            f"This line predicts {w} times the size.",
            lambda p: np.ptp(run(p) / X) < 1e-9,
        ),
        slip(
            "a slip in the predictions",
            "Most are right. Go through the five houses again.",
            lambda p: mostly(p, w * X),
        ),
    )
    errors = Part(
        "each error is the prediction minus the price",
        lambda p, e: near(run(e) + Y, p),
        hint("not five numbers", FIVE, lambda e: run(e).size != 5),
        slip(
            "the prices in y are overwritten",
            "y holds the true prices, and a line such as y = x replaces them. Delete that line, "
            "and run the cell that defines x and y again.",
            lambda p, e: near(e, run(p) - w * X),
        ),
        slip(
            "errors have the wrong sign",
            "An error is the prediction minus the true price, in that order.",
            lambda p, e: near(Y - run(e), p),
        ),
        slip(
            "prices not rescaled",
            "Use y, the price in millions of rupees.",
            lambda p, e: near(run(e) + 10 * Y, p),
        ),
        slip("rounded too much", MORE_DECIMALS, lambda p, e: rounded(e, run(p) - Y)),
        slip(
            "a slip in the errors",
            "Most are right. Add each to its true price: you should get the prediction back.",
            lambda p, e: mostly(run(e) + Y, p),
        ),
        copied(lambda e: near(e, other) or near(e, 2 * other), "predictions"),
        hint(
            "errors taken from the sizes",
            "Subtract the true price y from each prediction, and not the size x.",
            lambda p, e: near(e, run(p) - X),
        ),
        hint(
            "the price is added",
            "An error is a difference: the prediction minus the true price.",
            lambda p, e: near(e, run(p) + Y),
        ),
        hint(
            "the errors do not follow from the predictions",
            "Take each house's price y from its prediction in this table.",
            lambda e: run(e).size == 5,
        ),
    )
    squares = Part(
        "each square is the error times itself",
        lambda e, s: near(s, run(e) * run(e)),
        hint("not five numbers", FIVE, lambda s: run(s).size != 5),
        slip(
            "errors not squared",
            "Multiply each error by itself. In Python that is ** 2, with two stars.",
            lambda e, s: near(run(s) / 2, e) or near(s, e),
        ),
        slip("rounded too much", MORE_DECIMALS, lambda e, s: rounded(s, run(e) ** 2)),
        slip(
            "a slip in the squares",
            "Most are right. Square each error again, and keep all its decimals.",
            lambda e, s: mostly(s, run(e) ** 2),
        ),
        copied(lambda s: near(s, other**2), "errors"),
        hint(
            "squared before subtracting",
            "Square the errors, and not the predictions or the prices.",
            lambda p, s: near(s, run(p) ** 2) or near(s, run(p) ** 2 - Y**2),
        ),
        hint(
            "the squares do not follow from the errors",
            "Square each error.",
            lambda e, s: run(e).size == run(s).size,
        ),
    )
    cost = Part(
        "the cost is the sum of the squares, divided by 2m",
        lambda s, cost: near(cost, run(s).sum() / 10),
        hint("a decimal comma", COMMA, lambda cost: isinstance(cost, tuple) and len(cost) == 2),
        slip(
            "not added up to one number",
            "The cost is a single number. Add up the squares, with sum(...).",
            lambda s, cost: near(cost, run(s) / 10),
        ),
        cost_is(2, "twice too large", "Divide by 2m, not m."),
        cost_is(10, "total not divided", "You have the sum. Now divide it by 2m."),
        cost_is(5, "not divided by m", "Divide by the number of houses as well as by 2."),
        cost_is(25, "multiplied by m", "Python reads a / 2 * 5 as (a / 2) * 5. Write (2 * 5)."),
        slip("rounded too much", MORE_DECIMALS, lambda s, cost: rounded(cost, run(s).sum() / 10)),
        copied(lambda cost: near(cost, np.sum(other**2) / 10), "squares"),
        hint(
            "errors added up, not their squares",
            "The cost adds up the last column, the squares.",
            lambda e, cost: any(
                near(cost, run(e).sum() ** n / by) for n in (1, 2) for by in (5, 10)
            ),
        ),
        hint(*UNBRACKETED, lambda s, cost: only_last_divided(cost, run(s), 10)),
        hint(*LEFT_OUT, lambda s, cost: one_left_out(cost, run(s), 10)),
        hint(
            "divided by the wrong number",
            "The sum is right. Divide it by 2m, where m is the number of houses.",
            lambda s, cost: any(near(cost, run(s).sum() / by) for by in range(3, 51)),
        ),
        hint(
            "the cost does not follow from the squares",
            f"Add up your five squares again, or let sum(squares_{w}) do it. Then divide by 10.",
            lambda cost: run(cost).size == 1,
        ),
    )
    return Values(
        f"The table for w = {w}",
        [f"{column}_{w}" for column in ("predictions", "errors", "squares", "cost")],
        [predictions, errors, squares, cost],
        builds_on=builds_on,
        called=["p", "e", "s", "cost", *["before"] * len(builds_on)],
    )


table_1, table_2 = table(1), table(2, builds_on=["predictions_1"])


RATES = (0.0005, 0.001, 0.01, 0.05, 0.1, 0.5)


def tilt(errors):
    return np.dot(X - Y if errors is None else run(errors), X) / 5


def gradient_is(times, name, next_step):
    return slip(name, next_step, lambda gradient: near(run(gradient) / times, tilt(None)))


def averages(products, name, next_step):
    sums = [terms.sum() / by for terms in products for by in (5, 10)]
    return hint(name, next_step, lambda gradient: any(near(gradient, each) for each in sums))


def lands(where, name, next_step):
    return slip(name, next_step, lambda gradient, w_next: near(w_next, where(run(gradient))))


descent_step = Values(
    "The step",
    ["gradient", "w_next"],
    [
        Part(
            "the gradient is the average of error times x, at w = 1",
            lambda gradient, errors_1: near(gradient, tilt(errors_1)),
            hint("a decimal comma", COMMA, lambda gradient: len(gradient) == 2),
            hint(
                "not added up to one number",
                "The gradient is a single number: average the five products.",
                lambda gradient: run(gradient).size == 5,
            ),
            hint(
                "the example's gradient",
                "That is the gradient at w = 0.5. Use the errors at w = 1, from Exercise 2.",
                lambda gradient: near(gradient, 28.055),
            ),
            gradient_is(5, "total not divided", "The gradient is an average: divide by m."),
            gradient_is(1 / 2, "half the right size", "The gradient divides by m, not 2m."),
            gradient_is(2, "twice too large", "The gradient is a plain average, with no 2."),
            gradient_is(-1, "sign reversed", "An error is the prediction minus the price."),
            slip(
                "errors not multiplied by x",
                "Multiply each error by its house's size x before you average.",
                lambda gradient: near(gradient + Y.mean(), X.mean()),
            ),
            slip("rounded too much", MORE_DECIMALS, lambda gradient: rounded(gradient, tilt(None))),
            hint(*UNBRACKETED, lambda gradient: only_last_divided(gradient, (X - Y) * X, 5)),
            hint(*LEFT_OUT, lambda gradient: one_left_out(gradient, (X - Y) * X, 5)),
            averages(
                [(X - Y) ** 2 * X],
                "squares in place of errors",
                "The gradient squares nothing. Multiply the errors themselves by x.",
            ),
            averages(
                [(X - Y) * Y],
                "errors multiplied by the price",
                "Multiply each error by its house's size x.",
            ),
            averages(
                [X * X, X * Y, (2 * X - Y) * X],
                "another column in place of the errors",
                "Multiply x by the errors at w = 1, from Exercise 2.",
            ),
            averages(
                [(X - Y) * X.mean(), (X - Y) * X.sum()],
                "multiplied by x after adding up",
                "Multiply each error by its own x first, and add up afterwards.",
            ),
            hint(
                "the gradient does not follow from the errors",
                "Multiply each error of Exercise 2 by its own x. Add up the five, and divide by 5.",
                lambda gradient: run(gradient).size == 1,
            ),
        ),
        Part(
            "w_next is one step downhill from w = 1",
            lambda gradient, w_next: near(w_next, 1 - run(gradient) / 200),
            hint("a decimal comma", COMMA, lambda w_next: len(w_next) == 2),
            lands(
                lambda g: 1 + g / 200,
                "step goes uphill",
                "Subtract the step from w: a positive gradient means that w is too large.",
            ),
            slip(
                "the step, not the new w",
                "That is how far w moves. Say where it lands, starting from w = 1.",
                lambda gradient, w_next: near(abs(w_next), run(gradient) / 200),
            ),
            lands(
                lambda g: 1 - g,
                "learning rate left out",
                "Multiply the gradient by the learning rate before you subtract it.",
            ),
            slip(
                "a different learning rate",
                "This step uses a learning rate of 0.005.",
                lambda gradient, w_next: any(
                    near(w_next, 1 - rate * run(gradient)) for rate in RATES
                ),
            ),
            lands(
                lambda g: 0.5 - g / 200,
                "step starts from the wrong w",
                "The example started from w = 0.5. Your step starts from w = 1.",
            ),
            slip(
                "rounded too much",
                MORE_DECIMALS,
                lambda gradient, w_next: rounded(w_next, 1 - run(gradient) / 200),
            ),
        ),
    ],
    praise="That was gradient descent, by hand.",
    builds_on=["errors_1"],
)


def line_cost(w, b):
    """The cost of any line on the five houses."""
    return np.linalg.norm(run(w).item() * X + run(b).item() - Y) ** 2 / 10


def height(w, b):
    """How far the line passes above the middle of the houses."""
    return run(w).item() * X.mean() + run(b).item() - Y.mean()


LINE_HINTS = [
    hint("a decimal comma", COMMA, lambda w, b: isinstance(w, tuple) or isinstance(b, tuple)),
    hint("text, not a number", "Leave out the quotes.", lambda w, b: str in (type(w), type(b))),
    hint(
        "slope and intercept swapped",
        "my_w multiplies the size, and my_b is added.",
        lambda w, b: w > b > 0 and line_cost(b, w) < 0.7,
    ),
    hint("line does not rise", "Larger houses cost more: raise my_w.", lambda w: w <= 0),
    hint("line too high", "Lower my_w or my_b a little.", lambda w, b: height(w, b) > 0.3),
    hint("line too low", "Raise my_w or my_b a little.", lambda w, b: height(w, b) < -0.3),
    hint(
        "line too steep",
        "The height is about right. Lower my_w, and raise my_b to make up for it.",
        lambda w, b: abs(height(w, b)) <= 0.3 and w > Y.mean() / X.mean(),
    ),
    hint(
        "line too flat",
        "The height is about right. Raise my_w, and lower my_b to make up for it.",
        lambda w, b: abs(height(w, b)) <= 0.3,
    ),
]
own_line = Values(
    "Your line",
    ["my_w", "my_b"],
    [
        Part(
            "a rising line with a lower cost than both w = 1 and w = 2",
            lambda w, b: run(w) > 0 and line_cost(w, b) < line_cost(1, 0),
            *LINE_HINTS,
        ),
        Part("a cost below 0.7", lambda w, b: line_cost(w, b) < 0.7, *LINE_HINTS),
    ],
    praise="Its cost is below 0.7.",
    called=["w", "b"],
)
