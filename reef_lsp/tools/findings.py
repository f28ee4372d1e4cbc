"""Tools that read findings."""

from typing import Literal

from reef_lsp.engine import (
    Json,
    Snapshot,
    finding_json,
    source_json,
)
from reef_lsp.model.finding import Freshness
from reef_lsp.tools.tool import (
    FindingsReading,
    Selection,
    SnapshotTool,
    workspace_path,
)
from reef_lsp.tools.whole_view import whole_view


class ProjectFindings(FindingsReading, frozen=True, kw_only=True):
    status: Literal["open", "stale", "suppressed", "resolved", "all"] | None = None
    source: str | None = None
    code: str | None = None


class FileFindings(ProjectFindings, frozen=True, kw_only=True):
    file_path: str

    def reads_findings(self) -> Selection:
        return Selection([self.file_path])


def _findings(snapshot: Snapshot, asked: ProjectFindings) -> Json:
    paths = [workspace_path(snapshot, asked.file_path)] if isinstance(asked, FileFindings) else []
    view = snapshot.view(paths) if paths else whole_view(snapshot)
    statuses, sources, codes = ([v] if v else [] for v in (asked.status, asked.source, asked.code))
    findings = view.select(statuses, sources, codes)
    if asked.freshness_policy != "allow_stale" and asked.status != "resolved":
        findings = [f for f in findings if f.freshness is not Freshness.CONTRADICTED]
    # An empty list says nothing unless the sources are current, so they always come with it.
    page = asked.page("findings", findings, finding_json)
    page["sources"] = [source_json(status) for status in view.sources]
    slips = [f"there is no file {p}" for p in paths if not view.tree.exists(p)]
    slips += [
        f"there is no source called `{name}` here"
        for name in set(sources) - {status.name for status in view.sources}
    ]
    return page | {"notice": "; ".join(slips)} if slips else page


FILE_FINDINGS = SnapshotTool(
    "file_findings",
    "Findings in one file or folder; by default the open and stale ones.",
    FileFindings,
    _findings,
)
PROJECT_FINDINGS = SnapshotTool(
    "project_findings",
    "Findings in the workspace; by default the open and stale ones.",
    ProjectFindings,
    _findings,
)
