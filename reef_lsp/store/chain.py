"""The workspace's evidence chain, and the checkpoint that follows its head."""

import contextlib
import re
from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct
from peewee import fn

from reef_lsp import evidence
from reef_lsp.model import clock
from reef_lsp.model.errors import ReefError
from reef_lsp.store.checkpoints import checkpoints_of
from reef_lsp.store.database import Database
from reef_lsp.store.schema import ChainRow

_HASH = re.compile("[0-9a-f]{64}")


class Anchoring(Struct, frozen=True):
    """How a chain stands against one checkpoint. With neither field, none was kept."""

    checkpoint: evidence.Checkpoint | None = None
    problem: str | None = None


class Chain:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.checkpoints = checkpoints_of(database.file.parent)

    def append(self, records: Sequence[evidence.Record]) -> int:
        """Returns the new length. Holds the write lock throughout, so the chain cannot fork."""
        with self._database.writing():
            link, rows = self._head(), []
            for record in records:
                link = evidence.link_after(link, record)
                wires = map(evidence.canonical, (record.to_wire(), link.to_wire()))
                rows.append((link.sequence, *wires))
            self._database.replace_all(ChainRow, rows)
            self._database.after_commit(self._advance_checkpoint)
            return self.length()

    def length(self) -> int:
        ((last,),) = self._database.rows(ChainRow.select(fn.MAX(ChainRow.sequence)))
        return 0 if last is None else int(last) + 1

    def entries(self) -> Iterator[tuple[bytes, bytes]]:
        """Each record with its link, exactly as stored."""
        query = ChainRow.select(ChainRow.record.cast("BLOB"), ChainRow.link.cast("BLOB"))
        return self._database.stream(query.order_by(ChainRow.sequence))

    def records_from(self, start: int, most: int) -> list[tuple[int, bytes]]:
        """Each with its sequence, so that a gap in a damaged chain shifts none of the rest."""
        query = ChainRow.select(ChainRow.sequence, ChainRow.record.cast("BLOB"))
        query = query.where(ChainRow.sequence >= start).order_by(ChainRow.sequence).limit(most)
        return list(self._database.rows(query))

    def records_with(self, part: bytes) -> list[bytes]:
        record = ChainRow.record.cast("BLOB")
        query = ChainRow.select(record).where(fn.INSTR(record, part) > 0)
        return [data for (data,) in self._database.rows(query.order_by(ChainRow.sequence))]

    def export(self) -> Iterator[bytes]:
        with self._database.reading():
            records = (record for record, _ in self.entries())
            links = (link for _, link in self.entries())
            yield from evidence.write_export(records, links)

    def mismatch(self, checkpoint: evidence.Checkpoint) -> str | None:
        """Compares one link, which stands for all before it only if the chain is consistent."""
        return checkpoint.mismatch(self.length(), self._hash_at(checkpoint.length - 1))

    def anchoring(self) -> Anchoring:
        """Against the checkpoint that Reef keeps by itself. Not for use inside a transaction."""
        if self.checkpoints is None:
            return Anchoring()
        try:
            # Before the chain is read: a checkpoint follows its commit, so it is never ahead.
            kept = self.checkpoints.latest()
        except evidence.EvidenceError as error:
            return Anchoring(
                None, f"its checkpoint {self.checkpoints.file} cannot be read: {error}"
            )
        return Anchoring(kept, self.mismatch(kept) if kept else None)

    def checkpoint(self) -> evidence.Checkpoint | None:
        """Of the chain as it is now, and as it will still be after a power cut."""
        head = self._head()
        if head is None or not head.hash:
            return None
        self._database.sync()
        return evidence.create_checkpoint(head.sequence + 1, head.hash, clock.now())

    def _advance_checkpoint(self) -> None:
        """Best effort, as the commit stands. One that the chain does not extend stays as proof."""
        if self.checkpoints is None or self._database.is_replaced():
            return
        failures = OSError, ReefError, evidence.EvidenceError
        with contextlib.suppress(*failures), self.checkpoints.locked():
            kept = self.checkpoints.latest()
            if kept and (self.mismatch(kept) or kept.length == self.length()):
                return
            if checkpoint := self.checkpoint():
                self.checkpoints.keep(checkpoint)

    def _head(self) -> evidence.Link | None:
        last = self.length() - 1
        return evidence.Link(last, "", "", self._hash_at(last)) if last >= 0 else None

    def _hash_at(self, sequence: int) -> str:
        """Empty for a damaged link: `reef verify` goes on naming it, and work need not stop."""
        query = ChainRow.select(ChainRow.link).where(ChainRow.sequence == sequence)
        for (data,) in self._database.rows(query):
            with contextlib.suppress(ValueError, LookupError, TypeError):
                if found := _HASH.fullmatch(msgspec.json.decode(data)["hash"]):
                    return found[0]
        return ""
