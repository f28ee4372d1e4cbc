"""Tools that say how current the results are, and bring them up to date."""

from reef_lsp.engine import (
    CheckRequest,
    CheckResult,
    Json,
    Snapshot,
    Workspace,
    source_json,
    verdict_json,
)
from reef_lsp.model.source import SourceState
from reef_lsp.tools.tool import Paged, Reading, Selection, SnapshotTool, Tool, workspace_paths
from reef_lsp.tools.whole_view import whole_view


class DiagnosticRefresh(Paged, frozen=True, kw_only=True):
    sources: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    force: bool = False  # has no effect: the analyzers always run


class VerificationState(Reading, frozen=True, kw_only=True):
    sources: tuple[str, ...] = ()
    files: tuple[str, ...] = ()

    def reads_findings(self) -> Selection:
        return Selection(self.files, self.sources)


def _refresh(workspace: Workspace, asked: DiagnosticRefresh) -> Json:
    result = workspace.check(CheckRequest(workspace_paths(workspace, asked.files), asked.sources))
    return asked.page("sources", result.sources, source_json) | verdict_json(result)


def _state(snapshot: Snapshot, asked: VerificationState) -> Json:
    request = CheckRequest(workspace_paths(snapshot, asked.files), asked.sources)
    view = None if asked.files else whole_view(snapshot)
    result = snapshot.check_result(request, has_run=asked.requires_fresh, view=view)
    return {
        **asked.page("sources", result.sources, source_json),
        "status": _freshness(result),
        "uncheckedFiles": result.unchecked_paths,
        **verdict_json(result),
    }


def _freshness(result: CheckResult) -> str:
    states = {status.state for status in result.sources if not status.is_idle}
    if SourceState.FAILED in states:
        return "failed"
    if SourceState.STALE in states:
        return "stale"
    return "fresh" if states == {SourceState.FRESH} and not result.unchecked_paths else "unknown"


DIAGNOSTIC_REFRESH = Tool(
    "diagnostic_refresh",
    "Run the analyzers, and give the verdict and the state of each source.",
    DiagnosticRefresh,
    _refresh,
)
VERIFICATION_STATE = SnapshotTool(
    "verification_state",
    "Would `reef check` pass on these files, and are the results current? Gives the reasons.",
    VerificationState,
    _state,
)
