"""Tickets name a finding fully, so that it can be acked where no analyzer has reported it.

CI prints one. A laptop with an empty store finds the same code in its own checkout, and acks that.
"""

import base64
import hashlib
import re
import zlib
from collections.abc import Iterator
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from reef_lsp.acks import anchoring, rules
from reef_lsp.acks.validity import is_inside
from reef_lsp.anchors.document import Document, open_document
from reef_lsp.anchors.flow import Flows
from reef_lsp.engine.findings.relocate import Relocator
from reef_lsp.engine.findings.unseen_flow import flow_is_unseen
from reef_lsp.engine.review.refusal import refusal
from reef_lsp.files.tree import FileTree
from reef_lsp.model import clock
from reef_lsp.model.ack import FLOW_DIGITS, Scope
from reef_lsp.model.anchor import ALGORITHM, Anchor, Reviewed
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding, Freshness, Status
from reef_lsp.model.report import Report, Severity, Span, SubjectKind
from reef_lsp.model.run import SourceKey
from reef_lsp.syntax.digests import is_whole_file

_TICKET = re.compile(r"ticket([1-9]\d?)_([^:]*)")  # with the algorithm; a location has a colon
_CLUE = 8  # digits
_CHECKSUM = 2  # bytes

_Count = Annotated[int, Meta(ge=0, lt=10**15)]
_Fit = tuple[Span | None, Anchor]


class _Ticket(Struct, array_like=True, omit_defaults=True):
    source: str
    code: str
    path: str
    span: Span | None
    reviewed: bytes  # digest of the content and the symbol, and of the context if that is pinned
    block: str
    body: str
    imported: bool
    version: str = ""
    pins_context: bool = False
    category: str = ""
    rank: tuple[_Count, _Count] = (0, 1)
    names: bytes = b""
    measure: _Count | None = None
    subject_kind: SubjectKind | None = None  # if it is about no file here
    flow: bytes = b""
    wording: bytes = b""
    is_unplaced: bool = False  # its message says what it is about, and its span does not


def is_ticket(target: str) -> bool:
    return bool(_TICKET.fullmatch(target))


def issue(finding: Finding, relocator: Relocator) -> str | None:
    report, anchor, source_key = finding.report, finding.anchor, finding.source_key
    if not finding.is_unresolved or refusal(finding):
        return None
    scope, flow = rules.scope_for(finding, relocator.state.settings), ""
    if scope is not Scope.STATEMENT:
        if flow_is_unseen(relocator, finding):
            return None
        flow = _flow_of(finding, relocator)
    in_file, pins_context = report.subject_kind is SubjectKind.FILE, scope is Scope.FUNCTION
    ticket = _Ticket(
        finding.source,
        report.code,
        report.path,
        report.span,
        _reviewed(anchor, pins_context) if in_file else bytes.fromhex(anchor.code),
        anchor.block[:_CLUE],
        anchor.body[:_CLUE],
        source_key.imported,
        finding.analyzer_version,
        pins_context,
        source_key.category,
        anchor.rank,
        bytes.fromhex(anchor.names),
        anchor.measure,
        None if in_file else report.subject_kind,
        bytes.fromhex(flow),
        bytes.fromhex(anchor.wording),
        anchor.reviewed is Reviewed.FILE,
    )
    data = msgspec.msgpack.encode(ticket)
    text = base64.urlsafe_b64encode(data + _checksum(data)).decode().rstrip("=")
    return f"ticket{ALGORITHM}_{text}"


def redeem(text: str, tree: FileTree) -> Finding:
    algorithm, ticket = _read(text)
    if ticket.subject_kind:
        span, anchor = ticket.span, anchoring.of_message(ticket.reviewed.hex())
    else:
        span, anchor = _in_file(ticket, tree, algorithm)
    told = ticket.names.hex(), ticket.measure, ticket.wording.hex()
    anchor = replace(anchor, rank=ticket.rank, names=told[0], measure=told[1], wording=told[2])
    kind = ticket.subject_kind or SubjectKind.FILE
    report = Report(ticket.code, "", Severity.WARN, ticket.path, span, kind)
    source_key, now = SourceKey(ticket.source, ticket.imported, ticket.category), clock.now()
    return Finding(
        f"find_{hashlib.sha256(msgspec.msgpack.encode(ticket)).hexdigest()[:16]}",
        source_key,
        report,
        anchoring.fingerprint(ticket.source, report, anchor),
        "",
        ticket.version,
        now,
        now,
        Freshness.UNKNOWN,
        Status.OPEN,
        algorithm=algorithm,
        ticket_scope=_scope_of(ticket, algorithm),
    )


