"""One workspace's store."""

import contextlib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TypeVar

import msgspec

from reef_lsp import __version__
from reef_lsp.model.ack import Ack
from reef_lsp.model.errors import ReefError
from reef_lsp.store.chain import Chain
from reef_lsp.store.database import Database
from reef_lsp.store.facts import Facts
from reef_lsp.store.results import Results
from reef_lsp.store.schema import CacheRow, ProposalRow

T = TypeVar("T")


class Store:
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "reef.db")
        self.results = Results(self._database)
        self.facts = Facts(self._database)
        self.chain = Chain(self._database)
        self.notices = self._database.notices
        self.writing = self._database.writing
        self.reading = self._database.reading
        self.size = self._database.size
        self.compact = self._database.compact
        self.close = self._database.close

    def revision(self) -> object:
        """Differs once any process has changed anything that a reader could see."""
        return self.chain.length(), self._database.rows(ProposalRow.select(ProposalRow.id))

    def proposals(self) -> list[Ack]:
        rows = self._database.rows(ProposalRow.select(ProposalRow.ack).order_by(ProposalRow.id))
        return [msgspec.json.decode(data, type=Ack) for (data,) in rows]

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
            with contextlib.suppress(msgspec.DecodeError):
                return msgspec.msgpack.decode(value, type=kind)
        return None

    def cache(self, name: str, key: str, value: object) -> None:
        """Best effort: a reader neither waits for the write lock nor fails for want of it."""
        row = name, f"{__version__} {key}", msgspec.msgpack.encode(value)
        with contextlib.suppress(ReefError), self._database.without_waiting(), self.writing():
            self._database.replace_all(CacheRow, [row])
