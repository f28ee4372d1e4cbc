"""The folders in which an analyzer is configured, and which of them each file belongs to."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from reef_lsp.analyzers.configuration import text_of
from reef_lsp.files.paths import to_os
from reef_lsp.files.tree import FileTree


class Marker(Struct, frozen=True):
    """A file that makes its folder a package. A name that ends in `/` is a folder."""

    name: str
    section: str = ""  # a pattern that must match, for a file that many tools share


def tool_table(name: str) -> Marker:
    return Marker("pyproject.toml", rf"""^[ \t]*\[*[ \t]*tool[ \t]*\.[ \t]*["']?{name}\b(?!-)""")


def marked_folders(tree: FileTree, markers: Sequence[Marker]) -> dict[str, str]:
    """Each package's folder ("" is the root), with the first of the markers that it has."""
    candidates = set()
    for marker in markers:
        name, listing = marker.name.rstrip("/"), tree.listing
        named = listing.by_name if name == marker.name else listing.folders_by_name
        for path in named.get(name.rpartition("/")[2], ()):
            if f"/{path}".endswith(f"/{name}"):
                candidates.add(path.removesuffix(name).rstrip("/"))
    found = {}
    # The root is always looked at, since people keep a configuration there that git ignores.
    for folder in sorted({"", *candidates}):
        for marker in markers:
            path = f"{folder}/{marker.name}" if folder else marker.name
            if _is_marked(tree, path, marker):
                found[folder] = path
                break
    return found


class Packages:
    def __init__(self, folders: Iterable[str]) -> None:
        self.folders = sorted(folders)
        self._owners: dict[str, str | None] = {"": None} | {f: f for f in self.folders}

    def owner(self, path: str) -> str | None:
        """The nearest package above a file."""
        folder = path.rpartition("/")[0]
        if folder not in self._owners:
            self._owners[folder] = self.owner(folder)
        return self._owners[folder]

    def inside(self, folder: str) -> list[str]:
        """The packages below one, relative to it."""
        prefix = f"{folder}/" if folder else ""
        return [f.removeprefix(prefix) for f in self.folders if f and f.startswith(prefix)]


def _is_marked(tree: FileTree, path: str, marker: Marker) -> bool:
    file = os.path.join(tree.root, to_os(path))
    if not os.path.lexists(file):  # with its `/`, only a folder does
        return False
    return not marker.section or bool(re.search(marker.section, text_of(Path(file)), re.MULTILINE))
