"""`course hub`: run the class on a JupyterHub."""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from regression_course.errors import CourseError

if TYPE_CHECKING:
    from collections.abc import Iterable

    from regression_course.handin.layout import Hub, Person
    from regression_course.hub.install import Step

app = typer.Typer(help="Run the class on a JupyterHub.", no_args_is_help=True)

Prefix = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="The Hub's folder. Default: this course's, or /opt/course-hub."
    ),
]


def _prefix(given: Path | None) -> Path:
    from regression_course.handin.layout import find_prefix

    if sys.platform != "linux":
        raise CourseError("A Hub needs a Linux server, such as Debian 12 or Ubuntu 24.04.")
    return find_prefix(given, Path.cwd())


def served_here() -> "Hub | None":
    """For root, the Hub in whose course the working directory is."""
    if sys.platform != "linux" or os.geteuid() != 0:
        return None
    from regression_course.handin.layout import serving

    return serving(Path.cwd())


def leave_to_the_grader(arguments: list[str]) -> None:
    """In a Hub's course, root runs only the commands that need root, and they read no settings."""
    if arguments[:1] not in ([], ["hub"], ["doctor"], ["--help"]) and (hub := served_here()):
        from regression_course.hub.delegation import run_as_grader

        sys.exit(run_as_grader(hub, "course", arguments))


def _installed(given: Path | None, what: str) -> "Hub":
    prefix = _prefix(given)
    from regression_course.handin.layout import Hub
    from regression_course.hub.system import require_root

    require_root(what)
    return Hub.at(prefix)


@app.command()
def install(
    prefix: Prefix = None,
    instructor: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Let this login use formgrader.")
    ] = None,
    remove_instructor: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Take formgrader from this login.")
    ] = None,
    adopt: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Use this person's existing Unix account and password."),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=1024, max=65532, metavar="N", help="Use ports N to N+3. Default: 8000."),
    ] = None,
    python: Annotated[
        str | None, typer.Option(metavar="PATH", help="A Python that every account can run.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what would be done.")
    ] = False,
) -> None:
    """Install a Hub for this course and its roster. Repeat it when the roster changes."""
    where = _prefix(prefix)
    from regression_course.hub import accounts, config, config_files, environment, system
    from regression_course.hub import install as installer
    from regression_course.hub.delegation import course_facts, is_ready
    from regression_course.hub.warden import sessions

    if not dry_run:
        system.require_root("install a Hub")
    hub, students = _course_to_serve(where)
    running = hub.config_file.exists() and system.listening(hub.port + 1)
    before = installer.needs_restart_if_changed(hub)
    if running and port not in (None, hub.port):
        raise CourseError("Stop the Hub before moving it to another port.")
    hub.port = port or hub.port
    hub.python = environment.choose_python(
        python or (hub.python if os.path.exists(hub.python) else None)
    )
    hub.node = environment.choose_node(hub.node)
    admitted, teaching = [p for p in hub.people if p.admitted], hub.instructors
    staff = installer.instructors(hub, instructor or [], remove_instructor or [])

    def take(steps: "Iterable[Step]") -> None:
        for step in steps:
            print(step.words, flush=True)
            if not dry_run:
                step.run()

    os.umask(0o022)
    if not hub.people:  # so that a bad id stops the first installation before it has begun
        accounts.enrol(hub, students, staff, adopt or [])
        installer.check_owners(hub)
    take(installer.software_steps(hub))
    if not dry_run or is_ready(hub):
        students = course_facts(hub, furnish=not dry_run)["students"]
    accounts.enrol(hub, students, staff, adopt or [])
    installer.check_owners(hub)
    take(installer.class_steps(hub))
    leavers = [person for person in admitted if not person.admitted]
    for person in leavers:
        print(f"Shut out {person.id}, who has left the class; their files stay")
    if dry_run:
        print("\nThis was a dry run: nothing was changed.")
        return
    print(f"\nStudents: {len(students)}. Instructors: {', '.join(staff)}.")
    if not students:
        print("The roster is empty. Run `course roster FILE`, then this command again.")
    is_outdated = before != installer.needs_restart_if_changed(hub)
    ousted = {*(person.account for person in leavers), *({*teaching} - {*hub.instructors})}
    sessions.sign_out(hub, ousted, wait=not is_outdated)
    settings = config.load(hub)
    for danger in config.dangers(settings, hub):
        print(f"The Hub will not start as it is set up. {danger}")
    if not running:
        print(f"Try it at {config.public_url(settings)}:  course hub start")
        print(f"Keep it running:  systemctl enable --now {config_files.unit_file(hub)}")
    elif is_outdated:
        print("Restart the Hub: its software has changed.")


