"""Everything that an answer rests on, as it was at one moment."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from reef_lsp.engine.ack_set import AckSet
from reef_lsp.engine.sources.results import LocalResults, RetiredResults, SourceResults
from reef_lsp.files.tree import FileTree
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.reading import nearest
from reef_lsp.settings.schema import Settings
from reef_lsp.store.store import Store


class Snapshot:
    def __init__(
        self,
        tree: FileTree,
        settings: Settings,
        store: Store,
        sources: Sequence[SourceResults],
        read_ack_set: Callable[[], AckSet],
    ) -> None:
        self.tree = tree
        self.settings = settings
        self.store = store
        self.sources = sources
        self.active = [results for results in sources if not isinstance(results, RetiredResults)]
        self.local = [results for results in sources if isinstance(results, LocalResults)]
        self._read_ack_set = read_ack_set

    @cached_property
    def ack_set(self) -> AckSet:
        return self._read_ack_set()

    def with_acks_reread(self) -> "Snapshot":
        return Snapshot(self.tree, self.settings, self.store, self.sources, self._read_ack_set)

    def require_sources(self, names: Collection[str]) -> None:
        known = {results.source_key.source for results in self.active}
        for name in names:
            if name not in known:
                remedy = nearest(name, known) if known else "This workspace has no source at all."
                raise ReefError(f"there is no source called `{name}` here", remedy)
