"""Complete the anchors of one file's findings, and derive their `matchBasedId`s."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from reef_lsp.acks import rules
from reef_lsp.anchors.document import Document
from reef_lsp.model.anchor import Anchor, Reviewed
from reef_lsp.model.report import Report, Span, Tie
from reef_lsp.syntax.digests import is_whole_file

_WHOLE_FILE = Span(0, 0, 0, 0)
_FIRST_CHARACTER = Span(1, 1, 1, 2)


def anchors_for(
    source: str, reports: Sequence[Report], document: Document | None, is_type_checker: bool = False
) -> list[Anchor]:
    """Without a document, there is no code to review, and the report itself stands in for it."""
    anchors = []
    for report in reports:
        anchor = document.site(report.span).anchor if document else _without_file(report)
        names, measure = (
            rules.quoted_names(source, report.message, is_type_checker),
            rules.measure_in(report.message),
        )
        if names or measure is not None:
            anchor = replace(anchor, names=names, measure=measure)
        anchors.append(adrift(anchor) if report.tie is Tie.MISPLACED else anchor)
    return ranked(reports, anchors)


def reviewed_span(span: Span | None, anchor: Anchor) -> Span | None:
    """What to ask a document or a flow for, given a finding's span. None is the whole file."""
    return None if anchor.reviewed is Reviewed.FILE else _off_the_start(span)


def _off_the_start(span: Span | None) -> Span | None:
    """A document takes an empty span at the start for the whole file."""
    return _FIRST_CHARACTER if span and is_whole_file(span) else span


def adrift(anchor: Anchor) -> Anchor:
    """For a finding whose code is no longer there: it keeps its clues, and no ack can hold it."""
    return replace(anchor, code="", statement="")


def ranked(reports: Sequence[Report], anchors: Sequence[Anchor]) -> list[Anchor]:
    twins = defaultdict(list)
    for index, (report, anchor) in enumerate(zip(reports, anchors, strict=True)):
        twins[report.code, anchor.symbol, anchor.content].append(index)
    result = list(anchors)
    for group in twins.values():
        group.sort(key=lambda index: (reports[index].span or _WHOLE_FILE, reports[index].message))
        for position, index in enumerate(group):
            if result[index].rank != (position, len(group)):
                result[index] = replace(result[index], rank=(position, len(group)))
    return result


def match_id(source: str, report: Report, anchor: Anchor) -> str:
    parts = source, report.code, report.path, anchor.symbol, *anchor.content, anchor.rank[0]
    return _digest(*parts)[:32]


def _without_file(report: Report) -> Anchor:
    digest = _digest(report.path, report.span.line if report.span else 0, report.message)
    return Anchor(Reviewed.MESSAGE, digest, 0, digest, digest, "", "", "", "", "")


def _digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()
