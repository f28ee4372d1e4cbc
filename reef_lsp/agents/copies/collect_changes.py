"""What a worker did to its copy, read from the files alone: its git and ignore files may lie."""

import contextlib
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from pathspec import GitIgnoreSpec

from reef_lsp.agents.copies import environments
from reef_lsp.agents.copies.checkout import Checkout
from reef_lsp.agents.copies.original import Original
from reef_lsp.agents.patch import Change, Version, version_at
from reef_lsp.files import disk, git
from reef_lsp.files.listing import patterns
from reef_lsp.files.paths import REEF_FOLDER, from_os, is_within
from reef_lsp.model.decoding import decode
from reef_lsp.model.errors import ReefError
from reef_lsp.system.links import is_link

_MAX_PATCH_BYTES = 256 * 1024 * 1024
_MAX_STRAY_BYTES, _MAX_STRAYS = 1024 * 1024, 500
_NEVER_WORK = {".git", ".hg", ".svn", "__pycache__", environments.NODE_MODULES}
_CACHE_MARKS = {"CACHEDIR.TAG", "pyvenv.cfg"}


class WorkerChanges(Struct, frozen=True):
    changes: Sequence[Change]
    strays: Sequence[Change]  # some of the new files that git ignores, and the patch leaves out


def collect_changes(original: Original, checkout: Checkout) -> WorkerChanges:
    known = {path for path in original.paths if path not in original.ignored_code}
    ignored = _Ignored(original)
    strays: list[Change] = []
    changes, seen, budget = [], set(), _MAX_PATCH_BYTES
    for path, entry, is_cached in _walk(checkout.root, known, original):
        size, before = entry.stat(follow_symlinks=False).st_size, original.version(path)
        if path in known:
            seen.add(path)
            placed = checkout.stand_ins.get(path, before)
            if placed is None or size != len(placed.data) or _read(entry) != placed:
                budget = _spend(budget, size, path)
                changes.append(Change(path, before, _read(entry)))
        elif before and _read(entry) == before:
            continue
        elif not (is_cached or before or path in ignored):
            budget = _spend(budget, size, path)
            changes.append(Change(path, None, _read(entry)))
        elif not is_cached and size <= _MAX_STRAY_BYTES and len(strays) < _MAX_STRAYS:
            strays.append(Change(path, None, _read(entry)))
    gone = (path for path in known - seen if checkout.stand_ins.get(path, True))
    changes += [Change(path, original.version(path), None) for path in gone]
    changes = [change for change in changes if change.before != change.after]
    return WorkerChanges(sorted(changes, key=lambda change: change.path), strays)


def _spend(budget: int, size: int, path: str) -> int:
    if size > budget:
        raise ReefError(f"with {path}, the patch is larger than {_MAX_PATCH_BYTES >> 20} MB")
    return budget - size


def _walk(
    root: Path, known: set[str], original: Original
) -> Iterator[tuple[str, os.DirEntry[str], bool]]:
    """Each file and link, and whether it lies among caches or installed packages."""
    if os.path.realpath(root) != str(root) or not root.is_dir():
        raise ReefError("the worker removed its copy of the tree")
    needed = {""}
    for path in known:
        while (path := path.rpartition("/")[0]) not in needed:
            needed.add(path)
    pending = [("", str(root), False)]
    while pending:
        folder, place, is_cached = pending.pop()
        os.chmod(place, stat.S_IRWXU)
        entries = list(os.scandir(place))
        if folder not in needed and any(entry.name in _CACHE_MARKS for entry in entries):
            continue
        for entry in entries:
            path = f"{folder}/{from_os(entry.name)}" if folder else from_os(entry.name)
            is_foreign = entry.name.lower() in _NEVER_WORK or path in original.environments
            if not entry.is_dir(follow_symlinks=False):
                if entry.is_symlink() or entry.is_file():
                    yield path, entry, is_cached or is_foreign
            elif path in needed or not (is_cached or is_foreign):
                if is_link(entry):
                    raise ReefError(f"{path} is a junction, which a patch cannot hold")
                pending.append((path, entry.path, is_cached or is_foreign))


def _read(entry: os.DirEntry[str]) -> Version | None:
    try:
        return version_at(entry.path)
    except PermissionError:
        os.chmod(entry.path, entry.stat().st_mode | stat.S_IRUSR)
        return version_at(entry.path)


class _Ignored:
    """By the original's rules. Nothing in Reef's own folder is ever overlooked."""

    def __init__(self, original: Original) -> None:
        self._rules: list[tuple[str, GitIgnoreSpec]] = []
        for path in sorted(original.paths, key=len, reverse=True):
            if f"/{path}".endswith("/.gitignore") and (version := original.version(path)):
                self._add(path.removesuffix(".gitignore"), version.data)
        if original.has_git:
            root, own = original.root, os.environ.get("XDG_CONFIG_HOME") or "~/.config"
            for name in (
                git.line(root, "rev-parse", "--git-path", "info/exclude"),
                git.setting(root, "core.excludesFile") or f"{own}/git/ignore",
            ):
                with contextlib.suppress(OSError):
                    self._add("", disk.read(root / os.path.expanduser(name or "")))

    def __contains__(self, path: str) -> bool:
        if is_within(path, [REEF_FOLDER]):
            return False
        # As in git, nothing in an ignored folder can be taken back.
        folders = (path[: end + 1] for end, character in enumerate(path) if character == "/")
        return any(map(self._matches, (*folders, path)))

    def _add(self, folder: str, data: bytes) -> None:
        self._rules.append((folder, patterns(decode(data).splitlines())))

    def _matches(self, name: str) -> bool:
        for folder, spec in self._rules:
            if name.startswith(folder) and name != folder:
                verdict = spec.check_file(name.removeprefix(folder)).include
                if verdict is not None:
                    return verdict
        return False
