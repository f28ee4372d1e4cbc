"""Each source's last run, and which files its runs have covered."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import msgspec
from peewee import SQL

from reef_lsp.model.run import SourceKey
from reef_lsp.model.source import Coverage, LastRun
from reef_lsp.store.database import Database
from reef_lsp.store.schema import CoverageRow, SourceRow

_encode = msgspec.json.encode


class Results:
    """Call the methods that write inside `Store.writing()`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def last_runs(self) -> dict[SourceKey, LastRun | None]:
        """None for a source that was forgotten."""
        row = SourceRow
        rows = self._database.rows(row.select(row.source, row.imported, row.category, row.last_run))
        runs = decoded(self._database, (r[3] or b"null" for r in rows), LastRun | None)
        return {SourceKey(r[0], bool(r[1]), r[2]): run for r, run in zip(rows, runs, strict=True)}

    def coverage(self, source_key: SourceKey) -> dict[str, Coverage]:
        query = CoverageRow.select(CoverageRow.path, CoverageRow.body)
        mine = CoverageRow.source_key == id_of(self._database, source_key)
        rows = self._database.rows(query.where(mine))
        bodies = decoded(self._database, (body for _, body in rows), Coverage)
        return {path: body for (path, _), body in zip(rows, bodies, strict=True)}

    def set_last_run(self, source_key: SourceKey, run: LastRun | None) -> None:
        row = SourceRow
        key = {
            row.source: source_key.source,
            row.imported: source_key.imported,
            row.category: source_key.category,
        }
        self._database.execute(row.insert(key).on_conflict_ignore())
        update = row.update(last_run=run and _encode(run))
        self._database.execute(update.where(row.id == id_of(self._database, source_key)))

    def set_coverage(
        self, source_key: SourceKey, files: Mapping[str, Coverage], gone: Collection[str]
    ) -> None:
        number = id_of(self._database, source_key)
        self._database.replace_all(CoverageRow, ((number, p, _encode(c)) for p, c in files.items()))
        mine = (CoverageRow.source_key == number) & among(CoverageRow.path, gone)
        self._database.execute(CoverageRow.delete().where(mine))


def id_of(database: Database, source_key: SourceKey) -> int:
    row = SourceRow
    query = row.select(row.id).where(
        row.source == source_key.source,
        row.imported == source_key.imported,
        row.category == source_key.category,
    )
    return next((int(number) for (number,) in database.rows(query)), -1)


def decoded(database: Database, blobs: Iterable[bytes], kind: Any) -> list[Any]:
    try:
        return list(map(msgspec.json.Decoder(kind).decode, blobs))
    except (msgspec.DecodeError, UnicodeError, TypeError) as error:
        raise database.damage(error) from error


def among(column: Any, values: Collection[str]) -> Any:
    """As one variable: SQLite limits their number, and peewee is slow to write many."""
    return column.in_(SQL("(SELECT value FROM json_each(?))", [_encode(list(values)).decode()]))