def _flow_of(finding: Finding, relocator: Relocator) -> str:
    """The other findings of its file will want theirs too, and one parse does for all."""
    if not relocator.flows.knows(finding):
        settings = relocator.state.settings
        others = relocator.findings_in(finding.report.path)
        wide = (f for f in others if rules.scope_for(f, settings) is not Scope.STATEMENT)
        relocator.flows.prepare(f for f in wide if not refusal(f))
    return relocator.flows.of(finding, whole=False).digest[:FLOW_DIGITS]


def _scope_of(ticket: _Ticket, algorithm: int) -> Scope | None:
    if ticket.pins_context:
        return Scope.FUNCTION
    if ticket.flow:
        return Scope.FLOW
    return Scope.STATEMENT if algorithm > 1 else None


def _read(text: str) -> tuple[int, _Ticket]:
    """The algorithm that made it, and the ticket."""
    damaged = ReefError("that ticket is cut short or damaged", "Copy all of it again.")
    parts = _TICKET.fullmatch(text)
    if parts is None:
        raise damaged
    if int(parts[1]) > ALGORITHM:
        raise ReefError("that ticket comes from a newer Reef", "Upgrade Reef.")
    try:
        data = base64.urlsafe_b64decode(parts[2] + "==")
        ticket = msgspec.msgpack.decode(data[:-_CHECKSUM], type=_Ticket)
    except (ValueError, msgspec.DecodeError) as error:
        raise damaged from error
    # One wrong letter could otherwise name another rule, or another twin.
    if data[-_CHECKSUM:] != _checksum(data[:-_CHECKSUM]):
        raise damaged
    return int(parts[1]), ticket


def _in_file(ticket: _Ticket, tree: FileTree, algorithm: int) -> _Fit:
    is_here = is_inside(ticket.path) and tree.is_inside(ticket.path)
    text = tree.text(ticket.path) if is_here else None
    document = open_document(ticket.path, text, algorithm=algorithm) if text else None
    found = _find(ticket, document, algorithm) if document else None
    if found and ticket.flow:
        flow = Flows(tree).of(ticket.path, anchoring.reviewed_span(*found))
        found = found if flow.digest.startswith(ticket.flow.hex()) else None
    if found is None:
        raise ReefError(
            f"the code has changed since {ticket.code} was reported in {ticket.path}",
            "Check out the commit that was analyzed, or re-check this one and use its ticket.",
        )
    return found


def _find(ticket: _Ticket, document: Document, algorithm: int) -> _Fit | None:
    """The one place with the reviewed code. Lines may have shifted since, so all are tried."""
    fits: list[_Fit] = []
    for span, anchor in _places(ticket, document, algorithm):
        if _reviewed(anchor, ticket.pins_context) == ticket.reviewed:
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


def _places(ticket: _Ticket, document: Document, algorithm: int) -> Iterator[_Fit]:
    span = ticket.span
    if span is None or ticket.is_unplaced or (algorithm == 1 and is_whole_file(span)):
        yield span, document.site(None).anchor
        return
    for number, line in enumerate(document.text.lines, 1):
        if number == span.line or len(line) >= span.column:
            moved = replace(span, line=number, end_line=number + span.end_line - span.line)
            yield moved, document.site(anchoring.off_the_start(moved)).anchor


def _reviewed(anchor: Anchor, with_context: bool) -> bytes:
    parts = anchor.code, anchor.token, anchor.symbol, anchor.context if with_context else ""
    return hashlib.sha256(msgspec.json.encode(parts)).digest()[:16]


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)[:_CHECKSUM]
