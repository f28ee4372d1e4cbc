"""Take in the results of SARIF logs, and drop them again."""

import hashlib
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp import evidence
from reef_lsp.engine.sources import anchor_reports, stored_findings
from reef_lsp.engine.sources.recording import Analyzed, Recording, record_of
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.files.paths import from_os, is_within
from reef_lsp.files.tree import FileTree
from reef_lsp.model import clock
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, SubjectKind
from reef_lsp.model.run import ANALYZED, ImportedRun, SourceKey
from reef_lsp.settings.reading import nearest
from reef_lsp.store.store import Store


class SarifFile(Struct, frozen=True):
    name: str
    data: bytes


class Ingested(Struct, frozen=True):
    findings: dict[SourceKey, int]
    failures: list[str]  # why some log resolves nothing
    external: int  # findings whose file is not here


def read_sarif(file: str) -> SarifFile:
    """`-` is standard input."""
    from reef_lsp.analyzers.sarif.reader import MAX_LOG_BYTES

    name = "standard input" if file == "-" else from_os(file)
    too_large = ReefError(f"{name} is larger than the limit of 1 GB", "Split it into several logs.")
    try:
        with open(sys.stdin.fileno() if file == "-" else file, "rb", closefd=file != "-") as opened:
            if os.fstat(opened.fileno()).st_size > MAX_LOG_BYTES:
                raise too_large
            parts, size = [], 0
            while size <= MAX_LOG_BYTES and (part := opened.read(1 << 26)):
                parts.append(part)
                size += len(part)
    except OSError as error:
        raise ReefError(f"cannot read {name}: {error.strerror}") from error
    if size > MAX_LOG_BYTES:
        raise too_large
    return SarifFile(name, b"".join(parts))


def ingest(
    store: Store,
    tree: FileTree,
    logs: Sequence[SarifFile],
    paths: Collection[str] | None,
    strip_prefixes: Sequence[str],
) -> Ingested:
    from reef_lsp.analyzers.sarif.reader import read_log  # large, and only needed here

    runs = defaultdict(list)
    failures, empty = [], []
    for log in logs:
        found = read_log(log.data, tree, name=log.name, strip_prefixes=strip_prefixes)
        if not found:
            empty.append(f"{log.name} has no runs")
        failed = [run for run in found if run.failure]
        failures += [f"{log.name}: {run.failure}" for run in failed]
        causes = {run.source_key: run.failure for run in reversed(failed)}
        doubt = f"the run of {failed[0].source_key.source} in the same log failed" if failed else ""
        for run in found:
            cause = run.failure or causes.get(run.source_key) or doubt or None
            runs[run.source_key].append(replace(run, failure=cause))
    # An empty log may be a shard of any tool, so with it the others are not the whole story.
    recordings = [
        _recording_of(each, tree, paths, empty, store.flagged.paths(source_key))
        for source_key, each in runs.items()
    ]
    details = {"logs": [hashlib.sha256(log.data).hexdigest() for log in logs]}
    with store.writing():
        for recording in recordings:
            recording.commit(store, details, paths or (".",))
    distinct = {
        recording.source_key: {
            (report.code, report.path, report.span, report.message): report.subject_kind
            for report in (seen.report for seen in recording.anchored_reports)
        }
        for recording in recordings
    }
    kinds = [kind for each in distinct.values() for kind in each.values()]
    counts = {source_key: len(each) for source_key, each in distinct.items()}
    return Ingested(counts, [*empty, *failures], kinds.count(SubjectKind.EXTERNAL))


def forget(state: WorkspaceState, source: str) -> int:
    """For one that is imported or no longer runs. Returns how many findings become history."""
    store, running = state.store, {each.source_key for each in state.local}
    results, now, dropped = store.results, clock.now(), 0
    with store.writing():
        known = [key for key, run in results.last_runs().items() if run and key not in running]
        chosen = [key for key in known if key.source == source.lower()]
        if not chosen:
            names = {key.source for key in known}
            raise ReefError(
                f"no imported source is called `{source}`, and none that has gone out of use",
                nearest(source, names) if names else "Nothing has been imported here.",
            )
        for source_key in chosen:
            findings = stored_findings.unresolved(store, source_key)
            stored_findings.resolve(store, source_key, findings, now)
            store.flagged.replace(source_key, store.flagged.paths(source_key), (), ())
            results.set_coverage(source_key, {}, results.coverage(source_key))
            results.set_last_run(source_key, None)
            dropped += len(findings)
        subject = evidence.Ref("source", chosen[0].source)
        store.chain.append([record_of("forget", subject, {"findings": dropped})])
    return dropped


def _recording_of(
    runs: Sequence[ImportedRun],
    tree: FileTree,
    paths: Collection[str] | None,
    doubts: Sequence[str],
    flagged_before: Sequence[str],
) -> Recording:
    failure = next((f for f in (*(run.failure for run in runs), *doubts) if f), None)
    recording = Recording(runs[0].source_key, tree, runs[0].version, failure)
    in_files, fileless = anchor_reports.by_subject(_added_up(runs))
    unanalyzed = {path: outcome for run in runs for path, outcome in run.unanalyzed.items()}
    # A log covers files that git ignores too, but only those that it has flagged are of interest.
    ignored = [p for p in flagged_before if p not in tree and tree.is_inside(p)]
    files = []
    for path in dict.fromkeys([*in_files, *unanalyzed, *ignored, *tree.paths]):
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
