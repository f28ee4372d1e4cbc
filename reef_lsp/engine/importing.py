"""Take in the results of SARIF logs, and drop them again."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp import evidence
from reef_lsp.engine import sighting
from reef_lsp.engine.recording import Analyzed, Recording, record_of
from reef_lsp.model import clock
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, SubjectKind
from reef_lsp.model.run import ANALYZED, Channel, ImportedRun
from reef_lsp.settings.reading import nearest
from reef_lsp.store.store import Store
from reef_lsp.tree.paths import is_within
from reef_lsp.tree.snapshot import Snapshot


class Log(Struct, frozen=True):
    name: str
    data: bytes


class Ingested(Struct, frozen=True):
    findings: dict[Channel, int]
    failures: list[str]  # why some log resolves nothing
    external: int  # findings whose file is not here


def ingest(
    store: Store,
    snapshot: Snapshot,
    logs: Sequence[Log],
    paths: Collection[str] | None,
    strip_prefixes: Sequence[str],
) -> Ingested:
    from reef_lsp.analyzers.sarif.reader import read_log  # large, and only needed here

    runs = defaultdict(list)
    failures, empty = [], []
    for log in logs:
        found = read_log(log.data, snapshot, name=log.name, strip_prefixes=strip_prefixes)
        if not found:
            empty.append(f"{log.name} has no runs")
        failed = [run for run in found if run.failure]
        failures += [f"{log.name}: {run.failure}" for run in failed]
        doubt = f"the run of {failed[0].channel.source} in the same log failed" if failed else None
        for run in found:
            runs[run.channel].append(replace(run, failure=run.failure or doubt))
    # An empty log may be a shard of any tool, so with it the others are not the whole story.
    recordings = [
        _recording_of(each, snapshot, paths, empty, store.results.unresolved_paths(channel))
        for channel, each in runs.items()
    ]
    details = {"logs": [hashlib.sha256(log.data).hexdigest() for log in logs]}
    with store.writing():
        for recording in recordings:
            recording.commit(store, details, paths or (".",))
    kinds = [seen.report.subject_kind for recording in recordings for seen in recording.sightings]
    counts = {recording.channel: len(recording.sightings) for recording in recordings}
    return Ingested(counts, [*empty, *failures], kinds.count(SubjectKind.EXTERNAL))


def forget(store: Store, source: str) -> int:
    """Returns how many findings it drops. They stay in the store as history."""
    results, now, dropped = store.results, clock.now(), 0
    with store.writing():
        imported = [
            channel for channel, run in results.last_runs().items() if run and channel.imported
        ]
        chosen = [channel for channel in imported if channel.source == source.lower()]
        if not chosen:
            names = {channel.source for channel in imported}
            raise ReefError(
                f"no imported source is called `{source}`",
                nearest(source, names) if names else "Nothing has been imported here.",
            )
        for channel in chosen:
            findings = results.unresolved(channel)
            results.set_findings(channel, [replace(f, resolved_at=now) for f in findings])
            results.set_coverage(channel, {}, results.covered_paths(channel))
            results.set_last_run(channel, None)
            dropped += len(findings)
        results.keep_texts({})
        subject = evidence.Ref("source", chosen[0].source)
        store.chain.append([record_of("forget", subject, {"findings": dropped})])
    return dropped


def _recording_of(
    runs: Sequence[ImportedRun],
    snapshot: Snapshot,
    paths: Collection[str] | None,
    doubts: Sequence[str],
    flagged_before: Sequence[str],
) -> Recording:
    recording = Recording(runs[0].channel, snapshot, runs[0].version)
    recording.failure = next((f for f in (*(run.failure for run in runs), *doubts) if f), None)
    in_files, fileless = sighting.by_subject(_added_up(runs))
    unanalyzed = {path: outcome for run in runs for path, outcome in run.unanalyzed.items()}
    # A log covers files that git ignores too, but only those that it has flagged are of interest.
    ignored = [p for p in flagged_before if p not in snapshot and snapshot.is_inside(p)]
    files = []
    for path in dict.fromkeys([*in_files, *unanalyzed, *ignored, *snapshot.paths]):
        covered = not recording.failure and is_within(path, paths)
        reports = in_files.get(path, [])
        outcome = unanalyzed.get(path, ANALYZED) if covered else None
        if covered or reports:
            files.append(Analyzed(path, reports, outcome))
    for file in recording.add_files(files):
        fileless += [replace(r, subject_kind=SubjectKind.EXTERNAL, fixes=()) for r in file.reports]
    covers_all = not recording.failure and is_within(".", paths)
    recording.add_fileless(fileless, replacing=covers_all)
    return recording


def _added_up(runs: Sequence[ImportedRun]) -> Sequence[Report]:
    """Shards can overlap, so a result counts as often as the run that has it most often."""
    if len(runs) == 1:
        return runs[0].reports
    total = Counter[Report]()
    for run in runs:
        total |= Counter(run.reports)
    return list(total.elements())
