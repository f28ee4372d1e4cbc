"""What each folder holds. Reading one takes ten times as long as seeing that it is unchanged."""

import os
import time
from itertools import islice
from pathlib import Path

from reef_lsp.files.disk import Stamp, has_settled, stamp_of
from reef_lsp.files.paths import from_os, to_os

Entries = dict[str, bool]  # by workspace path: whether it is a folder

_ROOTS_KEPT = 4
_known: dict[Path, dict[str, tuple[Stamp, Entries]]] = {}


class FolderReader:
    """One pass over a workspace. The next takes over what this one has read, and no more."""

    def __init__(self, root: Path) -> None:
        self._root, self._prefix, self._started = root, os.path.join(root, ""), time.time_ns()
        self._earlier = _known.pop(root, {})
        self._now: dict[str, tuple[Stamp, Entries]] = {}
        for oldest in list(_known)[:-_ROOTS_KEPT]:
            _known.pop(oldest, None)
        _known[root] = self._now

    def read(self, folder: str) -> tuple[Stamp, Entries] | None:
        """The stamp is from before the entries were read."""
        stamp, seen = stamp_of(self._prefix + to_os(folder)), self._earlier.get(folder)
        if seen is None or seen[0] != stamp:
            entries = entries_of(self._root, folder)
            if stamp is None or entries is None:
                return None
            seen = stamp, entries
            if not has_settled(stamp, self._started):
                return seen
        self._now[folder] = seen
        return seen


def entries_of(root: Path, folder: str, limit: int | None = None) -> Entries | None:
    """None if it cannot be read."""
    prefix = folder and f"{folder}/"
    try:
        with os.scandir(f"{root}/{to_os(folder)}") as scan:
            entries = islice(scan, limit)
            return {prefix + from_os(e.name): e.is_dir(follow_symlinks=False) for e in entries}
    except OSError:
        return None
