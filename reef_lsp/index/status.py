"""How the index stands against the files, found by digests alone."""

from collections.abc import Collection, Mapping
from enum import StrEnum
from functools import cached_property

from reef_lsp.files.paths import is_within, within
from reef_lsp.files.tree import FileTree
from reef_lsp.index.inputs import VERSION, IndexInputs
from reef_lsp.model.index.fact import IndexedFile, KnownSchema


class FileChange(StrEnum):
    CHANGED = "changed"
    NEW = "new"
    DELETED = "deleted"  # or now ignored


class IndexStatus:
    """Of the whole workspace, or of the files and folders in `selection`."""

    def __init__(
        self,
        tree: FileTree,
        inputs: IndexInputs,
        entries: Mapping[str, IndexedFile],
        selection: Collection[str] | None,
    ) -> None:
        self.tree = tree
        self.inputs = inputs
        self.selection = None if selection is None or "." in selection else frozenset(selection)
        self.entries = entries
        if self.selection is None:
            self.digests = tree.remembered(IndexStatus, inputs, lambda: self._of(inputs.indexed))
        else:
            self.entries = {path: entries[path] for path in within(entries, self.selection)}
            self.digests = self._of(within(inputs.indexed, self.selection))

    def covers(self, path: str) -> bool:
        return is_within(path, self.selection)

    def is_current(self, path: str) -> bool:
        entry = self.entries.get(path)
        if entry is None or entry.version != VERSION or self.tree.is_buffer(path):
            return False
        return entry.digest == self.digests.get(path)

    def is_gone(self, path: str) -> bool:
        """A file in a folder that cannot be read may well be there."""
        return path not in self.tree and not self.tree.is_out_of_reach(path)

    @cached_property
    def dirty(self) -> dict[str, FileChange]:
        """Sorted. Unsaved buffers are not dirty, as no refresh could store them."""
        inputs = self.selection, self.inputs, self.entries
        return self.tree.remembered(FileChange, inputs, self._dirty)

    def _dirty(self) -> dict[str, FileChange]:
        dirty = {
            path: FileChange.CHANGED if path in self.entries else FileChange.NEW
            for path, digest in self.digests.items()
            if not self.is_current(path)
            and not self.tree.is_buffer(path)
            and (digest or path in self.entries)
        }
        for path in self.entries.keys() - self.digests.keys():
            dirty[path] = (
                FileChange.CHANGED if self.tree.is_out_of_reach(path) else FileChange.DELETED
            )
        return dict(sorted(dirty.items()))

    @cached_property
    def unreadable(self) -> dict[str, str]:
        """Files and folders, each with why."""
        files = {p: self.tree.problem(p) or "" for p, digest in self.digests.items() if not digest}
        return files | {
            folder: cause
            for folder, cause in self._closed.items()
            if self.covers(folder) or any(is_within(p, [folder]) for p in self.selection or ())
        }

    @cached_property
    def migrations(self) -> dict[str, str]:
        """The digests of all of them, whatever is selected: each can undo what another did."""
        return {path: self.tree.digest(path) or "" for path in self.inputs.migrations}

    def is_folded(self, known: KnownSchema | None) -> bool:
        if known is None:
            return not self.migrations
        return known.version == VERSION and known.inputs == self.migrations

    def _of(self, paths: Collection[str]) -> dict[str, str | None]:
        return {path: self.tree.digest(path) for path in paths}

    @cached_property
    def _closed(self) -> dict[str, str]:
        return {folder.rstrip("/"): cause for folder, cause in self.tree.listing.closed}
