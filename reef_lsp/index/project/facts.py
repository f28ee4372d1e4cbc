"""The facts of a whole workspace, as conventions and rules see them."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from reef_lsp.index.file_facts import FileFacts, Import
from reef_lsp.model.index.database import Schema


class ProjectFacts(Struct, frozen=True):
    files: Mapping[str, FileFacts]
    # For each file, and each of its imports in order: the workspace's files that it loads.
    targets: Mapping[str, Sequence[tuple[str, ...]]]
    schema: Schema

    def links(self, path: str) -> Iterator[tuple[Import, tuple[str, ...]]]:
        """Each import of a file, with the files that it loads."""
        return zip(self.files[path].imports, self.targets.get(path, ()), strict=False)
