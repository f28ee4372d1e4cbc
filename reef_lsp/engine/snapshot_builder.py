"""Take a snapshot of the disk and the store, reusing whatever has not changed since the last."""

import contextlib
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.analyzers.base import Analyzer
from reef_lsp.analyzers.catalog import active_analyzers
from reef_lsp.engine.ack_set import AckSet
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.engine.sources import result_cache
from reef_lsp.engine.sources.imported import ImportedResults
from reef_lsp.engine.sources.local import LocalResults, RetiredResults
from reef_lsp.engine.sources.result_cache import StoredResults
from reef_lsp.engine.sources.results import SourceResults
from reef_lsp.files import git
from reef_lsp.files.disk import DigestCache, Digested
from reef_lsp.files.folders import Entries
from reef_lsp.files.listing import Listing, without
from reef_lsp.files.paths import REEF_FOLDER, from_os, relative_to, to_os
from reef_lsp.files.relisting import LastListing, Lister
from reef_lsp.files.tree import FileTree
from reef_lsp.model import clock
from reef_lsp.model.errors import ReefError
from reef_lsp.model.run import SourceKey
from reef_lsp.settings import reading, trust
from reef_lsp.settings.home import reef_home
from reef_lsp.settings.schema import Policy, Settings
from reef_lsp.store.store import Store
from reef_lsp.system.scratch import scratch_folder

_WORTH_KEEPING = 200  # files; fewer are quicker to work out than to load


class Authority(Struct, frozen=True):
    """A policy and its signers that stand in for the working tree's own."""

    policy: Policy
    signers: str


class Overrides(Struct, frozen=True):
    """What a copy of a project, or a trial run, takes from elsewhere than its own folder."""

    tools_root: Path | None = None  # where the project's environments are
    settings: Settings | None = None
    authority: Authority | None = None
    paths: Sequence[str] | None = None  # the files, in place of asking git
    adapt: Callable[[Analyzer], Analyzer] | None = None


