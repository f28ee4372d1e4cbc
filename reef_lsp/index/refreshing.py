"""Bring the store up to the files. All reading is done before the write lock is taken."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing

from msgspec import Struct

from reef_lsp.index import extracting, rows
from reef_lsp.index.file_facts import FileFacts
from reef_lsp.index.status import FileChange, IndexStatus
from reef_lsp.index.workers import extract_in_shares
from reef_lsp.model.finding import Freshness
from reef_lsp.model.index.fact import (
    Extracted,
    Fact,
    FactProvenance,
    FactSource,
    IndexedFile,
    KnownSchema,
)
from reef_lsp.store.store import Store

_FILES_PER_WRITE = 4000  # bounds the memory, and how long others wait for the lock


class Refreshed(Struct):
    read: int = 0
    removed: int = 0
    contradicted: int = 0


def refresh(store: Store, status: IndexStatus, *, force: bool = False) -> Refreshed:
    tree, done = status.tree, Refreshed()
    due = [
        path
        for path in (status.digests if force else status.dirty)
        if status.digests.get(path) and not tree.is_buffer(path)
    ]
    for start in range(0, len(due), _FILES_PER_WRITE):
        with closing(extract_in_shares(tree, due[start : start + _FILES_PER_WRITE])) as shares:
            for files in shares:
                _write(store, status, files, done)
    if gone := [path for path, change in status.dirty.items() if change is FileChange.DELETED]:
        _remove(store, status, gone, done)
    touches_schema = status.selection is None or any(map(status.covers, status.inputs.migrations))
    if (touches_schema or gone) and not any(map(tree.is_buffer, status.inputs.migrations)):
        is_folded = status.is_folded(store.facts.schema(FactSource.MIGRATIONS))
        if not is_folded or (force and status.migrations):
            known = extracting.fold_migrations(tree, status.migrations)
            done.contradicted += keep_schema(store, FactSource.MIGRATIONS, known)
    return done


def keep_schema(store: Store, source: FactSource, known: KnownSchema) -> int:
    """Returns how many older facts it contradicts."""
    with store.writing():
        lost = []
        if before := store.facts.schema(source):
            is_live = source is FactSource.DATABASE
            lost = _missing(
                schema_facts(
                    source,
                    before,
                    lambda path: (
                        Freshness.CONTRADICTED
                        if is_live or path in known.inputs
                        else Freshness.HISTORICAL
                    ),
                ),
                schema_facts(source, known, lambda _: Freshness.FRESH),
            )
        store.facts.set_schema(source, known)
        _retire(store, lost)
    return sum(fact.provenance.freshness is Freshness.CONTRADICTED for fact in lost)


def schema_facts(
    source: FactSource, known: KnownSchema, freshness: Callable[[str | None], Freshness]
) -> list[Fact]:
    return rows.of_schema(
        known.schema,
        lambda path: FactProvenance(
            source, known.indexed_at, known.inputs.get(path or ""), freshness(path)
        ),
    )


def _write(store: Store, status: IndexStatus, files: Sequence[Extracted], done: Refreshed) -> None:
    with store.writing():
        stored = store.facts.entries([file.entry.path for file in files])
        # Another process may have got there first, perhaps with a newer version of the file.
        files = [
            file
            for file in files
            for path in [file.entry.path]
            if stored.get(path) == status.entries.get(path) or status.tree.is_unchanged(path)
        ]
        replaced = [(stored[f.entry.path], f) for f in files if f.entry.path in stored]
        packed = store.facts.packed([entry.id for entry, _ in replaced])
        lost = [
            fact
            for entry, file in replaced
            if packed.get(entry.id) != file.facts
            for fact in _missing(
                _facts(entry, packed.get(entry.id, b""), Freshness.CONTRADICTED),
                _facts(file.entry, file.facts, Freshness.FRESH),
            )
        ]
        store.facts.replace([entry for entry, _ in replaced], files)
        _retire(store, lost)
    done.read += len(files)
    done.contradicted += len(lost)


def _remove(store: Store, status: IndexStatus, paths: Sequence[str], done: Refreshed) -> None:
    with store.writing():
        stored = store.facts.entries(paths)
        entries = [entry for path, entry in stored.items() if entry == status.entries[path]]
        packed = store.facts.packed([entry.id for entry in entries])
        store.facts.replace(entries, [])
        _retire(
            store,
            (f for e in entries for f in _facts(e, packed.get(e.id, b""), Freshness.HISTORICAL)),
        )
    done.removed += len(entries)


def _facts(entry: IndexedFile, packed: bytes, freshness: Freshness) -> list[Fact]:
    origin = FactProvenance(FactSource.CODE, entry.indexed_at, entry.digest, freshness)
    return rows.of_file(entry.path, extracting.unpack(packed) or FileFacts(), origin)


def _missing(before: Iterable[Fact], after: Iterable[Fact]) -> list[Fact]:
    found = set(map(rows.fact_id, after))
    return [fact for fact in before if rows.fact_id(fact) not in found]


def _retire(store: Store, facts: Iterable[Fact]) -> None:
    by_subject = defaultdict(list)
    for fact in facts:
        by_subject[fact.subject].append(fact)
    store.facts.retire(by_subject)
