"""Plain data survives the trip, and no message from a student's process can do worse than fail."""

import datetime
import json
import socket
from collections import Counter, namedtuple
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from regression_course.grading.judge.proxy import Link
from regression_course.grading.render.sanitize import OutputFilter
from regression_course.grading.sandbox import values, wire
from regression_course.grading.sandbox.kernel import Stopped

scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(10**30), 10**30),
    st.floats(),
    st.text(),
    st.binary(),
    st.complex_numbers(),
    st.fractions(),
    st.decimals(allow_nan=False),
    st.dates(),
    st.datetimes().map(lambda moment: moment.replace(fold=0)),
    st.timedeltas(),
)
dtypes = st.sampled_from(["f8", "f4", "i8", "u1", "?", "c16", "U3", "M8[s]"])
plain = st.recursive(
    scalars
    | st.lists(st.floats(), min_size=25)
    | arrays.arrays(dtypes, arrays.array_shapes(min_dims=0, min_side=0, max_side=3)),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)
FRAME = pd.DataFrame(
    {
        "number": [1.5, np.nan],
        "text": ["a", None],
        "mixed": [1, "b"],
        "kind": pd.Categorical(["x", "y"], ordered=True),
        "count": pd.array([1, None], "Int64"),
        "when": pd.to_datetime(["2027-01-02", None]),
        "zoned": pd.to_datetime(["2027-01-02", None], utc=True),
        "bin": pd.cut([1, 5], 2),
    }
)
TABLES = [
    FRAME,
    FRAME.iloc[:0],
    FRAME[[]],
    FRAME.T,
    FRAME.set_index(["text", "kind"]),
    FRAME.set_index("when")["number"],
    FRAME.groupby("kind")[["number"]].agg(["sum", "max"]),
    pd.concat([FRAME, FRAME], axis=1),
    pd.concat([FRAME, FRAME]),
]


def wired(value):
    return json.loads(json.dumps(values.encode(value, values.refuse)))


def copied(value):
    return values.decode(wired(value), values.refuse)


@given(plain)
def test_plain_data_arrives_as_it_was(value):
    assert repr(copied(value)) == repr(value)


@pytest.mark.parametrize("table", TABLES)
def test_tables_arrive_as_they_were(table):
    same = pd.testing.assert_frame_equal if table.ndim == 2 else pd.testing.assert_series_equal
    same(copied(table), table)


def test_other_kinds():
    pair = namedtuple("Pair", "a b")(1, np.int32(2))
    for value in (pair, Counter("aab"), range(3), {1}, {1: 2}.keys(), datetime.time(1)):
        assert repr(copied(value)) == repr(value)


def test_a_cycle_is_not_plain():
    loop = []
    loop += [loop, loop]
    with pytest.raises(values.NotPlain):
        wired(loop)


def test_an_array_of_pointers_is_refused():
    with pytest.raises(wire.WireError):
        values.decode(["array", "|O8", [1], "AAAAAAAAAAA="], values.refuse)


WORDS = """array scalar objects list dict set extension namedtuple int bytes object callback
    DataFrame Series Index range Fraction <f8 |O8 builtins eval os system stream stdout error
    display_data"""
junk = st.recursive(
    st.none()
    | st.integers(-2, 99)
    | st.floats()
    | st.sampled_from([*WORDS.split(), "error class"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=12,
)


@st.composite
def corrupted(draw):
    """A real node with one part replaced."""
    remote = ["error class", 1, [["builtins", "KeyError"]], True]
    root = holder = [draw(st.sampled_from([wired(FRAME), remote]) | plain.map(wired))]
    while True:
        index = draw(st.integers(0, len(holder) - 1))
        if not (isinstance(holder[index], list) and holder[index] and draw(st.integers(0, 5))):
            holder[index] = draw(junk)
            return root[0]
        holder[index] = holder = list(holder[index])


@settings(max_examples=400)
@given(corrupted())
def test_a_corrupt_value_is_data_or_an_error(node):
    with suppress(wire.WireError):
        wired(values.decode(node, values.refuse))


@settings(max_examples=400)
@given(
    st.dictionaries(st.sampled_from(["value", "error", "argument", "changed"]), junk | corrupted())
)
def test_a_corrupt_reply_is_a_value_or_the_students_failure(reply):
    def crashed():
        raise Stopped("crash", "")

    kernel = SimpleNamespace(request=lambda *_, **__: reply, crashed=crashed, process=None)
    try:
        Link(kernel, set()).apply("call", [1], np.zeros(2))
    except Stopped:
        pass
    except Exception as error:
        assert error.from_student


FIELDS = "output_type name text ename evalue traceback data metadata"


@given(st.lists(st.dictionaries(st.sampled_from(FIELDS.split()), junk)) | junk)
def test_corrupt_outputs_are_dropped(outputs):
    kinds = {output["output_type"] for output in OutputFilter()(outputs, 1)}
    assert kinds <= {"stream", "error", "display_data"}


@given(st.binary(max_size=40), st.none() | st.integers(0, 2**64 - 1))
def test_any_bytes_are_a_message_or_an_error(payload, claimed):
    ours, theirs = socket.socketpair()
    with ours, suppress(wire.WireError):
        with theirs:
            theirs.sendall((len(payload) if claimed is None else claimed).to_bytes(8) + payload)
        assert isinstance(wire.receive(ours), dict)
