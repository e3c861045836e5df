"""The four functions of 06-how-sure. This folder is never released."""

# ruff: noqa: F401
from hidden.bootstrap import bootstrap_slopes, interval
from hidden.categories import one_hot
from hidden.folds import cross_validate
