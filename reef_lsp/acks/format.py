"""The ack file: one evidence record that a reviewer can read. This is a stored format."""

import json
import re
from datetime import date
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from reef_lsp import evidence
from reef_lsp.acks import digests, format_1
from reef_lsp.acks.validity import FORMAT, Unusable, check_versions, checked
from reef_lsp.model.ack import Ack, AckKind, Scope
from reef_lsp.model.run import SourceKey

_KIND = "ack"
_AGENT = "agent"
_ENVELOPE = 260  # bytes of field names and layout, which all ack files share


class _AckContent(
    Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True, rename="camel", gc=False
):
    """In the order of the file. No message: it may quote the secret that it flags."""

    rule: str
    path: str
    line: Annotated[int, Meta(ge=0)] | None = None
    reason: str
    scope: Scope
    expires: date | None = None
    symbol: str = ""
    source: str
    imported: bool = False
    category: str = ""
    analyzer_version: str = ""
    adopted: bool = False
    proposed_by: str | None = None
    replaces: str | None = None
    copy_of: str | None = None
    format: int
    algorithm: int
    digests: str
    signature: str | None = None


def actor(by: str, is_agent: bool) -> evidence.Ref:
    return evidence.Ref(_AGENT if is_agent else "person", by)


def to_record(ack: Ack) -> evidence.Record:
    content = _AckContent(
        rule=ack.code,
        path=ack.path,
        line=ack.line,
        reason=ack.reason,
        scope=ack.scope,
        expires=ack.expires,
        symbol=ack.anchor.symbol,
        source=ack.source,
        imported=ack.source_key.imported,
        category=ack.source_key.category,
        analyzer_version=ack.analyzer_version,
        adopted=ack.adopted,
        proposed_by=ack.proposed_by,
        replaces=ack.replaces,
        copy_of=ack.copy_of,
        format=FORMAT,
        algorithm=ack.algorithm,
        digests="",
    )
    readable = msgspec.json.encode([content, ack.path, ack.by, ack.at]) + bytes(_ENVELOPE)
    content.digests = digests.pack_unlike_any_other(ack, readable)
    content.signature = ack.signature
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
    """With what a reviewer of the pull request wants to read at the top, and a line a field."""

    def lines(fields: dict[str, Any], keys: tuple[str, ...], indent: str) -> str:
        given = (key for key in keys if key in fields)
        return ",\n".join(
            f'{indent}"{key}": {json.dumps(fields[key], ensure_ascii=False)}' for key in given
        )

    content = lines(record.content, _AckContent.__struct_encode_fields__, "    ")
    others = "actor", "provenance", "kind", "subject", "id", "integrity"
    rest = lines(record.to_wire(), others, "  ")
    return f'{{\n  "content": {{\n{content}\n  }},\n{rest}\n}}\n'.encode()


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
        is_old = isinstance(record.content, dict) and record.content.get("format") == 1
        read = format_1.read_ack if is_old else _read_ack
        ack = read(record.content, id_of(record), record.actor.id, record.provenance.at)
    except (evidence.EvidenceError, msgspec.ValidationError) as error:
        conflicted = re.search(r"^<{7}|^>{7}", text, re.MULTILINE)
        raise Unusable("it holds merge conflict markers" if conflicted else str(error)) from error
    if not ack.reason.strip():
        raise Unusable("it gives no reason")
    return replace(ack, by_agent=record.actor.type == _AGENT), record


def _read_ack(wire: object, id_: str, by: str, at: str) -> Ack:
    content = msgspec.convert(wire, _AckContent)
    ack = Ack(
        id=id_,
        kind=AckKind.REVIEW,
        source_key=SourceKey(content.source, content.imported, content.category),
        code=content.rule,
        path=content.path,
        scope=content.scope,
        reason=content.reason,
        by=by,
        at=at,
        expires=content.expires,
        analyzer_version=content.analyzer_version,
        signature=content.signature,
        adopted=content.adopted,
        proposed_by=content.proposed_by,
        replaces=content.replaces,
        algorithm=content.algorithm,
        line=content.line,
        copy_of=content.copy_of,
        **digests.unpack_scrambled(content.digests, content.symbol),
    )
    return checked(ack)
