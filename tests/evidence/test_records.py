"""Records are named after what they say, and nothing in them can change unnoticed."""

import hashlib
import hmac

import pytest

from reef_lsp.evidence import (
    EvidenceError,
    Provenance,
    Ref,
    canonical,
    create_record,
    loads,
    read_record,
)

STATEMENT = (
    b'{"actor":null,"content":{"why":"ok"},"kind":"ack",'
    b'"provenance":{"at":"noon","source":"test"},"subject":[{"id":"a.py","type":"file"}]}'
)


def record(**changes):
    fields = {
        "subject": [Ref("file", "a.py")],
        "content": {"why": "ok"},
        "provenance": Provenance("test", "noon"),
    }
    return create_record("ack", **fields | changes)


def test_the_wire_form_is_the_documented_one():
    digest = hashlib.sha256(STATEMENT).hexdigest()
    assert record().to_wire() == {
        "id": f"ev_{digest}",
        "kind": "ack",
        "subject": [{"type": "file", "id": "a.py"}],
        "content": {"why": "ok"},
        "provenance": {"source": "test", "at": "noon"},
        "integrity": digest,
    }


def test_a_secret_keys_the_integrity_and_not_the_id():
    keyed = record(secret="clé")
    assert keyed.id == record().id
    assert keyed.integrity == hmac.new("clé".encode(), STATEMENT, "sha256").hexdigest()
    assert read_record(keyed.to_wire(), "clé") == keyed


@pytest.mark.parametrize(
    ("written", "read", "cause"),
    [("a", None, "keyed with a secret"), ("a", "b", "another secret"), (None, "a", "not keyed")],
)
def test_the_secret_must_be_the_writers(written, read, cause):
    with pytest.raises(EvidenceError, match=cause):
        read_record(record(secret=written).to_wire(), read)


@pytest.mark.parametrize("content", [None, (1, 2.5, 1e18), {"é": {"😀": []}}])
def test_a_record_reads_back_equal(content):
    made = record(content=content, actor=Ref("user", "Zoë"), provenance=Provenance("a", "b", "c"))
    assert read_record(loads(canonical(made.to_wire()))) == made


def test_a_record_keeps_its_own_copy_of_the_content():
    content = {"files": []}
    made = record(content=content)
    content["files"].append("late.py")
    made.to_wire()["content"]["files"].append("later.py")
    assert read_record(made.to_wire()).content == {"files": []}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"approved": True}, "unknown field `approved`"),
        ({"content": {"why": "fine"}}, "was changed"),
        ({"actor": {"type": "user", "id": "eve"}}, "was changed"),
        ({"kind": 1}, r"\$\.kind"),
        ({"subject": [{"type": "file", "id": "a.py", "line": 1}]}, "unknown field `line`"),
        ({"provenance": {"source": "test", "at": "noon", "method": None}}, "method"),
        ({"provenance": {"source": "test", "at": "noon", "by": "x"}}, "unknown field `by`"),
        ({"integrity": "é" * 64}, "integrity"),
    ],
)
def test_a_changed_record_is_refused(change, cause):
    with pytest.raises(EvidenceError, match=cause):
        read_record(record().to_wire() | change)


@pytest.mark.parametrize("field", ["id", "kind", "subject", "content", "provenance", "integrity"])
def test_no_field_may_be_missing(field):
    wire = record(content=None).to_wire()
    del wire[field]
    with pytest.raises(EvidenceError, match=field):
        read_record(wire)


@pytest.mark.parametrize("wire", [None, [], "record", 1])
def test_only_an_object_is_a_record(wire):
    with pytest.raises(EvidenceError, match="malformed"):
        read_record(wire)


@pytest.mark.parametrize(
    "change",
    [
        {"subject": [Ref("file", "bad\udcff.py")]},
        {"subject": [Ref("file", 1)]},
        {"content": loads("[" * 199 + "]" * 199)},
    ],
)
def test_a_record_that_could_not_be_read_from_an_export_is_never_made(change):
    with pytest.raises(EvidenceError):
        record(**change)
