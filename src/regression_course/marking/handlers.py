"""The page's addresses, behind the server's login. The work is done off the server's thread."""

import asyncio
import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2
import jsonschema
from jupyter_server.auth import authorized
from jupyter_server.base.handlers import APIHandler, FileFindHandler, JupyterHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from tornado import web

from regression_course.errors import CourseError, explain
from regression_course.grading.model import Json
from regression_course.marking.actions import ACTIONS, Actions
from regression_course.marking.jobs import Jobs
from regression_course.marking.overview import Overview
from regression_course.marking.similarity import Similarities
from regression_course.nbgrader_ext.course.folder import Course
from regression_course.nbgrader_ext.gradebook.changes import Conflict
from regression_course.nbgrader_ext.markers import is_hub_user, marker_name

HERE = Path(__file__).parent
MAX_REQUEST = 2**20  # bytes
# Should anything of a student's get past the cleaning, it can neither run nor call out.
POLICY = (
    "default-src 'none'; script-src {static}; style-src {static}; connect-src 'self'; "
    "img-src data: {static}; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)


class Page(JupyterHandler):
    auth_resource = "marking"

    @web.authenticated
    @authorized
    def get(self) -> None:
        static = url_path_join(self.base_url, "marking/static/")
        policy = POLICY.format(static=f"{self.request.host}{static}")
        self.set_header("Content-Security-Policy", policy)
        self.set_header("Cache-Control", "no-store")
        root = self.settings["marking_root"]
        self.finish(
            self.settings["marking_page"].render(
                base=self.base_url,
                xsrf=self.xsrf_token.decode(),
                course=hashlib.sha256(bytes(root)).hexdigest()[:12],
                modules=sorted(path.name for path in (HERE / "static").glob("*.js")),
                on_hub=is_hub_user(self.current_user),
            )
        )


class Api(APIHandler):
    """400 and 409 mean that a request will never succeed. After anything else, send it again."""

    auth_resource = "marking"

    @web.authenticated
    @authorized
    async def post(self, name: str) -> None:
        if name not in ACTIONS:
            raise web.HTTPError(404)
        try:
            course = await asyncio.to_thread(Course.find, self.settings["marking_root"])
            status, reply = await self._act(course, name)
        except Exception as error:
            if (line := explain(error)) is None:
                raise
            status, reply = 503, {"message": line}
        self.set_status(status)
        self.set_header("Cache-Control", "no-store")
        self.finish(json.dumps(reply))  # not awaited: the page may have been closed meanwhile

    async def _act(self, course: Course, name: str) -> tuple[int, Json]:
        try:
            arguments = self._arguments(ACTIONS[name])
            marker = marker_name(self.current_user, course, arguments.pop("marker", ""))
            actions = Actions(course, marker, *self.settings["marking_state"])
            action: Callable[..., Json] = getattr(actions, name)
            return 200, await asyncio.to_thread(action, **arguments)
        except CourseError as error:
            return 409 if isinstance(error, Conflict) else 400, {"message": str(error)}

    def _arguments(self, schema: Json) -> Any:
        if len(self.request.body) > MAX_REQUEST:
            raise CourseError("That is too much to save at once.")
        try:
            arguments = json.loads(self.request.body)
            json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
            jsonschema.Draft202012Validator(schema).validate(arguments)
        except (ValueError, RecursionError, jsonschema.ValidationError) as error:
            cause = getattr(error, "message", str(error))[-200:]
            raise CourseError(f"The server cannot use what the page sent: {cause}") from None
        return arguments


def add_handlers(server: ServerApp) -> None:
    root, overview = Path.cwd(), Overview()
    page = jinja2.Template((HERE / "page.html.j2").read_text("utf-8"), autoescape=True)
    state = (overview, Similarities(), Jobs())
    server.web_app.settings.update(marking_root=root, marking_page=page, marking_state=state)
    base = url_path_join(server.base_url, "marking")
    files = {"path": [str(HERE / "static")], "no_cache_paths": ["/"]}
    server.web_app.add_handlers(
        ".*$",
        [
            (f"{base}(?:/|/for/[^/]+)?", Page),
            (rf"{base}/api/(\w+)", Api),
            (f"{base}/static/(.*)", FileFindHandler, files),
        ],
    )

    def look_ahead() -> None:
        with suppress(Exception):  # the page meets the same error, and reports it
            overview.refresh_all(Course.find(root))

    server.io_loop.run_in_executor(None, look_ahead)
