"""Findings in unsaved buffers. They belong to one editor, and never reach the store."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct

from reef_lsp.engine import sighting
from reef_lsp.engine.recording import is_unchecked
from reef_lsp.engine.standing import Local
from reef_lsp.engine.tracking import Tracker
from reef_lsp.gate import process
from reef_lsp.model import clock
from reef_lsp.model.finding import Remembered
from reef_lsp.model.run import FileOutcome, Outcome
from reef_lsp.syntax.document import Document
from reef_lsp.tree.disk import digest_of
from reef_lsp.tree.text import Text


class Live(Struct, frozen=True):
    """One source's last word on one buffer."""

    text: Text
    key: str
    result: FileOutcome
    findings: Sequence[Remembered]
    texts: Mapping[str, Text]  # by digest; more than one if findings outlived a syntax error

    def is_current(self, standing: Local, path: str, text: Text | None) -> bool:
        if text is None or text.content != self.text.content:
            return False
        return self.key == standing.analyzer.key(path, self.result.dependencies)


def check(standing: Local, path: str, text: Text, last: Live | None) -> Live:
    """Raises ReefError if the analyzer fails."""
    documents: dict[str, Document] = {}

    def prepare() -> None:
        if last and last.findings:
            documents[path] = sighting.prepared(path, text, last.text, last.findings)

    with process.meanwhile(prepare):
        run = standing.analyzer.run_buffer(path, text)
    result = run.files.get(path, FileOutcome(Outcome.FAILED))
    key = standing.analyzer.key(path, result.dependencies)
    digest = "buffer " + digest_of(text.utf8)
    version = run.version or (standing.memory.last_run.version if standing.memory.last_run else "")
    reports = sighting.by_subject(run.reports)[0].get(path, [])
    source = standing.channel.source
    sightings = sighting.sight(source, reports, text, digest, key, version, documents.get(path))
    tracker = Tracker(standing.channel, sightings)

    stored = standing.memory.findings.get(path, ())
    before = last.findings if last else stored
    settles = result.outcome in (Outcome.ANALYZED, Outcome.EXCLUDED)
    unsettled = [] if settles else [finding for finding in before if not is_unchecked(finding)]
    shown = {finding.id for finding in before}
    undone = [finding for finding in stored if finding.id not in shown]
    tracker.track([f for f in before if settles or is_unchecked(f)], unsettled, lambda _: undone)

    def taken(ids: Collection[str]) -> Collection[str]:
        return shown | standing.store.results.existing_ids(ids, unresolved=True)

    findings = tracker.findings(clock.now(), taken, {})
    continued = {finding.id for finding in findings}
    carried = [finding for finding in unsettled if finding.id not in continued]
    needed = {finding.sighting.digest for finding in carried}
    texts = {d: earlier for d, earlier in (last.texts if last else {}).items() if d in needed}
    return Live(text, key, result, [*findings, *carried], texts | {digest: text})
