"""Ack files and baseline lines as release 0.1.0 wrote them. They are read, and never written."""

import hashlib
from datetime import date

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.acks.validity import check_versions, checked
from reef_lsp.model.ack import BASELINE_REASON, Ack, AckKind, LookAlikes, Scope
from reef_lsp.model.anchor import Anchor
from reef_lsp.model.run import SourceKey


class _Flagged(
    Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True, rename="camel", gc=False
):
    path: str
    rule: str
    source: str
    imported: bool = False
    category: str = ""
    analyzer_version: str = ""
    format: int
    algorithm: int
    anchor: Anchor
    look_alikes: LookAlikes = LookAlikes()
    adopted: bool = False

    def to_ack(self, id_: str, kind: AckKind, scope: Scope, reason: str, by: str, at: str) -> Ack:
        ack = Ack(
            id_,
            kind,
            SourceKey(self.source, self.imported, self.category),
            self.rule,
            self.path,
            scope,
            self.anchor,
            self.look_alikes,
            reason,
            by,
            at,
            analyzer_version=self.analyzer_version,
            adopted=self.adopted,
        )
        return checked(ack)


class _OldContent(_Flagged, kw_only=True):
    reason: str
    scope: Scope
    expires: date | None = None
    proposed_by: str | None = None
    replaces: str | None = None
    signature: str | None = None


class _OldLine(_Flagged, kw_only=True):
    by: str
    at: str


_decode_line = msgspec.json.Decoder(_OldLine).decode


def read_ack(content: object, id_: str, by: str, at: str) -> Ack:
    old = msgspec.convert(content, _OldContent)
    return replace(
        old.to_ack(id_, AckKind.REVIEW, old.scope, old.reason, by, at),
        expires=old.expires,
        proposed_by=old.proposed_by,
        replaces=old.replaces,
        signature=old.signature,
    )


def read_entry(text: str) -> tuple[Ack, str]:
    """The entry, and the digest that a signature on it covers."""
    try:
        line = _decode_line(text)
    except msgspec.ValidationError:
        check_versions(msgspec.json.decode(text))
        raise
    msgspec.msgpack.encode(line)  # as the store will, which takes no number over 64 bits
    check_versions({"format": line.format, "algorithm": line.algorithm})
    digest = hashlib.sha256(msgspec.json.encode(line, order="sorted")).hexdigest()
    terms = AckKind.BASELINE, Scope.STATEMENT, BASELINE_REASON
    return line.to_ack(f"base_{digest[:16]}", *terms, line.by, line.at), digest
