"""The ack file: one evidence record that a reviewer can read. This is a stored format."""

import json
import re
from datetime import date
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from reef_lsp import evidence
from reef_lsp.model.ack import Ack, AckKind, LookAlikes, Scope
from reef_lsp.model.anchor import ALGORITHM, Anchor
from reef_lsp.model.run import SourceKey

FORMAT = 1
_KIND = "ack"
_AGENT = "agent"
_DIGEST = re.compile(r"[0-9a-f]{64}")


class Unusable(ValueError):
    """Says why a file or line holds nothing."""


class Subject(
    Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True, rename="camel", gc=False
):
    """What an ack and a baseline entry both say. No message: it may quote the secret it flags."""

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
        if not is_inside(self.path):
            raise Unusable("its path points outside the workspace")
        needed = [self.anchor.code, *([self.anchor.context] if scope is Scope.FUNCTION else [])]
        if not all(map(_DIGEST.fullmatch, needed)):
            raise Unusable("its anchor has no digest of the reviewed code")
        source_key = SourceKey(self.source, self.imported, self.category)
        return Ack(
            id_,
            kind,
            source_key,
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


class _Content(Subject, kw_only=True):
    reason: str
    scope: Scope
    expires: date | None = None
    proposed_by: str | None = None
    replaces: str | None = None
    signature: str | None = None


def subject_fields(ack: Ack) -> dict[str, Any]:
    return {
        "path": ack.path,
        "rule": ack.code,
        "source": ack.source,
        "imported": ack.source_key.imported,
        "category": ack.source_key.category,
        "analyzer_version": ack.analyzer_version,
        "format": FORMAT,
        "algorithm": ALGORITHM,
        "anchor": ack.anchor if ack.scope is Scope.FUNCTION else replace(ack.anchor, context=""),
        "look_alikes": ack.look_alikes,
        "adopted": ack.adopted,
    }


def actor(by: str, is_agent: bool) -> evidence.Ref:
    return evidence.Ref(_AGENT if is_agent else "person", by)


def to_record(ack: Ack) -> evidence.Record:
    content = _Content(
        **subject_fields(ack),
        reason=ack.reason,
        scope=ack.scope,
        expires=ack.expires,
        proposed_by=ack.proposed_by,
        replaces=ack.replaces,
        signature=ack.signature,
    )
    return evidence.create_record(
        _KIND,
        subject=[evidence.Ref("file", ack.path)],
        actor=actor(ack.by, ack.by_agent),
        content=msgspec.to_builtins(content),
        provenance=evidence.Provenance("reef", ack.at),
    )


def id_of(record: evidence.Record) -> str:
    return f"ack_{record.id.removeprefix('ev_')[:16]}"


def to_bytes(record: evidence.Record) -> bytes:
    """With what a reviewer of the pull request wants to read at the top."""
    first = ("reason", "path", "rule", "source", "scope", "expires")
    content = {key: record.content[key] for key in first if key in record.content} | record.content
    wire = record.to_wire() | {"content": content}
    return json.dumps(wire, indent=2, ensure_ascii=False).encode() + b"\n"


def signed_text(record: evidence.Record) -> str:
    """What a signature covers: the id that the record would have without it."""
    content = {key: value for key, value in record.content.items() if key != "signature"}
    return evidence.create_record(
        record.kind,
        subject=record.subject,
        actor=record.actor,
        content=content,
        provenance=record.provenance,
    ).id


def from_text(text: str) -> tuple[Ack, evidence.Record]:
    try:
        wire = evidence.loads(text)
        check_versions(wire.get("content") if isinstance(wire, dict) else None)
        record = evidence.read_record(wire)
        if record.kind != _KIND or record.actor is None:
            raise Unusable("it is not an ack")
        content = msgspec.convert(record.content, _Content)
    except (evidence.EvidenceError, msgspec.ValidationError) as error:
        conflicted = re.search(r"^<{7}|^>{7}", text, re.MULTILINE)
        raise Unusable("it holds merge conflict markers" if conflicted else str(error)) from error
    if not content.reason.strip():
        raise Unusable("it gives no reason")
    by, at = record.actor.id, record.provenance.at
    ack = content.to_ack(id_of(record), AckKind.REVIEW, content.scope, content.reason, by, at)
    ack = replace(
        ack,
        expires=content.expires,
        proposed_by=content.proposed_by,
        replaces=content.replaces,
        signature=content.signature,
        by_agent=record.actor.type == _AGENT,
    )
    return ack, record


def check_versions(content: object) -> None:
    if isinstance(content, dict):
        for key, known in (("format", FORMAT), ("algorithm", ALGORITHM)):
            version = content.get(key)
            if isinstance(version, int) and version > known:
                raise Unusable(f"it comes from a newer Reef ({key} {version}); upgrade Reef")


def is_inside(path: str) -> bool:
    is_absolute = re.match(r"/|\\(?!x)|[A-Za-z]:[/\\]", path)
    return (
        bool(path) and "\0" not in path and not is_absolute and ".." not in re.split(r"[/\\]", path)
    )
