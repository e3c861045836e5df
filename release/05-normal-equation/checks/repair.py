"""Finds a slip that no list of mistakes foresaw, by mending it in a copy of your function.

The search runs in a process of its own, so that no change can hang or disturb your notebook.
Nothing here affects your points.
"""

import ast
import inspect
import json
import pickle
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from checks.calls import Call
from checks.result import Mistake
from checks.search import Search

SECONDS = 3  # of the processor's time, after which the search gives up
_HARMLESS = ("numpy", "math", "pandas", "scipy", "statistics")  # they draw and write nothing
_RUN = "import pickle, sys; pickle.load(sys.stdin.buffer).report()"


def repair(
    calls: Sequence[Call], may_change: Sequence[str], slips: dict[int, Mistake]
) -> list[Mistake]:
    """What one or two changes would mend. `slips` are the known ones, by their places."""
    calls = sorted(calls, key=lambda call: call.passed)
    cases = [replace(call.case, mistaken=list(call.case.mistaken()).copy) for call in calls]
    setup: dict[str, str] = {}
    values: dict[str, Any] = {}
    try:
        source = _read(calls[0].function, setup, values)
        search = Search(
            source, "\n".join(setup.values()), values, cases, may_change, slips, SECONDS
        )
        done = subprocess.run(
            [sys.executable, "-c", _RUN],
            input=pickle.dumps(search),
            capture_output=True,
            cwd=Path(__file__).resolve().parent.parent,
            timeout=3 * SECONDS,
        )
        return [Mistake(*found) for found in json.loads(done.stdout)]
    except Exception:  # it cannot be copied, or the search failed: the plain report stands
        return []


def _read(function: Any, setup: dict[str, str], values: dict[str, Any]) -> str:
    """A function's code. The notebook's names that it needs go into `setup` and `values`."""
    tree: Any = ast.parse(inspect.getsource(function)).body[0]
    tree.body = tree.body[bool(ast.get_docstring(tree)) :]
    read = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    local = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
    for name in sorted((read - local - setup.keys()) & function.__globals__.keys()):
        value, setup[name] = function.__globals__[name], ""
        if isinstance(value, ModuleType):
            if value.__name__.partition(".")[0] not in _HARMLESS:
                raise ValueError(f"{name} may draw or write")
            setup[name] = f"import {value.__name__} as {name}"
        elif inspect.isfunction(value) and value.__module__ == "__main__":
            setup[name] = _read(value, setup, values)
        else:
            values[name] = value
    return ast.unparse(tree)
