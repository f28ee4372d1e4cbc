"""Tools that read facts."""

from functools import partial

from reef_lsp.engine import Json, Snapshot
from reef_lsp.index import reading
from reef_lsp.index.json import ROUTES_AND_TABLES, fact_json, index_json
from reef_lsp.index.project.unread import ROUTES, TABLES
from reef_lsp.index.rows import CODE_KINDS, SCHEMA_KINDS
from reef_lsp.index.snapshot import IndexSnapshot
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Freshness
from reef_lsp.model.index.fact import FactSource
from reef_lsp.settings.reading import nearest
from reef_lsp.tools import indexing, inspecting
from reef_lsp.tools.index_reading import allowed, index_of, index_snapshot
from reef_lsp.tools.masked import masked
from reef_lsp.tools.references import FIND_REFERENCES
from reef_lsp.tools.tool import (
    AnyTool,
    Reading,
    SnapshotTool,
    workspace_path,
)

_KINDS = (*CODE_KINDS, *SCHEMA_KINDS)


class ProjectFacts(Reading, frozen=True, kw_only=True):
    kind: str | None = None
    source: FactSource | None = None


class FileFacts(ProjectFacts, frozen=True, kw_only=True):
    file_path: str


def _facts(snapshot: Snapshot, asked: ProjectFacts) -> Json:
    kind = asked.kind
    if kind is not None and kind not in _KINDS:
        raise ReefError(f"there is no kind of fact called `{kind}`", nearest(kind, _KINDS))
    paths = [workspace_path(snapshot, asked.file_path)] if isinstance(asked, FileFacts) else None
    is_live, problem = (False, None) if paths else _read_database_again(snapshot, asked)
    with index_snapshot(snapshot, asked, paths) as indexed:
        facts = reading.current(indexed, kind, paths)
        if is_live:
            facts = [
                reading.relabelled(fact, Freshness.LIVE)
                if fact.provenance.source is FactSource.DATABASE
                else fact
                for fact in facts
            ]
        if old := allowed(asked, reading.old(indexed, kind, paths), is_named=bool(paths)):
            facts = facts + old
        if asked.source:
            facts = [fact for fact in facts if fact.provenance.source is asked.source]
        page = asked.page("facts", facts, partial(fact_json, indexed))
        return page | {"index": _index(indexed, kind, paths[0] if paths else None, problem)}


def _read_database_again(snapshot: Snapshot, asked: ProjectFacts) -> tuple[bool, str | None]:
    """Only one that `db_reef_refresh` has read before: no reader is the first to connect."""
    is_wanted = asked.kind not in CODE_KINDS and asked.source in (None, FactSource.DATABASE)
    if not asked.requires_fresh or not is_wanted:
        return False, None
    try:
        index = index_of(snapshot)
        return bool(index.live_schema() and index.refresh_database(snapshot.root)), None
    except ReefError as error:
        return False, f"The live database was not read again: {error.cause}."


def _index(indexed: IndexSnapshot, kind: str | None, path: str | None, problem: str | None) -> Json:
    about = [ROUTES] if kind == "route" else [TABLES] if str(kind).startswith("db_") else []
    index = index_json(indexed, about if kind else ROUTES_AND_TABLES)
    notes = (path and inspecting.why_no_facts(indexed, path), index["warning"], problem)
    return index | {"warning": " ".join(filter(None, notes)) or None}


FILE_FACTS = SnapshotTool(
    "file_facts",
    "Facts in one file or folder, each with its freshness. Kinds as in project_facts.",
    FileFacts,
    masked(_facts),
)
PROJECT_FACTS = SnapshotTool(
    "project_facts",
    f"Facts in the workspace. `index` says what may be missing. Kinds: {', '.join(_KINDS)}.",
    ProjectFacts,
    masked(_facts),
)
TOOLS: list[AnyTool] = [
    FILE_FACTS,
    PROJECT_FACTS,
    FIND_REFERENCES,
    *inspecting.TOOLS,
    *indexing.TOOLS,
]
