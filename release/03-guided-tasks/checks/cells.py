"""What went wrong in the notebook's cells before the check ran.

A check sees only names and their values. If a cell stopped with an error, or gave the answer
another name, those would tell a misleading story.
"""

import io
import re
import sys
import tokenize
from collections.abc import Sequence
from contextlib import ExitStack
from difflib import get_close_matches
from typing import Any

import numpy as np

from checks.catalogue import BY_NAME
from checks.errors import error_facts, explain
from checks.result import Mistake, Result
from checks.versions import be_as_strict_as_marking

_ANSWER = "START CODE HERE"
_RUN: list[tuple[str, BaseException | None]] = []  # each cell that has run, and its error
_AFTER_THE_CELL = ExitStack()
_LABELLERS = ("xlabel", "ylabel", "title")
_PYPLOTS_OWN: dict[str, Any] = {}


def watch() -> None:
    """From now on, note each cell that runs."""
    be_as_strict_as_marking()
    _keep_labellers()
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None:
        shell.events.register("post_run_cell", _note)


def unwrap(notebook: dict[str, Any], name: str) -> None:
    """Until this cell ends, the function gives a plain number, and not one inside an array."""
    own = notebook[name]

    def plain(*arguments: Any, **named: Any) -> Any:
        return np.ravel(own(*arguments, **named))[0]

    def give_back() -> None:
        if notebook.get(name) is plain:
            notebook[name] = own

    notebook[name] = plain
    _AFTER_THE_CELL.callback(give_back)


def _keep_labellers() -> None:
    """Undo plt.xlabel = "...", which would otherwise spoil every later plot too."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    for name in _LABELLERS if pyplot else ():
        own = _PYPLOTS_OWN.setdefault(name, getattr(pyplot, name))
        if not callable(getattr(pyplot, name)):
            setattr(pyplot, name, own)


def _note(outcome: Any) -> None:
    _AFTER_THE_CELL.close()
    _keep_labellers()
    be_as_strict_as_marking()  # again, since the cell may have switched all warnings off
    if outcome is not None and outcome.info is not None:
        _RUN.append((outcome.info.raw_cell, outcome.error_before_exec or outcome.error_in_exec))


def with_cause(result: Result, names: Sequence[str], notebook: dict[str, Any]) -> Result:
    """The result, or a failure that names the real cause."""
    name = "|".join(names)
    defines = re.compile(rf"^\s*def ({name})\b|^(\w+, *)*({name})(, *\w+)* *=(?!=)", re.MULTILINE)
    own = (run for run in reversed(_RUN) if defines.search(run[0]))
    source, error = next(own, ("", None) if result.right else _stray_answer())
    cause = _cell_cause(source, error, result.right)
    facts = error_facts(error) if cause and error and not isinstance(error, SyntaxError) else []
    if not cause and not result.right:
        cause = _misnamed(names, notebook) or _never_named(names, notebook, source)
    return Result(dict.fromkeys(result.parts, False), [cause], facts) if cause else result


def _latest() -> tuple[str, BaseException | None]:
    return next((run for run in reversed(_RUN) if "check(" not in run[0]), ("", None))


def _stray_answer() -> tuple[str, BaseException | None]:
    """The latest cell, if it is an answer that has been worked on and that no check asks for."""
    source, error = _latest()
    code = re.sub(r"#.*|raise NotImplementedError.*", "", source)
    defined = re.findall(r"^def (\w+)|(\w+)(?=[\w, ]* *=(?!=))", code, re.MULTILINE)
    asked = any("".join(groups) in BY_NAME for groups in defined)
    return (source, error) if _ANSWER in source and code.strip() and not asked else ("", None)


def _never_named(names: Sequence[str], notebook: dict[str, Any], source: str) -> Mistake | None:
    if not source or any(name in notebook for name in names):
        return None
    step = f"Your cell ran, but nothing is called {', '.join(names)}, which the check looks for."
    return Mistake("the answer is not given its name", f"{step} Store it under that name.")


def _cell_cause(source: str, error: BaseException | None, right: bool) -> Mistake | None:
    if isinstance(error, SyntaxError):  # whatever the name still holds is from an earlier run
        step = f"Python could not read your cell ({error.msg}, line {error.lineno})."
        return Mistake("syntax error", f"{step} Mend that line, and run the cell again.")
    if error and not right and not isinstance(error, NotImplementedError):
        step = "Mend the line that the error points at, and run the cell again."
        return explain(error) or Mistake("the cell did not finish", step)
    if not right and re.search(r"^[\w.]+\.(set_)?[xyz]label *=", source, re.MULTILINE):
        return Mistake("= in place of a call", 'Write plt.xlabel("..."), with brackets and no =.')
    if _repeats_quotes(source):
        return Mistake(
            "needs Python 3.12",
            "The marking may use Python 3.11, where an f-string cannot hold its own kind of "
            """quotes. Write f"{table['column']}", with the other kind inside.""",
        )
    return None


def _repeats_quotes(source: str) -> bool:
    inside: list[str] = []
    try:
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            kind = tokenize.tok_name[token.type]
            if kind in ("STRING", "FSTRING_START") and any(q in token.string for q in inside):
                return True
            if kind == "FSTRING_START":
                inside.append(token.string.lstrip("fFrR"))
            elif kind == "FSTRING_END":
                inside.pop()
    except (tokenize.TokenError, SyntaxError):  # a shell command, or the like
        pass
    return False


def _misnamed(names: Sequence[str], notebook: dict[str, Any]) -> Mistake | None:
    """A name is missing, and the latest cell defined one like it, or some other function."""
    latest = _latest()[0]
    functions = re.findall(r"^def (\w+)", latest, re.MULTILINE)
    others = {*functions, *re.findall(r"^(\w+) *=(?!=)", latest, re.MULTILINE)} - set(BY_NAME)
    written = {other.lower(): other for other in others if other in notebook}
    is_answer = _ANSWER in latest and set(functions).isdisjoint(BY_NAME)  # and not to another task
    last = [function.lower() for function in functions[-1:] if is_answer and function in notebook]
    for name in (name for name in names if name not in notebook):
        if alike := get_close_matches(name.lower(), written, n=1, cutoff=0.7) or last:
            step = f"The check looks for {name}, and your cell defines {written[alike[0]]}."
            return Mistake("another name", f"{step} Rename it, and run the cell again.")
    return None
