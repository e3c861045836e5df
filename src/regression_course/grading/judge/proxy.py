"""The student's functions and objects, as a test sees them.

A comparison is never left to the student's process, and an expected value is never sent
there. So operators, and the methods by which data compares itself (`equals`,
`startswith`), reach the student's object only if the instructor's own classes define them.
"""

import pickle
import sys
import types
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from regression_course.grading.model import Json
from regression_course.grading.sandbox import obstacles, values
from regression_course.grading.sandbox.kernel import Kernel
from regression_course.grading.sandbox.wire import WireError

_DATA_METHODS = {
    name
    for kind in (str, list, dict, set, float, np.ndarray, pd.DataFrame, pd.Series)
    for name in dir(kind)
}
_READABLE_DUNDERS = (
    "__name__ __qualname__ __all__ __code__ __defaults__ __kwdefaults__ __annotations__"
)
_CONTAINERS = (list, tuple, set, dict)
_ARITHMETIC = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and_", "or_")
_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
_FORWARDED = "setattr getitem setitem delitem len next bool int float str repr hash abs neg dir"
_UNNAMED_TYPES = {kind.__name__: kind for kind in vars(types).values() if isinstance(kind, type)}
# Not unittest's or pytest's: raising their "skip" would count as passing.
_ERROR_HOMES = ("builtins", "__main__", "numpy", "pandas", "json", "statistics", "decimal")
_NOT_FOREIGN = ("builtins", "__main__", "unittest", "mock")


class Unsupported(BaseException):
    """A test does something that cannot be done from outside the student's process."""


class Withheld(BaseException):
    """A hidden test was about to speak to a process whose outputs the student will see."""


