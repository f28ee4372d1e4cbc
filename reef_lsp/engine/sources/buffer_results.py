"""Findings in unsaved buffers. They belong to one editor, and never reach the store."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct

from reef_lsp.anchors.document import Document
from reef_lsp.engine.sources import anchor_reports
from reef_lsp.engine.sources.finding_ids import FindingIds
from reef_lsp.engine.sources.recording import is_unchecked
from reef_lsp.engine.sources.results import LocalResults
from reef_lsp.files.disk import digest_of
from reef_lsp.files.text import Text
from reef_lsp.model import clock
from reef_lsp.model.finding import StoredFinding
from reef_lsp.model.run import FileOutcome, Outcome
from reef_lsp.system import process


class BufferResult(Struct, frozen=True):
    """One source's last word on one buffer."""

    text: Text
    key: str
    result: FileOutcome
    findings: Sequence[StoredFinding]
    texts: Mapping[str, Text]  # by digest; more than one if findings outlived a syntax error

    def is_current(self, results: LocalResults, path: str, text: Text | None) -> bool:
        if text is None or text.content != self.text.content:
            return False
        return self.key == results.analyzer.key(path)


def check(results: LocalResults, path: str, text: Text, last: BufferResult | None) -> BufferResult:
    """Raises ReefError if the analyzer fails."""
    documents: dict[str, Document] = {}

    def prepare() -> None:
        if last and last.findings:
            documents[path] = anchor_reports.prepared(path, text, last.text, last.findings)

    with process.meanwhile(prepare):
        run = results.analyzer.run_buffer(path, text)
    result = run.files.get(path, FileOutcome(Outcome.FAILED))
    key = results.analyzer.key(path)
    digest = "buffer " + digest_of(text.utf8)
    version = run.version or (results.stored.last_run.version if results.stored.last_run else "")
    reports = anchor_reports.by_subject(run.reports)[0].get(path, [])
    source = results.source_key.source
    anchored_reports = anchor_reports.anchor_reports(
        source, reports, text, digest, key, version, documents.get(path)
    )
    tracker = FindingIds(results.source_key, anchored_reports)

    stored = results.stored.findings.get(path, ())
    before = last.findings if last else stored
    settles = result.outcome in (Outcome.ANALYZED, Outcome.EXCLUDED)
    unsettled = [] if settles else [finding for finding in before if not is_unchecked(finding)]
    shown = {finding.id for finding in before}
    undone = [finding for finding in stored if finding.id not in shown]
    tracker.track([f for f in before if settles or is_unchecked(f)], unsettled, lambda _: undone)

    def taken(ids: Collection[str]) -> Collection[str]:
        return shown | results.store.results.existing_ids(ids, unresolved=True)

    findings = tracker.findings(clock.now(), taken, {})
    continued = {finding.id for finding in findings}
    carried = [finding for finding in unsettled if finding.id not in continued]
    needed = {finding.anchored.digest for finding in carried}
    texts = {d: earlier for d, earlier in (last.texts if last else {}).items() if d in needed}
    return BufferResult(text, key, result, [*findings, *carried], texts | {digest: text})
