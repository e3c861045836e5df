"""Load a course's settings strictly.

nbgrader logs a fault in nbgrader_config.py, drops the whole file and carries on as stock, which
grades unconfined and shows hidden tests. It still reads nbgrader_config.json, so every course gets
one that names our converters and the guard, and the guard calls `load`.
"""

import json
import os
import re
import sys
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from nbgrader import preprocessors
from nbgrader.apps import ExportApp
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeFactory
from traitlets import TraitError, Type
from traitlets.config import Config, Configurable, JSONFileConfigLoader, PyFileConfigLoader
from traitlets.config.loader import LazyConfigValue

from regression_course.classroom.deadlines import Deadlines
from regression_course.errors import CourseError
from regression_course.files import write_whole
from regression_course.handin.ownership import keep_root_from
from regression_course.nbgrader_ext.course.settings import Canvas, Grader, Receipts, Release

CONFIG = "nbgrader_config.py"
GUARD_FILE = "nbgrader_config.json"
EXPORTERS = {
    "GenerateAssignment": "regression_course.nbgrader_ext.generate.Generator",
    "Autograde": "regression_course.nbgrader_ext.autograde.Autograder",
    "GenerateFeedback": "regression_course.nbgrader_ext.feedback.FeedbackWriter",
}
_EXPORT = "regression_course.nbgrader_ext.export.CsvExport"
_GUARD = {"Authenticator": {"plugin_class": "regression_course.nbgrader_ext.guard.Guard"}}
# The guard is set for the commands and for formgrader, so that c.Authenticator stays the course's.
_GUARDED = {"NbGrader": _GUARD, "NbGraderAPI": _GUARD} | {
    command: {"exporter_class": name} for command, name in EXPORTERS.items()
}
_STOPPED = "until then nothing runs in this course."
_OURS: dict[str, type[Configurable]] = {
    k.__name__: k for k in (Canvas, Deadlines, Grader, Receipts, Release)
}
# A line that is lost from these leaves stock's collect or export in charge.
_SPELT = _OURS | {kind.__name__: kind for kind in (ExchangeFactory, ExportApp)}
_NBGRADERS = {
    section: kind
    for kind in (CourseDirectory, *(getattr(preprocessors, n) for n in preprocessors.__all__))
    for section in kind.section_names()
}


def load(folders: Iterable[Path]) -> Config:
    """The settings in these folders, of which the last wins. A fault is a CourseError."""
    config = Config()
    for folder in folders:
        beside = read_file(folder / GUARD_FILE)
        own = read_file(folder / CONFIG)
        if names_our_grader(beside):
            _require_exporters(folder / CONFIG, own)
        config.merge(own)
        config.merge(beside)
    config.merge(defaults(config))
    return config


def defaults(config: Config) -> Config:
    """What our grader needs and these settings leave open. Stock's export shows held scores."""
    is_open = names_our_grader(config) and "plugin_class" not in config.get("ExportApp", {})
    return Config({"ExportApp": {"plugin_class": _EXPORT}} if is_open else {})


def names_our_grader(config: Config) -> bool:
    return _exporter(config, "Autograde") == EXPORTERS["Autograde"]


def write_guard(folder: Path) -> None:
    """Guard a folder whose nbgrader_config.py names our grader. Other settings in the file stay."""
    if not names_our_grader(read_file(folder / CONFIG)):
        return
    path = folder / GUARD_FILE
    found = read_file(path)
    wanted = Config(json.loads(json.dumps(found)))
    wanted.merge(Config(_GUARDED))
    if wanted != found:
        write_whole(path, f"{json.dumps(wanted, indent=2)}\n".encode())


