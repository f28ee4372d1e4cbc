"""Everything that is left to do or to decide, in one list."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from reef_lsp.engine import (
    CheckRequest,
    Json,
    Snapshot,
    View,
    ack_status_json,
    finding_json,
    invalid_ack_json,
    source_json,
    verdict_json,
)
from reef_lsp.model.ack import AckState
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Severity
from reef_lsp.model.source import SourceState
from reef_lsp.tools.index_reading import index_of
from reef_lsp.tools.tool import FindingsReading, SnapshotTool
from reef_lsp.tools.whole_view import whole_view

# In the order of the list: what casts doubt on the rest comes first, and the long kinds last.
_KINDS = (
    "failed_run",
    "unchecked_source",
    "invalid_ack",
    "lapsed_ack",
    "proposal",
    "finding",
    "stale_facts",
)
_ACK_KINDS = {
    AckState.LAPSED: "lapsed_ack",
    AckState.EXPIRED: "lapsed_ack",
    AckState.PROPOSED: "proposal",
}
_NO_SOURCE = {
    "name": None,
    "detail": "no analyzer has anything to check here, so nothing is known to be clean",
    "remedy": "List one in .reef/config.toml, or ingest a SARIF log.",
}

_Shown = Callable[[], Json]  # only the loops of one page are ever turned into JSON
_Loop = tuple[str, _Shown]


def _open_loops(snapshot: Snapshot, asked: FindingsReading) -> Json:
    view = whole_view(snapshot)
    if asked.requires_fresh:
        index_of(snapshot).refresh(snapshot.disk)
    others = [*_sources(view), *_acks(view), *_facts(snapshot, view)]
    loops: dict[str, Sequence[Finding | _Shown]] = {
        kind: [shown for own, shown in others if own == kind] for kind in _KINDS
    }
    urgency = {severity: number for number, severity in enumerate(Severity)}
    loops["finding"] = sorted(view.select((), ()), key=lambda f: urgency[f.report.severity])
    in_order = [(kind, loop) for kind in _KINDS for loop in loops[kind]]
    return asked.page("loops", in_order, lambda pair: _loop_json(*pair)) | {
        "counts": {kind: len(own) for kind, own in loops.items()},
        "sources": list(map(source_json, view.sources)),
        **verdict_json(
            snapshot.check_result(CheckRequest(), has_run=asked.requires_fresh, view=view)
        ),
    }


def _sources(view: View) -> Iterator[_Loop]:
    if all(status.is_idle for status in view.sources):
        yield "unchecked_source", _NO_SOURCE.copy
    for status in view.sources:
        if not (status.is_current or status.is_idle) or status.stand_in:
            kind = "failed_run" if status.state is SourceState.FAILED else "unchecked_source"
            yield kind, partial(source_json, status)


def _acks(view: View) -> Iterator[_Loop]:
    for invalid in view.invalid:
        yield "invalid_ack", partial(invalid_ack_json, invalid)
    for status in view.acks:
        if kind := _ACK_KINDS.get(status.state):
            yield kind, partial(ack_status_json, status)


def _loop_json(kind: str, loop: Finding | _Shown) -> Json:
    return (finding_json(loop) if isinstance(loop, Finding) else loop()) | {"kind": kind}


def _facts(snapshot: Snapshot, view: View) -> Iterator[_Loop]:
    status = index_of(snapshot).status(view.tree)
    if status.entries:
        for path, change in status.dirty.items():
            yield "stale_facts", partial(_dirty_json, path, f"{change} since the last index")
    elif status.dirty:
        yield "stale_facts", partial(_dirty_json, ".", "nothing has been indexed yet")


def _dirty_json(path: str, detail: str) -> Json:
    return {
        "subjectId": path,
        "freshness": "stale",
        "detail": detail,
        "remedy": "Run `reef index`, or call project_index_refresh.",
    }


PROJECT_OPEN_LOOPS = SnapshotTool(
    "project_open_loops",
    "What is left to do: failed runs, unchecked sources, lapsed acks, proposals, unresolved "
    "findings and stale facts, in that order.",
    FindingsReading,
    _open_loops,
)