class Link:
    """Carries values and calls between a test and the student's process."""

    def __init__(self, kernel: Kernel, solution_names: set[str]) -> None:
        self.kernel = kernel
        self.solution_names = solution_names  # of the instructor's classes and their methods
        self.callbacks: list[Callable[..., Any]] = []
        self.known: dict[tuple[int, int], Any] = {}
        self.muted = False  # while nothing may be sent
        # What the present test has met:
        self.obstacle = ""  # in the student's code; completes "The work ..."
        self.foreign: set[str] = set()  # the libraries whose objects crossed over
        self.withheld = False  # whether it tried to send something while muted
        self.calling = ""  # the student's function that is running now
        # The judge's part in each call: it returns the names to watch, and hears the reply.
        self.before_call: Callable[[], list[str]] = list
        self.after_call: Callable[[Json], None] = lambda reply: None

    def start_test(self) -> None:
        self.callbacks.clear()
        self.calling, self.obstacle, self.foreign, self.withheld = "", "", set(), False

    def fetch(self, names: list[str]) -> dict[str, Any]:
        """Those of the names that the student's notebook has defined."""
        found = self.variables(self.kernel.request("fetch", names=names), names)
        for name, value in found.items():
            if type(value) is Remote:
                vars(value)["_name"] = name
        return found

    def import_module(self, name: str) -> Any:
        """A module that the student wrote, or None if it cannot be imported."""
        with suppress(Exception):
            if type(module := self.apply("__import__", name)) is Remote:
                vars(module)["_imported"] = True
                return module
        return None

    def is_import_of(self, theirs: Any, ours: Any) -> bool:
        """Whether the student's value is the same module, or the same thing out of one."""
        labels = ["__name__"] if isinstance(ours, types.ModuleType) else ["__name__", "__module__"]
        with suppress(Exception):
            return type(theirs) is Remote and all(
                self.apply("getattr", theirs, label) == getattr(ours, label) for label in labels
            )
        return False

    def variables(self, reply: Json, names: list[str]) -> dict[str, Any]:
        nodes = reply.get("values")
        if not isinstance(nodes, dict):
            self.kernel.crashed()
        return {name: self.decode(nodes[name]) for name in names if name in nodes}

    def apply(self, operation: str, /, *arguments: Any, **keywords: Any) -> Any:
        if self.muted:
            self.withheld = True
            raise Withheld
        calls = operation == "call"
        watch = self.before_call() if calls else []
        reply = self.kernel.request(
            "apply",
            self._call_back,
            operation=operation,
            arguments=[self.encode(value) for value in arguments],
            keywords={name: self.encode(value) for name, value in keywords.items()},
            watch=watch,
        )
        given = [*arguments, *keywords.values()]
        self.obstacle = self.obstacle or obstacles.reported(reply.get("obstacle"))
        changed = reply.get("changed")
        for change in changed if isinstance(changed, list) else []:
            match change:
                case [int(index), node] if 0 <= index < len(given):
                    values.overwrite(_state(given[index]), self.decode(node))
        if calls:
            self.after_call(reply)
        match reply:
            case {"error": [node, str(text)]}:
                raise self._error(self.decode(node), text)
            case {"argument": int(index)} if 0 <= index < len(given):
                return given[index]
            case {"value": node}:
                return self.decode(node)
        self.kernel.crashed()

    def encode(self, value: Any) -> Any:
        return values.encode(value, self._refer)

    def decode(self, node: Any) -> Any:
        try:
            return values.decode(node, self._resolve)
        except WireError:
            self.kernel.crashed()

    def _pid(self) -> int:
        return self.kernel.process.pid if self.kernel.process else 0

    def _refer(self, value: Any) -> list:
        if type(value) is Remote:
            if value._pid != self._pid():  # from before a restart
                value = self.fetch([value._name]).get(value._name)
                return self.encode(value)
            return ["object", value._number]
        if not (callable(value) and getattr(value, "__module__", None) == "__main__"):
            with suppress(Exception):
                return ["pickle", b64encode(pickle.dumps(value)).decode()]
        if not callable(value):
            raise Unsupported(f"it passes a {type(value).__name__} to the student's code")
        self.callbacks.append(value)
        return ["callback", len(self.callbacks) - 1]

    def _resolve(self, node: list) -> Any:
        match node:
            case ["callback", int(number)]:
                return self.callbacks[number]
            case ["object" | "error class" as tag, int(number), list(lineage), bool(can_call)]:
                key = (self._pid(), number)
                if tag == "object":
                    self._meet(str(lineage[0][0]))
                if key not in self.known:
                    kinds = [_find_class(str(module), str(name)) for module, name in lineage]
                    if tag == "object":
                        self.known[key] = Remote(self, *key, kinds, can_call)
                    else:
                        self.known[key] = self._error_class(str(lineage[0][1]), kinds)
                return self.known[key]
        raise ValueError("not a value")

    def _meet(self, module: str) -> None:
        package = module.partition(".")[0].replace("mpl_toolkits", "matplotlib")[:40]
        if package not in _NOT_FOREIGN and len(self.foreign) < 5:
            self.foreign.add(package)

    def _error_class(self, name: str, kinds: list[type | None]) -> type:
        bases = [
            kind
            for kind in filter(None, kinds)
            if issubclass(kind, Exception) and kind.__module__.partition(".")[0] in _ERROR_HOMES
        ] or [RuntimeError]
        if kinds[0] and bases[0] is kinds[0]:
            return bases[0]
        # A name of the student's choosing could carry hidden inputs into the feedback.
        return type(name if name in self.solution_names else bases[0].__name__, tuple(bases), {})

    def _error(self, kind: Any, text: str) -> Exception:
        if not (isinstance(kind, type) and issubclass(kind, Exception)):
            self.kernel.crashed()
        for candidate in kind.__mro__:  # some classes cannot be made from a message
            with suppress(Exception):
                error = candidate(text)
                str(error)
                break
        error.from_student = True
        return error

    def _call_back(self, message: Json) -> Json:
        match message.get("callback"), self.decode(message.get("arguments")):
            case int(number), (tuple(given), dict(named)) if 0 <= number < len(self.callbacks):
                try:
                    return {"value": self.encode(self.callbacks[number](*given, **named))}
                except Exception as error:
                    return {"error": self.encode(error)}
        self.kernel.crashed()


