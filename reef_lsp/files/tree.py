"""One consistent look at the workspace: the disk, with any unsaved buffers laid over it."""

import errno
import os
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from time import time_ns
from typing import Any, TypeVar

from msgspec.structs import replace

from reef_lsp.files import disk
from reef_lsp.files.folders import Entries
from reef_lsp.files.listing import Listing, ignored_among
from reef_lsp.files.names import folded
from reef_lsp.files.paths import is_same_entry, is_within, real, to_os
from reef_lsp.files.text import Text
from reef_lsp.files.unlisted import unlisted_files

T = TypeVar("T")

_TEXTS_KEPT = 32
_LASTING = (errno.EFBIG, errno.EINVAL)


class FileTree:
    """Files are read on demand, and the first digest seen of each is pinned.

    A file that changes afterwards has no content here, so that nothing is ever worked out from
    one version of a file and recorded under the digest of another.
    """

    def __init__(
        self,
        root: Path,
        listing: Listing,
        cache: disk.DigestCache | None = None,
        strays: Entries | None = None,
    ) -> None:
        self.root = root
        self._prefix = os.path.join(root, "")
        self.listing = listing
        self.paths = listing.paths
        self._cache = cache or disk.DigestCache()
        self._pinned: dict[str, disk.Digested | None] = {}
        self._problems: dict[str, str] = {}
        self._texts: dict[str, Text] = {}
        self._ignored: dict[str, bool] = {}
        self._strays = strays
        self._unlisted: Sequence[str] | None = None
        self._stamps: dict[str, disk.Stamp | None] = {}  # by file: all that was seen of the disk
        self._is_vouched_for = True  # by those stamps
        self._remembered: dict[object, tuple[object, Any]] = {}
        self._lock = threading.RLock()  # nothing is half seen while `is_current` looks

    def __contains__(self, path: str) -> bool:
        return path in self.listing.members

    def is_current(self, listing: Listing, strays: Entries | None) -> bool:
        """Is all that it has seen still so? It can then stand for a new tree of that listing."""
        with self._lock:
            if not self._is_vouched_for or listing != self.listing:
                return False
            if list(map(disk.stamp_of, self._stamps)) != list(self._stamps.values()):
                return False
            self._strays, self._ignored = strays, {}
            seen = self._unlisted
            return seen is None or seen == unlisted_files(self.root, listing, strays)

    def remembered(self, name: object, inputs: object, work_out: Callable[[], T]) -> T:
        """For what depends only on this tree and on `inputs`. It should not refer to the tree."""
        known = self._remembered.get(name)
        if known is None or known[0] != inputs:
            known = self._remembered[name] = inputs, work_out()
        result: T = known[1]
        return result

    @property
    def unlisted(self) -> Sequence[str]:
        with self._lock:
            if self._unlisted is None:
                self._unlisted = unlisted_files(self.root, self.listing, self._strays)
            return self._unlisted

    def stamp(self, path: str) -> disk.Stamp | None:
        """Of any file, listed or not. Like a digest, the first that is seen is pinned."""
        file = self._prefix + to_os(path)
        with self._lock:
            if file not in self._stamps:
                self._stamps[file] = disk.stamp_of(file)
            return self._stamps[file]

    def file(self, path: str) -> Path:
        return self.root / to_os(path)

    def as_listed(self, path: str) -> str:
        """The listing's spelling, if the disk takes `path` for one of its files. Else `path`."""
        alike = () if path in self else self.alike(path)
        return next((p for p in alike if is_same_entry(self.file(p), self.file(path))), path)

    def alike(self, path: str) -> Sequence[str]:
        """The files whose paths differ from it at most in letter case and the form of accents."""
        return self._by_folded.get(folded(path), ())

    @cached_property
    def _by_folded(self) -> Mapping[str, Sequence[str]]:
        grouped: dict[str, list[str]] = {}
        for path in self.paths:
            grouped.setdefault(folded(path), []).append(path)
        return grouped

    def exists(self, path: str) -> bool:
        """Also true of one that is ignored, only absent from this clone, or may be out of reach."""
        if path in self or os.path.lexists(self.file(path)):
            return True
        return self.is_absent(path) or self.is_out_of_reach(path)

    def is_absent(self, path: str) -> bool:
        """Is it missing only because this clone leaves it out?"""
        listing = self.listing
        if path in self or not (
            path in listing.elsewhere or is_within(path, listing.absent_submodules)
        ):
            return False
        return not os.path.lexists(self.file(path))

    def ignored_and_missing(self, paths: Iterable[str]) -> frozenset[str]:
        """Of these, what git ignores and this clone lacks, such as code that is not generated yet.

        Nothing can show that such a file was deleted.
        """
        unknown = (path for path in paths if path not in self and path not in self.listing.deleted)
        missing = [path for path in unknown if not self.exists(path)]
        if new := [path for path in missing if path not in self._ignored]:
            ignored = ignored_among(self.root, self.listing, new)
            self._ignored.update({path: path in ignored for path in new})
        return frozenset(path for path in missing if self._ignored[path])

    def is_out_of_reach(self, path: str) -> bool:
        """Does it lie in a folder that could not be listed?"""
        return is_within(path, [folder.rstrip("/") for folder, _ in self.listing.closed])

    def is_inside(self, path: str) -> bool:
        """Is it a file that really lies in the workspace, with every link followed?"""
        file = real(self.file(path))
        return file.is_relative_to(self.root) and os.path.isfile(file)

    def digest(self, path: str) -> str | None:
        """None if the file cannot be read; `problem` then says why."""
        if path not in self._pinned:
            with self._lock:
                if path not in self._pinned:
                    self._pinned[path] = self._pin(path)
        seen = self._pinned[path]
        return seen[1] if seen else None

    def is_executable(self, path: str) -> bool:
        seen = self._pinned[path] if self.digest(path) else None
        return bool(seen and seen[2])

    def problem(self, path: str) -> str | None:
        return None if self.digest(path) else self._problems[path]

    def data(self, path: str) -> bytes | None:
        digest = self.digest(path)
        try:
            data = disk.read(self.file(path))
        except OSError:
            return None
        return data if disk.digest_of(data) == digest else None

    def text(self, path: str) -> Text | None:
        text = self._texts.get(path)
        if text is None and (data := self.data(path)) is not None:
            if len(self._texts) >= _TEXTS_KEPT:
                self._texts = {}
            text = self._texts[path] = Text.decode(data)
        return text

    def is_unchanged(self, path: str) -> bool:
        """Has nothing touched the file since its digest was pinned?"""
        if self.digest(path) is None:
            return False
        try:
            return self._look_at(path) == self._pinned[path]
        except OSError:
            return False

    @property
    def buffers(self) -> Collection[str]:
        """The paths whose content here is not what the disk has."""
        return ()

    def is_buffer(self, path: str) -> bool:
        return path in self.buffers

    def _pin(self, path: str) -> disk.Digested | None:
        file = self._prefix + to_os(path)
        try:
            seen = self._cache.digest(path, file)
        except OSError as error:
            self._problems[path] = error.strerror or str(error)
            # A file that is missing, too large or no file stays so while its stamp does.
            stamp = self.stamp(path)
            is_lasting = error.errno in (_LASTING if stamp else [errno.ENOENT])
            self._is_vouched_for &= is_lasting and (not stamp or disk.has_settled(stamp, time_ns()))
            return None
        self._stamps.setdefault(file, seen[0])
        self._is_vouched_for &= self._cache.vouches_for(path, seen)
        return seen

    def _look_at(self, path: str) -> disk.Digested:
        return self._cache.digest(path, self._prefix + to_os(path))


