"""Stop nbgrader's commands and formgrader while the course's settings do not load.

The authenticator's plugin is the one class of ours that nbgrader builds before each command and
each of formgrader's actions. nbgrader_config.json names `Guard` as that plugin.
"""

import os
import sys
from pathlib import Path
from types import TracebackType
from typing import Any

from nbgrader.apps import NbGrader
from nbgrader.auth import Authenticator, BaseAuthPlugin
from tornado.web import HTTPError
from traitlets.config import Configurable

from regression_course.errors import CourseError, explain
from regression_course.nbgrader_ext.course import config


class Guard(BaseAuthPlugin):
    def __new__(cls, parent: Authenticator) -> Any:
        """Returns the plugin that the course itself has chosen."""
        check(parent.parent)
        return Authenticator(config=parent.config).plugin


def check(caller: Configurable) -> None:
    """`caller` is one of nbgrader's commands, or the NbGraderAPI of formgrader or of a script."""
    if isinstance(caller, NbGrader):
        sys.excepthook = _in_one_line
        try:
            _check_files(caller)
        except CourseError as error:
            raise SystemExit(f"Error: {error}") from None
        caller.update_config(config.defaults(caller.config))
    elif isinstance(caller.parent, NbGrader):
        try:
            _check_files(caller.parent)
        except CourseError as error:
            raise HTTPError(503, "%s", error) from None
    else:
        config.load([Path(caller.coursedir.root)])  # type: ignore[attr-defined]


def _check_files(app: NbGrader) -> None:
    folders = [*reversed(app.config_file_paths), *[os.getcwd()] * app.load_cwd_config]
    if app.config_file:
        named = Path(app.config_file).absolute()
        config.read_file(named.with_suffix(".py"))
        folders = [os.getcwd(), *[named.parent] * (named.stem == app.config_file_name)]
    loaded = {Path(name).resolve() for name in app.loaded_config_files}
    for folder in dict.fromkeys(Path(name).resolve() for name in (*folders, app.coursedir.root)):
        path = folder / config.CONFIG
        if config.names_our_grader(config.load([folder])) and path.resolve() not in loaded:
            raise CourseError(f"{path} did not load when this program started. Start it again.")


def _in_one_line(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    if line := explain(error):
        print(f"Error: {line}", file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, trace)
