"""What the store holds for each channel, kept in memory and reloaded only where it changed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct

from reef_lsp.model.finding import Remembered
from reef_lsp.model.run import Channel
from reef_lsp.model.source import Coverage, LastRun
from reef_lsp.store.store import Store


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
