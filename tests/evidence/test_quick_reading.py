"""The quick way to read a record must accept and refuse exactly what the strict one does."""

import json
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from reef_lsp.evidence import EvidenceError, Provenance, Ref, canonical, create_record, loads
from reef_lsp.evidence.record import parse_unauthenticated, read_unauthenticated

TEXT = st.text('a"\\:0\n\x7fé\ufb33\U0001f600', max_size=3)
VALUES = st.recursive(
    st.none() | st.integers(-(2**53) + 1, 2**53 - 1) | st.floats(-1e30, 1e30) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)
EDITS = [
    ('"kind":', '"kind":"other","kind":'),
    ('"kind":', '"actor":null,"kind":'),
    ('"kind":', '"\\u006bind":"k","kind":'),
    ('"source":', '"method":null,"source":'),
    ('"n":', '"n":0,"n":'),
    ('"n":', '"n":1e999,"n":'),
    ('"n":', '"n":"\\ud800","n":'),
    ('"q":"\\"\\""', '"q":0,"q":"\\u0022\\u0022"'),
    ('"n":7', '"n":7.0'),
    ('"n":7', '"n":70e-1'),
    ("1e+23", "100000000000000000000001"),
    ("-0.5", "-5E-1"),
    ("10000000000000000", "10000000000000001"),
    ("10000000000000000", "1e16"),
]


def answer(read):
    try:
        return read()
    except EvidenceError as error:
        return str(error)


def agree(data):
    quick = answer(lambda: parse_unauthenticated(data, "key"))
    assert quick == answer(lambda: read_unauthenticated(loads(data), "key")), data
    return quick


def wire(content, actor=None):
    provenance = Provenance("test", "now")
    return create_record("k", subject=[], content=content, provenance=provenance, actor=actor)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(VALUES, st.booleans(), st.booleans())
def test_any_record_reads_alike(content, has_actor, is_ascii):
    record = wire(content, Ref("person", '"') if has_actor else None)
    assert agree(json.dumps(record.to_wire(), ensure_ascii=is_ascii).encode())[0] == record
    assert agree(canonical(record.to_wire()))[0] == record


def test_edited_records_read_alike():
    chance = random.Random(1)
    for more in (-0.5, 1e16, 1e20, 1e23):
        text = canonical(wire({"n": 7, "q": '""', "more": more}).to_wire()).decode()
        for old, new in EDITS:
            agree(text.replace(old, new, 1).encode())
        for _ in range(1500):
            data = bytearray(text.encode())
            at = chance.randrange(len(data))
            data[at : at + chance.randrange(2)] = [chance.choice(b'"\\ ,:.e-01[{\t\x00\xff')]
            agree(bytes(data))


def test_both_have_the_same_limit_on_nesting():
    text = canonical(wire("deep").to_wire()).decode()
    for depth in range(185, 205):
        agree(text.replace('"deep"', "[" * depth + "]" * depth).encode())
