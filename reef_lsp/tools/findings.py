"""Tools that read findings."""

from typing import Literal

from reef_lsp.engine import json
from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.finding import Freshness
from reef_lsp.tools.tool import Reading, Tool, workspace_path


class ProjectFindings(Reading, frozen=True, kw_only=True):
    status: Literal["open", "stale", "suppressed", "resolved", "all"] | None = None
    source: str | None = None
    code: str | None = None


class FileFindings(ProjectFindings, frozen=True, kw_only=True):
    file_path: str


def _findings(workspace: Workspace, asked: ProjectFindings) -> json.Json:
    paths = [workspace_path(workspace, asked.file_path)] if isinstance(asked, FileFindings) else []
    view = asked.view(workspace, paths or None)
    statuses, sources, codes = ([v] if v else [] for v in (asked.status, asked.source, asked.code))
    findings = json.selected(view, statuses, sources, codes)
    if asked.freshness_policy != "allow_stale" and asked.status != "resolved":
        findings = [f for f in findings if f.freshness is not Freshness.CONTRADICTED]
    # An empty list says nothing unless the sources are current, so they always come with it.
    page = asked.page("findings", findings, json.finding_json)
    page["sources"] = [json.source_json(status) for status in view.sources]
    slips = [f"there is no file {p}" for p in paths if not view.relocator.tree.exists(p)]
    slips += [
        f"there is no source called `{name}` here"
        for name in set(sources) - {status.name for status in view.sources}
    ]
    return page | {"notice": "; ".join(slips)} if slips else page


FILE_FINDINGS = Tool(
    "file_findings",
    "Findings in one file or folder; by default the open and stale ones.",
    FileFindings,
    _findings,
)
PROJECT_FINDINGS = Tool(
    "project_findings",
    "Findings in the workspace; by default the open and stale ones.",
    ProjectFindings,
    _findings,
)
