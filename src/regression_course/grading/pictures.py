"""Draw each distinct picture once for a whole class.

A cell tagged `picture` only draws, so its outputs follow from the data that it reads. It
runs on a copy of that data in a process that has run no student's code, which is why one
student's picture can be shown to another whose data is the same.
"""

import hashlib
import json
import marshal
import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from regression_course.files import write_whole
from regression_course.grading import code
from regression_course.grading.model import Json
from regression_course.grading.sandbox import values
from regression_course.grading.sandbox.forkserver import SharedSetup
from regression_course.grading.sandbox.kernel import Kernel
from regression_course.grading.sandbox.wire import WireError

MAX_KEPT = 3000  # files
_DIGITS = 9  # right answers differ in the last few, which no picture shows


@dataclass
class Picture:
    source: str
    names: list[str]  # all that it reads
    nodes: Json  # the values of those that exist
    exact: Path  # where it is kept, under the data as it came
    rounded: Path  # and under the rounded data


def order(source: str, kernel: Kernel, setup: SharedSetup, cache: Path) -> Picture | None:
    """What the cell shows now, or None if it reads more than plain data and must run as usual."""
    names = sorted(code.used(source) - setup.tools)
    with kernel.watched(kernel.limits.cell_seconds):
        found: Any = kernel.request("fetch", names=names).get("values")
    exact = _place(cache, setup, source, found)  # which is quicker than rounding first
    if exact.exists():
        return Picture(source, names, {}, exact, exact)
    try:
        data = {n: values.decode(found[n], values.refuse) for n in names if n in found}
        nodes = {name: values.encode(_rounded(v), values.refuse) for name, v in data.items()}
    except (WireError, KeyError, TypeError):
        return None
    return Picture(source, names, nodes, exact, _place(cache, setup, source, nodes))


def is_being_drawn(picture: Picture) -> bool:
    return picture.rounded.with_suffix(".begun").exists() and not picture.rounded.exists()


def draw(picture: Picture, kernel: Kernel, setup: SharedSetup) -> list[Json]:
    """The cell's outputs. `kernel` only lends its files and limits."""
    if picture.exact.exists():
        return json.loads(picture.exact.read_bytes())
    has_room = len(os.listdir(picture.exact.parent)) < MAX_KEPT
    if picture.rounded.exists():
        outputs = json.loads(picture.rounded.read_bytes())
    else:
        if has_room:
            picture.rounded.with_suffix(".begun").touch()
        outputs = _drawn(picture, kernel, setup)
    for place in {picture.exact, picture.rounded} if has_room else ():
        write_whole(place, json.dumps(outputs).encode())
    return outputs


def _place(cache: Path, setup: SharedSetup, source: str, nodes: Json) -> Path:
    key = marshal.dumps([setup.sources, source, nodes], 2)  # far quicker than JSON for numbers
    return cache / hashlib.sha256(key).hexdigest()


def _drawn(picture: Picture, kernel: Kernel, setup: SharedSetup) -> Any:
    absent = [name for name in picture.names if name not in picture.nodes]
    drawer = Kernel(
        setup.forkserver, kernel.scratch.with_name("drawing"), kernel.given, kernel.limits
    )
    with closing(drawer), drawer.watched(kernel.limits.cell_seconds):
        drawer.request("bind", names=picture.nodes, delete=absent)
        return drawer.request("run", source=picture.source)["outputs"]


def _rounded(value: Any) -> Any:
    kind = type(value)
    if kind in (float, np.float64):
        return float(f"{value:.{_DIGITS}g}")
    if kind in (list, tuple):
        return kind(map(_rounded, value))
    if kind is dict:
        return {key: _rounded(item) for key, item in value.items()}
    if kind is np.ndarray and value.dtype == np.float64:
        return np.array(_rounded(value.tolist())).reshape(value.shape)
    return value
