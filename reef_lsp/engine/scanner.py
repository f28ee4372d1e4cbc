"""Take a new look at a workspace, reusing whatever has not changed since the last one."""

import contextlib
import threading
import weakref
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.analyzers.base import Analyzer
from reef_lsp.analyzers.catalog import active_analyzers
from reef_lsp.engine import memory
from reef_lsp.engine.ledger import Ledger, Parsed
from reef_lsp.engine.memory import Memory
from reef_lsp.engine.scene import Scene
from reef_lsp.engine.standing import Imported, Local, Retired, Standing
from reef_lsp.engine.tree_memory import TreeMemory
from reef_lsp.gate import trust
from reef_lsp.gate.scratch import scratch_folder
from reef_lsp.model.run import Channel
from reef_lsp.settings import reading
from reef_lsp.settings.home import reef_home
from reef_lsp.settings.schema import Policy, Settings
from reef_lsp.store.store import Store
from reef_lsp.tree.listing import Listing
from reef_lsp.tree.paths import relative_to
from reef_lsp.tree.snapshot import Snapshot

if TYPE_CHECKING:
    from reef_lsp.analyzers.rules.services import Services
    from reef_lsp.engine.index.index import Index
    from reef_lsp.model.project import ProjectFacts


class Authority(Struct, frozen=True):
    """A policy and its signers that stand in for the working tree's own."""

    policy: Policy
    signers: str


class Scanner:
    def __init__(self, root: Path, store: Store, consent: bool) -> None:
        self.root = root
        self.store = store
        self.tools_root = root
        self.authority: Authority | None = None
        self.load_settings: Callable[[], Settings] = lambda: reading.load(root)
        self.list_files: Callable[[Settings], Listing] = self._listing
        self.adapt: Callable[[Analyzer], Analyzer] = lambda analyzer: analyzer
        self._consent = consent
        self.tree = TreeMemory(root, store)
        self._lock = threading.Lock()
        self._memories: dict[Store, dict[Channel, Memory]] = {}
        self._parsed = Parsed()

    def is_trusted(self, settings: Settings) -> bool:
        return self._consent or trust.is_trusted(self.root, settings)

    @cached_property
    def index(self) -> "Index":
        from reef_lsp.engine.index.index import Index  # most commands need no facts

        return Index(self.store)

    def scan(self) -> Scene:
        settings = self.load_settings()
        if self.authority:
            settings = replace(settings, policy=self.authority.policy)
        snapshot = Snapshot(self.root, self.list_files(settings), self.tree.digests)
        remembered = self._recall(self.store)
        analyzers = active_analyzers(
            snapshot,
            settings,
            trusted=self.is_trusted(settings),
            tools_root=self.tools_root,
            services=self._services,
            ran_before=[channel.source for channel in remembered if not channel.imported],
        )
        standings: list[Standing] = []
        for analyzer in map(self.adapt, analyzers):
            store = self._scratch if analyzer.is_stand_in else self.store
            memories = remembered if store is self.store else self._recall(store)
            standings.append(Local(analyzer, memories.get(Channel(analyzer.name), Memory()), store))
        running = {standing.channel for standing in standings}
        for channel, known in remembered.items():
            if channel.imported:
                standings.append(Imported(channel, known, self.store, snapshot, settings))
            elif channel not in running:
                standings.append(Retired(channel, known, self.store, snapshot))
        return Scene(snapshot, settings, self.store, standings, lambda: self._ledger(settings))

    def _services(self) -> "Services":
        from reef_lsp.analyzers.rules.services import Services  # most projects have no rules
        from reef_lsp.engine.index.inputs import VERSION, is_input
        from reef_lsp.facts.database.migrations import is_migration

        def project(tree: Snapshot) -> "ProjectFacts":
            return self.index.project(tree)

        return Services(project, VERSION, is_input, is_migration, self.store)

    def _listing(self, settings: Settings) -> Listing:
        listing = self.tree.listing(settings.exclude)
        home = relative_to(self.root, reef_home() / "workspaces")
        if home is None:
            return listing
        return replace(
            listing, paths=tuple(p for p in listing.paths if not p.startswith(f"{home}/"))
        )

    def _recall(self, store: Store) -> dict[Channel, Memory]:
        with self._lock:
            self._memories[store] = memory.recall(store, self._memories.get(store, {}))
            return self._memories[store]

    def _ledger(self, settings: Settings) -> Ledger:
        signers = self.authority.signers if self.authority else None
        ledger = Ledger(self.root, settings, self.store, self._parsed, signers)
        self._parsed = ledger.parsed
        return ledger

    @cached_property
    def _scratch(self) -> Store:
        """For a stand-in's results, which must not pass for those of the project's own analyzer."""
        stack = contextlib.ExitStack()
        folder = stack.enter_context(scratch_folder())
        weakref.finalize(self, stack.close)
        return Store(folder / "state")