class Overlay(FileTree):
    """A snapshot in which unsaved buffers stand in for their files."""

    def __init__(self, below: FileTree, buffers: Mapping[str, Text]) -> None:
        self._below = below
        self._buffers = {p: text for p, text in buffers.items() if not self._is_saved(p, text)}
        listing = below.listing
        if new := [path for path in self._buffers if not below.exists(path)]:
            listing = replace(listing, paths=tuple(sorted([*listing.paths, *new])))
        super().__init__(below.root, listing)
        for path, text in self._buffers.items():
            if cause := disk.excess(text.utf8):
                self._problems[path] = cause

    def __contains__(self, path: str) -> bool:
        return path in self._below or (path in self._buffers and path in self.listing.members)

    @property
    def buffers(self) -> Collection[str]:
        return self._buffers

    def digest(self, path: str) -> str | None:
        if path in self._buffers:
            return None if self.problem(path) else disk.digest_of(self._buffers[path].utf8)
        return self._below.digest(path)

    @property
    def unlisted(self) -> Sequence[str]:
        return self._below.unlisted if self.listing is self._below.listing else super().unlisted

    def is_executable(self, path: str) -> bool:
        return self._below.is_executable(path)

    def problem(self, path: str) -> str | None:
        return self._problems.get(path) if path in self._buffers else self._below.problem(path)

    def data(self, path: str) -> bytes | None:
        if path in self._problems:
            return None
        if path in self._buffers:
            return self._buffers[path].original.encode("utf-8", "replace")
        return self._below.data(path)

    def text(self, path: str) -> Text | None:
        if path in self._problems:
            return None
        return self._buffers.get(path) or self._below.text(path)

    def is_unchanged(self, path: str) -> bool:
        return path in self._buffers or self._below.is_unchanged(path)

    def _is_saved(self, path: str, buffer: Text) -> bool:
        # By text, not bytes: editors hide the BOM and the encoding, and may change line ends.
        saved = self._below.text(path)
        return saved is not None and saved.content == buffer.content
