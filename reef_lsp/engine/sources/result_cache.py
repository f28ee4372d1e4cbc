"""What the store holds for each source, kept in memory and reloaded only where it changed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.acks import anchoring
from reef_lsp.engine.sources import stored_findings
from reef_lsp.files.disk import digest_of
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.model.finding import StoredFinding
from reef_lsp.model.report import Tie
from reef_lsp.model.run import SourceKey
from reef_lsp.model.source import Coverage, LastRun
from reef_lsp.store.store import Store


class BufferResult(Struct, frozen=True):
    """One source's last word on one buffer. It belongs to one editor, and is never stored."""

    coverage: Coverage
    findings: Sequence[StoredFinding]
    texts: Mapping[str, Text]  # by digest; more than one if findings outlived a syntax error

    def under(self, tree: FileTree, path: str) -> "BufferResult":
        """Saving can give the same text other bytes, and so another digest."""
        old, new = self.coverage.digest, tree.digest(path)
        text = tree.text(path) if new != old else None
        if not (new and text and text.content == self.texts[old].content):
            return self
        findings = [
            replace(f, anchored=replace(f.anchored, digest=new)) if f.anchored.digest == old else f
            for f in self.findings
        ]
        return BufferResult(replace(self.coverage, digest=new), findings, {**self.texts, new: text})


class StoredResults(Struct, frozen=True):
    last_run: LastRun | None = None
    coverage: Mapping[str, Coverage] = {}
    findings: Mapping[str, Sequence[StoredFinding]] = {}  # the unresolved ones, by path
    live: Mapping[str, BufferResult] = {}  # where the two above speak of a buffer
    packed: Mapping[str, str] = {}  # by path, a digest of what `findings` were unpacked from

    def with_live(self, live: Mapping[str, BufferResult]) -> "StoredResults":
        if not live:
            return self
        coverage = {**self.coverage, **{path: each.coverage for path, each in live.items()}}
        findings = {**self.findings, **{path: each.findings for path, each in live.items()}}
        return StoredResults(self.last_run, coverage, findings, live)


def load(store: Store, known: Mapping[SourceKey, StoredResults]) -> dict[SourceKey, StoredResults]:
    with store.reading():
        return {
            source_key: _load(store, source_key, run, known.get(source_key))
            for source_key, run in sorted(store.results.last_runs().items())
            if run
        }


def with_moved_files(source: str, stored: StoredResults, tree: FileTree) -> StoredResults:
    """Carry findings along with a file that was moved unchanged, as stale.

    For an import nothing else would report them again, so a move would resolve them all.
    """
    gone = [p for p in stored.findings if p in stored.coverage and not tree.exists(p)]
    new = defaultdict(list)
    for path in tree.paths if gone else ():
        if path not in stored.coverage and path not in stored.findings:
            new[tree.digest(path)].append(path)
    findings = dict(stored.findings)
    for old in gone:
        if same := new[stored.coverage[old].digest]:
            name = old.rpartition("/")[2]
            same.remove(path := max(same, key=lambda other: other.rpartition("/")[2] == name))
            findings[path] = [_moved(source, finding, path) for finding in findings.pop(old)]
    return replace(stored, findings=findings) if gone else stored


def _moved(source: str, finding: StoredFinding, path: str) -> StoredFinding:
    seen = finding.anchored
    report = replace(seen.report, path=path, tie=Tie.OUTDATED)
    fingerprint = anchoring.fingerprint(source, report, seen.anchor)
    return replace(finding, anchored=replace(seen, report=report, fingerprint=fingerprint))


def _load(
    store: Store, source_key: SourceKey, run: LastRun, known: StoredResults | None
) -> StoredResults:
    if known and known.last_run == run:
        return known
    coverage = store.results.coverage(source_key)
    known, files = known or StoredResults(), store.flagged.files(source_key)
    packed = defaultdict[str, str](str)
    for file in files:
        packed[file.path] += digest_of(f"{file.digest} {file.ids}".encode() + file.entries)
    changed = [file for file in files if known.packed.get(file.path) != packed[file.path]]
    findings = stored_findings.load(store, source_key, changed)
    for path, seen_at in {file.path: file.seen_again_at for file in files}.items():
        if path not in findings:
            findings[path] = _seen_again(known.findings[path], seen_at)
    return StoredResults(run, coverage, findings, packed=dict(packed))


def _seen_again(findings: Sequence[StoredFinding], at: str) -> list[StoredFinding]:
    return [StoredFinding(f.id, f.anchored, f.created_at, at or f.last_seen_at) for f in findings]