def _state(value: Any) -> Any:
    """What a call may change: an object of one of the notebook's classes changes by attribute."""
    is_ours = type(value).__module__ == "__main__" and not callable(value)
    return getattr(value, "__dict__", value) if is_ours else value


def _find_class(module: str, qualified_name: str) -> type | None:
    """A class that this process has already loaded. Nothing is imported on a student's word."""
    found: Any = sys.modules.get(module)
    for name in qualified_name.split("."):
        is_home = type(found) is not Remote and isinstance(found, types.ModuleType | type)
        found = vars(found).get(name) if is_home else None
    if found is None and module == "builtins":
        return _UNNAMED_TYPES.get(qualified_name)
    return found if issubclass(type(found), type) else None


class Remote:
    """An object in the student's process."""

    _link: Link
    _pid: int
    _number: int
    _name: str

    def __init__(self, link: Link, pid: int, number: int, kinds: list, can_call: bool) -> None:
        kind = next(filter(None, kinds), object)
        vars(self).update(_link=link, _pid=pid, _number=number, _name="", _method="")
        vars(self)["_imported"] = False
        vars(self).update(_kind=Remote if issubclass(kind, type) else kind, _can_call=can_call)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._kind

    @property
    def __doc__(self) -> Any:  # type: ignore[override]
        return self._link.apply("getattr", self, "__doc__")

    def __getattr__(self, name: str) -> Any:
        # Libraries take memory addresses from attributes such as __array_interface__.
        if name.startswith("__") and name not in _READABLE_DUNDERS.split():
            raise AttributeError(f"tests cannot read {name} of the student's objects")
        value = self._link.apply("getattr", self, name)
        if type(value) is Remote and not self._imported:
            vars(value)["_method"] = name
        return value

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        link = self._link
        compares = self._method in _DATA_METHODS and self._method not in link.solution_names
        if compares and (arguments or keywords):
            raise TypeError(f"expected plain data, not an object with its own {self._method}()")
        if not self._can_call:
            raise TypeError("this object is not callable")
        link.calling = self._name
        try:
            result = link.apply("call", self, *arguments, **keywords)
        except Exception:
            link.calling = ""
            raise
        link.calling = ""
        return result

    def __iter__(self) -> Iterator[Any]:
        iterator = self._link.apply("iter", self)
        return iter(lambda: next(iterator), object())

    def __contains__(self, item: Any) -> bool:
        if "__contains__" in self._link.solution_names:
            return self._link.apply("contains", self, item) is True
        return any(item is member or item == member for member in self)

    def __instancecheck__(self, instance: Any) -> bool:
        return type(instance) is Remote and self._link.apply("isinstance", instance, self)

    def __subclasscheck__(self, kind: Any) -> bool:
        return type(kind) is Remote and self._link.apply("issubclass", kind, self)


def _forward(operation: str) -> Callable[..., Any]:
    return lambda self, *arguments: self._link.apply(operation, self, *arguments)


def _operator(operation: str, reflected: bool) -> Callable[[Remote, Any], Any]:
    def method(self: Remote, other: Any) -> Any:
        operands = (other, self) if reflected else (self, other)
        if type(other) is Remote:
            return self._link.apply(operation, *operands)
        if operation in ("eq", "ne") and self._kind in _CONTAINERS:  # a subclass of one
            return getattr(self._kind(self), f"__{operation}__")(other)
        special = f"__{'r' * reflected}{operation.rstrip('_')}__"
        if special in self._link.solution_names and operation in _ARITHMETIC:
            result = self._link.apply(operation, *operands)
            if type(result) is Remote:  # `vector * 3` is a vector; `answer - expected` is not
                return result
        return NotImplemented

    return method


for _each in _ARITHMETIC + _COMPARISONS:
    setattr(Remote, f"__{_each.rstrip('_')}__", _operator(_each, reflected=False))
for _each in _ARITHMETIC:
    setattr(Remote, f"__r{_each.rstrip('_')}__", _operator(_each, reflected=True))
for _each in _FORWARDED.split():
    setattr(Remote, f"__{_each}__", _forward(_each))
