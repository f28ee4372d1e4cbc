"""Facts and the index's state as JSON. Add to these names, never rename or remove."""

from collections import Counter
from itertools import islice

from reef_lsp.engine.index import reading
from reef_lsp.engine.index.picture import Picture
from reef_lsp.engine.index.survey import Dirt
from reef_lsp.engine.wire import Json
from reef_lsp.facts import rows
from reef_lsp.model.errors import counted
from reef_lsp.model.fact import Fact, FactSource
from reef_lsp.model.finding import Freshness
from reef_lsp.model.wiring import Served

_NAMED = 20  # `project_index_status` names all


def fact_json(picture: Picture, fact: Fact) -> Json:
    origin = fact.provenance
    return {
        "factId": rows.fact_id(fact),
        "subjectKind": "database" if origin.source is FactSource.DATABASE else "file",
        "subjectId": fact.subject,
        "kind": fact.kind,
        "value": value_json(picture, fact),
        "sourceTool": origin.source,
        "indexedAt": origin.indexed_at,
        "fileHash": origin.file_hash,
        "freshness": origin.freshness,
    }


def value_json(picture: Picture, fact: Fact) -> Json:
    """With what other files add, which is worked out on each read and is no part of the fact."""
    if fact.kind == "imports":
        return fact.value | {"resolved": _resolved(picture, fact)}
    if places := reading.served(picture, fact):
        return fact.value | {"served": [_served_json(picture.whole, fact, p) for p in places]}
    return fact.value


def _served_json(picture: Picture, fact: Fact, served: Served) -> Json:
    labels = set(map(picture.freshness, (fact.subject, *served.files)))
    worst = next(each for each in (Freshness.STALE, Freshness.LIVE, *labels) if each in labels)
    route = served.route
    return {"path": route.path, "guards": route.guards, "files": served.files, "freshness": worst}


def index_json(picture: Picture, *, named: int | None = _NAMED) -> Json:
    """What an answer may be missing. It comes with every answer, as an empty one needs it most."""
    survey, gaps = picture.survey, picture.gaps
    dirt = Counter(survey.dirty.values())
    is_unfolded = survey.selection is None or any(map(survey.covers, survey.migrations))
    is_unfolded &= picture.migrations[1] is Freshness.STALE
    warnings = []
    if unseen := len(survey.dirty.keys() - picture.live.keys()):
        warnings.append(f"{counted(unseen, 'file')} changed, new or deleted since the last index")
    elif is_unfolded:
        warnings.append("the migrations have changed since the last index")
    if gaps:
        warnings.append(f"{counted(len(gaps), 'file')} skipped or only partly read")
    if survey.selection is None and picture.database and picture.database.schema.problems:
        warnings.append("the live database was only partly read")
    warning = f"This may be incomplete: {'; '.join(warnings)}." if warnings else ""
    is_behind = bool(survey.dirty) or is_unfolded
    if is_behind:
        warning += " Run `reef index`, or ask with `require_fresh`."
    return {
        "state": "fresh" if not is_behind else "stale" if survey.entries else "never_indexed",
        "indexed": len(survey.entries),
        "dirty": len(survey.dirty),
        "neverIndexed": dirt[Dirt.NEW],
        "skipped": len(gaps),
        "skippedFiles": [{"subjectId": p, "reason": why} for p, why in islice(gaps.items(), named)],
        "warning": warning.strip() or None,
    }


def _resolved(picture: Picture, fact: Fact) -> list[str]:
    """Against the files as they are now. An import that is gone loads nothing."""
    path = fact.subject
    if fact.provenance.freshness in (Freshness.CONTRADICTED, Freshness.HISTORICAL):
        return []
    facts = picture.files([path])[path]
    for each, targets in zip(facts.imports, picture.targets(path, facts), strict=True):
        if each.span.line == fact.value["line"] and rows.import_value(each) == fact.value:
            return list(targets)
    return []
