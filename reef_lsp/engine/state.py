"""Everything that an answer rests on, as it was at one moment."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path

from reef_lsp.engine.ack_set import AckSet
from reef_lsp.engine.sources.local import LocalResults, RetiredResults
from reef_lsp.engine.sources.result_cache import BufferResult
from reef_lsp.engine.sources.results import SourceResults
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree, Overlay
from reef_lsp.model.ack import Ack
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.reading import nearest
from reef_lsp.settings.schema import Settings
from reef_lsp.store.store import Store


@dataclass(frozen=True, eq=False)
class WorkspaceState:
    """The values in a `Snapshot`. What is slow to read is read once, when it is first needed."""

    disk: FileTree
    settings: Settings
    trusted: bool
    today: date
    store: Store
    saved: Sequence[SourceResults]  # what the store has, held against the disk
    read_acks: Callable[[], AckSet]
    buffers: Mapping[str, Text] = field(default_factory=dict)
    buffer_results: Mapping[str, Mapping[str, BufferResult]] = field(default_factory=dict)

    @property
    def root(self) -> Path:
        return self.disk.root

    @cached_property
    def tree(self) -> FileTree:
        """The disk, with the unsaved buffers laid over it."""
        overlay = Overlay(self.disk, self.buffers)
        return overlay if overlay.buffers else self.disk

    @cached_property
    def sources(self) -> Sequence[SourceResults]:
        """The saved results, with those for buffers laid over them, held against `tree`."""
        if not self.buffers or (self.tree is self.disk and not self.buffer_results):
            return self.saved
        return [each.with_buffers(self.tree, self.buffer_results) for each in self.saved]

    @cached_property
    def active(self) -> list[SourceResults]:
        return [each for each in self.sources if not isinstance(each, RetiredResults)]

    @cached_property
    def local(self) -> list[LocalResults]:
        return [each for each in self.sources if isinstance(each, LocalResults)]

    @cached_property
    def ack_set(self) -> AckSet:
        return self.read_acks()

    @cached_property
    def proposals(self) -> list[Ack]:
        return self.store.proposals()

    def require_sources(self, names: Collection[str]) -> None:
        known = {each.name for each in self.active}
        for name in names:
            if name not in known:
                remedy = nearest(name, known) if known else "This workspace has no source at all."
                raise ReefError(f"there is no source called `{name}` here", remedy)
