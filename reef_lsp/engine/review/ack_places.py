"""Where an ack's code stands now. An ack has no line numbers, and a fresh clone no findings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from reef_lsp.anchors.document import Document
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.sources.anchor_reports import snippet
from reef_lsp.model.ack import Ack
from reef_lsp.model.anchor import Reviewed, Site
from reef_lsp.model.finding import Finding, Fingerprint, Freshness, Status
from reef_lsp.model.report import Report, Severity, Span, SubjectKind


class AckPlace(Struct, frozen=True):
    path: str
    line: int | None = None
    snippet: str = ""  # masked


def sites_in(document: Document) -> Iterator[tuple[Span | None, Site]]:
    """The whole file, the start of each line, and each comment."""
    text = document.text
    starts = (text.line_span(n) for n, line in enumerate(text.lines, 1) if line.strip())
    for span in (None, *(text.word_span(s.line, s.column) for s in starts), *document.comments()):
        yield span, document.site(span)


class AckPlaces:
    def __init__(self, view: View) -> None:
        self._view = view
        self._findings = {finding.id: finding for finding in view.findings}
        self._sites: dict[str, dict[tuple[str, str], list[tuple[Span, Site]]]] = {}

    def has(self, finding_ids: Sequence[str]) -> bool:
        return any(id_ in self._findings for id_ in finding_ids)

    def of(self, ack: Ack, finding_ids: Sequence[str], *, may_quote: bool = True) -> AckPlace:
        """`may_quote` is for acks that the masks know of: they tell which files have secrets."""
        for finding in filter(None, map(self._findings.get, finding_ids)):
            report = finding.report
            has_line = report.span and report.subject_kind is SubjectKind.FILE
            return AckPlace(report.path, finding.line if has_line else None, finding.snippet)
        span = None if ack.anchor.reviewed in (Reviewed.FILE, Reviewed.MESSAGE) else self._span(ack)
        if span is None:
            return AckPlace(ack.path)
        return AckPlace(ack.path, span.line, self._snippet(ack, span) if may_quote else "")

    def _span(self, ack: Ack) -> Span | None:
        if ack.path not in self._sites:
            sites = self._sites[ack.path] = defaultdict(list)
            document = self._view.relocator.document(ack.path)
            for span, site in sites_in(document) if document else ():
                if span:
                    sites[site.anchor.statement, site.anchor.symbol].append((span, site))
        anchor = ack.anchor
        found = self._sites[ack.path].get((anchor.statement, anchor.symbol), [])
        found = [each for each in found if each[1].anchor.code == anchor.code] or found
        found = [each for each in found if each[1].anchor.block == anchor.block] or found
        found = [each for each in found if each[0].line == ack.line] or found
        # A wrong line would mislead a reviewer more than none does.
        return found[0][0] if len({site.lines for _, site in found}) == 1 else None

    def _snippet(self, ack: Ack, span: Span) -> str:
        """No run says where the file's secrets are, so it is masked as a finding of the past."""
        text = self._view.masks.text(ack.path)
        if text is None or ack.path not in self._view.tree:
            return ""
        past = Finding(
            id="",
            source_key=ack.source_key,
            report=Report(ack.code, "", Severity.INFO, ack.path, span),
            fingerprint=Fingerprint(ack.anchor, ""),
            snippet=snippet(text, span),
            analyzer_version="",
            created_at="",
            last_seen_at="",
            freshness=Freshness.HISTORICAL,
            status=Status.RESOLVED,
        )
        return self._view.masks.finding(past).snippet
