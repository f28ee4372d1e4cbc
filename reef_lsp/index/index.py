"""A workspace's index of facts."""

import contextlib
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from reef_lsp.files.tree import FileTree
from reef_lsp.index import refreshing
from reef_lsp.index.contents import Contents
from reef_lsp.index.inputs import VERSION, IndexInputs, inputs_among
from reef_lsp.index.links import Links
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.refreshing import Refreshed
from reef_lsp.index.snapshot import IndexSnapshot, LiveReading
from reef_lsp.index.status import FileChange, IndexStatus
from reef_lsp.index.stored import Stored
from reef_lsp.model import clock
from reef_lsp.model.index.database import Schema
from reef_lsp.model.index.fact import FactSource, KnownSchema
from reef_lsp.store.store import Store


class Index:
    """Any thread may call it: what it remembers is replaced whole, and checked before each use."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._contents = Contents(store)
        self._inputs = IndexInputs()
        self._known: Stored | None = None
        self._links: Links | None = None
        self._snapshots: dict[LiveReading, tuple[object, IndexSnapshot]] = {}

    def refresh(
        self, tree: FileTree, paths: Collection[str] | None = None, *, force: bool = False
    ) -> Refreshed:
        """Store the facts of the files that are dirty, or with `force` of all. Never a buffer's."""
        return refreshing.refresh(self._store, self.status(tree, paths), force=force)

    def refresh_database(self, root: Path) -> KnownSchema | None:
        """Read the live database, if the environment names one."""
        from reef_lsp.index.sql import live  # few workspaces have one

        url = live.url_from_environment()
        if url is None:
            return None
        known = KnownSchema(live.read_schema(url, root), {}, VERSION, clock.now())
        refreshing.keep_schema(self._store, FactSource.DATABASE, known)
        return known

    def status(self, tree: FileTree, paths: Collection[str] | None = None) -> IndexStatus:
        with self._store.reading():
            entries = self._stored().entries
        return IndexStatus(tree, self._inputs_of(tree), entries, paths)

    def dirty(self, tree: FileTree) -> dict[str, FileChange]:
        """The files that are changed, new or deleted since they were indexed."""
        return self.status(tree).dirty

    @contextlib.contextmanager
    def snapshot(
        self,
        tree: FileTree,
        paths: Collection[str] | None = None,
        live_reading: LiveReading = LiveReading.BUFFERS,
    ) -> Iterator[IndexSnapshot]:
        """Stores nothing. Nothing else may write to the store from this thread meanwhile."""
        with self._store.reading():
            yield self._snapshot_of(self._stored(), tree, paths, live_reading)

    def project(self, tree: FileTree) -> ProjectFacts:
        """Exactly those of `tree`. A file that cannot be read has none, and a `problem`."""
        self.refresh(tree)
        with self.snapshot(tree, live_reading=LiveReading.ALL_DIRTY) as indexed:
            return indexed.project

    def live_schema(self) -> Schema | None:
        """The live database as it was last read."""
        known = self._store.facts.schema(FactSource.DATABASE)
        return known.schema if known else None

    def _snapshot_of(
        self,
        stored: Stored,
        tree: FileTree,
        paths: Collection[str] | None,
        live_reading: LiveReading,
    ) -> IndexSnapshot:
        status = IndexStatus(tree, self._inputs_of(tree), stored.entries, paths)
        links = self._links
        if links is None or not links.holds_for(tree, status.inputs):
            links = self._links = Links(tree, status.inputs)
        if status.selection is not None:
            unfilter = partial(self._snapshot_of, stored, tree, None, live_reading)
            return IndexSnapshot(stored, status, self._contents, links, live_reading, unfilter)
        key = stored, links, status.digests, set(tree.buffers), tree.listing.closed
        last_key, indexed = self._snapshots.get(live_reading, (None, None))
        if indexed is None or key != last_key:
            indexed = IndexSnapshot(stored, status, self._contents, links, live_reading)
            if indexed.is_complete:
                self._snapshots[live_reading] = key, indexed
        return indexed

    def _stored(self) -> Stored:
        known, generation = self._known, self._store.facts.generation()
        if known is None or known.generation != generation:
            known = self._known = Stored(self._store, generation)
            self._contents.keep_only(known.entries)
        return known

    def _inputs_of(self, tree: FileTree) -> IndexInputs:
        inputs = self._inputs
        if inputs.paths is not tree.paths and inputs.paths != tree.paths:
            inputs = self._inputs = inputs_among(tree.paths)
        return inputs