def read_file(path: Path) -> Config:
    """One file's settings; none if it is not there."""
    if not os.path.isfile(path):
        return Config()
    keep_root_from(path)
    loader = JSONFileConfigLoader if path.suffix == ".json" else PyFileConfigLoader
    sys.path.append(str(path.parent))  # nbgrader lets a config import the course's own modules
    try:
        config = loader(path.name, str(path.parent)).load_config()
    except (Exception, SystemExit) as error:
        raise _fault(path, *_cause(path, error)) from error
    finally:
        sys.path.remove(str(path.parent))
    for section, settings in config.items():
        names = settings if isinstance(settings, dict) else getattr(settings, "__dict__", {})
        for name, value in names.items():
            if cause := _misspelt(section, name, value) or _invalid(section, name, value):
                raise _fault(path, _line_of(path, section, name), cause)
    return config


def _fault(path: Path, line: int | None, cause: str) -> CourseError:
    place = f"{path}, line {line}" if line else path
    advice = "Correct it"
    if path.name == GUARD_FILE:
        advice += ", or delete it and run `course build`"
    cause = " ".join(cause.split())
    stop = "" if cause.endswith((".", "?")) else "."
    return CourseError(f"{place}: {cause}{stop} {advice}; {_STOPPED}")


def _cause(path: Path, error: BaseException) -> tuple[int | None, str]:
    kind = type(error).__name__
    if isinstance(error, json.JSONDecodeError) and path.suffix == ".json":
        return error.lineno, f"This is not valid JSON: {error.msg}"
    if isinstance(error, SyntaxError) and Path(error.filename or "") == path.absolute():
        return error.lineno, f"{kind}: {error.msg}"
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if Path(frame.filename) == path.absolute()]
    hint = ". Does a text lack its quotes?" if isinstance(error, NameError) else ""
    return lines[-1] if lines else None, f"{kind}: {error}{hint}"


def _misspelt(section: str, name: str, value: Any) -> str | None:
    """traitlets passes over what it does not know, and a lost late penalty would be silent."""
    if isinstance(value, Config):  # another section's settings, for use within this one
        return None
    lower = {known.lower(): known for known in _SPELT}
    for close in get_close_matches(section.lower(), lower, 1, 0.75):
        known = _SPELT[lower[close]].class_trait_names(config=True)
        meant = [f"c.{lower[close]}.{n}" for n in get_close_matches(name.lower(), known, 1, 0.7)]
        if section not in _SPELT:
            return f"There is no section {section}. Did you mean {meant[0]}?" if meant else None
        if name not in known:
            hint = f"Did you mean {meant[0]}?" if meant else f"There are: {', '.join(known)}."
            return f"There is no setting c.{section}.{name}. {hint}"
        if isinstance(value, LazyConfigValue) and not value.to_dict():
            return f"c.{section}.{name} is given no value. Set it with one = sign."
    return None


def _invalid(section: str, name: str, value: Any) -> str | None:
    kind = _OURS.get(section) or _NBGRADERS.get(section)
    trait = kind.class_traits(config=True).get(name) if kind else None
    if kind is None or trait is None or isinstance(trait, Type):  # a class is imported on use
        return None
    try:
        kind(config=Config({section: {name: value}}))
    except (TraitError, TypeError, AttributeError) as error:
        return f"c.{section}.{name} is not valid: {error}"
    return None


def _line_of(path: Path, section: str, name: str) -> int | None:
    setting = re.compile(rf"[^#]*\b{re.escape(section)}\W+{re.escape(name)}\b")
    lines = enumerate(path.read_text(errors="replace").split("\n"), 1)
    return max((number for number, line in lines if setting.match(line)), default=None)


def _exporter(config: Config, command: str) -> str:
    kind = config.get(command, {}).get("exporter_class", "")
    return f"{kind.__module__}.{kind.__name__}" if isinstance(kind, type) else kind


def _require_exporters(path: Path, own: Config) -> None:
    """A file that is empty or cut short loads well, but the course's settings are gone."""
    if not os.path.isfile(path):
        raise CourseError(f"{path} is missing. Put it back; {_STOPPED}")
    for command, name in EXPORTERS.items():
        if _exporter(own, command) != name:
            cause = f'It must have the line c.{command}.exporter_class = "{name}"'
            raise _fault(path, _line_of(path, command, "exporter_class"), cause)
