"""Tools that say how the index stands against the files, and bring it up to date."""

import os
from collections import Counter
from functools import partial
from typing import Literal

from reef_lsp.engine import Json, Snapshot, Workspace
from reef_lsp.files import disk
from reef_lsp.files.paths import is_within
from reef_lsp.index.extract import has_facts
from reef_lsp.index.json import ROUTES_AND_TABLES, index_json
from reef_lsp.index.status import FileChange, IndexStatus
from reef_lsp.model.finding import Freshness
from reef_lsp.model.index.fact import KnownSchema
from reef_lsp.tools.index_reading import index_of, index_snapshot
from reef_lsp.tools.tool import (
    AnyTool,
    Arguments,
    Reading,
    SnapshotTool,
    Tool,
    workspace_paths,
)


class WorkingTreeOverlay(Reading, frozen=True, kw_only=True):
    files: tuple[str, ...] = ()


class ProjectIndexRefresh(Arguments, frozen=True, kw_only=True):
    mode: Literal["if_stale", "force"] = "if_stale"
    files: tuple[str, ...] = ()


def refreshed_json(workspace: Workspace, paths: list[str] | None = None, *, force: bool) -> Json:
    """Refresh, and say what that did. The counts are of the files as it first saw them."""
    with workspace.saved_files() as tree:
        done = index_of(workspace).refresh(tree, paths, force=force)
    counts = {"refreshed": done.read, "removed": done.removed, "contradicted": done.contradicted}
    with index_of(workspace).snapshot(tree, paths) as indexed:
        return counts | index_json(indexed)


def _overlay(snapshot: Snapshot, asked: WorkingTreeOverlay) -> Json:
    named, tree = workspace_paths(snapshot, asked.files), snapshot.tree
    status = index_of(snapshot).status(tree, named)
    if named is None:
        paths = sorted({*status.dirty, *tree.buffers})
    else:
        paths = list(dict.fromkeys(p for each in named for p in _files_meant(status, each)))
    return asked.page("files", paths, partial(_file_json, status))


def _files_meant(status: IndexStatus, path: str) -> list[str]:
    if not os.path.isdir(status.tree.file(path)):
        return [path]
    return sorted(p for p in {*status.tree.paths, *status.entries} if is_within(p, [path]))


def _file_json(status: IndexStatus, path: str) -> Json:
    tree, entry = status.tree, status.entries.get(path)
    is_buffer = tree.is_buffer(path)
    exists = is_buffer or os.path.lexists(tree.file(path))
    size = digest = problem = None
    if is_buffer:
        size, digest = len(tree.data(path) or b""), tree.digest(path)
    elif tree.is_inside(path):
        stamp = disk.stamp_of(tree.file(path))
        size, digest, problem = stamp and stamp[0], tree.digest(path), tree.problem(path)
    elif exists:
        problem = "it is not a file inside the workspace"
    if is_buffer:
        state = "unsaved"
    else:
        state = status.dirty.get(path) or ("unchanged" if entry else "not_indexed")
    return {
        "subjectId": path,
        "exists": exists,
        "size": size,
        "hash": digest,
        "indexedHash": entry and entry.digest,
        "state": state,
        "freshness": Freshness.LIVE,
        "problem": problem,
    }


def _status(snapshot: Snapshot, asked: Reading) -> Json:
    with index_snapshot(snapshot, asked) as indexed:
        status, database = indexed.status, indexed.database
        change = Counter(status.dirty.values())
        files = [
            *({"subjectId": path, "state": state} for path, state in status.dirty.items()),
            *({"subjectId": p, "state": "skipped", "reason": r} for p, r in indexed.gaps.items()),
        ]
        return {
            **index_json(indexed, ROUTES_AND_TABLES),
            **{each.value: change[each] for each in FileChange},
            "searchOnly": indexed.derived("search only", partial(_search_only, status)),
            "unsaved": len(indexed.live.keys() & set(status.tree.buffers)),
            "indexedAt": max((entry.indexed_at for entry in status.entries.values()), default=None),
            "databaseReadAt": database and database.indexed_at,
            **asked.page("files", files, dict),
        }


def _search_only(status: IndexStatus) -> int:
    return sum(not (has_facts(path) or path in status.migrations) for path in status.entries)


def _refresh(workspace: Workspace, asked: ProjectIndexRefresh) -> Json:
    paths = workspace_paths(workspace, asked.files)
    return refreshed_json(workspace, paths, force=asked.mode == "force")


def _refresh_database(workspace: Workspace, _asked: Arguments) -> Json:
    index, tree = index_of(workspace), workspace.snapshot().disk
    index.refresh(tree)  # the code too, for where it uses each table
    live = index.refresh_database(workspace.root)
    with index.snapshot(tree) as indexed:
        folded = indexed.migrations[0]
        files, tables = indexed.project.files, indexed.tables
        return {
            **_counts(live or folded),
            "usages": sum(len(tables.uses(path)) for path in files),
            "models": sum(len(facts.models) for facts in files.values()),
            "migrations": {"files": len(indexed.status.migrations)} | _counts(folded),
            "database": live and _counts(live) | {"problems": dict(live.schema.problems)},
            "index": index_json(indexed, ROUTES_AND_TABLES),
        }


def _counts(known: KnownSchema | None) -> Json:
    tables = known.schema.tables if known else ()
    return {
        "tables": len(tables),
        "columns": sum(len(table.columns) for table in tables),
        "indexes": sum(len(table.indexes) for table in tables),
        "foreignKeys": sum(len(table.foreign_keys) for table in tables),
        "policies": sum(len(table.policies) for table in tables),
        "functions": len(known.schema.functions) if known else 0,
    }


TOOLS: list[AnyTool] = [
    SnapshotTool(
        "working_tree_overlay",
        "Existence, size and hash of files as they are now, without parsing. Default: dirty ones.",
        WorkingTreeOverlay,
        _overlay,
    ),
    SnapshotTool(
        "project_index_status",
        "How many files are indexed, and which are dirty (changed, new, deleted) or skipped.",
        Reading,
        _status,
    ),
    Tool(
        "project_index_refresh",
        "Read the facts of dirty files again, or with `force` of all.",
        ProjectIndexRefresh,
        _refresh,
    ),
    Tool(
        "db_reef_refresh",
        "Read the schema from SQL migrations, and from the database that the environment names.",
        Arguments,
        _refresh_database,
    ),
]
