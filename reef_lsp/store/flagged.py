"""Unresolved findings, a file at a time, with the text that they were found in."""

import contextlib
import zlib
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Self

import msgspec
from msgspec import Struct

from reef_lsp.model.anchor import Anchor
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report
from reef_lsp.model.run import SourceKey
from reef_lsp.store.database import Database
from reef_lsp.store.results import among, id_of
from reef_lsp.store.schema import FlaggedRow, TextRow

_TEXTS_KEPT = 32


class Seen(Struct, frozen=True, omit_defaults=True, gc=False):
    """An `AnchoredReport` as it is stored. Only a resolved one needs its digest and anchor."""

    report: Report
    snippet: str = ""
    digest: str = ""
    key: str = ""
    version: str = ""
    type_checker: bool = False
    anchor: Anchor | None = None
    match_id: str = ""


class PackedFinding(Struct, frozen=True, array_like=True, gc=False):
    seen: Seen
    created_at: str
    last_seen_at: str


_decode = msgspec.json.Decoder(list[PackedFinding]).decode


class FlaggedFile(NamedTuple):
    """One source's findings in one version of a file, still packed."""

    path: str
    digest: str
    seen_again_at: str
    ids: str
    entries: bytes

    @classmethod
    def of(cls, path: str, digest: str, entries: Mapping[str, PackedFinding]) -> Self:
        data = zlib.compress(msgspec.json.encode(list(entries.values())), 1)
        return cls(path, digest, "", " ".join(entries), data)


class FileVersion(NamedTuple):
    """A file as a source saw it, and the anchors of its findings there if they are made."""

    path: str
    digest: str
    deflated: bytes | None
    anchors: bytes


class FlaggedFiles:
    """Call the methods that write inside `Store.writing()`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # A view that is a moment behind still needs a text that the newest run has just dropped.
        self.text = lru_cache(maxsize=_TEXTS_KEPT)(self._text)

    def files(
        self, source_key: SourceKey, paths: Collection[str] | None = None
    ) -> list[FlaggedFile]:
        row = FlaggedRow
        query = row.select(
            row.path, row.digest, row.seen_again_at, row.ids, row.entries.cast("BLOB")
        )
        rows = self._database.rows(query.where(self._of(source_key, paths)))
        return list(map(FlaggedFile._make, rows))

    def entries(self, file: FlaggedFile) -> dict[str, PackedFinding]:
        """By id."""
        try:
            return dict(zip(file.ids.split(), _decode(zlib.decompress(file.entries)), strict=True))
        except (zlib.error, msgspec.DecodeError, ValueError, TypeError) as error:
            raise self._database.damage(error) from error

    def paths(self, source_key: SourceKey) -> list[str]:
        query = FlaggedRow.select(FlaggedRow.path).distinct().where(self._of(source_key))
        return [path for (path,) in self._database.rows(query)]

    def ids(self, source_key: SourceKey) -> set[str]:
        rows = self._database.rows(FlaggedRow.select(FlaggedRow.ids).where(self._of(source_key)))
        return {id_ for (ids,) in rows for id_ in str(ids).split()}

    def anchors(
        self, source_key: SourceKey, paths: Collection[str]
    ) -> dict[tuple[str, str], bytes]:
        """By path and digest."""
        row = FlaggedRow
        query = row.select(row.path, row.digest, row.anchors).where(self._of(source_key, paths))
        rows = self._database.rows(query)
        return {(path, digest): data for path, digest, data in rows if isinstance(data, bytes)}

    def deflated_texts(self, digests: Collection[str]) -> dict[str, bytes]:
        query = TextRow.select(TextRow.digest, TextRow.deflated)
        rows = self._database.rows(query.where(among(TextRow.digest, digests)))
        return {digest: data for digest, data in rows if isinstance(data, bytes)}

    def replace(
        self,
        source_key: SourceKey,
        paths: Collection[str],
        files: Iterable[FlaggedFile],
        versions: Collection[FileVersion],
    ) -> None:
        """All that is in `paths`, with `files`. Texts that no finding needs any more go."""
        database, number = self._database, id_of(self._database, source_key)
        made = {(each.path, each.digest): each.anchors for each in versions}
        database.execute(FlaggedRow.delete().where(self._of(source_key, paths)))
        database.replace_all(FlaggedRow, ((number, *f, made.get(f[:2], b"")) for f in files))
        database.replace_all(TextRow, ((v.digest, v.deflated) for v in versions if v.deflated))
        if paths:
            needed = FlaggedRow.select(FlaggedRow.digest)
            database.execute(TextRow.delete().where(TextRow.digest.not_in(needed)))

    def see_again(self, source_key: SourceKey, paths: Collection[str], now: str) -> None:
        """For files whose findings are all just as they were."""
        update = FlaggedRow.update(seen_again_at=now)
        self._database.execute(update.where(self._of(source_key, paths)))

    def cache_anchors(self, source_key: SourceKey, versions: Iterable[FileVersion]) -> None:
        """Best effort, at any time. A store that was only for a moment may be gone by now."""
        database, row = self._database, FlaggedRow
        if not database.file.exists():
            return
        with contextlib.suppress(ReefError), database.without_waiting(), database.writing():
            number = id_of(database, source_key)
            mine = (row.source_key == number) & (row.path == "") & (row.digest == "")
            values = ((each.anchors, number, each.path, each.digest) for each in versions)
            database.execute_for_each(row.update(anchors=b"").where(mine), values)

    def _text(self, digest: str) -> bytes | None:
        try:
            return zlib.decompress(self.deflated_texts([digest])[digest])
        except (KeyError, zlib.error):
            return None

    def _of(self, source_key: SourceKey, paths: Collection[str] | None = None) -> Any:
        mine = FlaggedRow.source_key == id_of(self._database, source_key)
        return mine if paths is None else mine & among(FlaggedRow.path, paths)
