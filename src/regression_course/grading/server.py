"""The grading server: a fresh interpreter that forks one trusted process for each job.

    server ─┬─ nursery ── nursery with the opening run ── student's process (confined)
            └─ job: repair, judge ◄────── plain data ──────┘

The first nursery is forked before the assignment arrives. `Pool` starts this module.
"""

import gc
import hashlib
import os
import pickle
import signal
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from types import ModuleType

import matplotlib.pyplot  # noqa: F401  (loaded once, for the nursery and the judge)

from regression_course.grading import code, confine, folders, trial, trust, wire, writing
from regression_course.grading.choose import choose
from regression_course.grading.model import Assignment, Graded, Job, Master
from regression_course.grading.notebook import Unusable, read_cells
from regression_course.grading.nursery import Nursery, fork
from regression_course.grading.repair import repair
from regression_course.grading.session import Session, Stage


def serve(control: socket.socket, root: Path) -> None:
    nursery = Nursery.start()
    assignment: Assignment = pickle.loads(wire.receive_bytes(control))
    stages = _prepare(assignment, nursery, root)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # finished jobs leave no zombies
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as line:
            fork(lambda: _work(line, assignment, stages, root))


def _prepare(assignment: Assignment, nursery: Nursery, root: Path) -> list[Stage]:
    folder, gallery, limits = root / "files", root / "gallery", assignment.limits
    folders.write_files(folder, assignment.files)
    gallery.mkdir()
    nursery.configure(limits, [*assignment.private, str(root)], folder)
    # With files of the student's own to import, even the opening cells are the student's.
    shared = [] if assignment.editable else assignment.masters
    waits = {m.name: nursery.open(m.opening, limits.cell_seconds) for m in shared}

    os.environ["MPLBACKEND"] = "agg"
    matplotlib.use("agg")
    os.chdir(folder)
    sys.path.insert(0, str(folder))
    sys.modules["__main__"] = main = ModuleType("__main__")
    modules = {name.removesuffix(".py") for name in assignment.editable if name.endswith(".py")}
    plans = [trust.plan_tests(master, vars(main), modules) for master in assignment.masters]
    for master in assignment.masters:
        _rehearse(master)
    openings = {name: wait() for name, wait in waits.items()}
    # With whatever the opening cells wrote. Packages are imported from `folder`, and not copied.
    packages = tuple(f"{path.parent.name}/" for path in folder.glob("*/__init__.py"))
    files = {
        name: data
        for name, data in folders.read_files(folder).items()
        if not (name.startswith(packages) and name.endswith(".py"))
    }
    return [
        Stage(
            master=master,
            limits=limits,
            nursery=nursery,
            opening=openings.get(master.name),
            plans=plan,
            vocabulary=trust.class_vocabulary(master),
            namespace=vars(main),
            folder=folder,
            files=files,
            modules=modules,
            gallery=gallery,
        )
        for master, plan in zip(assignment.masters, plans, strict=True)
    ]


def _rehearse(master: Master) -> None:
    """Fill the caches of parsed code here, where every job inherits them."""
    with suppress(Unusable):
        repair(read_cells(trial.notebook_with(master, {})), master)
    for cell in master.cells:
        if cell.is_picture:
            code.used(cell.source)


def _work(line: socket.socket, assignment: Assignment, stages: list[Stage], root: Path) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    wire.send(line, {"pid": os.getpid()})
    name, job = pickle.loads(wire.receive_bytes(line))
    confine.limit_memory(2 * assignment.limits.memory_mb)
    stage = next(stage for stage in stages if stage.master.name == name)
    home = root / f"job-{os.getpid()}"
    try:
        result = _grade(job, assignment, stage, home)
    except Exception as error:
        traceback.print_exc()
        result = writing.failed(stage.master, repr(error))
    finally:
        folders.remove(home)
    wire.send_bytes(line, pickle.dumps(result))


def _grade(job: Job, assignment: Assignment, stage: Stage, home: Path) -> Graded:
    if job.refusal:
        return writing.ungraded(stage.master, [job.refusal])
    choice = choose(job.files, stage.master, assignment.masters)
    if choice.repaired is None:
        return writing.ungraded(stage.master, choice.problems)
    digest = hashlib.sha256(ascii([assignment.name, job.student]).encode()).digest()
    seed = int.from_bytes(digest[:4])
    os.environ["GRADING_SEED"] = str(seed)
    steps = choice.repaired.steps
    beside = (name for name in job.files if name.startswith(choice.folder))
    job.files |= {name.removeprefix(choice.folder): job.files[name] for name in beside}
    run = Session(stage, steps, job, home, seed).run()
    for verdict in run.verdicts.values():
        faulty = verdict.name in job.faulty_tests.get(stage.master.name, [])
        if faulty and verdict.falls_short:
            verdict.score, verdict.mistakes, verdict.message = None, [], ""
            run.outcome.problems.append(
                f'The test "{verdict.name}" was not scored: the solution fails it too.'
            )
    run.outcome.repairs[:0] = choice.repaired.notes
    run.outcome.problems[:0] = choice.problems
    return writing.graded(stage.master, steps, run.outcome, run.outputs, run.verdicts)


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
        folders.remove(root)
        os.killpg(0, signal.SIGKILL)
