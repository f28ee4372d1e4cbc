"""One workspace's store."""

import contextlib
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from reef_lsp import __version__
from reef_lsp.files.disk import digest_of
from reef_lsp.model.ack import Ack
from reef_lsp.model.errors import ReefError
from reef_lsp.store.chain import Chain
from reef_lsp.store.database import DamagedStore, Database
from reef_lsp.store.facts import Facts
from reef_lsp.store.flagged import FlaggedFiles
from reef_lsp.store.resolved import ResolvedFindings
from reef_lsp.store.results import Results
from reef_lsp.store.schema import CacheRow, ProposalRow

T = TypeVar("T")

_DIGEST_LENGTH = 32


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._database = Database(folder / "reef.db")
        self.results = Results(self._database)
        self.flagged = FlaggedFiles(self._database)
        self.resolved = ResolvedFindings(self._database)
        self.facts = Facts(self._database)
        self.chain = Chain(self._database)
        self.notices = self._database.notices
        self.writing = self._database.writing
        self.after_commit = self._database.after_commit
        self.after_rollback = self._database.after_rollback
        self.reading = self._database.reading
        self.size = self._database.size
        self.compact = self._database.compact
        self.close = self._database.close
        self._attached: dict[object, Any] = {}

    def attached(self, make: Callable[["Store"], T]) -> T:
        """The one `make(self)` of this store: where an optional layer keeps what it has read."""
        if make not in self._attached:
            self._attached.setdefault(make, make(self))
        attached: T = self._attached[make]
        return attached

    def revision(self) -> object:
        """Differs once any process has changed anything that a reader could see."""
        return self.chain.length(), self._database.rows(ProposalRow.select(ProposalRow.id))

    def proposals(self) -> list[Ack]:
        rows = self._database.rows(ProposalRow.select(ProposalRow.ack).order_by(ProposalRow.id))
        try:
            return [msgspec.json.decode(data, type=Ack) for (data,) in rows]
        except (msgspec.DecodeError, UnicodeError, TypeError) as error:
            raise self._database.damage(error) from error

    def add_proposals(self, acks: Iterable[Ack]) -> None:
        with self.writing():
            self._database.replace_all(ProposalRow, ((a.id, msgspec.json.encode(a)) for a in acks))

    def drop_proposals(self, ids: Collection[str]) -> None:
        with self.writing():
            for id_ in ids:
                self._database.execute(ProposalRow.delete().where(ProposalRow.id == id_))

    def cached(self, name: str, key: str, kind: type[T]) -> T | None:
        mine = (CacheRow.name == name) & (CacheRow.key == f"{__version__} {key}")
        for (value,) in self._database.rows(CacheRow.select(CacheRow.value).where(mine)):
            # SQLite does not notice a wrong byte, and one in a listing would hide a whole file.
            with contextlib.suppress(msgspec.DecodeError, TypeError):
                if digest_of(data := value[_DIGEST_LENGTH:]).encode() == value[:_DIGEST_LENGTH]:
                    return msgspec.msgpack.decode(data, type=kind)
        return None

    def cache(self, name: str, key: str, value: object) -> None:
        """Best effort: a reader neither waits for the write lock nor fails for want of it."""
        data = msgspec.msgpack.encode(value)
        row = name, f"{__version__} {key}", digest_of(data).encode() + data
        try:
            with self._database.without_waiting(), self.writing():
                self._database.replace_all(CacheRow, [row])
        except ReefError as error:
            if isinstance(error, DamagedStore):
                raise
