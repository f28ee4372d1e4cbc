"""Everything that is left to do or to decide, in one list."""

from collections.abc import Callable, Iterator
from functools import partial

from reef_lsp.engine import json
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.json import Json
from reef_lsp.engine.workspace import Workspace
from reef_lsp.index.index import Index
from reef_lsp.model.ack import AckState
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Severity
from reef_lsp.model.source import SourceState
from reef_lsp.tools.tool import Reading, Tool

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

_Loop = tuple[str, Callable[[], Json]]  # only the loops of one page are ever turned into JSON


def _open_loops(workspace: Workspace, asked: Reading) -> Json:
    view = asked.view(workspace)
    if asked.freshness_policy == "require_fresh":
        workspace.store.attached(Index).refresh(view.relocator.tree)
    loops = [*_sources(view), *_acks(view), *_findings(view), *_facts(workspace, view)]
    loops.sort(key=lambda loop: _KINDS.index(loop[0]))
    page = asked.page("loops", loops, lambda loop: loop[1]() | {"kind": loop[0]})
    return page | {
        "counts": {kind: sum(loop[0] == kind for loop in loops) for kind in _KINDS},
        "sources": list(map(json.source_json, view.sources)),
    }


def _sources(view: View) -> Iterator[_Loop]:
    if all(status.is_idle for status in view.sources):
        yield "unchecked_source", _NO_SOURCE.copy
    for status in view.sources:
        if not (status.is_current or status.is_idle) or status.stand_in:
            kind = "failed_run" if status.state is SourceState.FAILED else "unchecked_source"
            yield kind, partial(json.source_json, status)


def _acks(view: View) -> Iterator[_Loop]:
    for invalid in view.invalid:
        yield "invalid_ack", partial(json.invalid_ack_json, invalid)
    for status in view.acks:
        if kind := _ACK_KINDS.get(status.state):
            yield kind, partial(json.ack_status_json, status)


def _findings(view: View) -> Iterator[_Loop]:
    def urgency(finding: Finding) -> int:
        return list(Severity).index(finding.report.severity)

    for finding in sorted(json.selected(view, (), ()), key=urgency):
        yield "finding", partial(json.finding_json, finding)


def _facts(workspace: Workspace, view: View) -> Iterator[_Loop]:
    status = workspace.store.attached(Index).status(view.relocator.tree)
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


PROJECT_OPEN_LOOPS = Tool(
    "project_open_loops",
    "What is left to do: failed runs, unchecked sources, lapsed acks, proposals, unresolved "
    "findings and stale facts, in that order.",
    Reading,
    _open_loops,
)
