"""An exercise that asks for a function.

Its examples come from examples.json, which `course build` writes: the inputs, the right
results, and the results that each known mistake gives. A mistake is named only if your
function gives its result on every example.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from itertools import combinations
from typing import Any

import numpy as np

from checks.calls import Call, Case
from checks.compare import Either, Shaped, close, flat, outline
from checks.errors import SYMPTOMS, explain
from checks.general import (
    compiled,
    general_hint,
    general_slip,
    no_result,
    on_all,
    one_size_only,
    stops_with,
)
from checks.repair import repair
from checks.result import Mistake, Result


@dataclass(frozen=True)
class Known:
    """A mistake, recognised by an error, by a global name that is read, or by its results."""

    mistake: Mistake
    raises: str = ""
    reads: Sequence[str] = ()
    first: bool = False  # an exact slip, which is looked for before the general ones


@dataclass
class Function:
    title: str  # the function's name
    cases: list[Case]
    known: list[Known]
    may_change: Sequence[str] = ()  # the arguments that it may update in place
    praise: str = "Well done!"
    builds_on: Sequence[str] = ()  # earlier functions that it may call
    if_it_uses: Sequence[str] = ()  # one of these must be in an earlier one that does all the work
    cases_with_stand_ins: list[Case] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.names: Sequence[str] = [self.title]

    def attempt(self, notebook: dict[str, Any], earlier: Result | None = None) -> "Attempt":
        """Try the examples. If an `earlier` answer is given, a stand-in takes its place."""
        if not isinstance(earlier, Attempt):
            return Attempt(self, notebook, {}).on(self.cases)
        if self.if_it_uses and not (own := self.attempt(notebook)).share:
            own.used_earlier = earlier.exercise.title in compiled(own.function, "co_names")
            if set(self.if_it_uses).isdisjoint(compiled(earlier.function, "co_names")):
                return own
        # A caller may expect a plain number, or one inside an array as the earlier answer gives.
        tried = []
        for shape in dict.fromkeys([(), outline(earlier.calls[0].got) if earlier.in_array else ()]):
            used: set[str] = set()
            attempt = Attempt(self, notebook, stand_ins(self.builds_on, shape, used.add))
            tried.append(attempt.on(self.cases_with_stand_ins))
            attempt.used_earlier = earlier.exercise.title in used
        return max(tried, key=lambda attempt: attempt.share)


class Attempt(Result):
    """The result of some calls of the notebook's function. Marking adds more."""

    def __init__(self, exercise: Function, notebook: dict[str, Any], lent: dict[str, Any]) -> None:
        super().__init__({})
        self.exercise, self.notebook, self.lent = exercise, notebook, lent
        self.function: Any = notebook.get(exercise.title)
        self.calls: list[Call] = []
        self.is_plain = False  # the mistakes say just what is wrong, and not only how it shows

    def on(self, cases: Iterable[Case]) -> "Attempt":
        with standing_in(self.notebook, self.lent):
            self.calls += [Call(self.function, case, self.exercise.may_change) for case in cases]
            failed = [call for call in self.calls if not call.passed]
            self.mistakes = self._diagnose(failed) if failed else []
        first = self.calls[0]
        is_number = isinstance(first.case.expected, float)
        self.in_array = is_number and set(outline(first.got) or ()) == {1}
        worthless = bool(failed) and self._constant()
        self.mistakes = [m._replace(is_slip=m.is_slip and not worthless) for m in self.mistakes]
        spoilt = {call.case.part for call in (self.calls if worthless else failed)}
        self.parts = {call.case.part: call.case.part not in spoilt for call in self.calls}
        shown = sorted(failed, key=lambda call: self.slipped or call.error is None)
        self.facts = shown[0].facts() if failed and callable(self.function) else []
        return self

    def look_closer(self) -> None:
        if self.right or self.is_plain or self.note:
            return
        told = [explain(call.error) for call in self.calls if call.error][:1]
        if any(cause in self.mistakes and cause and cause.name not in SYMPTOMS for cause in told):
            return
        found = repair(self.calls, self.exercise.may_change, self._slips())
        if {each.mistake.name for each in self.exercise.known} & {m.name for m in self.mistakes}:
            *others, last = self.mistakes
            if len(found) == 1 or last.is_slip:  # the name stands, and these add the place
                step = "\n".join(mistake.next_step for mistake in [last, *found])
                self.mistakes = [*others, last._replace(next_step=step)]
        elif found:
            self.mistakes = found
        elif right := [label for label, passed in self.parts.items() if passed]:
            self.facts = [*self.facts, ("Works on:", "; ".join(right))]

    def _slips(self) -> dict[int, Mistake]:
        return {place: each.mistake for place, each in enumerate(self.exercise.known) if each.first}

    def _constant(self) -> bool:
        first = self.calls[0].got
        return len(self.calls) > 1 and all(call.gives(first) for call in self.calls)

    def _diagnose(self, failed: list[Call]) -> list[Mistake]:
        exact = self._exact(failed)
        self.is_plain = bool(exact)
        if exact:
            return [exact]
        for place, entry in enumerate(self.exercise.known):
            if not entry.first and self._shows(place, entry, failed):
                return [entry.mistake]
        slips = self._slips().items()
        # A result of 0 does not show what it was multiplied by, and whole ones agree by chance.
        telling = [call for call in self.calls if on_all(_is_measured, [call])]
        shows = any(not call.right for call in telling) and not any(c.error for c in failed)
        if len(telling) > 2 and shows and not self._constant():
            for (one, first), (other, second) in combinations(slips, 2):
                fits = first.name != second.name and on_all(_both(one, other), telling)
                if fits and all(any(_spoils(p, call) for call in telling) for p in (one, other)):
                    self.is_plain = True
                    return [first, second]
        if apart := self._two_apart(failed):
            self.is_plain = True
            return apart
        hint = one_size_only(self.calls) or general_hint(failed, self._constant())
        hints = [hint] if hint else []
        # A slip may also make the function stop, on the examples that it does not spoil.
        finished = [call for call in self.calls if call.error is None]
        for place, mistake in slips if len(finished) < len(self.calls) else ():
            if self._gives(place, finished) and sum(not call.right for call in finished) > 1:
                return [*hints, mistake._replace(is_slip=False)]
        return hints

    def _two_apart(self, failed: list[Call]) -> list[Mistake]:
        """Two slips, each of which spoils examples of its own."""
        fitting = []
        for place, slip in self._slips().items():
            spoilt = (call for call in self.calls if _spoils(place, call))
            if all(call.gives(call.case.mistaken()[place]) for call in spoilt):
                fitting.append((slip, {call for call in self.calls if _spoils(place, call)}))
        for (first, ours), (second, theirs) in combinations(fitting, 2):
            if first.name != second.name and ours ^ theirs == ours | theirs == set(failed):
                return [first, second]
        return []

    def _exact(self, failed: list[Call]) -> Mistake | None:
        slips = (slip for place, slip in self._slips().items() if self._gives(place, self.calls))
        nothing = no_result(self.exercise.title, self.calls)
        return nothing or next(slips, None) or general_slip(failed)

    def _gives(self, place: int, calls: list[Call]) -> bool:
        """Is each result the one of this mistake, wherever the mistake has a result?"""
        telling = [call for call in calls if call.case.mistaken()[place] is not ...]
        return any(not call.right for call in telling) and all(
            call.gives(call.case.mistaken()[place]) for call in telling
        )

    def _shows(self, place: int, known: Known, failed: list[Call]) -> bool:
        if known.raises:
            return stops_with(known.raises, failed)
        if known.reads:
            return not set(known.reads).isdisjoint(compiled(self.function, "co_names"))
        return self._gives(place, self.calls)


