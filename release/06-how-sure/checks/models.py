"""An exercise that asks for a function which returns a model, such as a scikit-learn pipeline.

The check trains the model and has it predict. It is never given the new rows' true values.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from checks.calls import Call, Case
from checks.compare import numbers
from checks.errors import explain
from checks.general import no_result
from checks.result import Mistake, Result
from checks.values import Part, Values

_RULES_TAKE = ["model", "predict", "predictions", "rows"]
_NO_MODEL = Mistake(
    "not a model",
    "Return the model itself: something that has fit and predict. The check does the training.",
)
_NO_PREDICTIONS = Mistake(
    "not one prediction a row",
    "predict must give one finite number for each row. Train your model, and print what it gives.",
)


@dataclass(frozen=True)
class Rows:
    """What a model is trained on, and the new rows that it must then predict."""

    features: Any
    targets: Any
    new_features: Any
    new_targets: Any


@dataclass
class Model:
    title: str  # the function's name
    rows: Rows
    parts: Sequence[Part]
    errors: Sequence[tuple[str, str, str]] = ()  # a pattern, the mistake's name, the next step
    praise: str = "Well done!"
    note: Callable[[np.ndarray, Rows], str] | None = None  # a sentence about the predictions

    def __post_init__(self) -> None:
        self.names: Sequence[str] = [self.title]
        self.builds_on: Sequence[str] = ()
        self._rules = Values(self.title, _RULES_TAKE, self.parts)

    def attempt(self, notebook: dict[str, Any], earlier: Result | None = None) -> Result:
        """Build a model, train it, and try the rules on it."""
        built = _call(notebook.get(self.title))
        if nothing := no_result(self.title, [built]):
            return self._failed(nothing)
        if built.error:
            return self._stopped(built)
        model, rows = built.got, self.rows
        if _call(lambda: model.fit).error:
            return self._failed(_NO_MODEL)
        trained = _call(lambda: model.fit(*copy.deepcopy((rows.features, rows.targets))))
        tried = trained if trained.error else _predicting(model, rows.new_features)
        if tried.error:
            return self._stopped(tried)
        try:
            predictions = _predictions(tried, rows.new_features)
        except (TypeError, ValueError):
            return self._failed(_NO_PREDICTIONS)

        given = [model, partial(_predict, model), predictions, rows]
        values = dict(zip(_RULES_TAKE, given, strict=True))
        result = self._rules.attempt(values)
        result.facts = result.facts[-1:]  # what was expected
        result.note = self.note(predictions, rows) if self.note else ""
        return result

    def _failed(self, *mistakes: Mistake) -> Result:
        return Result({part.label: False for part in self.parts}, list(mistakes))

    def _stopped(self, call: Call) -> Result:
        known = explain(call.error, self.errors) if call.error else None
        result = self._failed(*filter(None, [known]))
        result.facts = call.facts()[:-1]  # no one result is expected
        return result


def _call(function: Any) -> Call:
    return Call(function, Case("", {}, ..., list))


def _predicting(model: Any, features: Any) -> Call:
    return _call(lambda: model.predict(copy.deepcopy(features)))


def _predictions(call: Call, features: Any) -> np.ndarray:
    """Raises ValueError unless the call gave one finite number for each row."""
    return np.asarray_chkfinite(numbers(call.got).reshape(len(features)))


def _predict(model: Any, features: Any) -> np.ndarray:
    return _predictions(_predicting(model, features), features)
