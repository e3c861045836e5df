"""The software that the Hub, the grader and the students run. It holds no solutions."""

import json
import os
import shutil
import sys
import tempfile
from importlib import metadata
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from packaging.requirements import Requirement

from regression_course.errors import CourseError
from regression_course.files import read_files, remove, write_files, write_whole
from regression_course.handin.layout import Hub
from regression_course.hub.system import barrier
from regression_course.programs import run
from regression_course.template import template_folder

DISTRIBUTION = "regression-course"
PACKAGE = Path(__file__).resolve().parents[1]
HEAD_START = PACKAGE.with_suffix(".pth")  # beside the package, in a checkout as in site-packages
PINS = "constraints.txt"
UV = "uv>=0.14,<0.15"
PROXY = "configurable-http-proxy@>=4.6.3 <6"  # npm takes the newest that this Node.js can run
# Our own wheel would bring the solutions along, so the Hub gets one that holds the package alone.
PROJECT = """[build-system]
requires = ["hatchling>=1.27"]
build-backend = "hatchling.build"

[project]
name = {name}
version = {version}
dependencies = {requirements}
optional-dependencies.hub = {hub}
scripts.course = "regression_course.cli:main"

[tool.hatch.build.targets.wheel]
force-include."regression_course.pth" = "regression_course.pth"
"""


def choose_python(given: str | None) -> str:
    """A Python 3.11 or later that every account can run."""
    running = Path(sys.executable).resolve()
    faults = []
    for candidate in [given] if given else [str(running), "/usr/bin/python3"]:
        python = Path(shutil.which(candidate) or candidate).resolve()
        if not python.is_file():
            faults.append(f"{python} does not exist")
        elif closed := barrier(python):
            faults.append(f"{python} is in {closed}, which other accounts cannot enter")
        elif run(python, "-Ic", "import sys; print(sys.version_info < (3, 11))") != "False\n":
            faults.append(f"{python} is older than 3.11")
        elif "None" in run(
            python, "-Ic", "import importlib.util as u; print(u.find_spec('ensurepip'))"
        ):
            faults.append(f"{python} lacks its venv module")
        else:
            return str(python)
    raise CourseError(
        f"The Hub needs a Python that every account can run, but {'; '.join(faults)}. "
        "Run `apt install python3-venv`, or name another with --python."
    )


def choose_node(earlier: str) -> str:
    node = shutil.which("node") or earlier
    if not (node and shutil.which("npm") and os.path.isfile(node)):
        raise CourseError("The Hub's proxy needs Node.js. Run `apt install nodejs npm`.")
    return node


def originals() -> list[Path]:
    """Where this program's own installation has left the solutions."""
    folders = [Path(sys.prefix, "share", DISTRIBUTION), PACKAGE.parents[1]]
    origin = json.loads(metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    if origin.get("url", "").startswith("file:") and not origin.get("dir_info", {}).get("editable"):
        folders.append(Path(url2pathname(urlparse(origin["url"]).path)))
    return [path for path in folders if path.is_file() or os.path.isdir(path / "source")]


def _requirements(extra: str = "") -> list[str]:
    """The package's own, or those that an extra adds."""
    declared = list(map(Requirement, metadata.requires(DISTRIBUTION) or []))
    needed = [r for r in declared if not r.marker or r.marker.evaluate({"extra": extra})]
    return sorted(f"{r.name}{r.specifier}" for r in needed if not extra or extra in str(r.marker))


def _pins(hub: Hub) -> str:
    """The versions that this release was tested with. The Hub's own `course` finds them there."""
    places = (template_folder() / PINS, hub.env / PINS)
    return next((path.read_text() for path in places if path.exists()), "")


def _recipe(hub: Hub) -> str:
    return json.dumps([hub.python, _requirements(), _requirements("hub"), _pins(hub)])


def packages_are_current(hub: Hub) -> bool:
    stamp = hub.env / "recipe.json"
    return stamp.exists() and stamp.read_text() == _recipe(hub)


def install_packages(hub: Hub) -> None:
    python, pins = hub.env / "bin/python", _pins(hub)
    if python.resolve() != Path(hub.python):
        if PACKAGE.is_relative_to(hub.env):
            raise CourseError("To change the Hub's Python, use a `course` from outside the Hub.")
        shutil.rmtree(hub.env, ignore_errors=True)
    run(hub.python, "-m", "venv", hub.env)
    run(python, "-Im", "pip", "install", "--quiet", UV)
    write_whole(hub.env / PINS, pins.encode())
    _uv_install(hub, "--constraint", hub.env / PINS, *_requirements(), *_requirements("hub"))
    # Students cannot write bytecode here, so without this every start would compile afresh.
    compile_all = "import compileall, re, sys; compileall.compile_dir(sys.argv[1], quiet=2, "
    compile_all += "workers=0, rx=re.compile('/(tests?|_vendored|third_party)/'))"
    run(python, "-Ic", compile_all, hub.env / "lib")
    run("chmod", "-R", "a+rX,go-w", hub.env)
    (hub.env / "recipe.json").write_text(_recipe(hub))


def _uv_install(hub: Hub, *arguments: str | Path) -> None:
    run(hub.env / "bin/uv", "pip", "install", "--python", hub.env / "bin/python", *arguments)


def _installed_package(hub: Hub) -> Path | None:
    return next((site / PACKAGE.name for site in hub.env.glob("lib/*/site-packages")), None)


def code_is_current(hub: Hub) -> bool:
    installed = _installed_package(hub)
    launcher = hub.env / "bin/course"
    return (
        installed is not None and launcher.exists() and read_files(installed) == read_files(PACKAGE)
    )


def install_code(hub: Hub) -> None:
    facts = {
        "name": DISTRIBUTION,
        "version": metadata.version(DISTRIBUTION),
        "requirements": _requirements(),
        "hub": _requirements("hub"),
    }
    project = PROJECT.format(**{key: json.dumps(value) for key, value in facts.items()})
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), {"pyproject.toml": project.encode()})
        shutil.copy(HEAD_START, folder)
        write_files(Path(folder, PACKAGE.name), read_files(PACKAGE))
        run(hub.env / "bin/uv", "build", "--wheel", "--python", hub.env / "bin/python", folder)
        for old in hub.env.glob(f"lib/*/site-packages/{PACKAGE.name}*"):
            remove(old)  # whole, so that no module of an earlier release stays behind
        _uv_install(hub, "--no-deps", "--no-cache", *Path(folder).glob("dist/*.whl"))
    run(hub.env / "bin/python", "-Im", "compileall", "-q", _installed_package(hub) or "")


def proxy_program(hub: Hub) -> Path:
    return hub.prefix / "proxy/node_modules/.bin/configurable-http-proxy"


def install_proxy(hub: Hub) -> None:
    options = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", str(hub.prefix / "proxy")]
    (hub.prefix / "proxy").mkdir(exist_ok=True)
    run("npm", "install", *options, PROXY)