def _spoils(place: int, call: Call) -> bool:
    """Is this mistake known to change the result here?"""
    wrong, right = call.case.mistaken()[place], call.case.expected
    return wrong is not ... and not close(wrong, right, 1e-7) and repr(wrong) != repr(right)


def _is_measured(call: Call) -> bool:
    right = flat(call.case.expected)
    return min(abs(right)) > 1e-9 and bool((right % 1).any())


def _both(one: int, other: int) -> Any:
    """Two slips at once, of which one only multiplies the result."""

    def sign(call: Call) -> bool:
        right = flat(call.case.expected)
        first, second = (flat(call.case.mistaken()[place]) for place in (one, other))
        return close(call.got, first * second / right, call.case.tolerance)

    return sign


def stand_ins(
    names: Sequence[str], shape: tuple[int, ...] | None = (), note: Callable[[str], Any] = str
) -> dict[str, Any]:
    """These made-up functions of the assignment's stand_ins.py. A number comes in this shape."""

    def stand_in(name: str, /, *arguments: Any, **named: Any) -> Any:
        note(name)
        result = getattr(import_module("stand_ins"), name)(*arguments, **named)
        return np.reshape(result, shape) if shape else result

    return {name: partial(stand_in, name) for name in names}


@contextmanager
def standing_in(namespace: dict[str, Any], lent: dict[str, Any]) -> Iterator[None]:
    """For a while, these names have other meanings."""
    own = {name: namespace[name] for name in lent if name in namespace}
    namespace.update(lent)
    try:
        yield
    finally:
        for name in lent:
            del namespace[name]
        namespace.update(own)


def read(examples: str) -> list[Function]:
    """The exercises in examples.json. Its first entry only says what it was built from."""
    return json.loads(examples, object_hook=_from_json)[1:]


def _from_json(node: dict[str, Any]) -> Any:
    """Rebuild one of the values that JSON has no form for."""
    match node:
        case {"array": values, "shape": shape}:
            return np.array(values).reshape(shape)
        case {"tuple": values}:
            return tuple(values)
        case {"dict": pairs}:
            return dict(pairs)
        case {"either": ways}:
            return Either(ways)
        case {"shaped": shape}:
            return Shaped(tuple(shape))
        case {"anything": _}:
            return ...
        case {"part": part, "inputs": inputs, "expected": expected, "mistaken": others}:
            results = [expected if other == "right" else other[0] for other in others]
            return Case(part, inputs, expected, lambda: results)
        case {"mistake": mistake, **signs}:
            return Known(Mistake(*mistake), **signs)
        case {"function": name, **details}:
            return Function(name, **details)
    raise ValueError(f"examples.json holds something unknown: {sorted(node)}")
