"""Tools that say how current the results are, and bring them up to date."""

from collections.abc import Sequence

from reef_lsp.engine import wire
from reef_lsp.engine.view import View
from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.source import SourceState, SourceStatus
from reef_lsp.tools.tool import Arguments, Reading, Tool, workspace_paths


class DiagnosticRefresh(Arguments, frozen=True, kw_only=True):
    sources: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    force: bool = False


class VerificationState(Reading, frozen=True, kw_only=True):
    sources: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


def _refresh(workspace: Workspace, asked: DiagnosticRefresh) -> wire.Json:
    paths = workspace_paths(workspace, asked.files)
    workspace.refresh(paths, asked.sources, force=asked.force)
    statuses = _chosen(workspace.view(paths, rescan=False), asked.sources)
    return {"sources": [wire.source_json(status) for status in statuses]}


def _state(workspace: Workspace, asked: VerificationState) -> wire.Json:
    statuses = _chosen(
        asked.view(workspace, workspace_paths(workspace, asked.files)), asked.sources
    )
    states = {status.state for status in statuses if not status.is_idle}
    if SourceState.FAILED in states:
        overall = "failed"
    elif SourceState.STALE in states:
        overall = "stale"
    else:
        overall = "fresh" if states == {SourceState.FRESH} else "unknown"
    return asked.page("sources", statuses, wire.source_json) | {"status": overall}


def _chosen(view: View, names: Sequence[str]) -> list[SourceStatus]:
    view.scene.require_sources(names)
    return [status for status in view.sources if not names or status.name in names]


DIAGNOSTIC_REFRESH = Tool(
    "diagnostic_refresh",
    "Run the analyzers whose results are stale, and say how each source stands.",
    DiagnosticRefresh,
    _refresh,
    read_only=False,
)
VERIFICATION_STATE = Tool(
    "verification_state",
    "Are the results current for these files? `fresh` means that an analyzer has checked them.",
    VerificationState,
    _state,
)
