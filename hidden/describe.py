"""How an exercise that asks for a function is described, in source/<assignment>/hidden/.

One description gives the inline check, through the examples that `course build` writes to
examples.json, and the marking, which draws more of them from the student's seed.
"""

import copy
import inspect
import json
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from checks.calls import Case
from checks.compare import TOLERANCE, Either, Shaped, matches
from checks.functions import Attempt, Known, stand_ins, standing_in
from checks.result import Mistake

Answer = Callable[..., Any]
Draw = Callable[[np.random.Generator], dict[str, list[tuple[Any, ...]]]]
Described = tuple[Known, Answer | None]
# What a mistake may do on some inputs. Any other error is a fault in its description.
_BREAKDOWNS = (ArithmeticError, IndexError, ValueError)
# The public examples decide how exact an answer must be, so that no student's seed does.
_HIDDEN_TOLERANCE = 100 * TOLERANCE


def slip(name: str, next_step: str, *answers: Answer) -> list[Described]:
    """A mistake in work that is otherwise right. Each answer is one way to make it."""
    return [(Known(Mistake(name, next_step, is_slip=True), first=True), a) for a in answers]


def partly_right(name: str, next_step: str, answer: Answer) -> list[Described]:
    """One of the results is right, and `...` stands for the other. It counts as a slip."""
    return [(Known(Mistake(name, next_step, is_slip=True)), answer)]


def hint(
    name: str, next_step: str, *answers: Answer, raises: str = "", reads: Sequence[str] = ()
) -> list[Described]:
    """A mistake that earns nothing: known by its results, its error, or a global that it reads."""
    mistake = Mistake(name, next_step)
    found: list[Described] = [(Known(mistake), answer) for answer in answers]
    return found + ([(Known(mistake, raises, reads), None)] if raises or reads else [])


@dataclass
class Description:
    oracle: Answer
    draw: Draw
    mistakes: list[Described]
    settings: dict[str, Any]

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.oracle(*arguments, **keywords)

    def cases(self, seed: Sequence[int], lent: dict[str, Any], tolerance: float) -> Iterator[Case]:
        """The examples for a seed, with the right results while the stand-ins `lent` are used."""
        random = np.random.default_rng([zlib.crc32(self.oracle.__name__.encode()), *seed])
        for part, examples in self.draw(random).items():
            for arguments in examples:
                call = inspect.signature(self.oracle).bind(*arguments)
                inputs = dict(call.arguments)
                call.apply_defaults()
                with standing_in(self.oracle.__globals__, lent):
                    expected = self.oracle(*copy.deepcopy(call.args))
                mistaken = cache(partial(self._mistaken, call.args, lent))
                yield Case(part, inputs, expected, mistaken, tolerance)

    def _mistaken(self, arguments: tuple[Any, ...], lent: dict[str, Any]) -> list[Any]:
        results = []
        with standing_in(self.oracle.__globals__, lent), warnings.catch_warnings(action="ignore"):
            for known, answer in self.mistakes:
                try:
                    result = answer(*copy.deepcopy(arguments)) if answer else ...
                    results.append(... if _divided_by_zero(result) else result)
                except _BREAKDOWNS:
                    results.append(...)
                except Exception as error:
                    raise ValueError(f'The mistake "{known.mistake.name}": {error!r}') from error
        return results


def _divided_by_zero(result: Any) -> bool:
    """Then Python raises an error where numpy gives inf, so the result is no sign of anything."""
    return isinstance(result, float) and not np.isfinite(result)


def exercise(
    draw: Draw,
    *mistakes: list[Described],
    may_change: Sequence[str] = (),
    builds_on: str = "",
    if_it_uses: Sequence[str] = (),
    praise: str = "Well done!",
) -> Callable[[Answer], Description]:
    """Describe the exercise whose right answer, the oracle, is the function below.

    `draw(random)` gives each part's examples, as tuples of arguments, the main part first.
    """
    settings = {"may_change": may_change, "builds_on": builds_on.split(), "praise": praise}
    settings["if_it_uses"] = if_it_uses
    return lambda oracle: Description(oracle, draw, [m for ms in mistakes for m in ms], settings)


def is_replaced(earlier: Answer) -> bool:
    """Has a stand-in taken the place of this earlier exercise's function?"""
    return not isinstance(earlier, Description)


def descriptions() -> dict[str, Description]:
    """This assignment's, by the name of the function."""
    found = vars(import_module("hidden.exercises")).values()
    return {each.oracle.__name__: each for each in found if isinstance(each, Description)}


def go_on(attempt: Attempt, seed: int) -> None:
    """Try a student's own examples too."""
    description = descriptions()[attempt.exercise.title]
    attempt.on(description.cases([1, seed], stand_ins([*attempt.lent]), _HIDDEN_TOLERANCE))


def examples(stamp: str = "") -> str:
    """examples.json, with a line for each exercise. It holds results, and no code."""
    entries = [stamp, *(_published(*named) for named in descriptions().items())]
    return "[" + ",\n".join(json.dumps(entry, separators=(",", ":")) for entry in entries) + "]"


def _published(name: str, description: Description) -> dict[str, Any]:
    cases = list(description.cases([], {}, TOLERANCE))
    for place, (known, answer) in enumerate(description.mistakes):
        told = [(case.mistaken()[place], case.expected) for case in cases]
        if answer and all(wrong is ... or _same(wrong, right) for wrong, right in told):
            raise ValueError(f'{name}: no example shows the mistake "{known.mistake.name}".')
    lent = stand_ins(description.settings["builds_on"])
    with_stand_ins = description.cases([], lent, TOLERANCE) if lent else []
    return {
        "function": name,
        **description.settings,
        "known": [vars(known) for known, _ in description.mistakes],
        "cases": list(map(_case_to_json, cases)),
        "cases_with_stand_ins": list(map(_case_to_json, with_stand_ins)),
    }


def _same(wrong: Any, right: Any) -> bool:
    return matches(wrong, right, 1e-9) and matches(right, wrong, 1e-9) or wrong is right


def _case_to_json(case: Case) -> dict[str, Any]:
    expected = _to_json(case.expected, 10)
    others = [_to_json(result, 10) for result in case.mistaken()]
    return {
        "part": case.part,
        "inputs": _to_json(case.inputs, 17),
        "expected": expected,
        "mistaken": [
            "right" if repr(other) == repr(expected) else [_to_json(result, 8)]
            for other, result in zip(others, case.mistaken(), strict=True)
        ],
    }


def _to_json(value: Any, digits: int) -> Any:
    again = partial(_to_json, digits=digits)
    match value:
        case np.ndarray():
            return {"array": again(value.ravel().tolist()), "shape": value.shape}
        case np.generic():
            return again(value.item())
        case float():
            return float(f"{value:.{digits}g}")
        case list():
            return list(map(again, value))
        case tuple():
            return {"tuple": list(map(again, value))}
        case dict():
            return {"dict": [[again(key), again(item)] for key, item in value.items()]}
        case Either(ways):
            return {"either": again(ways)}
        case Shaped(shape):
            return {"shaped": shape}
    return {"anything": True} if value is ... else value