def _course_to_serve(prefix: Path) -> tuple["Hub", list[str]]:
    """The Hub and its students. A course that has been served is not loaded by root."""
    from regression_course.handin.layout import RECORD, Hub
    from regression_course.hub.install import describe
    from regression_course.nbgrader_ext.course.folder import Course, config_folder
    from regression_course.nbgrader_ext.gradebook.students import enrolled

    known = served_here() or (Hub.at(prefix) if os.path.isfile(prefix / RECORD) else None)
    if known and (root := known.course if served_here() else config_folder(Path.cwd())):
        hub = describe(prefix, root, known.course_id)
        return hub, [person.id for person in hub.people if person.student]
    course = Course.find()
    return describe(prefix, course.root, course.directory.course_id), enrolled(course)


@app.command(hidden=True)
def facts(prefix: Path, furnish: bool = False) -> None:
    """What root needs to know of the course, found out in the grader's account."""
    from regression_course.authoring.doctor import examine_course
    from regression_course.handin.layout import Hub
    from regression_course.hub import install as installer
    from regression_course.nbgrader_ext.course.folder import Course
    from regression_course.nbgrader_ext.gradebook.due_dates import publish
    from regression_course.nbgrader_ext.gradebook.students import enrolled

    hub, course = Hub.at(prefix), Course.find()
    if course.directory.course_id != hub.course_id:
        raise CourseError(
            f"The Hub in {prefix} serves this course under the id {hub.course_id!r}. "
            "Set c.CourseDirectory.course_id in nbgrader_config.py back to that."
        )
    if furnish:
        installer.furnish(hub)
        publish(course)
    print(json.dumps({"students": enrolled(course), "findings": examine_course(course)}))


@app.command()
def start(prefix: Prefix = None) -> None:
    """Run the Hub in the foreground, until Ctrl-C."""
    hub = _installed(prefix, "run the Hub")
    from regression_course.hub.start import start

    start(hub)


def _member(hub: "Hub", login: str) -> "Person":
    if person := hub.person(login):
        return person
    raise CourseError(
        f"{login} is barred, or not in the class. To enrol them, use `course roster` and then "
        "`course hub install`."
    )


@app.command()
def password(login: str, prefix: Prefix = None) -> None:
    """Print a new password for someone, and end their sessions."""
    hub = _installed(prefix, "set a password")
    from regression_course.hub.accounts import set_passwords
    from regression_course.hub.warden import sessions

    person = _member(hub, login)
    if person.adopted:
        raise CourseError(
            f"{login} has an account of their own. "
            f"Use `passwd {person.account}`, then `course hub sign-out {person.account}`."
        )
    print(set_passwords(hub, [person])[person.id], flush=True)
    sessions.sign_out(hub, [person.account])


@app.command()
def sign_out(login: str, prefix: Prefix = None) -> None:
    """End someone's sessions and programs. They may log in again."""
    hub = _installed(prefix, "end a session")
    from regression_course.hub.warden import sessions

    sessions.sign_out(hub, [_member(hub, login).account])


@app.command()
def uninstall(
    prefix: Prefix = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Remove the Hub's accounts and hand back the course's folder. No work is deleted."""
    hub = _installed(prefix, "remove the Hub")
    from regression_course.hub.install import uninstall

    if not yes:
        typer.confirm(f"Remove the accounts that the Hub in {hub.prefix} made?", abort=True)
    uninstall(hub)
    print(f"The accounts are gone. Students' files are in {hub.prefix} until you delete it.")
