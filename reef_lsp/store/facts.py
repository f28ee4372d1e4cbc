"""The index: each file's facts and words, the schemas, and a bounded number of old facts."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec.structs import astuple
from peewee import SQL, chunked, fn

from reef_lsp.model.index.fact import Extracted, Fact, FactSource, IndexedFile, KnownSchema
from reef_lsp.store.database import Database
from reef_lsp.store.schema import (
    FactsRow,
    IndexedRow,
    IndexNoteRow,
    OccurrenceRow,
    OldFactsRow,
    WordsRow,
)

T = TypeVar("T")

OLD_VERSIONS_PER_SUBJECT = 5
OLD_VERSIONS = 2000
_AT_ONCE = 500  # SQLite limits the variables in one statement


class Facts:
    """Call the methods that write inside `Store.writing()`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def generation(self) -> bytes:
        """Differs after any write. It is no counter, as a store can be replaced by a new one."""
        return self._note("generation", bytes) or b""

    def entries(self, paths: Collection[str] | None = None) -> dict[str, IndexedFile]:
        row = IndexedRow
        query = row.select(
            row.path, row.digest, row.version, row.indexed_at, row.problem, row.length, row.id
        )
        return {found[0]: IndexedFile(*found) for found in self._among(query, row.path, paths)}

    def packed(self, ids: Collection[int]) -> dict[int, bytes]:
        return dict(self._among(FactsRow.select(FactsRow.id, FactsRow.facts), FactsRow.id, ids))

    def occurrences(self, word: str) -> list[tuple[int, str]]:
        """An entry's id and a field of `Words`, for each time that the word stands there."""
        row = OccurrenceRow
        # The word is a bound value and no MATCH expression, so it has no syntax.
        return self._database.rows(row.select(row.doc, row.col).where(row.term == word))

    def schema(self, source: FactSource) -> KnownSchema | None:
        return self._note(source, KnownSchema)

    def old(self, subjects: Collection[str] | None = None) -> list[Fact]:
        """For each subject, the newest first."""
        query = OldFactsRow.select(OldFactsRow.facts).order_by(OldFactsRow.id.desc())
        rows = self._among(query, OldFactsRow.subject, subjects)
        return [fact for (data,) in rows for fact in _unpacked(data, list[Fact]) or ()]

    def old_subjects(self) -> list[str]:
        query = OldFactsRow.select(OldFactsRow.subject).distinct()
        return [subject for (subject,) in self._database.rows(query)]

    def replace(self, outdated: Collection[IndexedFile], files: Sequence[Extracted]) -> None:
        """Drop some entries, and add others."""
        database = self._database
        for some in chunked([entry.id for entry in outdated], _AT_ONCE):
            for table, key in (
                (IndexedRow, IndexedRow.id),
                (FactsRow, FactsRow.id),
                (WordsRow, WordsRow.rowid),
            ):
                database.execute(table.delete().where(key.in_(some)))
        first = self._note("next id", int) or 1
        numbered = list(enumerate(files, first))
        database.replace_all(IndexedRow, ((n, *astuple(f.entry)[:-1]) for n, f in numbered))
        database.replace_all(FactsRow, ((n, file.facts) for n, file in numbered))
        database.replace_all(WordsRow, ((n, *astuple(file.words)) for n, file in numbered))
        self._set_notes({"next id": first + len(files)})

    def set_schema(self, source: FactSource, known: KnownSchema) -> None:
        self._set_notes({source.value: known})

    def retire(self, facts: Mapping[str, Sequence[Fact]]) -> None:
        """Keep old facts, by subject, and drop the oldest ones that are now too many."""
        if not facts:
            return
        row, database = OldFactsRow, self._database
        database.replace_all(row, ((None, s, msgspec.msgpack.encode(f)) for s, f in facts.items()))
        newest_first = row.select(row.id).order_by(row.id.desc())
        for subject in facts:
            surplus = newest_first.where(row.subject == subject).offset(OLD_VERSIONS_PER_SUBJECT)
            database.execute(row.delete().where(row.id.in_(surplus)))
        database.execute(row.delete().where(row.id.in_(newest_first.offset(OLD_VERSIONS))))
        self._set_notes({})

    def drop_old(self) -> int:
        """Returns how many versions of a subject went."""
        count = self.count_old()
        self._database.execute(OldFactsRow.delete())
        self._database.execute(SQL("INSERT INTO words (words) VALUES ('optimize')"))
        self._set_notes({})
        return count

    def count_old(self) -> int:
        ((count,),) = self._database.rows(OldFactsRow.select(fn.COUNT(OldFactsRow.id)))
        return int(count)

    def _among(self, query: Any, column: Any, values: Collection[Any] | None) -> list[Any]:
        if values is None:
            return self._database.rows(query)
        batches = (query.where(column.in_(some)) for some in chunked(values, _AT_ONCE))
        return [found for batch in batches for found in self._database.rows(batch)]

    def _note(self, name: str, kind: type[T]) -> T | None:
        query = IndexNoteRow.select(IndexNoteRow.value).where(IndexNoteRow.name == name)
        return next((_unpacked(data, kind) for (data,) in self._database.rows(query)), None)

    def _set_notes(self, notes: dict[str, object]) -> None:
        rows = (notes | {"generation": os.urandom(8)}).items()
        self._database.replace_all(IndexNoteRow, ((n, msgspec.msgpack.encode(v)) for n, v in rows))


def _unpacked(data: bytes, kind: type[T]) -> T | None:
    """None for what another release wrote in another shape: a refresh works it out again."""
    try:
        return msgspec.msgpack.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeError, TypeError):
        return None
