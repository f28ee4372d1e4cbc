"""Between the store's rows and findings, whose anchors are made on demand."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from sys import intern

from msgspec.structs import force_setattr

from reef_lsp.engine.sources import file_anchors
from reef_lsp.engine.sources.file_anchors import FileAnchors, LazyFingerprint
from reef_lsp.model.finding import AnchoredReport, StoredFinding
from reef_lsp.model.report import Report
from reef_lsp.model.run import SourceKey
from reef_lsp.store.flagged import FlaggedFile, PackedFinding, Seen
from reef_lsp.store.store import Store


def load(
    store: Store, source_key: SourceKey, files: Sequence[FlaggedFile]
) -> dict[str, list[StoredFinding]]:
    """By path. Call it in the transaction that read `files`, as their texts may go later."""
    flagged = store.flagged
    texts = flagged.deflated_texts({file.digest for file in files})
    made = flagged.anchors(source_key, {file.path for file in files})
    found = defaultdict[str, list[StoredFinding]](list)
    for file in files:
        entries = flagged.entries(file)
        for entry in entries.values():
            _share_words(entry.seen.report)
        anchors = FileAnchors(
            source_key.source,
            [entry.seen.report for entry in entries.values()],
            texts.get(file.digest),
            file.digest,
            is_type_checker=any(entry.seen.type_checker for entry in entries.values()),
            made=made.get((file.path, file.digest), b""),
            kept_in=(flagged, source_key),
        )
        for index, (id_, entry) in enumerate(entries.items()):
            it = entry.seen
            fingerprint = LazyFingerprint(anchors, index, it.match_id)
            key, version = intern(it.key), intern(it.version)
            anchored = AnchoredReport(it.report, fingerprint, it.snippet, file.digest, key, version)
            last_seen_at = file.seen_again_at or intern(entry.last_seen_at)
            found[file.path].append(
                StoredFinding(id_, anchored, intern(entry.created_at), last_seen_at)
            )
    return dict(found)


def _share_words(report: Report) -> None:
    """Most recur in many reports, and a server holds them all."""
    for name in ("code", "message", "path", "url"):
        if word := getattr(report, name):
            force_setattr(report, name, intern(word))


def unresolved(
    store: Store, source_key: SourceKey, paths: Collection[str] | None = None
) -> list[StoredFinding]:
    by_path = load(store, source_key, store.flagged.files(source_key, paths))
    return [finding for findings in by_path.values() for finding in findings]


def packed(findings: Iterable[StoredFinding]) -> list[FlaggedFile]:
    """As the store takes them."""
    by_file = defaultdict[tuple[str, str], dict[str, PackedFinding]](dict)
    for finding in findings:
        it = finding.anchored
        lazy = it.fingerprint
        is_typed = isinstance(lazy, LazyFingerprint) and lazy.file.is_type_checker
        seen = Seen(it.report, it.snippet, "", it.key, it.version, is_typed)
        entry = PackedFinding(seen, finding.created_at, finding.last_seen_at)
        by_file[it.report.path, it.digest][finding.id] = entry
    return [FlaggedFile.of(*file, entries) for file, entries in by_file.items()]


def resolve(
    store: Store, source_key: SourceKey, findings: Collection[StoredFinding], now: str
) -> None:
    """Their texts may go now, so these take their anchors with them."""
    file_anchors.prepare(finding.anchored for finding in findings)
    store.resolved.add(source_key, findings, now)