class SnapshotBuilder:
    def __init__(self, root: Path, store: Store, consent: bool, overrides: Overrides) -> None:
        self._root = root
        self._store = store
        self._consent = consent
        self._overrides = overrides
        self._lock = threading.Lock()
        self._last_disk: FileTree | None = None
        self._loaded: dict[Store, dict[SourceKey, StoredResults]] = {}

    def build(self) -> Snapshot:
        settings = self._overrides.settings or reading.load(self._root)
        if authority := self._overrides.authority:
            settings = replace(settings, policy=authority.policy)
        trusted = self._consent or trust.is_trusted(self._root, settings)
        loaded = self._load(self._store)
        disk = self._disk(*self._listing(settings), loaded.values())
        self._keep_digests(disk)
        sources = self._sources(disk, settings, trusted, loaded)
        acks = self.ack_reader(settings)
        return Snapshot(disk, settings, trusted, clock.today(), self._store, sources, acks)

    @contextlib.contextmanager
    def files(self) -> Iterator[FileTree]:
        disk = self._disk(*self._listing(self._overrides.settings or reading.load(self._root)), ())
        yield disk
        self._keep_digests(disk)

    def ack_reader(self, settings: Settings) -> Callable[[], AckSet]:
        """Reads the ack files at its first call."""

        def read() -> AckSet:
            authority = self._overrides.authority
            signers = authority.signers if authority else None
            return AckSet(self._root, settings, self._store, signers)

        return cache(read)

    def _disk(
        self, listing: Listing, strays: Entries | None, stored: Iterable[StoredResults]
    ) -> FileTree:
        """The last one again if nothing has changed, with all that was worked out from it."""
        disk = FileTree(self._root, listing, self._digests, strays)
        listed = listing.members
        unknown = (path for each in stored for path in each.findings if path not in listed)
        if absent := disk.ignored_and_missing(unknown):
            listing = replace(listing, elsewhere=listing.elsewhere | absent)
            disk = FileTree(self._root, listing, self._digests, strays)
        if (last := self._last_disk) and last.is_current(listing, strays):
            return last
        self._last_disk = disk
        return disk

    def _keep_digests(self, disk: FileTree) -> None:
        if self._digests.learned >= _WORTH_KEEPING:
            self._store.cache("digests", "", self._digests.keep_only(disk.listing.members))

    def _sources(
        self,
        disk: FileTree,
        settings: Settings,
        trusted: bool,
        loaded: Mapping[SourceKey, StoredResults],
    ) -> list[SourceResults]:
        analyzers = active_analyzers(
            disk,
            settings,
            trusted=trusted,
            tools_root=self._overrides.tools_root or self._root,
            store=self._store,
            ran_before=[key.source for key in loaded if not key.imported],
        )
        adapt = self._overrides.adapt
        sources: list[SourceResults] = []
        for analyzer in map(adapt, analyzers) if adapt else analyzers:
            key = SourceKey(analyzer.name)
            store = self._scratch if analyzer.is_stand_in else self._store
            own = (loaded if store is self._store else self._load(store)).get(key, StoredResults())
            sources.append(LocalResults(key, own, store, disk, analyzer))
        running = {each.source_key for each in sources}
        for key, stored in loaded.items():
            if key.imported:
                moved = result_cache.with_moved_files(key.source, stored, disk)
                sources.append(ImportedResults(key, moved, self._store, disk, settings.exclude))
            elif key not in running:
                sources.append(RetiredResults(key, stored, self._store, disk))
        return sources

    def _listing(self, settings: Settings) -> tuple[Listing, Entries | None]:
        if self._overrides.paths is not None:
            return Listing(without(self._overrides.paths, settings.exclude)), None
        listing, strays = self._lister.look(settings.exclude)
        _require_reef_folder(self._root, listing)
        home = relative_to(self._root, reef_home() / "workspaces")
        if home is None:
            return listing, strays
        kept = tuple(path for path in listing.paths if not path.startswith(f"{home}/"))
        return replace(listing, paths=kept), None

    def _load(self, store: Store) -> dict[SourceKey, StoredResults]:
        with self._lock:
            self._loaded[store] = result_cache.load(store, self._loaded.get(store, {}))
            return self._loaded[store]

    @cached_property
    def _lister(self) -> Lister:
        store, key = self._store, from_os(str(self._root))

        def keep(last: LastListing) -> None:
            if len(last.listing.paths) >= _WORTH_KEEPING:
                store.cache("listing", key, last)

        return Lister(self._root, store.cached("listing", key, LastListing), keep)

    @cached_property
    def _digests(self) -> DigestCache:
        return DigestCache(self._store.cached("digests", "", dict[str, Digested]))

    @cached_property
    def _scratch(self) -> Store:
        """For a stand-in's results, which must not pass for those of the project's own analyzer."""
        stack = contextlib.ExitStack()
        folder = stack.enter_context(scratch_folder())
        weakref.finalize(self, stack.close)
        return Store(folder / "state")


def _require_reef_folder(root: Path, listing: Listing) -> None:
    """Without some of the settings, acks or rules, every answer would be another project's.

    A workspace further down counts too: without its folder, this one is taken for the root.
    """
    for path in sorted(
        p for p in listing.elsewhere | listing.absent_submodules if REEF_FOLDER in p
    ):
        above, found, _ = f"/{path}/".partition(f"/{REEF_FOLDER}/")
        if not found or (above and above[1:] not in listing.folders):
            continue
        if path in listing.elsewhere:
            folder = f"{above}/{REEF_FOLDER}"[1:]
            if git.setting(root, "core.sparseCheckoutCone") != "true":
                folder = f"'**/{REEF_FOLDER}/**'"  # this overrules any earlier pattern
            raise ReefError(
                f"git tracks {path}, and this sparse checkout leaves it out",
                f"Run `git sparse-checkout add {folder}` in {root}.",
            )
        if not any((root / to_os(path)).glob("*")):
            raise ReefError(
                f"the submodule {path} is not checked out",
                f"Run `git submodule update --init {path}` in {root}.",
            )
