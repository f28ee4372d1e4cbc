"""Links that put records in an order, and the check that a whole chain is consistent."""

from collections.abc import Callable, Iterable
from typing import Any

import msgspec
from msgspec import Struct

from reef_lsp.evidence.encoding import EvidenceError, loads
from reef_lsp.evidence.record import (
    Record,
    check_integrity,
    digest,
    parse_unauthenticated,
    same_digest,
)

_GENESIS = "0" * 64
_QUOTES_IN_A_LINK = 14  # around four keys and three strings


class Link(Struct, frozen=True, rename="camel", forbid_unknown_fields=True, gc=False):
    sequence: int
    previous_hash: str
    content_hash: str
    hash: str

    def to_wire(self) -> dict[str, Any]:
        wire: dict[str, Any] = msgspec.to_builtins(self)
        return wire


class Verdict(Struct, frozen=True):
    """`length` and `head` describe the part of the chain that verified."""

    length: int
    head: str | None
    problem: str | None = None
    needs_secret: bool = False  # the chain is keyed, and nothing else is wrong with it

    @property
    def consistent(self) -> bool:
        return self.problem is None


Visit = Callable[[Record, Link], None]

_decode_link = msgspec.json.Decoder(Link).decode


def link_after(previous: Link | None, record: Record, secret: str | None = None) -> Link:
    """The link that puts `record` after `previous`, or first in a new chain."""
    sequence, previous_hash = (previous.sequence + 1, previous.hash) if previous else (0, _GENESIS)
    # A small integer and two strings, which msgspec writes as RFC 8785 does.
    covered = msgspec.json.encode((sequence, previous_hash, record.id))
    return Link(sequence, previous_hash, record.id, digest(covered, secret))


def verify_chain(
    entries: Iterable[tuple[bytes, bytes]], secret: str | None = None, visit: Visit | None = None
) -> Verdict:
    """Checks pairs of a record's JSON and its link's JSON, one at a time, from the first link.

    `visit` is given each record that verified.
    """
    last: Link | None = None
    length = 0
    lacks_secret = False
    problem = None
    try:
        for record_json, link_json in entries:
            record, integrity = parse_unauthenticated(record_json, secret)
            link, expected = _read_link(link_json), link_after(last, record, secret)
            _check_place(link, expected)
            if secret is None:
                # One changed digest is damage. A secret changes both, in every link.
                looks_keyed = record.integrity != integrity and link.hash != expected.hash
                if last is None:
                    lacks_secret = looks_keyed
                elif lacks_secret and not looks_keyed:
                    raise EvidenceError("it is not keyed, but the links before it are")
            if not lacks_secret:
                check_integrity(record, integrity, secret)
                if not same_digest(link.hash, expected.hash):
                    raise EvidenceError("its hash is not the digest of its other fields")
                if visit:
                    visit(record, link)
            last, length = link, length + 1
    except EvidenceError as error:
        problem = f"link {length}: {error}"
    if lacks_secret:
        cause = problem or "the chain is keyed, and cannot be verified without its secret"
        return Verdict(0, None, cause, needs_secret=problem is None)
    return Verdict(length, last.hash if last else None, problem)


def _read_link(data: bytes) -> Link:
    try:
        link = _decode_link(data)
    except (ValueError, RecursionError) as error:
        raise EvidenceError(f"the link is malformed: {error}") from None
    if data.count(b'"') != _QUOTES_IN_A_LINK:
        loads(data)  # msgspec lets a repeated key pass
    return link


def _check_place(link: Link, expected: Link) -> None:
    if link.sequence != expected.sequence:
        raise EvidenceError(
            f"its sequence is {link.sequence}: a link was removed, repeated or moved"
        )
    if link.previous_hash != expected.previous_hash:
        raise EvidenceError("its previousHash does not match what comes before it")
    if link.content_hash != expected.content_hash:
        raise EvidenceError(
            "its contentHash is not its record's id: a record was removed, replaced or moved"
        )
