"""The workspace's evidence chain."""

from collections.abc import Iterator, Sequence

import msgspec
from peewee import fn

from reef_lsp import evidence
from reef_lsp.store.database import Database
from reef_lsp.store.schema import ChainRow


class Chain:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, records: Sequence[evidence.Record]) -> int:
        """Returns the new length. Holds the write lock throughout, so the chain cannot fork."""
        with self._database.writing():
            link, rows = self._head(), []
            for record in records:
                link = evidence.link_after(link, record)
                wires = map(evidence.canonical, (record.to_wire(), link.to_wire()))
                rows.append((link.sequence, *wires))
            self._database.replace_all(ChainRow, rows)
            return self.length()

    def length(self) -> int:
        ((last,),) = self._database.rows(ChainRow.select(fn.MAX(ChainRow.sequence)))
        return 0 if last is None else int(last) + 1

    def entries(self) -> Iterator[tuple[bytes, bytes]]:
        """Each record with its link, exactly as stored."""
        query = ChainRow.select(ChainRow.record.cast("BLOB"), ChainRow.link.cast("BLOB"))
        return self._database.stream(query.order_by(ChainRow.sequence))

    def _head(self) -> evidence.Link | None:
        query = ChainRow.select(ChainRow.sequence, ChainRow.link)
        for sequence, data in self._database.rows(
            query.order_by(ChainRow.sequence.desc()).limit(1)
        ):
            try:
                digest = str(msgspec.json.decode(data)["hash"])
            except (msgspec.DecodeError, LookupError, TypeError):
                digest = ""  # `reef verify` goes on naming that link; work need not stop for it
            return evidence.Link(sequence, "", "", digest)
        return None
