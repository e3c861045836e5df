"""Tries small changes to a function, for repair.py.

A change is reported only if the function then gets every example right, or has just one known
slip left.
"""

import ast
import json
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import Any

import numpy as np

from checks.calls import Call, Case
from checks.compare import outline
from checks.edits import ADVICE, Edit, edits
from checks.result import Mistake

_MOST_LINES, _LONGEST = 5000, 0.25  # for one call, since a change can make a loop endless


class _Endless(BaseException):
    """No `except Exception` in the copy can catch this."""


@dataclass
class Search:
    source: str
    setup: str  # the code of the imports and the helpers that it needs
    values: dict[str, Any]  # the notebook's variables that it reads
    cases: Sequence[Case]  # the first one fails
    may_change: Sequence[str]
    slips: dict[int, Mistake]
    seconds: float

    def report(self) -> None:
        self.names = {"__name__": "__main__", "np": np, **self.values}
        exec(self.setup, self.names)
        self.title = re.findall(r"def (\w+)", self.source)[0]
        self.deadline = time.thread_time() + self.seconds
        print(json.dumps(self._mistakes()), file=sys.__stdout__)

    def _mistakes(self) -> list[Mistake]:
        self.before = [self._call(self.source, case) for case in self.cases]
        if not (first := self.before[0]) or first.passed:
            return []
        leads: dict[str, tuple[int, Edit, Mistake | None]] = {}
        for edit, call in self._tried(self.source):
            if call.right and self._is_right(edit):
                return [_described(edit)]
            if call.error is None and not call.gives(first.got):
                promise, slip = self._promise(edit, call, first)
                leads.setdefault(f"{call.got!r} {slip}", (promise, edit, slip))
        best = sorted((lead for lead in leads.values() if lead[0]), key=lambda lead: -lead[0])
        for _, edit, _ in best:
            for second, call in self._tried(ast.unparse(ast.parse(edit.source))):
                if call.right and self._is_right(second):
                    [line] = get_close_matches(second.line, self.source.split("\n"), 1, 0)
                    same = (second.name, line) == (edit.name, edit.line)
                    both = [edit] if same else [edit, second._replace(line=line)]
                    return list(map(_described, both))
        left = [(edit, slip) for _, edit, slip in best if slip and edit.is_harmless]
        return [_described(left[0][0]), left[0][1]] if left else []

    def _tried(self, source: str) -> Iterator[tuple[Edit, Call]]:
        for edit in edits(source) if time.thread_time() < self.deadline else ():
            if time.thread_time() > self.deadline:
                return
            if call := self._call(edit.source, self.cases[0], [*self.cases[0].inputs]):
                yield edit, call

    def _call(self, source: str, case: Case, may_change: Sequence[str] = ()) -> Call | None:
        names = dict(self.names)
        try:
            exec(source, names)
            strict = np.errstate(all="raise", under="ignore")  # an inf can make a solver hang
            with _limited():
                return Call(strict(names[self.title]), case, may_change or self.may_change)
        except (Exception, _Endless):  # the change made nonsense of it
            return None

    def _is_right(self, edit: Edit) -> bool:
        return all((call := self._call(edit.source, case)) and call.passed for case in self.cases)

    def _promise(self, edit: Edit, call: Call, first: Call) -> tuple[int, Mistake | None]:
        """How much nearer does the change bring the function, and which known slip is left?"""
        on = cache(lambda number: self._call(edit.source, self.cases[number]) if number else call)
        for place, slip in self.slips.items():
            known = [(n, case.mistaken()[place]) for n, case in enumerate(self.cases)]
            known = [(n, result) for n, result in known if result is not ...]
            fits = (bool((each := on(n)) and each.gives(result)) for n, result in known)
            brought_in = (_spoils(self.before[n], result) for n, result in known)
            if known and known[0][0] == 0 and all(fits) and not first.gives(known[0][1]):
                if any(brought_in):
                    continue
                return 3, slip
        shaped = [outline(each.got) == outline(call.case.expected) for each in (first, call)]
        return 2 if call.right else int(shaped[1] and (bool(first.error) or not shaped[0])), None


def _spoils(before: Call | None, result: Any) -> bool:
    """Was all right before that this result of a slip says anything of, and is it no longer?"""
    if before is None:
        return False
    right = before.case.expected
    if isinstance(result, tuple) and isinstance(right, tuple):
        right = tuple(... if new is ... else old for new, old in zip(result, right, strict=False))
    return before.gives(right) and not before.gives(result)


@contextmanager
def _limited() -> Iterator[None]:
    turns, end = iter(range(_MOST_LINES)), time.thread_time() + _LONGEST

    def count(frame: Any, *_: Any) -> Any:
        is_ours = frame.f_globals.get("__name__") == "__main__"
        if time.thread_time() > end or (is_ours and next(turns, None) is None):
            raise _Endless
        return count if is_ours else None

    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(None)


def _described(edit: Edit) -> Mistake:
    line = edit.line.strip()
    shown = edit.piece and max(re.split("` and `|…", edit.piece), key=len) in line
    place = f"`{edit.piece}` in " * bool(shown) + f"the line `{line}`"
    return Mistake(edit.name, f"Look at {place}. {ADVICE[edit.name]}")
