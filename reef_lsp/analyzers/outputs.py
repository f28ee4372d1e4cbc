"""Files that the project's own commands write, such as logs.

They must not count as inputs, or every run would make its own results stale.
"""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct

from reef_lsp.analyzers.configuration import fingerprint
from reef_lsp.files import disk
from reef_lsp.files.paths import to_os
from reef_lsp.settings.home import state_folder


class _Written(Struct):
    lately: set[str] = msgspec.field(default_factory=set)  # by the last run
    created: dict[str, disk.Stamp | None] = msgspec.field(default_factory=dict)  # by any run


class Outputs:
    """Files go by their workspace path, or by their absolute one if they lie outside.

    A file that a person saves during a run passes for an output too. That changes the inputs, so
    the command runs again, does not write it, and it is an input once more.
    """

    def __init__(self, root: Path, tools_root: Path, source: str) -> None:
        self._root = root
        self._is_copy = root != tools_root
        self._folder = state_folder(tools_root) / "outputs"
        self._own = self._folder / f"{fingerprint(source)}.json"

    def __contains__(self, path: str) -> bool:
        return path in self._all

    @contextlib.contextmanager
    def noted(self, candidates: Callable[[], Iterable[str]]) -> Iterator[None]:
        """Remember which of `candidates`, asked before and after, are written meanwhile."""
        before = self._stamps(candidates())
        try:
            yield
        finally:
            after, earlier = self._stamps(candidates()), _read(self._own)
            lately = {path for path, stamp in after.items() if before.get(path) != stamp}
            created = {
                path: stamp
                for path, stamp in after.items()
                if path not in before or earlier.created.get(path) == before[path]
            }
            written = _Written(lately, created)
            if written != earlier and not self._is_copy:
                with contextlib.suppress(OSError):  # the results then stay stale, and say so
                    disk.write_atomically(self._own, msgspec.json.encode(written))

    @cached_property
    def _all(self) -> set[str]:
        """Of every command, as one's log may be among the files that another checks."""
        paths: set[str] = set()
        for written in map(_read, self._folder.glob("*.json")):
            now = self._stamps(written.created)
            paths |= written.lately | {p for p, was in written.created.items() if now.get(p) == was}
        return paths

    def _stamps(self, paths: Iterable[str]) -> dict[str, disk.Stamp | None]:
        stamps = ((path, disk.stamp_of(os.path.join(self._root, to_os(path)))) for path in paths)
        return {path: stamp for path, stamp in stamps if stamp}


def _read(file: Path) -> _Written:
    try:
        return msgspec.json.decode(disk.read(file), type=_Written)
    except (OSError, msgspec.DecodeError):
        return _Written()
