"""The software that the Hub, the grader and the students run. It holds no solutions."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from regression_course.errors import CourseError
from regression_course.grading.folders import read_files, write_files
from regression_course.hub.layout import Hub
from regression_course.hub.system import barrier, run

DISTRIBUTION = "regression-course"
PACKAGE = Path(__file__).resolve().parents[1]
UV = "uv>=0.14,<0.15"
PROXY = "configurable-http-proxy@>=4.6.3 <6"  # npm takes the newest that this Node.js can run
TOO_NEW = re.compile(r"([\w.-]+)==\S+\s+depends\s+on\s+Python")  # as uv words it
LAUNCHER = """#!{python}
from regression_course.cli import main

main()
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


def _requirements() -> list[str]:
    lines = metadata.requires(DISTRIBUTION) or []
    extras = (re.fullmatch(r"""(.*); extra == ["']hub["']""", line) for line in lines)
    return [line for line in lines if "extra ==" not in line] + [m[1] for m in extras if m]


def _pins(hub: Hub) -> list[str]:
    constraints = hub.course / "constraints.txt"
    return constraints.read_text().splitlines() if constraints.exists() else []


def _recipe(hub: Hub) -> str:
    return json.dumps([hub.python, sorted(_requirements()), _pins(hub)])


def packages_are_current(hub: Hub) -> bool:
    stamp = hub.env / "recipe.json"
    return stamp.exists() and stamp.read_text() == _recipe(hub)


def install_packages(hub: Hub, say: Callable[[str], None]) -> None:
    python = hub.env / "bin/python"
    if python.resolve() != Path(hub.python):
        if PACKAGE.is_relative_to(hub.env):
            raise CourseError("To change the Hub's Python, use a `course` from outside the Hub.")
        shutil.rmtree(hub.env, ignore_errors=True)
    run(hub.python, "-m", "venv", hub.env)
    run(python, "-Im", "pip", "install", "--quiet", UV)
    install = [f"{hub.env}/bin/uv", "pip", "install", "--python", str(python), "--constraint", "-"]
    pins = _pins(hub)
    while True:
        try:
            run(*install, *_requirements(), text="\n".join(pins))
            break
        except CourseError as error:
            names = {_canonical(name) for name in TOO_NEW.findall(str(error))}
            unfit = [pin for pin in pins if _canonical(pin.partition("==")[0]) in names]
            if not unfit:
                raise
            say(f"  {', '.join(unfit)} needs a newer Python: taking the newest version that fits")
            pins = [pin for pin in pins if pin not in unfit]
    # Students cannot write bytecode here, so without this every start would compile afresh.
    compile_all = "import compileall, re, sys; compileall.compile_dir(sys.argv[1], quiet=2, "
    compile_all += "workers=0, rx=re.compile('/(tests?|_vendored|third_party)/'))"
    run(python, "-Ic", compile_all, hub.env / "lib")
    run("chmod", "-R", "a+rX,go-w", hub.env)
    (hub.env / "recipe.json").write_text(_recipe(hub))


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _installed_package(hub: Hub) -> Path | None:
    return next((site / PACKAGE.name for site in hub.env.glob("lib/*/site-packages")), None)


def code_is_current(hub: Hub) -> bool:
    installed = _installed_package(hub)
    launcher = hub.env / "bin/course"
    return (
        installed is not None and launcher.exists() and read_files(installed) == read_files(PACKAGE)
    )


def install_code(hub: Hub) -> None:
    """Copy the package alone: its wheel would bring the solutions along."""
    target = _installed_package(hub)
    assert target is not None
    code, distribution = read_files(PACKAGE), metadata.distribution(DISTRIBUTION)
    about = distribution.read_text("METADATA") or ""
    for old in target.parent.glob(f"{PACKAGE.name}*"):
        shutil.rmtree(old)
    write_files(target, code)
    info = target.with_name(
        f"{PACKAGE.name}-{re.findall(r'(?m)^Version: (.*)', about)[0]}.dist-info"
    )
    info.mkdir()
    (info / "METADATA").write_text(about)
    python, launcher = hub.env / "bin/python", hub.env / "bin/course"
    run(python, "-Im", "compileall", "-q", target)
    launcher.write_text(LAUNCHER.format(python=python))
    launcher.chmod(0o755)


def proxy_program(hub: Hub) -> Path:
    return hub.prefix / "proxy/node_modules/.bin/configurable-http-proxy"


def install_proxy(hub: Hub) -> None:
    options = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", str(hub.prefix / "proxy")]
    (hub.prefix / "proxy").mkdir(exist_ok=True)
    run("npm", "install", *options, PROXY)
