"""Proof that a listing still holds, which is far cheaper than listing again.

A folder's change time moves whenever a name in it comes or goes. Not every file system keeps to
that, so on any but those named here, and wherever in doubt, there is no proof.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from reef_lsp.files import disk, git
from reef_lsp.files.listing import Listing
from reef_lsp.files.paths import REEF_FOLDER, from_os, to_os
from reef_lsp.system import os_calls

_RELIABLE = frozenset({"ext4", "xfs", "btrfs", "f2fs", "tmpfs", "overlay"})
_NOT_ENTERED = (b".git", REEF_FOLDER.encode())
_ABSENT = -1, -1

# Change time and inode. A checkout gives many folders one time, which moving a parent keeps.
Mark = tuple[int, int]


class _NoProof(Exception):
    pass


class ListingProof(Struct, frozen=True):
    environment: bytes
    folders: list[tuple[bytes, Mark, str]]  # each with a digest of its names
    files: list[tuple[bytes, Mark]]  # all that git's answer rests on

    def holds(self, root: Path) -> bool:
        if self.environment != _environment():
            return False
        try:
            at = os.open(root, os.O_RDONLY)
        except OSError:
            return False
        try:
            stat = os_calls.stat_in(at)
            for folder, (changed_at, inode), names in self.folders:
                status = stat(folder)
                is_touched = status.st_ctime_ns != changed_at or status.st_ino != inode
                # An editor that saves by renaming moves the folder's time, and leaves its names.
                if is_touched and _digest(_entries(os.fsencode(root), folder)) != names:
                    return False
            return all(_mark(file) == was for file, was in self.files)
        except OSError:
            return False
        finally:
            os.close(at)


def proof_of(root: Path, listing: Listing, listed_at: int) -> ListingProof | None:
    """For a listing that was begun at `listed_at`, in nanoseconds."""
    try:
        if listing.closed or listing.walked or not _is_reliable(root):
            return None
        settled = listed_at - disk.SETTLED_NS
        # A deleted file may come back in an ignored folder, which is not looked at.
        files = [*_git_files(root), *(os.fsencode(root / to_os(p)) for p in listing.deleted)]
        if max(map(_mark, files))[0] >= settled:
            return None
        folders = _walk(root, listing, settled, files)
        marks = list(map(_mark, files))
    except (OSError, _NoProof):
        return None
    stamped = list(zip(files, marks, strict=True))
    return ListingProof(_environment(), folders, stamped) if max(marks)[0] < settled else None


def _walk(
    root: Path, listing: Listing, settled: int, files: list[bytes]
) -> list[tuple[bytes, Mark, str]]:
    """Every folder in which a new file would be listed. Adds their ignore files to `files`."""
    base, device = os.fsencode(root), os.stat(root).st_dev
    found, pending, unsure = [], [b"."], []
    while pending:
        folder = pending.pop()
        entries = _entries(base, folder)
        status = os.stat(os.path.join(base, folder))
        is_nested = b".git" in entries and folder != b"."
        if status.st_ctime_ns >= settled or status.st_dev != device or is_nested:
            raise _NoProof
        found.append((folder, (status.st_ctime_ns, status.st_ino), _digest(entries)))
        if b".gitignore" in entries:
            files.append(os.path.join(base, folder, b".gitignore"))
        for name, is_folder in entries.items():
            if is_folder and name not in _NOT_ENTERED:
                inner = name if folder == b"." else folder + b"/" + name
                if from_os(os.fsdecode(inner)) in listing.folders:
                    pending.append(inner)
                elif name != b"node_modules":
                    unsure.append(inner)
        if unsure and not pending:
            pending, unsure = _not_ignored(root, unsure), []
    return found


def _not_ignored(root: Path, folders: Sequence[bytes]) -> list[bytes]:
    ignored = git.ignored(root, folders)
    if ignored is None:
        raise _NoProof
    return [folder for folder in folders if folder not in ignored]


def _git_files(root: Path) -> Iterator[bytes]:
    names = ("index", "info/exclude", "HEAD", "config.worktree")
    own = [word for name in names for word in ("--git-path", name)]
    paths = git.ask(root, "rev-parse", "--show-cdup", *own)
    settings = git.ask(root, "config", "-z", "--list", "--show-origin")
    if paths is None or settings is None:
        raise _NoProof
    base, home = os.fsencode(root), os.path.expanduser(b"~")
    upwards, *files = paths.split(b"\n")[:-1]
    top = os.path.join(base, upwards)
    yield from (os.path.join(base, file) for file in files)
    for level in range(upwards.count(b"../")):
        yield os.path.join(base, b"../" * (level + 1), b".gitignore")
        yield os.path.join(base, b"../" * level, b".git")  # a new repository in between
    words = settings.split(b"\0")
    for origin, setting in zip(words[::2], words[1::2], strict=False):
        key, _, value = setting.partition(b"\n")
        if origin.startswith(b"file:"):
            yield os.path.join(top, origin.removeprefix(b"file:"))
            if key.startswith(b"include"):
                beside = os.path.dirname(origin.removeprefix(b"file:"))
                yield os.path.join(top, beside, os.path.expanduser(value))
        if key == b"core.excludesfile":
            yield os.path.join(top, os.path.expanduser(value))
    user = os.fsencode(os.environ.get("XDG_CONFIG_HOME", "")) or home + b"/.config"
    yield from (home + b"/.gitconfig", user + b"/git/config", user + b"/git/ignore")
    for name in ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"):  # which may be empty or absent so far
        yield os.path.join(top, os.fsencode(os.environ.get(name) or "/etc/gitconfig"))


def _entries(base: bytes, folder: bytes) -> dict[bytes, bool]:
    with os.scandir(os.path.join(base, folder)) as entries:
        return {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}


def _digest(entries: dict[bytes, bool]) -> str:
    return disk.digest_of(repr(sorted(entries.items())).encode())[:16]


def _mark(file: bytes) -> Mark:
    try:
        status = os.stat(file)
    except (FileNotFoundError, NotADirectoryError):
        return _ABSENT
    return status.st_ctime_ns, status.st_ino


def _environment() -> bytes:
    names = (n for n in os.environ if n.startswith("GIT_C") or n in ("HOME", "XDG_CONFIG_HOME"))
    return disk.digest_of(repr([(n, os.environ[n]) for n in sorted(names)]).encode()).encode()


def _is_reliable(root: Path) -> bool:
    """Raises OSError on any system but Linux."""
    return os_calls.kind_of_file_system(root) in _RELIABLE
