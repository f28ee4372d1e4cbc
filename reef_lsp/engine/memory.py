"""What the store holds for each channel, kept in memory and reloaded only where it changed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.acks import anchoring
from reef_lsp.model.finding import Remembered
from reef_lsp.model.report import Tie
from reef_lsp.model.run import Channel
from reef_lsp.model.source import Coverage, LastRun
from reef_lsp.store.store import Store
from reef_lsp.tree.snapshot import Snapshot


class Memory(Struct, frozen=True):
    last_run: LastRun | None = None
    coverage: Mapping[str, Coverage] = {}
    findings: Mapping[str, Sequence[Remembered]] = {}  # the unresolved ones, by path


def recall(store: Store, known: Mapping[Channel, Memory]) -> dict[Channel, Memory]:
    with store.reading():
        return {
            channel: _recall(store, channel, run, known.get(channel))
            for channel, run in sorted(store.results.last_runs().items())
            if run
        }


def by_path(findings: Sequence[Remembered]) -> dict[str, list[Remembered]]:
    grouped = defaultdict(list)
    for finding in findings:
        grouped[finding.sighting.report.path].append(finding)
    return dict(grouped)


def with_moved_files(source: str, memory: Memory, snapshot: Snapshot) -> Memory:
    """Carry findings along with a file that was moved unchanged, as stale.

    For an import nothing else would report them again, so a move would resolve them all.
    """
    gone = [p for p in memory.findings if p in memory.coverage and not snapshot.exists(p)]
    new = defaultdict(list)
    for path in snapshot.paths if gone else ():
        if path not in memory.coverage and path not in memory.findings:
            new[snapshot.digest(path)].append(path)
    findings = dict(memory.findings)
    for old in gone:
        if same := new[memory.coverage[old].digest]:
            name = old.rpartition("/")[2]
            same.remove(path := max(same, key=lambda other: other.rpartition("/")[2] == name))
            findings[path] = [_moved(source, finding, path) for finding in findings.pop(old)]
    return replace(memory, findings=findings) if gone else memory


def _moved(source: str, finding: Remembered, path: str) -> Remembered:
    seen = finding.sighting
    report = replace(seen.report, path=path, tie=Tie.OUTDATED)
    match_id = anchoring.match_id(source, report, seen.anchor)
    return replace(finding, sighting=replace(seen, report=report, match_id=match_id))


def _recall(store: Store, channel: Channel, run: LastRun, known: Memory | None) -> Memory:
    if known and known.last_run == run:
        return known
    coverage = store.results.coverage(channel)
    if known is None or channel.imported:
        return Memory(run, coverage, by_path(store.results.unresolved(channel)))
    same = {path for path, file in coverage.items() if known.coverage.get(path) == file}
    kept = {path: findings for path, findings in known.findings.items() if path in same}
    changed = [path for path in store.results.unresolved_paths(channel) if path not in same]
    return Memory(run, coverage, kept | by_path(store.results.unresolved(channel, changed)))
