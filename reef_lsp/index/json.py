"""Facts and the index's state as JSON. Add to these names, never rename or remove."""

from collections import Counter
from collections.abc import Collection
from itertools import islice

from reef_lsp.engine.json import Json
from reef_lsp.index import reading, rows
from reef_lsp.index.project.unread import ROUTES, TABLES, Unread, unread_frameworks
from reef_lsp.index.project.wiring import Served
from reef_lsp.index.snapshot import IndexSnapshot
from reef_lsp.index.status import FileChange
from reef_lsp.model.errors import counted
from reef_lsp.model.finding import Freshness
from reef_lsp.model.index.fact import Fact, FactSource

ROUTES_AND_TABLES = (ROUTES, TABLES)
_NAMED = 20  # `project_index_status` names all


def fact_json(indexed: IndexSnapshot, fact: Fact) -> Json:
    origin = fact.provenance
    return {
        "factId": rows.fact_id(fact),
        "subjectKind": "database" if origin.source is FactSource.DATABASE else "file",
        "subjectId": fact.subject,
        "kind": fact.kind,
        "value": value_json(indexed, fact),
        "sourceTool": origin.source,
        "indexedAt": origin.indexed_at,
        "fileHash": origin.file_hash,
        "freshness": origin.freshness,
    }


def value_json(indexed: IndexSnapshot, fact: Fact) -> Json:
    """With what other files add, which is worked out on each read and is no part of the fact."""
    if fact.kind == "imports":
        return fact.value | {"resolved": _resolved(indexed, fact)}
    if places := reading.served(indexed, fact):
        return fact.value | {"served": [_served_json(indexed.unfiltered, fact, p) for p in places]}
    return fact.value


def _served_json(indexed: IndexSnapshot, fact: Fact, served: Served) -> Json:
    labels = set(map(indexed.freshness, (fact.subject, *served.files)))
    worst = next(each for each in (Freshness.STALE, Freshness.LIVE, *labels) if each in labels)
    route = served.route
    doubt = {"partial": True} if route.may_have_middleware else {}
    return {
        "path": route.path,
        "guards": route.guards,
        "files": served.files,
        "freshness": worst,
    } | doubt


def index_json(
    indexed: IndexSnapshot, about: Collection[str] = (), *, named: int | None = _NAMED
) -> Json:
    """What an answer may be missing. It comes with every answer, as an empty one needs it most.

    `about` says whether the answer is about routes, tables, or both.
    """
    status, gaps = indexed.status, indexed.gaps
    change = Counter(status.dirty.values())
    is_unfolded = status.selection is None or any(map(status.covers, status.migrations))
    is_unfolded &= indexed.migrations[1] is Freshness.STALE
    warnings = []
    if unseen := len(status.dirty.keys() - indexed.live.keys()):
        warnings.append(f"{counted(unseen, 'file')} changed, new or deleted since the last index")
    elif is_unfolded:
        warnings.append("the migrations have changed since the last index")
    if gaps:
        warnings.append(f"{counted(len(gaps), 'file')} skipped or only partly read")
    if status.selection is None and indexed.database and indexed.database.schema.problems:
        warnings.append("the live database was only partly read")
    unread = [each for each in _unread(indexed) if each.what in about] if about else []
    warnings += (f"Reef does not read the {each.what} of {each.name}" for each in unread)
    warning = f"This may be incomplete: {'; '.join(warnings)}." if warnings else ""
    is_behind = bool(status.dirty) or is_unfolded
    if is_behind:
        warning += " Run `reef index`, or ask with `require_fresh`."
    return {
        "state": "fresh" if not is_behind else "stale" if status.entries else "never_indexed",
        "indexed": len(status.entries),
        "dirty": len(status.dirty),
        "neverIndexed": change[FileChange.NEW],
        "skipped": len(gaps),
        "skippedFiles": [{"subjectId": p, "reason": why} for p, why in islice(gaps.items(), named)],
        "warning": warning.strip() or None,
        **({"unreadFrameworks": list(map(_unread_json, unread))} if unread else {}),
    }


def _unread(indexed: IndexSnapshot) -> list[Unread]:
    return indexed.derived("unread", lambda: unread_frameworks(indexed.files(indexed.present)))


def _unread_json(unread: Unread) -> Json:
    return {"name": unread.name, "unread": unread.what, "subjectId": unread.path}


def _resolved(indexed: IndexSnapshot, fact: Fact) -> list[str]:
    """Against the files as they are now. An import that is gone loads nothing."""
    path = fact.subject
    if fact.provenance.freshness in (Freshness.CONTRADICTED, Freshness.HISTORICAL):
        return []
    facts = indexed.files([path])[path]
    for each, targets in zip(facts.imports, indexed.targets(path, facts), strict=True):
        if each.span.line == fact.value["line"] and rows.import_value(each) == fact.value:
            return list(targets)
    return []
