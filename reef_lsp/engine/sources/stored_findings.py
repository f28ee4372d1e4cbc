"""Between the store's rows and findings, whose anchors are made on demand."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from reef_lsp.engine.sources import file_anchors
from reef_lsp.engine.sources.file_anchors import FileAnchors, LazyFingerprint
from reef_lsp.model.finding import AnchoredReport, StoredFinding
from reef_lsp.model.run import SourceKey
from reef_lsp.store.results import Results, Row, Seen


def unresolved(
    results: Results, source_key: SourceKey, paths: Collection[str] | None = None
) -> dict[str, list[StoredFinding]]:
    """By path. Call it in a transaction, so that rows and texts are of one moment."""
    groups = defaultdict(list)
    for row in results.unresolved(source_key, paths):
        groups[row.seen.report.path, row.seen.digest].append(row)
    texts = results.deflated_texts({digest for _, digest in groups})
    made = results.anchors(source_key.source, paths)
    found = defaultdict[str, list[StoredFinding]](list)
    for (path, digest), rows in groups.items():
        file = FileAnchors(
            source_key.source,
            [row.seen.report for row in rows],
            texts.get(digest),
            digest,
            is_type_checker=rows[-1].seen.type_checker,
            made=made.get((path, digest), b""),
            results=results,
        )
        found[path] += [
            row.finding(LazyFingerprint(file, at, row.seen.match_id)) for at, row in enumerate(rows)
        ]
    return dict(found)


def save(results: Results, source_key: SourceKey, findings: Iterable[StoredFinding]) -> None:
    results.set_findings(source_key, map(_row, findings))


def resolve(
    results: Results, source_key: SourceKey, findings: Collection[StoredFinding], now: str
) -> None:
    """Their texts may go now, so these take their anchors with them."""
    file_anchors.prepare(finding.anchored for finding in findings)
    rows = (
        Row(f.id, Seen.with_anchor(f.anchored), f.created_at, f.last_seen_at, now) for f in findings
    )
    results.set_findings(source_key, rows)


def _row(finding: StoredFinding) -> Row:
    return Row(finding.id, _seen(finding.anchored), finding.created_at, finding.last_seen_at)


def _seen(it: AnchoredReport) -> Seen:
    is_typed = isinstance(it.fingerprint, LazyFingerprint) and it.fingerprint.file.is_type_checker
    return Seen(it.report, it.snippet, it.digest, it.key, it.version, is_typed)
