"""Tickets name a finding fully, so that it can be acked where no analyzer has reported it.

CI prints one. A laptop with an empty store finds the same code in its own checkout, and acks that.
"""

import base64
import hashlib
import zlib
from collections.abc import Iterator
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from reef_lsp.acks import anchoring, rules
from reef_lsp.acks.format import is_inside
from reef_lsp.anchors.document import Document, open_document
from reef_lsp.engine.review.refusal import refusal
from reef_lsp.files.tree import FileTree
from reef_lsp.model import clock
from reef_lsp.model.ack import Scope
from reef_lsp.model.anchor import Anchor, Reviewed
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding, Freshness, Status
from reef_lsp.model.report import Report, Severity, Span, SubjectKind, Tag
from reef_lsp.model.run import SourceKey
from reef_lsp.settings.schema import Settings

PREFIX = "ticket1_"
_CLUE = 8  # digits
_CHECKSUM = 2  # bytes

_Count = Annotated[int, Meta(ge=0, lt=10**15)]
_Fit = tuple[Span | None, Anchor]


class _Ticket(Struct, array_like=True, omit_defaults=True):
    source: str
    code: str
    path: str
    span: Span | None
    reviewed: bytes  # digest of the content and the symbol, and of the context if that is in scope
    block: str
    body: str
    imported: bool
    version: str = ""
    follows_data: bool = False
    category: str = ""
    rank: tuple[_Count, _Count] = (0, 1)
    names: bytes = b""
    measure: _Count | None = None
    subject_kind: SubjectKind | None = None  # if it is about no file here


def issue(finding: Finding, settings: Settings) -> str | None:
    report, anchor, source_key = finding.report, finding.anchor, finding.source_key
    if not finding.is_unresolved or refusal(finding):
        return None
    follows_data = rules.default_scope(finding.source, report, settings) is Scope.FUNCTION
    in_file = report.subject_kind is SubjectKind.FILE
    ticket = _Ticket(
        finding.source,
        report.code,
        report.path,
        report.span,
        _reviewed(anchor, follows_data) if in_file else bytes.fromhex(anchor.code),
        anchor.block[:_CLUE],
        anchor.body[:_CLUE],
        source_key.imported,
        finding.analyzer_version,
        follows_data,
        source_key.category,
        anchor.rank,
        bytes.fromhex(anchor.names),
        anchor.measure,
        None if in_file else report.subject_kind,
    )
    data = msgspec.msgpack.encode(ticket)
    return PREFIX + base64.urlsafe_b64encode(data + _checksum(data)).decode().rstrip("=")


def redeem(text: str, tree: FileTree) -> Finding:
    ticket = _read(text)
    span, anchor = _of_message(ticket) if ticket.subject_kind else _in_file(ticket, tree)
    anchor = replace(anchor, rank=ticket.rank, names=ticket.names.hex(), measure=ticket.measure)
    tags = (Tag.SECURITY,) if ticket.follows_data else ()
    kind = ticket.subject_kind or SubjectKind.FILE
    report = Report(ticket.code, "", Severity.WARN, ticket.path, span, kind, tags=tags)
    source_key, now = SourceKey(ticket.source, ticket.imported, ticket.category), clock.now()
    return Finding(
        f"find_{hashlib.sha256(msgspec.msgpack.encode(ticket)).hexdigest()[:16]}",
        source_key,
        report,
        anchor,
        anchoring.match_id(ticket.source, report, anchor),
        "",
        ticket.version,
        now,
        now,
        Freshness.UNKNOWN,
        Status.OPEN,
    )


def _read(text: str) -> _Ticket:
    damaged = ReefError("that ticket is cut short or damaged", "Copy all of it again.")
    try:
        data = base64.urlsafe_b64decode(text.removeprefix(PREFIX) + "==")
        ticket = msgspec.msgpack.decode(data[:-_CHECKSUM], type=_Ticket)
    except (ValueError, msgspec.DecodeError) as error:
        raise damaged from error
    # One wrong letter could otherwise name another rule, or another twin.
    if data[-_CHECKSUM:] != _checksum(data[:-_CHECKSUM]):
        raise damaged
    return ticket


def _of_message(ticket: _Ticket) -> _Fit:
    digest = ticket.reviewed.hex()
    return ticket.span, Anchor(Reviewed.MESSAGE, digest, 0, digest, digest, "", "", "", "", "")


def _in_file(ticket: _Ticket, tree: FileTree) -> _Fit:
    is_here = is_inside(ticket.path) and tree.is_inside(ticket.path)
    text = tree.text(ticket.path) if is_here else None
    found = _find(ticket, open_document(ticket.path, text)) if text else None
    if found is None:
        raise ReefError(
            f"the code has changed since {ticket.code} was reported in {ticket.path}",
            "Check out the commit that was analyzed, or re-check this one and use its ticket.",
        )
    return found


def _find(ticket: _Ticket, document: Document) -> _Fit | None:
    """The one place with the reviewed code. Lines may have shifted since, so all are tried."""
    fits: list[_Fit] = []
    for span in _spans(ticket.span, document):
        anchor = document.site(span).anchor
        if _reviewed(anchor, ticket.follows_data) == ticket.reviewed:
            fits.append((span, anchor))
    index, count = ticket.rank
    if len(fits) == count == 1:
        return fits[0]
    in_block = [fit for fit in fits if fit[1].block[:_CLUE] == ticket.block]
    if unchanged := [fit for fit in in_block if fit[1].body[:_CLUE] == ticket.body]:
        # These have equal anchors, and the ticket's rank tells the ack which one it is for.
        by_rank = [
            fit for fit in fits[index : index + 1] if len(fits) == count and fit in unchanged
        ]
        return (by_rank or [fit for fit in unchanged if fit[0] == ticket.span] or unchanged)[0]
    # The scope was edited, so a twin may have taken the place of the one that was reported.
    if len(in_block) == 1 and (
        count == 1 or (len(fits), fits.index(in_block[0])) == (count, index)
    ):
        return in_block[0]
    return None


def _spans(span: Span | None, document: Document) -> Iterator[Span | None]:
    if span is None or span == Span(1, 1, 1, 1):
        yield span  # the whole file
        return
    for number, line in enumerate(document.text.lines, 1):
        if number == span.line or len(line) >= span.column:
            yield replace(span, line=number, end_line=number + span.end_line - span.line)


def _reviewed(anchor: Anchor, with_context: bool) -> bytes:
    parts = anchor.code, anchor.token, anchor.symbol, anchor.context if with_context else ""
    return hashlib.sha256(msgspec.json.encode(parts)).digest()[:16]


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)[:_CHECKSUM]
