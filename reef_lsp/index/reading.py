"""The facts in a snapshot, each labelled with how fresh it is."""

from collections.abc import Collection, Iterator

from msgspec.structs import replace

from reef_lsp.files.paths import is_within, within
from reef_lsp.index import rows
from reef_lsp.index.file_facts import FileFacts
from reef_lsp.index.project.wiring import Served
from reef_lsp.index.refreshing import schema_facts
from reef_lsp.index.snapshot import IndexSnapshot
from reef_lsp.model.finding import Freshness
from reef_lsp.model.index.fact import Fact, FactSource

Selection = Collection[str] | None
_PAST = (Freshness.CONTRADICTED, Freshness.HISTORICAL)


def current(
    indexed: IndexSnapshot, kind: str | None = None, selection: Selection = None
) -> list[Fact]:
    """What the last reading of each file or database found. It may be stale."""
    if selection is None:
        return indexed.derived(("facts", kind), lambda: _current(indexed, kind, None))
    return _current(indexed, kind, selection)


def old(indexed: IndexSnapshot, kind: str | None = None, selection: Selection = None) -> list[Fact]:
    """The contradicted and the historical ones, less any that have been found again."""
    if selection is None:
        return indexed.derived(("old", kind), lambda: list(_old(indexed, kind, None)))
    return list(_old(indexed, kind, selection))


def of_schemas(indexed: IndexSnapshot) -> list[Fact]:
    """From migrations, then from the live database."""
    return indexed.derived("schemas", lambda: _of_schemas(indexed))


def with_id(indexed: IndexSnapshot, fact_id: str) -> list[Fact]:
    subjects = {*indexed.entries, *indexed.stored.old_subjects}
    paths = [each for each in subjects if fact_id.startswith(rows.subject_tag(each))]
    facts = [*_current(indexed, None, paths), *of_schemas(indexed), *_old(indexed, None, paths)]
    return [fact for fact in facts if rows.fact_id(fact) == fact_id][:1]


def served(indexed: IndexSnapshot, fact: Fact) -> list[Served]:
    """A current route at each of its addresses; nothing if that adds nothing to the fact."""
    if fact.kind != "route" or fact.provenance.freshness in _PAST:
        return []

    def of_file() -> dict[str, list[Served]]:
        unfiltered, path = indexed.unfiltered, fact.subject
        routes = unfiltered.project.files[path].routes if path in unfiltered.project.files else ()
        return {
            repr(rows.route_value(route)): places
            for route in routes
            for places in [unfiltered.wires.served(path, route)]
            if any(each.files or each.route.guards != route.guards for each in places)
        }

    return indexed.derived(("served", fact.subject), of_file).get(repr(fact.value), [])


def relabelled(fact: Fact, freshness: Freshness) -> Fact:
    return replace(fact, provenance=replace(fact.provenance, freshness=freshness))


def _current(indexed: IndexSnapshot, kind: str | None, selection: Selection) -> list[Fact]:
    facts = []
    if kind not in rows.SCHEMA_KINDS or kind == "db_table":
        paths = within(indexed.entries, selection)
        for path, found in indexed.files(paths).items():
            facts += _of_file(indexed, path, found, kind)
    if kind not in rows.CODE_KINDS:
        facts += [
            fact
            for fact in of_schemas(indexed)
            if kind in (None, fact.kind) and is_within(fact.subject, selection)
        ]
    return facts


def _of_file(indexed: IndexSnapshot, path: str, found: FileFacts, kind: str | None) -> list[Fact]:
    """A query's table is as its model defines it, and is stale if that file is."""
    origin, whole = indexed.provenance(path), indexed.unfiltered
    has_models = found.models or any(use.model for use in found.table_uses)
    if not (has_models and kind in (None, "db_usage", "db_table") and path in whole.project.files):
        return rows.of_file(path, found, origin, kind)
    uses, models = whole.tables.uses(path), whole.tables.unmigrated(found.models)
    return [
        relabelled(fact, Freshness.STALE)
        if where and whole.freshness(where) is Freshness.STALE
        else fact
        for fact in rows.of_file(path, replace(found, table_uses=uses, models=models), origin, kind)
        for where in [fact.value.get("definedIn")]
    ]


def _of_schemas(indexed: IndexSnapshot) -> list[Fact]:
    known, freshness = indexed.migrations

    def label(path: str | None) -> Freshness:
        return Freshness.HISTORICAL if path and indexed.status.is_gone(path) else freshness

    facts = schema_facts(FactSource.MIGRATIONS, known, label) if known else []
    if indexed.database:
        # Nothing on this machine shows whether the database has changed since.
        facts += schema_facts(FactSource.DATABASE, indexed.database, lambda _: Freshness.UNKNOWN)
    return facts


def _old(indexed: IndexSnapshot, kind: str | None, selection: Selection) -> Iterator[Fact]:
    stored = indexed.stored
    subjects = [subject for subject in stored.old_subjects if is_within(subject, selection)]
    facts = [fact for fact in stored.old(subjects) if kind in (None, fact.kind)]
    if not facts:
        return
    seen = set(map(rows.fact_id, _current(indexed, kind, {fact.subject for fact in facts})))
    for fact in facts:
        if (id_ := rows.fact_id(fact)) not in seen:
            seen.add(id_)
            is_back = fact.subject in indexed.present
            yield relabelled(fact, Freshness.CONTRADICTED) if is_back else fact
