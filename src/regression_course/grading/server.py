"""The grading server: a fresh interpreter that forks one trusted process for each submission.

    server ─┬─ fork server ── fork server with the set-up cells run ── student's process (confined)
            └─ job: repair, judge ◄──────────────── plain data ────────────────┘

The first fork server is forked before the assignment arrives. `Pool` starts this module.
"""

import gc
import hashlib
import os
import pickle
import signal
import socket
import sys
import traceback
from contextlib import ExitStack, suppress
from pathlib import Path
from types import ModuleType

import matplotlib.pyplot  # noqa: F401  (loaded once, for the fork server and the judge)

from regression_course.errors import CourseError
from regression_course.files import read_files, remove, write_files
from regression_course.grading import code, model_answers
from regression_course.grading.judge import trust
from regression_course.grading.model import Assignment, GradedNotebook, Master, Options, Submission
from regression_course.grading.passage import PreparedNotebook, Work
from regression_course.grading.render import markup, writing
from regression_course.grading.repair.choose import choose
from regression_course.grading.repair.notebook import Unusable, read_cells
from regression_course.grading.repair.rebuild import repair
from regression_course.grading.sandbox import confine, wire
from regression_course.grading.sandbox.clock import TooSlow, cpu_limit
from regression_course.grading.sandbox.forkserver import ForkServer, SharedSetup, fork
from regression_course.grading.session import Session

_REPAIR_SECONDS = 20
_OWN_SECONDS = 120  # of a job's CPU time, beyond its runs of the notebook


def serve(control: socket.socket, root: Path) -> None:
    forkserver = ForkServer.start()
    assignment: Assignment = pickle.loads(wire.receive_bytes(control))
    notebooks = _prepare(assignment, forkserver, root)
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # finished jobs leave no zombies
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as line:
            fork(lambda: _work(line, assignment, notebooks, root))


def _prepare(assignment: Assignment, forkserver: ForkServer, root: Path) -> list[PreparedNotebook]:
    folder, picture_cache, limits = root / "files", root / "picture_cache", assignment.limits
    write_files(folder, assignment.files)
    write_files(root / "held", assignment.hidden)
    picture_cache.mkdir()
    setups: dict[str, SharedSetup] = {}
    with ExitStack() as meanwhile:
        private = [*assignment.private, str(root)]
        meanwhile.enter_context(forkserver.configuring(limits, private, folder))
        # With files of the student's own to import, even the setup cells are the student's.
        for master in [] if assignment.editable else assignment.masters:
            meanwhile.enter_context(forkserver.opening(master, limits.cell_seconds, setups))
        os.environ["MPLBACKEND"] = "agg"
        matplotlib.use("agg")
        os.chdir(folder)
        sys.path[:0] = [str(folder), str(root / "held")]
        sys.modules["__main__"] = main = ModuleType("__main__")
        modules = {name.removesuffix(".py") for name in assignment.editable if name.endswith(".py")}
        plans = [trust.plan_tests(master, vars(main), modules) for master in assignment.masters]
        for master in assignment.masters:
            _rehearse(master)
    # With whatever the setup cells wrote. Packages are imported from `folder`, and not copied.
    packages = tuple(f"{path.parent.name}/" for path in folder.glob("*/__init__.py"))
    files = {
        name: data
        for name, data in read_files(folder).items()
        if not (name.startswith(packages) and name.endswith(".py"))
    }
    return [
        PreparedNotebook(
            master=master,
            limits=limits,
            forkserver=forkserver,
            setup=setups.get(master.name),
            plans=plan,
            vocabulary=trust.class_vocabulary(master),
            namespace=vars(main),
            folder=folder,
            files=files,
            modules=modules,
            picture_cache=picture_cache,
            private=assignment.private,
            held_back=list(assignment.hidden),
        )
        for master, plan in zip(assignment.masters, plans, strict=True)
    ]


def _rehearse(master: Master) -> None:
    """Fill the caches of parsed code and of patterns here, where every job inherits them."""
    with suppress(Unusable):
        repair(read_cells(model_answers.notebook_with(master, {})), master)
    markup.format_markdown("# a\n\n**b** `c` $d$ [e](f)\n\n- g\n- h\n\n1. i\n\n> j")
    for cell in master.cells:
        for source in {cell.source, cell.released} if cell.kind == "code" else ():
            for learn in (code.used, code.bound, code.imports, code.substance):
                learn(source)
            code.affects(code.statements(source))


def _work(
    line: socket.socket, assignment: Assignment, notebooks: list[PreparedNotebook], root: Path
) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    wire.send(line, {"pid": os.getpid()})
    name, submission, options = pickle.loads(wire.receive_bytes(line))
    confine.limit_memory(2 * assignment.limits.memory_mb)
    confine.limit_cpu(4 * assignment.limits.notebook_seconds + _OWN_SECONDS)
    prepared = next(prepared for prepared in notebooks if prepared.master.name == name)
    home = root / f"job-{os.getpid()}"
    result: GradedNotebook | CourseError
    try:
        result = _grade(submission, options, assignment, prepared, home)
    except CourseError as error:  # the host is at fault, so the whole run stops
        result = error
    except Exception as error:
        traceback.print_exc()
        result = writing.failed(prepared.master, repr(error))
    finally:
        remove(home)
    wire.send_bytes(line, pickle.dumps(result))


def _grade(
    submission: Submission,
    options: Options,
    assignment: Assignment,
    prepared: PreparedNotebook,
    home: Path,
) -> GradedNotebook:
    if submission.refusal:
        return writing.ungraded(prepared.master, [submission.refusal])
    try:
        with cpu_limit(_REPAIR_SECONDS):
            choice = choose(submission.files, prepared.master, assignment.masters)
    except TooSlow:
        problem = f"Its cells could not be put in order within {_REPAIR_SECONDS} s."
        return writing.ungraded(prepared.master, [problem])
    if choice.repaired is None:
        return writing.ungraded(prepared.master, choice.problems)
    digest = hashlib.sha256(ascii([assignment.name, submission.student]).encode()).digest()
    seed = int.from_bytes(digest[:4])
    os.environ["GRADING_SEED"] = str(seed)
    steps = choice.repaired.steps
    beside = (name for name in submission.files if name.startswith(choice.folder))
    submission.files |= {
        name.removeprefix(choice.folder): submission.files[name] for name in beside
    }
    run = Session(Work(prepared, steps, submission.files, home, seed), options).run()
    run.notebook.repairs[:0] = choice.repaired.notes
    run.notebook.problems[:0] = choice.problems
    files = submission.files | assignment.files
    return writing.graded(prepared.master, steps, run.notebook, run.outputs, run.verdicts, files)


def main() -> None:
    control, root = socket.socket(fileno=int(sys.argv[1])), Path(sys.argv[2])
    try:
        with suppress(wire.WireError, ConnectionError):
            serve(control, root)
    except Exception:
        traceback.print_exc()
    finally:  # the pool has closed, or its process was killed: leave nothing behind
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.killpg(0, signal.SIGTERM)
        remove(root)
        os.killpg(0, signal.SIGKILL)
