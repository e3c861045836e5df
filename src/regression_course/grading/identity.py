"""Which grader this is. Two machines give the same grades only if they agree on it."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path


@cache
def grader() -> str:
    """The version, and a digest of the code: installs from git share a version number."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    digest = hashlib.sha256(sources.replace(b"\r\n", b"\n")).hexdigest()[:8]
    return f"regression-course {version('regression-course')} ({digest})"


@cache
def build() -> str:
    libraries = (f"{name} {version(name)}" for name in ("numpy", "pandas", "matplotlib"))
    return f"{grader()} with {', '.join(libraries)}"
