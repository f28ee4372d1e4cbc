"""Tools that say how current the results are, and bring them up to date."""

from collections.abc import Sequence

from reef_lsp.engine import json
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.sources.results import SourceResults
from reef_lsp.engine.workspace import Workspace
from reef_lsp.files.paths import is_within
from reef_lsp.model.source import SourceState, SourceStatus
from reef_lsp.tools.tool import Paged, Reading, Tool, workspace_paths


class DiagnosticRefresh(Paged, frozen=True, kw_only=True):
    sources: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    force: bool = False


class VerificationState(Reading, frozen=True, kw_only=True):
    sources: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


def _refresh(workspace: Workspace, asked: DiagnosticRefresh) -> json.Json:
    paths = workspace_paths(workspace, asked.files)
    workspace.refresh(paths, asked.sources, force=asked.force)
    statuses = _chosen(workspace.view(paths, rescan=False), asked.sources)
    return asked.page("sources", statuses, json.source_json)


def _state(workspace: Workspace, asked: VerificationState) -> json.Json:
    paths = workspace_paths(workspace, asked.files)
    view = asked.view(workspace, paths, asked.sources)
    statuses = _chosen(view, asked.sources)
    sources = [s for s in view.snapshot.active if s.source_key in {t.source_key for t in statuses}]
    # One checked file must not vouch for another that was named beside it.
    unchecked = [path for path in paths or () if not _is_checked(view, sources, path)]
    states = {status.state for status in statuses if not status.is_idle}
    if SourceState.FAILED in states:
        overall = "failed"
    elif SourceState.STALE in states:
        overall = "stale"
    else:
        overall = "fresh" if states == {SourceState.FRESH} and not unchecked else "unknown"
    page = asked.page("sources", statuses, json.source_json)
    return page | {"status": overall, "uncheckedFiles": unchecked}


def _is_checked(view: View, sources: Sequence[SourceResults], path: str) -> bool:
    tree = view.relocator.tree
    inside = [path] if path in tree else [p for p in tree.paths if is_within(p, [path])]
    return any(view.relocator.has_analyzed(s, each) for each in inside for s in sources)


def _chosen(view: View, names: Sequence[str]) -> list[SourceStatus]:
    view.snapshot.require_sources(names)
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
