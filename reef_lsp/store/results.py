"""What each source last said about each file."""

import contextlib
import zlib
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Self

import msgspec
from msgspec import Struct
from peewee import SQL, fn

from reef_lsp.model.anchor import Anchor
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import AnchoredReport, Fingerprint, HasAnchor, StoredFinding
from reef_lsp.model.report import Report
from reef_lsp.model.run import SourceKey
from reef_lsp.model.source import Coverage, LastRun
from reef_lsp.store.database import Database
from reef_lsp.store.schema import AnchorsRow, CoverageRow, FindingRow, SourceRow, TextRow

RESOLVED_PER_FILE = 200
_TEXTS_KEPT = 32
_encode = msgspec.json.encode


class Seen(Struct, frozen=True, omit_defaults=True, gc=False):
    """An `AnchoredReport` as it is stored. Only a resolved one has its anchor with it."""

    report: Report
    snippet: str = ""
    digest: str = ""
    key: str = ""
    version: str = ""
    type_checker: bool = False
    anchor: Anchor | None = None
    match_id: str = ""

    @classmethod
    def with_anchor(cls, it: AnchoredReport) -> Self:
        return cls(
            it.report, it.snippet, it.digest, it.key, it.version, False, it.anchor, it.match_id
        )


class Row(Struct, frozen=True, gc=False):
    id: str
    seen: Seen
    created_at: str
    last_seen_at: str
    resolved_at: str | None = None

    def finding(self, fingerprint: HasAnchor) -> StoredFinding:
        it = self.seen
        anchored = AnchoredReport(it.report, fingerprint, it.snippet, it.digest, it.key, it.version)
        return StoredFinding(
            self.id, anchored, self.created_at, self.last_seen_at, self.resolved_at
        )


class FileVersion(NamedTuple):
    """A file as a source saw it, and the anchors of its findings there if they are made."""

    source: str
    path: str
    digest: str
    deflated: bytes | None
    anchors: bytes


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

    def unresolved(self, source_key: SourceKey, paths: Collection[str] | None = None) -> list[Row]:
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
        rows = self._findings(source_key, condition, FindingRow.id, ids)
        return [
            row.finding(Fingerprint(anchor, row.seen.match_id))
            for row in rows
            if (anchor := row.seen.anchor)
        ]

    def has_resolved(self, source_key: SourceKey) -> bool:
        mine = (FindingRow.source_key == self._id(source_key)) & (FindingRow.resolved_at > "")
        return bool(self._database.rows(FindingRow.select(FindingRow.id).where(mine).limit(1)))

    def deflated_texts(self, digests: Collection[str]) -> dict[str, bytes]:
        query = TextRow.select(TextRow.digest, TextRow.deflated)
        rows = self._database.rows(query.where(_among(TextRow.digest, digests)))
        return {digest: data for digest, data in rows if isinstance(data, bytes)}

    def anchors(self, source: str, paths: Collection[str] | None) -> dict[tuple[str, str], bytes]:
        """By path and digest."""
        row = AnchorsRow
        query = row.select(row.path, row.digest, row.anchors).where(row.source == source)
        rows = self._database.rows(query if paths is None else query.where(_among(row.path, paths)))
        return {(path, digest): data for path, digest, data in rows if isinstance(data, bytes)}

    def cache_anchors(self, files: Iterable[FileVersion]) -> None:
        """Best effort, at any time. A store that was only for a moment may be gone by now."""
        database = self._database
        if database.file.exists():
            with contextlib.suppress(ReefError), database.without_waiting(), database.writing():
                self._set_anchors(files)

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

    def set_findings(self, source_key: SourceKey, findings: Iterable[Row]) -> None:
        number = self._id(source_key)
        rows = (
            (
                f.id,
                number,
                f.seen.report.path,
                f.seen.digest,
                f.seen.anchor.code if f.seen.anchor else "",
                f.created_at,
                f.last_seen_at,
                f.resolved_at,
                _encode(f.seen),
            )
            for f in findings
        )
        self._database.replace_all(FindingRow, rows)

    def see_again(self, source_key: SourceKey, paths: Collection[str], now: str) -> None:
        """For files whose findings are all just as they were."""
        row = FindingRow
        mine = (row.source_key == self._id(source_key)) & row.resolved_at.is_null()
        self._database.execute(row.update(last_seen_at=now).where(mine & _among(row.path, paths)))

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

    def keep_files(self, files: Collection[FileVersion]) -> None:
        """Add these texts and anchors, and drop those that no unresolved finding needs."""
        self._database.replace_all(TextRow, ((f.digest, f.deflated) for f in files if f.deflated))
        self._set_anchors(files)
        needed = FindingRow.select(FindingRow.digest).where(FindingRow.resolved_at.is_null())
        for table in (TextRow, AnchorsRow):
            self._database.execute(table.delete().where(table.digest.not_in(needed)))

    def _set_anchors(self, files: Iterable[FileVersion]) -> None:
        rows = ((f.source, f.path, f.digest, f.anchors) for f in files if f.anchors)
        self._database.replace_all(AnchorsRow, rows)

    def _findings(
        self, source_key: SourceKey, condition: Any, column: Any, values: Collection[str] | None
    ) -> list[Row]:
        row = FindingRow
        query = row.select(row.id, row.anchored, row.created_at, row.last_seen_at, row.resolved_at)
        query = query.where((row.source_key == self._id(source_key)) & condition)
        rows = self._database.rows(query if values is None else query.where(_among(column, values)))
        seen = self._decoded((found[1] for found in rows), Seen)
        return [Row(r[0], s, r[2], r[3], r[4]) for r, s in zip(rows, seen, strict=True)]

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
