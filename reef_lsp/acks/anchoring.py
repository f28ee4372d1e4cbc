"""Complete the anchors of one file's findings, and derive their `matchBasedId`s."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from reef_lsp.acks import dependencies, rules
from reef_lsp.acks.dependencies import is_about_dependency
from reef_lsp.anchors.document import Document, algorithms_can_differ
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import ALGORITHM, Anchor, Reviewed
from reef_lsp.model.finding import Fingerprint
from reef_lsp.model.report import Report, Span, Tie
from reef_lsp.syntax.digests import is_whole_file
from reef_lsp.syntax.jsx import WITH_JSX
from reef_lsp.syntax.languages import language_name

_WHOLE_FILE = Span(0, 0, 0, 0)
_FIRST_CHARACTER = Span(1, 1, 1, 2)
_WORDING_DIGITS = 40
STAMP_DIGITS = 40


def anchors_for(
    source: str,
    reports: Sequence[Report],
    document: Document | None,
    is_type_checker: bool = False,
    algorithm: int = ALGORITHM,
) -> list[Anchor]:
    """Without a document, there is no code to review, and the report itself stands in for it."""
    is_type_checker = is_type_checker or rules.is_type_checker(source)
    anchors = []
    for report in reports:
        anchor = (_first_anchor if algorithm == 1 else _anchor)(report, document, is_type_checker)
        if (measure := rules.measure_in(report.message)) is not None:
            anchor = replace(anchor, measure=measure)
        anchors.append(adrift(anchor) if report.tie is Tie.MISPLACED else anchor)
    return ranked(reports, anchors)


def may_differ(reports: Sequence[Report], text: Text | None = None) -> bool:
    """Between algorithms 1 and 2, for the reports of one file. Its text makes the answer surer."""
    if any(r.span is None or is_whole_file(r.span) or is_about_dependency(r) for r in reports):
        return True
    if reports and text:
        return algorithms_can_differ(reports[0].path, text)
    return bool(reports) and language_name(reports[0].path) in (None, "kotlin", *WITH_JSX)


def with_wording(anchor: Anchor, report: Report, is_type_checker: bool) -> Anchor:
    """With what the message says beyond the content. It is no part of the `matchBasedId`."""
    said = rules.numbers_in(report.message) if is_type_checker else ""
    # Tools put at 1:1 what they cannot place, and then line 1 says nothing about the problem.
    if not said and report.span and is_whole_file(report.span) and not anchor.names:
        said = rules.gist_of(report)
    return replace(anchor, wording=_digest(said)[:_WORDING_DIGITS]) if said else anchor


def reviewed_span(span: Span | None, anchor: Anchor) -> Span | None:
    """What to ask a document or a flow for, given a finding's span. None is the whole file."""
    return None if anchor.reviewed is Reviewed.FILE else off_the_start(span)


def off_the_start(span: Span | None) -> Span | None:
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


def fingerprint(source: str, report: Report, anchor: Anchor) -> Fingerprint:
    return Fingerprint(anchor, match_id(source, report, anchor))


def of_message(digest: str) -> Anchor:
    return Anchor(Reviewed.MESSAGE, digest, 0, digest, digest, "", "", "", "", "")


def _anchor(report: Report, document: Document | None, is_type_checker: bool) -> Anchor:
    """Where the code does not identify the problem, the message does."""
    is_dependency = is_about_dependency(report)
    text = document.text if document else None
    identity = dependencies.identity(report, text) if is_dependency else None
    if document is None:
        if identity:
            return of_message(_digest(report.path, *identity))
        return _first_anchor(report, None, is_type_checker)
    if identity:
        return replace(document.site(None).anchor, names=_digest(*identity))
    if is_dependency or report.span is None:
        span = report.span if dependencies.is_placed(report, document.text) else None
        return replace(document.site(span).anchor, names=_digest(rules.gist_of(report)))
    anchor = document.site(off_the_start(report.span)).anchor
    return with_wording(_with_names(anchor, report, is_type_checker), report, is_type_checker)


def _first_anchor(report: Report, document: Document | None, is_type_checker: bool) -> Anchor:
    """As algorithm 1 made it."""
    if document:
        return _with_names(document.site(report.span).anchor, report, is_type_checker)
    digest = _digest(report.path, report.span.line if report.span else 0, report.message)
    return _with_names(of_message(digest), report, is_type_checker)


def _with_names(anchor: Anchor, report: Report, is_type_checker: bool) -> Anchor:
    names = rules.quoted_names(report.message) if is_type_checker else ""
    return replace(anchor, names=names) if names else anchor


def _digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()
