"""The facts in a picture, each labelled with how fresh it is."""

from collections.abc import Collection, Iterator

from msgspec.structs import replace

from reef_lsp.engine.index.picture import Picture
from reef_lsp.engine.index.refreshing import schema_facts
from reef_lsp.facts import rows
from reef_lsp.model.fact import Fact, FactSource
from reef_lsp.model.finding import Freshness
from reef_lsp.model.wiring import Served
from reef_lsp.tree.paths import is_within

Selection = Collection[str] | None
_PAST = (Freshness.CONTRADICTED, Freshness.HISTORICAL)


def current(picture: Picture, kind: str | None = None, selection: Selection = None) -> list[Fact]:
    """What the last reading of each file or database found. It may be stale."""
    if selection is None:
        return picture.derived(("facts", kind), lambda: _current(picture, kind, None))
    return _current(picture, kind, selection)


def old(picture: Picture, kind: str | None = None, selection: Selection = None) -> list[Fact]:
    """The contradicted and the historical ones, less any that have been found again."""
    if selection is None:
        return picture.derived(("old", kind), lambda: list(_old(picture, kind, None)))
    return list(_old(picture, kind, selection))


def of_schemas(picture: Picture) -> list[Fact]:
    """From migrations, then from the live database."""
    return picture.derived("schemas", lambda: _of_schemas(picture))


def with_id(picture: Picture, fact_id: str) -> list[Fact]:
    subjects = {*picture.entries, *picture.stored.old_subjects}
    paths = [each for each in subjects if fact_id.startswith(rows.subject_tag(each))]
    facts = [*_current(picture, None, paths), *of_schemas(picture), *_old(picture, None, paths)]
    return [fact for fact in facts if rows.fact_id(fact) == fact_id][:1]


def served(picture: Picture, fact: Fact) -> list[Served]:
    """A current route at each of its addresses; nothing if no other file has a part in it."""
    if fact.kind != "route" or fact.provenance.freshness in _PAST:
        return []

    def of_file() -> dict[str, list[Served]]:
        whole, path = picture.whole, fact.subject
        routes = whole.project.files[path].routes if path in whole.project.files else ()
        found = {repr(rows.route_value(r)): whole.wires.served(path, r) for r in routes}
        return {key: places for key, places in found.items() if any(p.files for p in places)}

    return picture.derived(("served", fact.subject), of_file).get(repr(fact.value), [])


def relabelled(fact: Fact, freshness: Freshness) -> Fact:
    return replace(fact, provenance=replace(fact.provenance, freshness=freshness))


def _current(picture: Picture, kind: str | None, selection: Selection) -> list[Fact]:
    facts = []
    if kind not in rows.SCHEMA_KINDS:
        paths = [path for path in picture.entries if is_within(path, selection)]
        for path, found in picture.files(paths).items():
            facts += rows.of_file(path, found, picture.provenance(path), kind)
    if kind not in rows.CODE_KINDS:
        facts += [
            fact
            for fact in of_schemas(picture)
            if kind in (None, fact.kind) and is_within(fact.subject, selection)
        ]
    return facts


def _of_schemas(picture: Picture) -> list[Fact]:
    known, freshness = picture.migrations

    def label(path: str | None) -> Freshness:
        return Freshness.HISTORICAL if path and picture.survey.is_gone(path) else freshness

    facts = schema_facts(FactSource.MIGRATIONS, known, label) if known else []
    if picture.database:
        # Nothing on this machine shows whether the database has changed since.
        facts += schema_facts(FactSource.DATABASE, picture.database, lambda _: Freshness.UNKNOWN)
    return facts


def _old(picture: Picture, kind: str | None, selection: Selection) -> Iterator[Fact]:
    stored = picture.stored
    subjects = [subject for subject in stored.old_subjects if is_within(subject, selection)]
    facts = [fact for fact in stored.old(subjects) if kind in (None, fact.kind)]
    if not facts:
        return
    seen = set(map(rows.fact_id, _current(picture, kind, {fact.subject for fact in facts})))
    for fact in facts:
        if (id_ := rows.fact_id(fact)) not in seen:
            seen.add(id_)
            is_back = fact.subject in picture.present
            yield relabelled(fact, Freshness.CONTRADICTED) if is_back else fact
