"""Tools that say how current the results are, and bring them up to date."""

from collections.abc import Sequence

from reef_lsp.engine import wire
from reef_lsp.engine.standing import Standing
from reef_lsp.engine.view import View
from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.source import SourceState, SourceStatus
from reef_lsp.tools.tool import Paged, Reading, Tool, workspace_paths
from reef_lsp.tree.paths import is_within


class DiagnosticRefresh(Paged, frozen=True, kw_only=True):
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
    return asked.page("sources", statuses, wire.source_json)


def _state(workspace: Workspace, asked: VerificationState) -> wire.Json:
    paths = workspace_paths(workspace, asked.files)
    view = asked.view(workspace, paths, asked.sources)
    statuses = _chosen(view, asked.sources)
    standings = [s for s in view.scene.active if s.channel in {t.channel for t in statuses}]
    # One checked file must not vouch for another that was named beside it.
    unchecked = [path for path in paths or () if not _is_checked(view, standings, path)]
    states = {status.state for status in statuses if not status.is_idle}
    if SourceState.FAILED in states:
        overall = "failed"
    elif SourceState.STALE in states:
        overall = "stale"
    else:
        overall = "fresh" if states == {SourceState.FRESH} and not unchecked else "unknown"
    page = asked.page("sources", statuses, wire.source_json)
    return page | {"status": overall, "uncheckedFiles": unchecked}


def _is_checked(view: View, standings: Sequence[Standing], path: str) -> bool:
    tree = view.locator.tree
    inside = [path] if path in tree else [p for p in tree.paths if is_within(p, [path])]
    return any(view.locator.has_analyzed(s, each) for each in inside for s in standings)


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
