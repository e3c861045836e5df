"""Exercise 3: a column for each category."""

import numpy as np

from checks.compare import Either
from hidden.describe import exercise, hint, slip
from hidden.tables import with_ones

WORDS = ["ice", "rock", "sand", "sea", "snow", "moss", "mud", "cliff"]


def labelled(random):
    def example(k, m, absent=None, in_order=False):
        categories = sorted(random.choice(WORDS, k, replace=False).tolist())
        categories = categories if in_order else [*categories[1:], categories[0]]
        present = [word for place, word in enumerate(categories) if place != absent]
        labels = [*present, *random.choice(present, m - len(present))]
        return random.permutation(labels), categories

    one_row, its_categories = example(3, 3)
    return {
        "categories in alphabetical order": [example(k, k + 2, in_order=True) for k in (3, 2, 5)],
        "categories in another order": [example(3, 6), example(4, 7)],
        "a category that no row has": [
            example(3, 4, absent=0),
            example(4, 5, absent=2),
            (one_row[one_row == its_categories[2]], its_categories),
        ],
    }


def marks(choose=lambda labels, categories: categories[1:], change=lambda columns: columns):
    """True and False will do for 1 and 0."""

    def answer(labels, categories):
        columns = change(labels[:, None] == np.array(choose(labels, categories), dtype=str))
        return Either([columns.astype(int), columns])

    return answer


def every(labels, categories):
    return categories


def numbered(labels, categories):
    codes = np.array([categories.index(label) for label in labels])
    return Either([codes, codes[:, None]])


@exercise(
    labelled,
    slip(
        "no column is dropped",
        "The first category is the baseline, and gets no column. Use categories[1:].",
        marks(every),
    ),
    slip(
        "the wrong column is dropped",
        "The baseline is the first category. Every one after it gets a column.",
        marks(lambda labels, categories: categories[:-1]),
        marks(lambda labels, categories: categories[2:]),
        marks(lambda labels, categories: categories[1:-1]),
    ),
    slip(
        "a row is dropped, not a column",
        "On the finished table, [1:] drops the first row. [:, 1:] drops the first column.",
        marks(every, lambda columns: columns[1:]),
    ),
    slip(
        "rows and columns swapped",
        "Each label gets a row. np.column_stack sets a list of arrays side by side.",
        marks(change=np.transpose),
    ),
    slip(
        "categories taken from the labels",
        "New rows must get the same columns as the training rows, even if a category is missing "
        "from them. Go through categories, and not through what is in labels.",
        marks(lambda labels, categories: np.unique(labels)[1:]),
        marks(lambda labels, categories: list(dict.fromkeys(labels))[1:]),
        marks(lambda labels, categories: [c for c in categories if c in labels][1:]),
        marks(lambda labels, categories: [c for c in categories[1:] if c in labels]),
    ),
    slip(
        "categories sorted",
        "Keep the categories in the order in which they are given.",
        marks(lambda labels, categories: sorted(categories)[1:]),
        marks(lambda labels, categories: sorted(categories[1:])),
    ),
    slip(
        "0 and 1 swapped",
        "A row has 1 in the column of its own category, and 0 in the others.",
        marks(change=np.logical_not),
    ),
    slip(
        "a column of ones is added",
        "Return only the categories' columns. The ones are already in X.",
        marks(change=with_ones),
    ),
    slip(
        "only one column is made",
        "Add each category's column to the list inside the loop, and return after the loop.",
        marks(lambda labels, categories: categories[1:2]),
        marks(lambda labels, categories: categories[-1:]),
    ),
    slip(
        "baseline marked in the last column",
        "For the baseline, position - 1 is -1, which Python reads as the last column. "
        "Leave the baseline's rows at 0.",
        marks(every, lambda columns: np.c_[columns[:, 1:-1], columns[:, -1] | columns[:, 0]]),
    ),
    slip(
        "columns joined end to end",
        "np.hstack joins flat arrays into one long one. np.column_stack sets them side by side.",
        marks(change=lambda columns: columns.T.ravel()),
    ),
    hint(
        "no label ever matches",
        "Every entry is 0. Compare the labels with the words in categories: not with their "
        "positions, and not with words that you have typed in.",
        marks(change=np.zeros_like),
        marks(lambda labels, categories: ["Chinstrap", "Gentoo"]),
    ),
    hint(
        "one answer for the whole column",
        "`in` asks whether any label matches. labels == category answers for each of them.",
        marks(change=lambda columns: columns.any(axis=0, keepdims=True)),
    ),
    hint(
        "categories are numbered",
        "One column of 0, 1, 2 would put the categories in a line. Give each a column of its own.",
        numbered,
    ),
    hint(
        "a label is used as a number",
        "A label is a word. Compare it with ==, or find its place with categories.index(label).",
        raises="only integers|must be integers|invalid literal|could not convert string",
    ),
    praise="Words have become numbers.",
)
def one_hot(labels, categories):
    return marks()(labels, categories)
