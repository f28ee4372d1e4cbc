"""Lay patches over each other. Two may share a file, but not a line or its neighbour."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from reef_lsp.agents.copies.original import Original
from reef_lsp.agents.patch import LINK, Change, Version

_MOST_LINES = 20_000  # difflib can take quadratic time
_Hunk = tuple[int, int, tuple[bytes, ...]]


class Conflict(Exception):
    """Says which file, and with which other patches."""


class Combination:
    def __init__(self, original: Original) -> None:
        self._original = original
        self._versions: dict[str, Version | None] = {}
        self._authors: dict[str, list[str]] = {}

    @property
    def changes(self) -> list[Change]:
        every = (Change(p, self._original.version(p), v) for p, v in self._versions.items())
        return sorted((c for c in every if c.before != c.after), key=lambda change: change.path)

    def add(self, name: str, changes: Sequence[Change]) -> None:
        """All of the patch, or none of it and a Conflict."""
        versions = {change.path: self._result(change) for change in changes}
        present = [path for path, version in self._versions.items() if version]
        for path in (change.path for change in changes if change.before is None):
            for other in present:
                is_nested = other.startswith(f"{path}/") or path.startswith(f"{other}/")
                if is_nested and other not in versions:
                    raise self._conflict(other)
        self._versions |= versions
        for path in versions:
            self._authors.setdefault(path, []).append(name)

    def _result(self, change: Change) -> Version | None:
        path, base, theirs = change.path, change.before, change.after
        ours = self._versions[path] if path in self._versions else self._original.version(path)
        if ours in (base, theirs):
            return theirs
        if base and ours and theirs and LINK not in (base.mode, ours.mode, theirs.mode):
            data = merged(base.data, ours.data, theirs.data)
            if data is not None:
                return Version(data, theirs.mode if ours.mode == base.mode else ours.mode)
        raise self._conflict(path)

    def _conflict(self, path: str) -> Conflict:
        others = ", ".join(self._authors.get(path, ["the tree"]))
        return Conflict(f"its patch conflicts with {others} in {path}")


def merged(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """None if the two sides change the same or neighbouring lines, or the file is not text."""
    old, *sides = (data.splitlines(keepends=True) for data in (base, ours, theirs))
    if b"\0" in base + ours + theirs or len(old) > _MOST_LINES:
        return None
    hunks = sorted({hunk for side in sides for hunk in _hunks(old, side)})
    if any(later[0] <= earlier[1] for earlier, later in pairwise(hunks)):
        return None
    for start, end, lines in reversed(hunks):
        old[start:end] = lines
    return b"".join(old)


def _hunks(old: list[bytes], new: list[bytes]) -> list[_Hunk]:
    opcodes = SequenceMatcher(None, old, new).get_opcodes()
    return [(a, b, tuple(new[c:d])) for tag, a, b, c, d in opcodes if tag != "equal"]
