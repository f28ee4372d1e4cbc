"""The files that a listing leaves out, and that an analyzer may still read: generated code."""

import contextlib
import os
import time
from itertools import islice
from pathlib import Path

from reef_lsp.files.disk import Stamp, has_settled, stamp_of
from reef_lsp.files.listing import NEVER_ENTERED, Listing
from reef_lsp.files.paths import from_os, to_os

_BULK = 10_000  # files; an ignored folder with more holds data or a build, so only its code counts
_CODE = (".py", ".pyi", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".go", ".h")
MAX_ENTRIES = 200_000  # even the names take too long to read, so it is left out whole
# What an environment, a cache and another checkout have at their top.
_FOREIGN = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", ".git"})

# Each snapshot asks, and reading a folder takes ten times as long as seeing that it is unchanged.
_Scans = dict[str, tuple[Stamp, dict[str, bool]]]
_scans: dict[Path, _Scans] = {}
_ROOTS_KEPT = 4


def unlisted_files(root: Path, listing: Listing) -> list[str]:
    """Ignored by git, or excluded by the settings. Sorted."""
    found: list[str] = []
    earlier, now = _scans.pop(root, {}), _Scans()
    started = time.time_ns()
    for folder in ("", *listing.folders):
        stamp, known = stamp_of(f"{root}/{to_os(folder)}"), earlier.get(folder)
        entries = known[1] if known and known[0] == stamp else _entries(root, folder, None)
        if stamp and entries and has_settled(stamp, started):
            now[folder] = stamp, entries
        for path, is_folder in entries.items():
            if not is_folder:
                found += [] if path in listing.members else [path]
            elif path not in listing.folders:
                found += _files_under(root, path)
    for oldest in list(_scans)[:-_ROOTS_KEPT]:
        _scans.pop(oldest, None)
    _scans[root] = now
    return sorted(found)


def _files_under(root: Path, top: str) -> list[str]:
    found, pending, room = [], [top], MAX_ENTRIES
    while pending:
        folder = pending.pop()
        if folder.rpartition("/")[2] in NEVER_ENTERED:
            continue
        entries = _entries(root, folder, room + 1)
        if (room := room - len(entries)) < 0:
            return []
        if not any(f"{folder}/{name}" in entries for name in _FOREIGN):
            found += [path for path, is_folder in entries.items() if not is_folder]
            pending += [path for path, is_folder in entries.items() if is_folder]
    return found if len(found) <= _BULK else [path for path in found if path.endswith(_CODE)]


def _entries(root: Path, folder: str, limit: int | None) -> dict[str, bool]:
    prefix = folder and f"{folder}/"
    with contextlib.suppress(OSError), os.scandir(f"{root}/{to_os(folder)}") as scan:
        entries = islice(scan, limit)
        return {prefix + from_os(e.name): e.is_dir(follow_symlinks=False) for e in entries}
    return {}
