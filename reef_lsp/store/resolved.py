"""Findings that a run has resolved. They are history, and get their ids back if they return."""

from collections.abc import Collection
from typing import Any

import msgspec
from peewee import SQL, fn

from reef_lsp.model.finding import AnchoredReport, Fingerprint, StoredFinding
from reef_lsp.model.run import SourceKey
from reef_lsp.store.database import Database
from reef_lsp.store.flagged import Seen
from reef_lsp.store.results import among, decoded, id_of
from reef_lsp.store.schema import ResolvedRow

RESOLVED_PER_FILE = 200


class ResolvedFindings:
    """Call the methods that write inside `Store.writing()`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, source_key: SourceKey, code: Collection[str] | None = None) -> list[StoredFinding]:
        """All of them, or those whose reviewed code has one of the given digests."""
        row, mine = ResolvedRow, self._of(source_key)
        query = row.select(row.id, row.seen, row.created_at, row.last_seen_at, row.resolved_at)
        query = query.where(mine if code is None else mine & among(row.code_digest, code))
        rows = self._database.rows(query)
        seen = decoded(self._database, (found[1] for found in rows), Seen)
        return [
            StoredFinding(found[0], anchored, *found[2:])
            for found, it in zip(rows, seen, strict=True)
            if it.anchor and (fingerprint := Fingerprint(it.anchor, it.match_id))
            for anchored in [
                AnchoredReport(it.report, fingerprint, it.snippet, it.digest, it.key, it.version)
            ]
        ]

    def ids(self, source_key: SourceKey) -> set[str]:
        query = ResolvedRow.select(ResolvedRow.id).where(self._of(source_key))
        return {id_ for (id_,) in self._database.rows(query)}

    def has_any(self, source_key: SourceKey) -> bool:
        query = ResolvedRow.select(ResolvedRow.id).where(self._of(source_key))
        return bool(self._database.rows(query.limit(1)))

    def add(self, source_key: SourceKey, findings: Collection[StoredFinding], now: str) -> None:
        if not findings:
            return
        self._trim(source_key, {finding.anchored.report.path for finding in findings})
        number = id_of(self._database, source_key)
        rows = [
            (
                *(f.id, number, it.report.path, it.digest, it.anchor.code),
                *(f.created_at, f.last_seen_at, now, msgspec.json.encode(_seen(it))),
            )
            for f in findings
            for it in [f.anchored]
        ]
        self._database.replace_all(ResolvedRow, rows)

    def remove(self, ids: Collection[str]) -> None:
        self._database.execute(ResolvedRow.delete().where(among(ResolvedRow.id, ids)))

    def count(self, until: str | None) -> int:
        query = ResolvedRow.select(fn.COUNT(ResolvedRow.id)).where(_before(until))
        return int(self._database.rows(query)[0][0])

    def drop(self, until: str | None) -> None:
        self._database.execute(ResolvedRow.delete().where(_before(until)))

    def _trim(self, source_key: SourceKey, paths: Collection[str]) -> None:
        """Make room for more in these files. Those resolved together stay or go together."""
        row, rowid = ResolvedRow, SQL("rowid")
        place = fn.RANK().over(partition_by=[row.path], order_by=[row.resolved_at.desc()])
        mine = self._of(source_key) & among(row.path, paths)
        ranked = row.select(rowid.alias("number"), place.alias("place")).where(mine)
        surplus = ranked.select_from(ranked.c.number).where(ranked.c.place >= RESOLVED_PER_FILE)
        self._database.execute(row.delete().where(rowid.in_(surplus)))

    def _of(self, source_key: SourceKey) -> Any:
        return ResolvedRow.source_key == id_of(self._database, source_key)


def _seen(it: AnchoredReport) -> Seen:
    return Seen(it.report, it.snippet, it.digest, it.key, it.version, False, it.anchor, it.match_id)


def _before(until: str | None) -> Any:
    return ResolvedRow.resolved_at <= until if until else ResolvedRow.resolved_at.is_null(False)
