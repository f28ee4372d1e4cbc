"""What each source last said about each file."""

import zlib
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

import msgspec
from peewee import SQL, fn

from reef_lsp.model.finding import AnchoredReport, StoredFinding
from reef_lsp.model.run import SourceKey
from reef_lsp.model.source import Coverage, LastRun
from reef_lsp.store.database import Database
from reef_lsp.store.schema import CoverageRow, FindingRow, SourceRow, TextRow

RESOLVED_PER_FILE = 200
_TEXTS_KEPT = 32
_encode = msgspec.json.encode


class Results:
    """Call the methods that write inside `Store.writing()`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # A view that is a moment behind still needs a text that the newest run has just dropped.
        self.text = lru_cache(maxsize=_TEXTS_KEPT)(self._text)

    def last_runs(self) -> dict[SourceKey, LastRun | None]:
        """None for a source that was forgotten."""
        row = SourceRow
        rows = self._database.rows(row.select(row.source, row.imported, row.category, row.last_run))
        runs = self._decoded((r[3] or b"null" for r in rows), LastRun | None)
        return {SourceKey(r[0], bool(r[1]), r[2]): run for r, run in zip(rows, runs, strict=True)}

    def coverage(self, source_key: SourceKey) -> dict[str, Coverage]:
        query = CoverageRow.select(CoverageRow.path, CoverageRow.body)
        rows = self._database.rows(query.where(CoverageRow.source_key == self._id(source_key)))
        bodies = self._decoded((body for _, body in rows), Coverage)
        return {path: body for (path, _), body in zip(rows, bodies, strict=True)}

    def covered_paths(self, source_key: SourceKey) -> list[str]:
        query = CoverageRow.select(CoverageRow.path).where(
            CoverageRow.source_key == self._id(source_key)
        )
        return [path for (path,) in self._database.rows(query)]

    def unresolved(
        self, source_key: SourceKey, paths: Collection[str] | None = None
    ) -> list[StoredFinding]:
        condition = FindingRow.resolved_at.is_null()
        return self._findings(source_key, condition, FindingRow.path, paths)

    def unresolved_paths(self, source_key: SourceKey) -> list[str]:
        query = FindingRow.select(FindingRow.path).distinct()
        mine = (FindingRow.source_key == self._id(source_key)) & FindingRow.resolved_at.is_null()
        return [path for (path,) in self._database.rows(query.where(mine))]

    def resolved(
        self, source_key: SourceKey, code: Collection[str] | None = None
    ) -> list[StoredFinding]:
        """All of them, or those whose reviewed code has one of the given digests."""
        condition = FindingRow.resolved_at > ""
        ids = None
        if code is not None:
            query = FindingRow.select(FindingRow.id, FindingRow.code_digest)
            mine = (FindingRow.source_key == self._id(source_key)) & condition
            ids = [id_ for id_, digest in self._database.rows(query.where(mine)) if digest in code]
        return self._findings(source_key, condition, FindingRow.id, ids)

    def existing_ids(self, ids: Collection[str], *, unresolved: bool = False) -> set[str]:
        query = FindingRow.select(FindingRow.id)
        if unresolved:
            query = query.where(FindingRow.resolved_at.is_null())
        return {id_ for (id_,) in self._database.rows(query.where(_among(FindingRow.id, ids)))}

    def _text(self, digest: str) -> bytes | None:
        query = TextRow.select(TextRow.deflated).where(TextRow.digest == digest)
        for (deflated,) in self._database.rows(query):
            try:
                return zlib.decompress(deflated)
            except (zlib.error, TypeError):
                return None
        return None

    def set_last_run(self, source_key: SourceKey, run: LastRun | None) -> None:
        row = SourceRow
        key = {
            row.source: source_key.source,
            row.imported: source_key.imported,
            row.category: source_key.category,
        }
        self._database.execute(row.insert(key).on_conflict_ignore())
        update = row.update(last_run=run and _encode(run))
        self._database.execute(update.where(row.id == self._id(source_key)))

    def set_coverage(
        self, source_key: SourceKey, files: Mapping[str, Coverage], gone: Collection[str]
    ) -> None:
        number = self._id(source_key)
        self._database.replace_all(CoverageRow, ((number, p, _encode(c)) for p, c in files.items()))
        mine = (CoverageRow.source_key == number) & _among(CoverageRow.path, gone)
        self._database.execute(CoverageRow.delete().where(mine))

    def set_findings(self, source_key: SourceKey, findings: Iterable[StoredFinding]) -> None:
        number = self._id(source_key)
        rows = (
            (
                f.id,
                number,
                f.anchored.report.path,
                f.anchored.digest,
                f.anchored.anchor.code,
                f.created_at,
                f.last_seen_at,
                f.resolved_at,
                _encode(f.anchored),
            )
            for f in findings
        )
        self._database.replace_all(FindingRow, rows)

    def trim_resolved(self, source_key: SourceKey, paths: Collection[str]) -> None:
        """Make room for more in these files. Those resolved together stay or go together."""
        row, rowid = FindingRow, SQL("rowid")
        place = fn.RANK().over(partition_by=[row.path], order_by=[row.resolved_at.desc()])
        mine = (
            (row.source_key == self._id(source_key))
            & (row.resolved_at > "")
            & _among(row.path, paths)
        )
        ranked = row.select(rowid.alias("number"), place.alias("place")).where(mine)
        surplus = ranked.select_from(ranked.c.number).where(ranked.c.place >= RESOLVED_PER_FILE)
        self._database.execute(row.delete().where(rowid.in_(surplus)))

    def count_resolved(self, until: str | None) -> int:
        query = FindingRow.select(fn.COUNT(FindingRow.id)).where(_resolved(until))
        return int(self._database.rows(query)[0][0])

    def drop_resolved(self, until: str | None) -> None:
        self._database.execute(FindingRow.delete().where(_resolved(until)))

    def keep_texts(self, deflated: Mapping[str, bytes]) -> None:
        """Add texts by digest, and drop those that no unresolved finding needs."""
        self._database.replace_all(TextRow, deflated.items())
        needed = FindingRow.select(FindingRow.digest).where(FindingRow.resolved_at.is_null())
        self._database.execute(TextRow.delete().where(TextRow.digest.not_in(needed)))

    def _findings(
        self, source_key: SourceKey, condition: Any, column: Any, values: Collection[str] | None
    ) -> list[StoredFinding]:
        row = FindingRow
        query = row.select(row.id, row.anchored, row.created_at, row.last_seen_at, row.resolved_at)
        query = query.where((row.source_key == self._id(source_key)) & condition)
        rows = self._database.rows(query if values is None else query.where(_among(column, values)))
        anchored_reports = self._decoded((found[1] for found in rows), AnchoredReport)
        return [StoredFinding(r[0], s, *r[2:]) for r, s in zip(rows, anchored_reports, strict=True)]

    def _id(self, source_key: SourceKey) -> int:
        row = SourceRow
        query = row.select(row.id).where(
            row.source == source_key.source,
            row.imported == source_key.imported,
            row.category == source_key.category,
        )
        return next((int(number) for (number,) in self._database.rows(query)), -1)

    def _decoded(self, blobs: Iterable[bytes], kind: Any) -> list[Any]:
        try:
            return list(map(msgspec.json.Decoder(kind).decode, blobs))
        except (msgspec.DecodeError, UnicodeError, TypeError) as error:
            raise self._database.damage(error) from error


def _resolved(until: str | None) -> Any:
    return FindingRow.resolved_at <= until if until else FindingRow.resolved_at.is_null(False)


def _among(column: Any, values: Collection[str]) -> Any:
    """As one variable: SQLite limits their number, and peewee is slow to write many."""
    return column.in_(SQL("(SELECT value FROM json_each(?))", [_encode(list(values)).decode()]))


def deflate(data: bytes) -> bytes:
    """For `keep_texts`. It is apart so that no transaction has to wait for it."""
    return zlib.compress(data, 1)
