"""A patch as values, and writing one into a tree: all of it, or nothing."""

import contextlib
import hashlib
import os
import stat
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from reef_lsp.agents import staging
from reef_lsp.files.paths import to_os
from reef_lsp.files.text import Text
from reef_lsp.model.errors import ReefError
from reef_lsp.system import links, os_calls, programs

FILE, EXECUTABLE, LINK = 0o100644, 0o100755, 0o120000  # the modes that git knows


class Version(Struct, frozen=True):
    data: bytes  # of a link: where it points
    mode: int = FILE

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


class Change(Struct, frozen=True):
    path: str
    before: Version | None  # None: the file is new
    after: Version | None  # None: it is deleted

    @property
    def kind(self) -> str:
        return "added" if self.before is None else "deleted" if self.after is None else "changed"

    @property
    def texts(self) -> tuple[Text, Text]:
        """Before and after. A missing file has no text."""
        before, after = (Text.decode(v.data if v else b"") for v in (self.before, self.after))
        return before, after

    def reversed(self) -> "Change":
        return Change(self.path, self.after, self.before)


def version_at(file: str | Path) -> Version | None:
    """None for anything but a file or a link, which is not followed."""
    try:
        mode = os.lstat(file).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(mode):
        return Version(os.fsencode(os.readlink(file)), LINK)
    if not stat.S_ISREG(mode):
        return None
    with open(file, "rb") as opened:
        # Windows has no such bit, but Python makes one up from the name.
        is_executable = mode & stat.S_IXUSR and not programs.WINDOWS
        return Version(opened.read(), EXECUTABLE if is_executable else FILE)


def create(file: str | Path, version: Version) -> None:
    """Fails if anything is there, so it never writes through a link."""
    if version.mode == LINK:
        os.symlink(os.fsdecode(version.data), file)
        return
    permissions = 0o777 if version.mode == EXECUTABLE else 0o666
    with open(file, "xb", opener=lambda name, flags: os.open(name, flags, permissions)) as opened:
        opened.write(version.data)


def conflicts(root: Path, changes: Sequence[Change]) -> list[str]:
    """The paths that are no longer as the patch found them."""
    deleted = {root / to_os(change.path) for change in changes if change.after is None}

    def fits(change: Change) -> bool:
        file = root / to_os(change.path)
        parts = change.path.lower().split("/")
        if {"", ".", "..", ".git"} & set(parts):
            return False
        for folder in reversed(file.parents[: len(parts) - 1]):
            if folder in deleted:
                return change.before is None
            if links.is_link(folder) or (folder.exists() and not folder.is_dir()):
                return False
        if change.before is None and file.is_dir() and not links.is_link(file):
            return all(each in deleted for each in file.rglob("*") if not each.is_dir())
        return version_at(file) == change.before and bool(change.before) == os.path.lexists(file)

    return [change.path for change in changes if not fits(change)]


class StalePatch(ReefError):
    """It was made for another version of some file."""


def changed_meanwhile(paths: Sequence[str]) -> StalePatch:
    more = f" and {len(paths) - 5} more" if len(paths) > 5 else ""
    return StalePatch(
        f"the patch was not applied: {', '.join(paths[:5])}{more} changed meanwhile",
        "No file was touched. Run it again, or merge the run's patch.diff yourself.",
    )


def apply(root: Path, changes: Sequence[Change]) -> None:
    """Raises ReefError, with the tree as it was, unless every change could be made."""
    try:
        if stale := conflicts(root, changes):
            raise changed_meanwhile(stale)
        _swap(root, changes)
    except OSError as error:
        raise ReefError(
            f"the patch was not applied: {error.filename2 or error.filename}: {error.strerror}",
            " ".join(staging.recover(root))
            or "Every file is as it was. The run's folder has patch.diff.",
        ) from error


def _swap(root: Path, changes: Sequence[Change]) -> None:
    """All content is written first, so that only renames are left, and those can be undone."""
    plan = {c.path: (_digest(c.before), _digest(c.after)) for c in changes}
    with staging.folders_in(root, plan) as (draft, new, old):
        for change in changes:
            _prepare(change, *(folder / to_os(change.path) for folder in (root, draft, old)))
        os_calls.when_not_in_use(lambda: draft.rename(new))
        with contextlib.ExitStack() as undo:
            for change in sorted(changes, key=lambda change: bool(change.after)):
                file, ready, kept = (folder / to_os(change.path) for folder in (root, new, old))
                if change.before:
                    undo.callback(_move_if_there, kept, file)
                    os_calls.replace(file, kept)
                if change.after:
                    _make_room(file, undo)
                    undo.callback(_move_if_there, file, ready)
                    os_calls.replace(ready, file)
            undo.pop_all()
        with contextlib.suppress(OSError):
            new.rename(draft)
    for change in (each for each in changes if each.after is None):
        with contextlib.suppress(OSError):
            for folder in (root / to_os(change.path)).parents[: change.path.count("/")]:
                folder.rmdir()


def _digest(version: Version | None) -> str | None:
    return version.digest if version else None


def _prepare(change: Change, file: Path, draft: Path, kept: Path) -> None:
    if change.before:
        kept.parent.mkdir(parents=True, exist_ok=True)
    if change.after:
        draft.parent.mkdir(parents=True, exist_ok=True)
        create(draft, change.after)
        if change.before and LINK not in (change.before.mode, change.after.mode):
            os_calls.keep_owner(file, draft)
            draft.chmod(_permissions(file, change.before, change.after))


def _permissions(file: Path, before: Version, after: Version) -> int:
    own = stat.S_IMODE(file.stat().st_mode)
    if before.mode == after.mode:
        return own
    return own | (own & 0o444) >> 2 if after.mode == EXECUTABLE else own & ~0o111


def _make_room(file: Path, undo: contextlib.ExitStack) -> None:
    for folder in reversed([each for each in file.parents if not each.exists()]):
        folder.mkdir()
        undo.callback(folder.rmdir)
    if file.is_dir():
        for emptied, _, _ in os.walk(file, topdown=False):
            os.rmdir(emptied)
            undo.callback(os.mkdir, emptied)


def _move_if_there(source: Path, destination: Path) -> None:
    if os.path.lexists(source):
        os_calls.replace(source, destination)
