"""The files that a listing leaves out, and that an analyzer may still read: generated code."""

import os
from collections.abc import Callable
from pathlib import Path

from reef_lsp.files.folders import Entries, FolderReader, entries_of
from reef_lsp.files.listing import NEVER_ENTERED, Listing
from reef_lsp.files.names import folded, to_os

_BULK = 10_000  # files; an ignored folder with more holds data or a build, so only its code counts
_CODE = (".py", ".pyi", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".go", ".h")
MAX_ENTRIES = 200_000  # even the names take too long to read, so it is left out whole
# What an environment, a cache and another checkout have at their top.
_FOREIGN = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", ".git"})


def unlisted_files(root: Path, listing: Listing, strays: Entries | None = None) -> list[str]:
    """Ignored by git, or excluded by the settings. Sorted. `strays` are the listing's, if known."""
    if strays is None:
        reader = FolderReader(root)
        strays = strays_among(listing, lambda folder: (reader.read(folder) or (None, {}))[1])
    found: list[str] = []
    for path, is_folder in strays.items():
        found += _files_under(root, path) if is_folder else [path]
    if listing.paths and os.path.lexists(root / to_os(listing.paths[0]).swapcase()):
        listed = set(map(folded, listing.paths))  # this disk may spell them otherwise than git
        found = [path for path in found if folded(path) not in listed]
    return sorted(found)


def strays_among(listing: Listing, read: Callable[[str], Entries]) -> Entries:
    """What lies directly in the listing's folders, and is not in it."""
    files, folders = listing.members, listing.folders
    return {
        path: is_folder
        for folder in ("", *folders)
        for path, is_folder in read(folder).items()
        if path not in (folders if is_folder else files)
    }


def _files_under(root: Path, top: str) -> list[str]:
    found, pending, room = [], [top], MAX_ENTRIES
    while pending:
        folder = pending.pop()
        if folder.rpartition("/")[2] in NEVER_ENTERED:
            continue
        entries = entries_of(root, folder, room + 1) or {}
        if (room := room - len(entries)) < 0:
            return []
        if not any(f"{folder}/{name}" in entries for name in _FOREIGN):
            found += [path for path, is_folder in entries.items() if not is_folder]
            pending += [path for path, is_folder in entries.items() if is_folder]
    return found if len(found) <= _BULK else [path for path in found if path.endswith(_CODE)]
