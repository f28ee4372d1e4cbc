"""Canonical JSON, and the strict reader."""

import enum
import subprocess
import sys
from collections import OrderedDict
from datetime import date

import pytest
import rfc8785
from hypothesis import given, settings
from hypothesis import strategies as st

from reef_lsp.evidence import EvidenceError, canonical, loads

SAFE = 2**53 - 1
PLAIN = st.none() | st.booleans() | st.integers(-SAFE, SAFE) | st.text()
FLOATS = st.floats(allow_nan=False, allow_infinity=False)
ASCII = st.text(st.characters(max_codepoint=127))


def documents(leaves, keys):
    return st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(keys, inner))


@settings(deadline=None, derandomize=True, database=None)
@given(documents(PLAIN, ASCII) | documents(PLAIN | FLOATS, st.text()))
def test_any_value_is_written_as_the_reference_writes_it_and_reads_back(value):
    written = canonical(value)
    assert written == rfc8785.dumps(value)
    assert loads(written) == value
    assert canonical(loads(written)) == written


def test_every_character_is_escaped_as_the_reference_escapes_it():
    text = "".join(chr(point) for point in range(0x110000) if not 0xD800 <= point <= 0xDFFF)
    assert canonical(text) == rfc8785.dumps(text)


class Colour(enum.StrEnum):
    RED = "red"


@pytest.mark.parametrize(
    ("value", "written"),
    [
        ({"b": 1, "a": (True, None)}, '{"a":[true,null],"b":1}'),
        ({"\ufb33": 1, "😀": 2}, '{"😀":2,"\ufb33":1}'),
        ([1.0, -0.0, 1e16, 1e21, 1e-7], "[1,0,10000000000000000,1e+21,1e-7]"),
        (OrderedDict(b=Colour.RED, a=1), '{"a":1,"b":"red"}'),
    ],
)
def test_canonical_form(value, written):
    assert canonical(value) == written.encode()


@pytest.mark.parametrize(
    "value",
    [float("nan"), 2**53, "\udcff", {"\udcff": 1}, {1: 2}, b"bytes", {1, 2}, date(2026, 1, 1)],
    ids=ascii,
)
def test_what_json_cannot_hold_is_refused(value):
    with pytest.raises(EvidenceError):
        canonical({"value": [value]})


def test_a_value_that_holds_itself_is_refused():
    value = [1.5]
    value.append(value)
    with pytest.raises(EvidenceError, match="nested"):
        canonical(value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": {"b": 1, "\\u0062": 2}}', "'b' appears twice"),
        ("[NaN]", "NaN"),
        ("[-Infinity]", "Infinity"),
        ("[1e999]", "too large"),
        ("9" * 5000, "too large"),
        ("9007199254740993", "more digits"),
        ('"\\ud800"', "surrogate"),
        ('"\udcff"', "surrogate"),
        (b'"\xed\xa0\x80"', "utf-8"),
        ("[" * 201 + "]" * 201, "nested"),
        ("[" * 100_000, "nested"),
        ('{"a": 1}\n<<<<<<< HEAD', "line 2, column 1"),
        (b"", "line 1, column 1"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_ambiguous_or_broken_json_is_refused(text, cause):
    with pytest.raises(EvidenceError, match=cause):
        loads(text)


def test_the_limit_on_nesting_is_200():
    text = "[" * 200 + "1" + "]" * 200
    assert canonical(loads(text)) == text.encode()


def test_big_whole_numbers_are_floats():
    numbers = loads("[9007199254740991, 9007199254740992, 123456789012345680000]")
    assert [type(number) for number in numbers] == [int, float, float]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_encodings_read_alike(encoding):
    assert loads('{\r\n"é": "\\ud83d\\ude00"}'.encode(encoding)) == {"é": "😀"}


def test_importing_the_library_loads_no_other_part_of_reef():
    script = "import sys, reef_lsp.evidence; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {name.split(".")[1] for name in loaded if name.startswith("reef_lsp.")} == {"evidence"}
