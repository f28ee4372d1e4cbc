"""Take a new look at a workspace, reusing whatever has not changed since the last one."""

import contextlib
import threading
import weakref
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.analyzers.base import Analyzer
from reef_lsp.analyzers.catalog import active_analyzers
from reef_lsp.engine.ack_set import AckSet, Parsed
from reef_lsp.engine.listing_cache import ListingCache
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.engine.sources import result_cache
from reef_lsp.engine.sources.result_cache import StoredResults
from reef_lsp.engine.sources.results import (
    ImportedResults,
    LocalResults,
    RetiredResults,
    SourceResults,
)
from reef_lsp.files.listing import Listing
from reef_lsp.files.paths import relative_to
from reef_lsp.files.tree import FileTree
from reef_lsp.model.run import SourceKey
from reef_lsp.settings import reading, trust
from reef_lsp.settings.home import reef_home
from reef_lsp.settings.schema import Policy, Settings
from reef_lsp.store.store import Store
from reef_lsp.system.scratch import scratch_folder


class Authority(Struct, frozen=True):
    """A policy and its signers that stand in for the working tree's own."""

    policy: Policy
    signers: str


class SnapshotBuilder:
    def __init__(self, root: Path, store: Store, consent: bool) -> None:
        self.root = root
        self.store = store
        self.tools_root = root
        self.authority: Authority | None = None
        self.load_settings: Callable[[], Settings] = lambda: reading.load(root)
        self.list_files: Callable[[Settings], Listing] = self._listing
        self.adapt: Callable[[Analyzer], Analyzer] = lambda analyzer: analyzer
        self._consent = consent
        self.listings = ListingCache(root, store)
        self._lock = threading.Lock()
        self._stored_results: dict[Store, dict[SourceKey, StoredResults]] = {}
        self._parsed = Parsed()

    def is_trusted(self, settings: Settings) -> bool:
        return self._consent or trust.is_trusted(self.root, settings)

    def scan(self) -> Snapshot:
        settings = self.load_settings()
        if self.authority:
            settings = replace(settings, policy=self.authority.policy)
        tree = FileTree(self.root, self.list_files(settings), self.listings.digests)
        stored_finding = self._recall(self.store)
        analyzers = active_analyzers(
            tree,
            settings,
            trusted=self.is_trusted(settings),
            tools_root=self.tools_root,
            store=self.store,
            ran_before=[
                source_key.source for source_key in stored_finding if not source_key.imported
            ],
        )
        sources: list[SourceResults] = []
        for analyzer in map(self.adapt, analyzers):
            store = self._scratch if analyzer.is_stand_in else self.store
            stored_results = stored_finding if store is self.store else self._recall(store)
            sources.append(
                LocalResults(
                    analyzer, stored_results.get(SourceKey(analyzer.name), StoredResults()), store
                )
            )
        running = {results.source_key for results in sources}
        for source_key, known in stored_finding.items():
            if source_key.imported:
                sources.append(ImportedResults(source_key, known, self.store, tree, settings))
            elif source_key not in running:
                sources.append(RetiredResults(source_key, known, self.store, tree))
        return Snapshot(tree, settings, self.store, sources, lambda: self._ack_set(settings))

    def _listing(self, settings: Settings) -> Listing:
        listing = self.listings.listing(settings.exclude)
        home = relative_to(self.root, reef_home() / "workspaces")
        if home is None:
            return listing
        return replace(
            listing, paths=tuple(p for p in listing.paths if not p.startswith(f"{home}/"))
        )

    def _recall(self, store: Store) -> dict[SourceKey, StoredResults]:
        with self._lock:
            self._stored_results[store] = result_cache.load(
                store, self._stored_results.get(store, {})
            )
            return self._stored_results[store]

    def _ack_set(self, settings: Settings) -> AckSet:
        signers = self.authority.signers if self.authority else None
        ack_set = AckSet(self.root, settings, self.store, self._parsed, signers)
        self._parsed = ack_set.parsed
        return ack_set

    @cached_property
    def _scratch(self) -> Store:
        """For a stand-in's results, which must not pass for those of the project's own analyzer."""
        stack = contextlib.ExitStack()
        folder = stack.enter_context(scratch_folder())
        weakref.finalize(self, stack.close)
        return Store(folder / "state")
