"""Tools that search the index."""

from typing import Annotated

from msgspec import Meta

from reef_lsp.engine import ALL, Json, Snapshot, View, source_json
from reef_lsp.index.json import ROUTES_AND_TABLES, index_json, value_json
from reef_lsp.index.rows import fact_id
from reef_lsp.index.search import names
from reef_lsp.index.search.names import Fit, Wanted
from reef_lsp.index.search.query import RankedSearch
from reef_lsp.index.snapshot import IndexSnapshot, LiveReading
from reef_lsp.model.finding import Finding, Freshness
from reef_lsp.model.index.fact import Fact
from reef_lsp.model.report import Report
from reef_lsp.tools.index_reading import index_snapshot, question
from reef_lsp.tools.masked import masked
from reef_lsp.tools.tool import AnyTool, FindingsReading, Reading, SnapshotTool, workspace_paths
from reef_lsp.tools.whole_view import whole_view

_DEFINITIONS_SHOWN = 3


class ReefScout(Reading, frozen=True, kw_only=True):
    query: str
    focus_files: tuple[str, ...] = ()
    limit: Annotated[int, Meta(ge=1)] = 10


class CrossSearch(FindingsReading, frozen=True, kw_only=True):
    term: str
    limit: Annotated[int, Meta(ge=1)] = 50


def _scout(snapshot: Snapshot, asked: ReefScout) -> Json:
    query, focus = question(asked.query, "query"), workspace_paths(snapshot, asked.focus_files)
    with index_snapshot(snapshot, asked, live=LiveReading.NEW_FILES) as indexed:
        scout = RankedSearch(indexed, query, focus or ())

        def candidate_json(path: str) -> Json:
            best = scout.definitions(path)[:_DEFINITIONS_SHOWN]
            return {
                "subjectKind": "file",
                "subjectId": path,
                "score": round(scout.scores[path], 3),
                "why": scout.why(path),
                "symbols": [{"name": d.name, "kind": d.kind, "line": d.line} for d in best],
                "freshness": indexed.freshness(path),
            }

        page = asked.page("candidates", scout.ranked, candidate_json)
        return page | {"index": index_json(indexed)}


def _cross_search(snapshot: Snapshot, asked: CrossSearch) -> Json:
    wanted = Wanted(question(asked.term, "term"))
    view = _view(snapshot, asked, wanted)
    with_old = asked.freshness_policy == "allow_stale"
    found: list[tuple[Fit, Fact | Finding]] = [
        (fit, finding)
        for finding in (view.select([ALL], ()) if with_old else view.findings)
        if with_old or finding.freshness is not Freshness.CONTRADICTED
        if (fit := _fit(wanted, finding.report)) is not None
    ]
    with index_snapshot(snapshot, asked, live=LiveReading.NEW_FILES) as indexed:
        found[:0] = names.named(indexed, wanted, with_old=with_old)
        found.sort(key=lambda pair: pair[0])
        return asked.page("matches", found, lambda pair: _match_json(indexed, *pair)) | {
            "sources": list(map(source_json, snapshot.statuses())),
            "index": index_json(indexed, ROUTES_AND_TABLES),
        }


def _view(snapshot: Snapshot, asked: CrossSearch, wanted: Wanted) -> View:
    """Judging findings is slow, so only the files are looked at in which one fits."""
    if asked.freshness_policy == "allow_stale":
        return whole_view(snapshot)
    return snapshot.view(snapshot.paths_with(lambda report: _fit(wanted, report) is not None))


def _fit(wanted: Wanted, report: Report) -> Fit | None:
    if report.code.casefold() == wanted.text:
        return Fit.EXACT
    return wanted.fit_in_prose(f"{report.code} {report.message}")


def _match_json(indexed: IndexSnapshot, fit: Fit, found: Fact | Finding) -> Json:
    if isinstance(found, Fact):
        return {
            "kind": found.kind,
            "name": names.name_of(found),
            "subjectId": found.subject,
            "line": found.value.get("line"),
            "match": fit.name.lower(),
            "factId": fact_id(found),
            "value": value_json(indexed, found),
            "sourceTool": found.provenance.source,
            "freshness": found.provenance.freshness,
        }
    return {
        "kind": "finding",
        "name": found.report.code,
        "subjectId": found.report.path,
        "line": found.line,
        "match": fit.name.lower(),
        "findingId": found.id,
        "code": found.report.code,
        "message": found.report.message,
        "status": found.status,
        "sourceTool": found.source,
        "freshness": found.freshness,
    }


TOOLS: list[AnyTool] = [
    SnapshotTool(
        "reef_scout",
        "Where to look: files ranked for a question in plain words or for a name, each with why.",
        ReefScout,
        masked(_scout),
    ),
    SnapshotTool(
        "cross_search",
        "The symbols, routes, tables and findings that a term names.",
        CrossSearch,
        masked(_cross_search),
    ),
]
