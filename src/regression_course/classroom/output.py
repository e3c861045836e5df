"""What the commands share when they write: files, numbers and lists of names."""

from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

from regression_course.errors import CourseError


def save(path: Path, content: bytes) -> None:
    """Write the whole file or, on failure, leave the earlier one as it was."""
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout
            path.write_bytes(content)
            return
        target = path.resolve()
        partial = target.with_name(f".{uuid4().hex}.partial")
        try:
            partial.touch(mode=target.stat().st_mode & 0o777 if target.exists() else 0o666)
            partial.write_bytes(content)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise CourseError(f"{path} cannot be written: {error.strerror}.") from error


def plain(points: float) -> float:
    """Points without floating-point dust, and without .0."""
    rounded = round(points, 4)
    return int(rounded) if rounded == int(rounded) else rounded


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], limit: int | None = 12) -> str:
    """The first names of a list, and how many more there are."""
    shown = names[:limit]
    more = f" and {len(names) - len(shown):,} more" if len(shown) < len(names) else ""
    return ", ".join(shown) + more
