"""How each workspace stands, and the `reef/status` notification that sums them up."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from reef_lsp.engine import Verdict, source_json
from reef_lsp.lsp.client import sentences
from reef_lsp.model.ack import AckState
from reef_lsp.model.finding import Finding
from reef_lsp.model.source import SourceState, SourceStatus

NOTIFICATION = "reef/status"
_COUNTS = ("open", "stale", "suppressed", "lapsed", AckState.PROPOSED.value, AckState.INVALID.value)
_WORST_FIRST = (SourceState.FAILED, SourceState.UNTRUSTED, SourceState.STALE, SourceState.NEVER_RUN)
_HOW_TO_TRUST = "To trust it, run `reef trust` there."


def tally(findings: Iterable[Finding]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for finding in findings:
        counts[finding.status.value] += 1
        counts["lapsed"] += finding.lapse is not None
    return counts


@dataclass
class WorkspaceStatus:
    workspace: str
    busy: bool = False
    problem: str | None = None  # why nothing can be said, such as broken settings
    warnings: Sequence[str] = ()
    verdict: Verdict = Verdict.UNKNOWN
    reasons: Sequence[str] = ("nothing has been checked yet",)
    is_edited: bool = False  # since the verdict was given
    last_seen: Sequence[SourceStatus] = ()
    # What the open documents have made of those since the whole workspace was last looked at.
    in_documents: dict[str, Sequence[SourceStatus]] = field(default_factory=dict)
    _tallies: dict[str, Counter[str]] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)

    def count(self, path: str, counts: Counter[str]) -> None:
        self.counts.subtract(self._tallies.pop(path, ()))
        self.counts.update(counts)
        if counts:
            self._tallies[path] = counts

    @property
    def counted_paths(self) -> list[str]:
        return list(self._tallies)

    @property
    def sources(self) -> list[SourceStatus]:
        behind = {
            source.source_key: source
            for sources in self.in_documents.values()
            for source in sources
            if not source.is_current
        }
        return [behind.get(s.source_key, s) if s.is_current else s for s in self.last_seen]

    @property
    def states(self) -> list[SourceState]:
        if self.problem:
            return [SourceState.FAILED]
        states = [SourceState.UNTRUSTED if s.stand_in else s.state for s in self.sources]
        return [*states, *(s.state for s in self.sources)] or [SourceState.NEVER_RUN]

    @property
    def judged(self) -> tuple[Verdict, Sequence[str]]:
        if doubt := self.problem or (self.is_edited and "the latest edits are being checked"):
            return Verdict.UNKNOWN, [doubt]
        return self.verdict, self.reasons

    @property
    def untrusted(self) -> list[str]:
        return [s.name for s in self.last_seen if s.state is SourceState.UNTRUSTED or s.stand_in]

    def notices(self, *, about_trust: bool) -> Iterator[tuple[str, str]]:
        """What the user must be told, each with a key that stays while the trouble does."""
        if self.problem:
            yield self.problem, f"Reef cannot check this workspace: {self.problem}"
        yield from ((warning, f"Reef: {warning}.") for warning in self.warnings)
        untrusted = [s.name for s in self.last_seen if s.state is SourceState.UNTRUSTED]
        if about_trust and (names := ", ".join(untrusted)):
            yield names, f"Reef does not run {names} until you trust this project. {_HOW_TO_TRUST}"
        for source in self.last_seen:
            if source.state is SourceState.FAILED:
                yield (
                    f"failed {source.source_key}",
                    f"Reef: {sentences(source.detail, source.remedy)}",
                )
            if about_trust and source.stand_in:
                cause = f"Reef runs its own {source.name}, as this project's is not trusted."
                yield f"stand-in {source.source_key}", f"{cause} {_HOW_TO_TRUST}"


def name_of(status: WorkspaceStatus, every: Sequence[WorkspaceStatus]) -> str:
    """As much of the end of its path as sets it apart. Empty if there is no other."""
    own = unquote(status.workspace).split("/")
    others = [unquote(each.workspace).split("/") for each in every if each is not status]
    ends = (own[-n:] for n in range(1, len(own)) if all(own[-n:] != path[-n:] for path in others))
    return "/".join(next(ends, own)) if others else ""


def summary(statuses: Sequence[WorkspaceStatus], muted: Collection[str]) -> dict[str, Any]:
    names = [name_of(status, statuses) for status in statuses]
    each = [
        {"workspace": status.workspace, "name": name, "untrusted": status.untrusted}
        | _totals([status])
        for name, status in zip(names, statuses, strict=True)
    ]

    def named(key: str) -> list[str]:
        return [f"{it['name']}: {text}" if it["name"] else text for it in each for text in it[key]]

    return _totals(statuses) | {
        "reasons": named("reasons"),
        "problems": named("problems"),
        "sources": [
            _as_shown(source, status) | {"muted": source.name in muted}
            for status in statuses
            for source in status.sources
        ],
        "workspaces": each,
    }


def _totals(statuses: Sequence[WorkspaceStatus]) -> dict[str, Any]:
    states = {state for status in statuses for state in status.states}
    best = SourceState.FRESH if states else SourceState.NEVER_RUN
    verdicts = [status.judged[0] for status in statuses]
    return {
        "verdict": max(verdicts, key=list(Verdict).index, default=Verdict.UNKNOWN).value,
        "reasons": [reason for status in statuses for reason in status.judged[1]],
        "state": next((state for state in _WORST_FIRST if state in states), best).value,
        "busy": any(status.busy or status.is_edited for status in statuses),
        "counts": {name: sum(s.counts[name] for s in statuses) for name in _COUNTS},
        "problems": [status.problem for status in statuses if status.problem],
    }


def _as_shown(source: SourceStatus, status: WorkspaceStatus) -> dict[str, Any]:
    shown = {**source_json(source), "workspace": status.workspace}
    if status.problem:
        shown |= {"state": SourceState.FAILED.value, "detail": status.problem}
    return shown
