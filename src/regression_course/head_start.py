"""Nearly all of a short command's time goes on importing nbgrader.

nbgrader reads our settings only after that, so regression_course.pth, which is installed beside the
package, calls `begin` while Python starts. Everything works without it, only later.
"""

import atexit
import gc
import sys
from pathlib import Path

_OURS = ("autograde", "collect", "export", "generate_", "release_")  # commands that we take over


def begin() -> None:
    """Does nothing unless one of our commands is run in the folder of one of our courses."""
    command, guard = "".join(sys.orig_argv[2:3]), Path("nbgrader_config.json")
    if command.startswith(_OURS) and _names_us(guard):
        import_quickly()
        if command == "autograde" and sys.platform != "win32":
            from regression_course.grading.launch import start_spare

            start_spare()


def import_quickly() -> None:
    # jsonschema imports this if it can, for a format that no notebook's schema has. It builds
    # parsers as it loads, which takes as long as all the other imports together.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    # Modules are never garbage, so look through them seldom, and not at all on the way out.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _names_us(guard: Path) -> bool:
    try:
        return guard.is_file() and b"regression_course" in guard.read_bytes()
    except OSError:  # nbgrader will say so
        return False
