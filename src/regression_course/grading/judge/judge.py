"""Run a test cell in this trusted process, against the student's, and give a verdict."""

import ast
import copy
import numbers
import random
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from enum import Enum, auto
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from regression_course.grading import code
from regression_course.grading.judge import trust
from regression_course.grading.judge.proxy import Link, Remote, Unsupported, Withheld
from regression_course.grading.judge.seal import Seal
from regression_course.grading.judge.trial import (
    MISTAKE,
    Trial,
    clamped,
    mistakes_in,
    seed_for,
    worth,
)
from regression_course.grading.model import Json, MasterCell
from regression_course.grading.outputs import Outputs, printed, says_wrong
from regression_course.grading.sandbox import obstacles, values
from regression_course.grading.sandbox.scratch import mirror

_FILENAME = "<test>"
_MISSING = object()
_RECOVERABLE = (Withheld, Exception)  # a test that catches the first may raise another


class Secrecy(Enum):
    """Who will see what the student's process says."""

    CANDID = auto()  # the instructor, whose own answer it is
    SHOWN = auto()  # the student, so hidden tests do not speak to it
    UNSEEN = auto()  # nobody, for it may have kept a hidden test's inputs


class Judge:
    """Judges one notebook. The working directory is its own copy of the assignment's files."""

    def __init__(
        self,
        link: Link,
        namespace: dict[str, Any],
        files: Path,
        seed: int,
        secrecy: Secrecy,
        seal: Seal,
    ) -> None:
        self.link, self.namespace, self.files, self.seed = link, namespace, files, seed
        self.kernel, self.secrecy, self.seal = link.kernel, secrecy, seal
        self.protected, self.blank = seal.protected, dict(namespace)
        self.outputs = Outputs()
        self.fetched: dict[str, Any] = {}
        self.stand_ins: dict[str, Any] = {}  # our own imports, for the student's of the same
        self.hidden = False  # whether the statement being run is a hidden one
        self.said: list[tuple[bool, list[Json]]] = []  # each part: is it hidden, and its outputs
        link.before_call, link.after_call = self._before_call, self._after_call

    def judge(self, cell: MasterCell, plan: trust.Plan, seconds: float, modules: set[str]) -> Trial:
        """Raises Stopped if the student's process had to be ended, or Unsupported."""
        if plan.unsupported:
            raise Unsupported(plan.unsupported)
        self.outputs.take()
        self.link.start_test()
        self.said = []
        random.seed(seed_for(cell, self.seed))
        np.random.seed(seed_for(cell, self.seed))
        with (
            self.kernel.watched(seconds),
            redirect_stdout(self.outputs.stdout),
            redirect_stderr(self.outputs.stderr),
            warnings.catch_warnings(action="ignore"),
        ):
            self._prepare(plan, modules)
            result, failure, obstacle = None, "", None
            try:
                with self.seal.applied(cell.source):
                    result = self._execute(cell)
            except BaseException as error:
                from_pytest = type(error).__name__ == "Failed"  # what pytest.raises throws
                if not (isinstance(error, Exception | SystemExit) or from_pytest):
                    raise
                failure = self._explain(error, cell)
                if isinstance(error, PermissionError) and not hasattr(error, "from_student"):
                    obstacle = obstacles.behind(error, {})
            self._share_rebindings()
        failed = failure or any(o.get("name") == "stderr" for _, part in self.said for o in part)
        public = "".join(printed(part) for is_hidden, part in self.said if not is_hidden)
        own_failure = "" if self.hidden else failure
        is_unseen = self.secrecy is Secrecy.UNSEEN
        text = "".join(printed(part) for is_hidden, part in self.said if is_hidden or not is_unseen)
        # Of a visible failure, only the line is the instructor's own text.
        failure = failure.partition("\n")[0] if is_unseen and own_failure else failure
        message = f"{text.rstrip()}\n{failure}".strip()
        return Trial(
            score=None if self.link.withheld else 0.0 if failed else _score(result, cell),
            message=message,
            mistakes=mistakes_in(message),
            failed_visibly=bool(own_failure) or says_wrong(public),
            obstacle=self.link.obstacle or obstacle or "",
            public=f"{public.rstrip()}\n{own_failure}".strip(),
            raised_in_hidden=bool(failure) and self.hidden,
            withheld=self.link.withheld,
            foreign=self.link.foreign,
        )

    def close(self) -> None:
        """Leave the namespace as it was found, for the next judge."""
        self._restore(self.blank)

    def _restore(self, names: dict[str, Any]) -> None:
        self.namespace.clear()
        self.namespace.update(names)

    def _prepare(self, plan: trust.Plan, modules: set[str]) -> None:
        self.hidden = True
        self.namespace.update(plan.trusted)
        for name in plan.data:  # the test may change it, and may be run again
            with suppress(TypeError):  # a dict's view cannot be copied, or changed
                self.namespace[name] = copy.deepcopy(plan.trusted[name])
        for name in plan.students:
            self.namespace.pop(name, None)
        found = self.link.fetch(plan.students)
        self.stand_ins = {
            name: ours
            for name, ours in plan.imported.items()
            if self.link.is_import_of(found.get(name), ours)
        }
        found |= self.stand_ins
        self.fetched = dict.fromkeys(plan.students, _MISSING) | found
        self.namespace.update(found)
        sys.modules.update({name: self.link.import_module(name) for name in modules})
        mirror(self.kernel.scratch, Path.cwd(), self.protected)

    def _execute(self, cell: MasterCell) -> Any:
        """Run the cell, and return its last expression's value as a kernel would show it."""
        statements, result = code.statements(cell.source), None
        for self.hidden, part in groupby(statements, lambda node: _is_hidden(node, cell)):
            with self._part():
                for statement in part:
                    if self.link.withheld and self.hidden:  # the test may have caught the error
                        break
                    if statement is statements[-1] and isinstance(statement, ast.Expr):
                        result = _shown_value(statement, cell, self.namespace)
                    else:
                        trust.run(statement, self.namespace, _FILENAME)
        return result

    @contextmanager
    def _part(self) -> Iterator[None]:
        """Nothing of a hidden part reaches a process that is shown: no call, name or file."""
        self.link.muted = self.hidden and self.secrecy is Secrecy.SHOWN
        names = dict(self.namespace)
        if self.link.muted:
            mirror(Path.cwd(), self.kernel.scratch, self.protected)
        try:
            yield
        except BaseException as error:
            if not (self.link.muted and self.link.withheld and isinstance(error, _RECOVERABLE)):
                raise
        finally:
            self.said.append((self.hidden, self.outputs.take()))
            if self.link.muted:
                self.link.muted = False
                self._restore(names)
                for path in Path.cwd().iterdir():
                    if path.name not in self.protected and path.is_file():
                        path.unlink()
                mirror(self.kernel.scratch, Path.cwd(), self.protected)

    def _explain(self, error: BaseException, cell: MasterCell) -> str:
        """Say what went wrong, without a hidden test's source, inputs or expected values."""
        frames = list(traceback.walk_tb(error.__traceback__))
        name, from_student = type(error).__name__, hasattr(error, "from_student")
        if self.hidden and self.secrecy is not Secrecy.CANDID:
            if from_student:
                return f"Your code raised {name} in a hidden test."
            origin = frames[-1][0].f_code.co_filename
            ours = origin in (_FILENAME, "<given>") or Path(origin).is_relative_to(
                self.files.parent
            )
            worded = ours and isinstance(error, AssertionError | NameError) and str(error)
            return f"A hidden test failed: {worded or name}"[:2000]
        numbers = [line for frame, line in frames if frame.f_code.co_filename == _FILENAME]
        line = cell.source.split("\n")[numbers[0] - 1].strip() if numbers else ""
        cause = f"{'Your code raised ' * from_student}{name}: {error}".removesuffix(": ")
        return f"This check failed: {line}\n{cause}"[:2000]

    def _before_call(self) -> list[str]:
        self._share_rebindings()
        mirror(Path.cwd(), self.kernel.scratch, self.protected)
        return self._watched()

    def _watched(self) -> list[str]:
        """The student's variables of which the test holds a copy."""
        return [
            name
            for name, value in self.fetched.items()
            if value is not _MISSING
            and type(value) is not Remote
            and name not in self.stand_ins
            and self.namespace.get(name) is value
        ]

    def _after_call(self, reply: Json) -> None:
        text = reply.get("printed")
        if isinstance(text, str) and sys.stdout is not self.outputs.stdout:
            sys.stdout.write(text)  # the test is capturing what the function prints
        elif isinstance(text, str) and not self.hidden:
            self.outputs.write("stdout", MISTAKE.sub("", text)[:2000])
        if "values" in reply:
            for name, value in self.link.variables(reply, self._watched()).items():
                if not values.overwrite(self.fetched[name], value):
                    self.namespace[name] = self.fetched[name] = value
        mirror(self.kernel.scratch, Path.cwd(), self.protected)

    def _share_rebindings(self) -> None:
        """A test may delete or mock one of the student's functions, to see that another uses it."""
        for name, old in self.fetched.items():
            new = self.namespace.get(name, _MISSING)
            if new is not old and (callable(old) or callable(new)):
                self.fetched[name] = new
                names = {} if new is _MISSING else {name: self.link.encode(new)}
                self.kernel.request("bind", names=names, delete=[] if names else [name])


def _is_hidden(statement: ast.stmt, cell: MasterCell) -> bool:
    lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
    return not cell.hidden_lines.isdisjoint(lines)


def _shown_value(statement: ast.Expr, cell: MasterCell, namespace: dict[str, Any]) -> Any:
    result = eval(compile(ast.Expression(statement.value), _FILENAME, "eval"), namespace)
    last_line = cell.source.split("\n")[(statement.end_lineno or 0) - 1]
    return None if last_line.rstrip().endswith(";") else result


def _score(result: Any, cell: MasterCell) -> float:
    """nbgrader's rule: a number is partial credit, and anything else is full marks."""
    is_number = type(result) not in (bool, Remote) and isinstance(result, numbers.Real)
    return clamped(result, cell) if is_number else worth(cell)
