"""Tickets name a finding fully, so that it can be acked where no analyzer has reported it.

CI prints one. A laptop with an empty store finds the same code in its own checkout, and acks that.
"""

import base64
import hashlib
from collections.abc import Iterator

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.acks import anchoring, rules
from reef_lsp.acks.format import is_inside
from reef_lsp.engine.scribe import refusal
from reef_lsp.model import clock
from reef_lsp.model.ack import Scope
from reef_lsp.model.anchor import Anchor
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding, Freshness, Status
from reef_lsp.model.report import Report, Severity, Span, SubjectKind, Tag
from reef_lsp.model.run import Channel
from reef_lsp.settings.schema import Settings
from reef_lsp.syntax.document import Document, open_document
from reef_lsp.tree.snapshot import Snapshot

PREFIX = "ticket1_"


class _Ticket(Struct, array_like=True, omit_defaults=True):
    source: str
    code: str
    path: str
    span: Span | None
    reviewed: bytes  # digest of the content and the symbol, and of the context if that is in scope
    block: bytes
    imported: bool
    version: str = ""
    follows_data: bool = False
    category: str = ""
    rank: tuple[int, int] = (0, 1)
    names: bytes = b""
    measure: int | None = None


def issue(finding: Finding, settings: Settings) -> str | None:
    report, anchor, channel = finding.report, finding.anchor, finding.channel
    if not finding.is_unresolved or report.subject_kind is not SubjectKind.FILE or refusal(finding):
        return None
    follows_data = rules.default_scope(finding.source, report, settings.acks) is Scope.FUNCTION
    ticket = _Ticket(
        finding.source,
        report.code,
        report.path,
        report.span,
        _reviewed(anchor, follows_data),
        anchor.block[:8].encode(),
        channel.imported,
        finding.analyzer_version,
        follows_data,
        channel.category,
        anchor.rank,
        bytes.fromhex(anchor.names),
        anchor.measure,
    )
    return PREFIX + base64.urlsafe_b64encode(msgspec.msgpack.encode(ticket)).decode().rstrip("=")


def redeem(text: str, tree: Snapshot) -> Finding:
    try:
        data = base64.urlsafe_b64decode(text.removeprefix(PREFIX) + "==")
        ticket = msgspec.msgpack.decode(data, type=_Ticket)
    except (ValueError, msgspec.DecodeError) as error:
        raise ReefError("that ticket is cut short or damaged", "Copy all of it again.") from error
    is_here = is_inside(ticket.path) and tree.is_inside(ticket.path)
    content = tree.text(ticket.path) if is_here else None
    found = _find(ticket, open_document(ticket.path, content)) if content else None
    if found is None:
        raise ReefError(
            f"the code has changed since {ticket.code} was reported in {ticket.path}",
            "Check out the commit that was analyzed, or re-check this one and use its ticket.",
        )
    span, anchor = found
    anchor = replace(anchor, rank=ticket.rank, names=ticket.names.hex(), measure=ticket.measure)
    tags = (Tag.SECURITY,) if ticket.follows_data else ()
    report = Report(ticket.code, "", Severity.WARN, ticket.path, span, tags=tags)
    channel, now = Channel(ticket.source, ticket.imported, ticket.category), clock.now()
    id_ = f"find_{hashlib.sha256(data).hexdigest()[:16]}"
    return Finding(
        id_,
        channel,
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


def _find(ticket: _Ticket, document: Document) -> tuple[Span | None, Anchor] | None:
    """The one place with the reviewed code. Lines may have shifted since, so all are tried."""
    sites = {}
    for span in _spans(ticket.span, document):
        site = document.site(span)
        if _reviewed(site.anchor, ticket.follows_data) == ticket.reviewed:
            sites[site.lines] = span, site.anchor
    fits = list(sites.values())
    if len(fits) > 1 or ticket.rank[1] > 1:
        fits = [fit for fit in fits if fit[1].block[:8].encode() == ticket.block]
    if len(fits) > 1:
        fits = [fit for fit in fits if fit[0] == ticket.span]
    return fits[0] if len(fits) == 1 else None


def _spans(span: Span | None, document: Document) -> Iterator[Span | None]:
    if span:
        for number, line in enumerate(document.text.lines, 1):
            if len(line) >= span.column:
                yield replace(span, line=number, end_line=number + span.end_line - span.line)
    yield span


def _reviewed(anchor: Anchor, with_context: bool) -> bytes:
    parts = anchor.code, anchor.token, anchor.symbol, anchor.context if with_context else ""
    return hashlib.sha256(msgspec.json.encode(parts)).digest()[:16]
