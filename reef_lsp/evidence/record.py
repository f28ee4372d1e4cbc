"""A record: one statement about some subjects, named after the digest of all that it says."""

import hashlib
import hmac
import math
import re
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Raw, Struct

from reef_lsp.evidence.encoding import MAX_DEPTH, EvidenceError, canonical, canonical_at, loads

ID_PREFIX = "ev_"
_CONTENT_DEPTH = 3  # in an export: the document, its list of records, the record
_QUOTES_OUTSIDE_THE_STATEMENT = 8  # around `id`, `integrity` and their values
# Found in the outline of a text, which takes a tenth of the time that a pattern would.
_OUTLINE = bytes.maketrans(b"123456789,[-", b"000000000:::")
_LONG_INTEGER = b":" + b"0" * 16
_ASTRAL = re.compile(rb"[\xf0-\xf4]")


class Ref(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    type: str
    id: str


class Provenance(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    source: str
    at: str
    method: str | None = None


class Record(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    id: str
    kind: str
    subject: tuple[Ref, ...]
    actor: Ref | None = None
    content: Any
    provenance: Provenance
    integrity: str

    def to_wire(self) -> dict[str, Any]:
        wire: dict[str, Any] = msgspec.to_builtins(self)
        wire["subject"] = list(wire["subject"])
        return wire


class _Statement(Struct, gc=False):
    """What the digests cover. All but `content` is strings under fixed ASCII keys, which msgspec
    writes as RFC 8785 does."""

    actor: Ref | None
    content: Any
    kind: str
    provenance: Provenance
    subject: tuple[Ref, ...]


class _Float(float):
    """Unknown to msgspec, which therefore asks how to spell it."""


def _spelled(number: _Float) -> Raw:
    if not math.isfinite(number):
        raise ValueError(number)
    digits = repr(number)
    is_usual = number and "e" not in digits
    return Raw(digits.removesuffix(".0").encode() if is_usual else canonical(float(number)))


_encode_sorted = msgspec.json.Encoder(order="sorted").encode
_encode_decoded = msgspec.json.Encoder(order="sorted", enc_hook=_spelled).encode
_decode = msgspec.json.Decoder(Record, float_hook=_Float).decode


def digest(data: bytes, secret: str | None = None) -> str:
    if secret is None:
        return hashlib.sha256(data).hexdigest()
    return hmac.digest(secret.encode("utf-8", "surrogateescape"), data, "sha256").hex()


def same_digest(claimed: str, derived: str) -> bool:
    """In constant time, since it may be keyed."""
    return claimed.isascii() and hmac.compare_digest(claimed, derived)


def create_record(
    kind: str,
    *,
    subject: Sequence[Ref],
    content: object,
    provenance: Provenance,
    actor: Ref | None = None,
    secret: str | None = None,
) -> Record:
    draft = Record(
        id="",
        kind=kind,
        subject=tuple(subject),
        actor=actor,
        # A copy, so that the caller's later changes cannot part the record from its id.
        content=loads(canonical_at(content, _CONTENT_DEPTH)),
        provenance=provenance,
        integrity="",
    )
    statement = _statement(draft)
    _shaped(draft.to_wire())  # a record that could not be read back would break its chain for good
    return msgspec.structs.replace(
        draft, id=ID_PREFIX + digest(statement), integrity=digest(statement, secret)
    )


def read_record(wire: object, secret: str | None = None) -> Record:
    """The record, if its shape, its id and its integrity are all right."""
    record, integrity = read_unauthenticated(wire, secret)
    check_integrity(record, integrity, secret)
    return record


def read_unauthenticated(wire: object, secret: str | None) -> tuple[Record, str]:
    """The record, if its shape and its id are right, and the integrity that it should have."""
    record = _shaped(wire)
    return _identified(record, _statement(record), secret)


def parse_unauthenticated(data: bytes, secret: str | None) -> tuple[Record, str]:
    """The same from JSON, and for most records much faster than by way of `loads`."""
    try:
        record = _decode(data)
        statement = _encode_decoded(
            _Statement(record.actor, record.content, record.kind, record.provenance, record.subject)
        )
    except (ValueError, RecursionError):
        return read_unauthenticated(loads(data), secret)
    if _is_faithful(data, statement, record.actor is not None):
        return _identified(record, statement, secret)
    return read_unauthenticated(loads(data), secret)


def _is_faithful(data: bytes, statement: bytes, has_actor: bool) -> bool:
    """Is msgspec sure to have read what `loads` would, and to have written it as RFC 8785 does?"""
    # msgspec keeps the last of two equal keys. The quotes of the other one give it away.
    quotes = statement.count(b'"') + _QUOTES_OUTSIDE_THE_STATEMENT - (0 if has_actor else 2)
    is_short = len(statement) < 2 * MAX_DEPTH
    return (
        data.count(b'"') == quotes
        and b"\\u0022" not in data
        and (is_short or statement.count(b"{") + statement.count(b"[") < MAX_DEPTH - _CONTENT_DEPTH)
        and _LONG_INTEGER not in statement.translate(_OUTLINE)
        and (statement.isascii() or not _ASTRAL.search(statement))  # such keys sort differently
    )


def _identified(record: Record, statement: bytes, secret: str | None) -> tuple[Record, str]:
    unkeyed = digest(statement)
    if record.id != ID_PREFIX + unkeyed:
        raise EvidenceError("the record was changed: its id is not the digest of what it says")
    return record, unkeyed if secret is None else digest(statement, secret)


def check_integrity(record: Record, expected: str, secret: str | None) -> None:
    if same_digest(record.integrity, expected):
        return
    if secret is None:
        raise EvidenceError("the record's integrity was changed, or is keyed with a secret")
    if record.id == ID_PREFIX + record.integrity:
        raise EvidenceError("a secret was given, but the record's integrity is not keyed")
    raise EvidenceError("the record's integrity was changed, or is keyed with another secret")


def _shaped(wire: Any) -> Record:
    try:
        record = msgspec.convert(wire, Record)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise EvidenceError(f"the record is malformed: {error}") from None
    if not isinstance(wire, dict):
        raise EvidenceError("the record is malformed: Expected `object`")
    # Other verifiers give a null method and an absent one different digests.
    if record.provenance.method is None and "method" in wire["provenance"]:
        raise EvidenceError("the record is malformed: `$.provenance.method` is null")
    return record


def _statement(record: Record) -> bytes:
    content = Raw(canonical_at(record.content, _CONTENT_DEPTH))
    try:
        return _encode_sorted(
            _Statement(record.actor, content, record.kind, record.provenance, record.subject)
        )
    except UnicodeError:
        raise EvidenceError("a string holds a lone surrogate") from None
    except TypeError as error:
        raise EvidenceError(f"the record is malformed: {error}") from None
