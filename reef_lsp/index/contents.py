"""Unpacked facts and files read on the spot, remembered between one question and the next."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property

from reef_lsp.index import extracting
from reef_lsp.index.file_facts import FileFacts
from reef_lsp.index.inputs import VERSION
from reef_lsp.index.status import IndexStatus
from reef_lsp.index.workers import extract_in_shares
from reef_lsp.model.errors import ReefError
from reef_lsp.model.index.fact import Extracted, IndexedFile, KnownSchema
from reef_lsp.store.store import Store


class LiveFile:
    """One that the store does not have as it is now."""

    def __init__(self, extracted: Extracted) -> None:
        self.entry = extracted.entry
        self._extracted = extracted

    @cached_property
    def facts(self) -> FileFacts:
        return _unpacked(self.entry, self._extracted.facts)

    @cached_property
    def words(self) -> dict[str, Counter[str]]:
        words = self._extracted.words
        return {field: Counter(getattr(words, field).split()) for field in words.__struct_fields__}


class Contents:
    """Holds at most one stored and one live version of each file."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._stored: dict[str, tuple[IndexedFile, FileFacts]] = {}
        self._live: dict[str, LiveFile] = {}
        self._folded: KnownSchema | None = None

    def stored(self, entries: Collection[IndexedFile]) -> dict[str, FileFacts]:
        """Call it in the transaction in which the entries were current."""
        found, missing = {}, []
        for entry in entries:
            known = self._stored.get(entry.path)
            if known and known[0] == entry:
                found[entry.path] = known[1]
            else:
                missing.append(entry)
        packed = self._store.facts.packed([entry.id for entry in missing])
        for entry in missing:
            found[entry.path] = facts = _unpacked(entry, packed.get(entry.id, b""))
            self._stored[entry.path] = entry, facts
        return found

    def live(self, status: IndexStatus, paths: Collection[str]) -> dict[str, LiveFile]:
        found = {
            path: file
            for path in paths
            if (file := self._live.get(path)) and file.entry.digest == status.digests[path]
        }
        if missing := [path for path in paths if path not in found]:
            shares = extract_in_shares(status.tree, missing)
            read = {file.entry.path: LiveFile(file) for files in shares for file in files}
            self._live, found = self._live | read, found | read
        return found

    def folded(self, status: IndexStatus) -> KnownSchema:
        known = self._folded
        if known is None or not status.is_folded(known):
            known = self._folded = extracting.fold_migrations(status.tree, status.migrations)
        return known

    def keep_only(self, entries: Mapping[str, IndexedFile]) -> None:
        """Forget what has left the store, and what has reached it."""
        self._stored = {p: known for p, known in self._stored.copy().items() if p in entries}
        self._live = {
            path: file
            for path, file in self._live.items()
            if path not in entries or entries[path].digest != file.entry.digest
        }


def _unpacked(entry: IndexedFile, packed: bytes) -> FileFacts:
    facts = extracting.unpack(packed)
    if facts is None and entry.version == VERSION:
        raise ReefError(
            f"the stored facts of {entry.path} cannot be read", "Run `reef index --force`."
        )
    return facts or FileFacts()  # those of another release count as dirty anyway
