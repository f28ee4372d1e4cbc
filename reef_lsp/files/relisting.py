"""Shows that git would list the same files again, in a fraction of the time that it would take.

A listing rests on the names in each folder that git enters, on git's index, and on which of the
other names are ignored. The first two are held against their change times, as git's own untracked
cache does. The third is asked of git each time, so its configuration need not be known here.
In any doubt there is no proof, and git lists the files.
"""

import os
import time
from collections.abc import Collection, Sequence
from operator import attrgetter
from pathlib import Path

from msgspec import Struct, field

from reef_lsp.files import git
from reef_lsp.files.disk import Stamp, has_settled, stamp_of
from reef_lsp.files.folders import Entries, FolderReader, entries_of
from reef_lsp.files.listing import Answer, Listing, folders_above, list_with_answers
from reef_lsp.files.paths import REEF_FOLDER, from_os, to_os
from reef_lsp.files.unlisted import strays_among

# On these, a folder's change time moves whenever a name in it comes or goes.
_RELIABLE = frozenset({"apfs", "btrfs", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"})
_NOT_ENTERED = ("/.git", f"/{REEF_FOLDER}")
_MARK = attrgetter("st_ctime_ns", "st_ino")  # the end of a `Stamp`


class _NoProof(Exception):
    pass


class _Proof(Struct):
    root: Path
    entries: dict[str, Entries] = field(default_factory=dict)  # by folder
    places: list[bytes] = field(default_factory=list)  # of those folders, in their order
    marks: list[tuple[int, int] | None] = field(default_factory=list)  # likewise
    files: dict[Path, Stamp | None] = field(default_factory=dict)
    # By repository: each name outside its index, and whether that is ignored.
    verdicts: dict[Path, dict[bytes, bool]] = field(default_factory=dict)

    def holds(self) -> bool:
        if any(stamp_of(file) != stamp for file, stamp in self.files.items()):
            return False
        try:
            marks = list(map(_MARK, map(os.stat, self.places)))
        except OSError:
            return False
        if marks != self.marks and not self._has_the_same_names(marks):
            return False
        return all(_verdicts(folder, list(was)) == was for folder, was in self.verdicts.items())

    def _has_the_same_names(self, marks: Sequence[tuple[int, int]]) -> bool:
        """An editor that saves by renaming moves a folder's time, and leaves its names."""
        now = time.time_ns()
        for number, (folder, entries) in enumerate(self.entries.items()):
            if marks[number] != self.marks[number]:
                stamp = stamp_of(os.fsdecode(self.places[number]))
                if stamp is None or entries_of(self.root, folder) != entries:
                    return False
                self.marks[number] = stamp[2:] if has_settled(stamp, now) else None
        return True


class _Last(Struct, frozen=True):
    exclude: Sequence[str]
    listing: Listing
    begun: int  # when, in nanoseconds
    answers: Sequence[Answer] = ()  # until there is a proof
    proof: _Proof | None = None
    strays: Entries | None = None


class Lister:
    """Any thread may call it: what it remembers is checked before each use."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._last: _Last | None = None

    def look(self, exclude: Sequence[str]) -> tuple[Listing, Entries | None]:
        """The listing, as the same object while it holds; and its strays, if they are known."""
        last = self._last
        if last and last.exclude == exclude:
            if last.proof and last.proof.holds():
                return last.listing, last.strays
            # Only now, since most commands look just once.
            if last.answers and (proof := _proof_of(self._root, last)):
                strays = strays_among(last.listing, lambda folder: proof.entries.get(folder, {}))
                self._last = _Last(exclude, last.listing, last.begun, (), proof, strays)
                return last.listing, strays
        begun = time.time_ns()
        listing, answers = list_with_answers(self._root, exclude)
        if last and last.listing == listing:
            listing = last.listing
        self._last = _Last(exclude, listing, begun, answers)
        return listing, None


def _proof_of(root: Path, last: _Last) -> _Proof | None:
    """Nothing that it rests on may have changed since a little before git was asked."""
    if last.listing.closed or last.listing.walked or not _is_reliable(root):
        return None
    proof, reader = _Proof(root), FolderReader(root)
    try:
        for answer in last.answers:
            _add_repository(proof, reader, answer, last)
    except _NoProof:
        return None
    stamps = filter(None, proof.files.values())
    return proof if all(has_settled(stamp, last.begun) for stamp in stamps) else None


def _add_repository(proof: _Proof, reader: FolderReader, answer: Answer, last: _Last) -> None:
    root, prefix = proof.root, from_os(answer.prefix)
    top = root / answer.prefix
    _add_git_files(proof, top, has_index=bool(answer.tracked))
    tracked, links, untracked = (
        {prefix + from_os(name) for name in names}
        for names in (answer.tracked, answer.links, answer.untracked)
    )
    # Git does not enter another checkout, and names one that it does not track with a closing `/`.
    checkouts = links | {path[:-1] for path in untracked if path.endswith("/")}
    entered = folders_above([*tracked, *links, *untracked]) | links
    verdicts: dict[bytes, bool] = {}
    pending, doubtful = [prefix[:-1]], {path: False for path in untracked if path[-1] != "/"}
    while pending:
        folder = pending.pop()
        entries = _add_folder(proof, reader, folder, last.begun)
        if f"{folder}/.git" in entries and f"{folder}/" != prefix:
            file = root / to_os(folder) / ".git"
            proof.files[file] = stamp_of(file)
        if entries and folder in last.listing.absent_submodules:
            raise _NoProof  # those were listed without git
        for path, is_folder in () if folder in checkouts else entries.items():
            if (path in tracked and not is_folder) or f"/{path}".endswith(_NOT_ENTERED):
                continue
            if path not in entered:
                doubtful[path] = is_folder
            elif is_folder:
                pending.append(path)
            else:
                raise _NoProof  # a link has taken a folder's place
        if doubtful and not pending:
            asked, pending = _ask_about(top, prefix, doubtful, untracked)
            verdicts, doubtful = verdicts | asked, {}
    if verdicts:
        proof.verdicts[top] = verdicts


def _ask_about(
    top: Path, prefix: str, entries: Entries, listed: Collection[str]
) -> tuple[dict[bytes, bool], list[str]]:
    """Git's verdicts on entries outside its index, and the folders among them that it enters."""
    paths = {os.fsencode(to_os(path.removeprefix(prefix))): path for path in entries}
    verdicts = _verdicts(top, list(paths))
    if verdicts is None:
        raise _NoProof
    kept = {path for name, path in paths.items() if not verdicts[name]}
    if any((path in kept) != (path in listed) for path in entries if not entries[path]):
        raise _NoProof  # the rules have changed since
    return verdicts, [path for path in kept if entries[path]]


def _add_folder(proof: _Proof, reader: FolderReader, folder: str, begun: int) -> Entries:
    if folder not in proof.entries:
        seen = reader.read(folder)
        if seen is None or not has_settled(seen[0], begun):
            raise _NoProof
        proof.entries[folder] = seen[1]
        proof.places.append(os.fsencode(f"{proof.root}/{to_os(folder)}"))
        proof.marks.append(seen[0][2:])
    return proof.entries[folder]


def _add_git_files(proof: _Proof, top: Path, *, has_index: bool) -> None:
    """The index, and whatever could give the folder another repository or other submodules."""
    index = git.ask(top, "rev-parse", "--git-path", "index")
    if not index:
        raise _NoProof
    file = top / os.fsdecode(index[:-1])
    proof.files[file] = stamp_of(file)
    if has_index and proof.files[file] is None:
        raise _NoProof
    for folder in (top, *top.parents):
        proof.files[folder / ".gitmodules"] = stamp_of(folder / ".gitmodules")
        if os.path.isdir(folder / ".git"):
            break
        proof.files[folder / ".git"] = stamp_of(folder / ".git")


def _verdicts(top: Path, names: Sequence[bytes]) -> dict[bytes, bool] | None:
    ignored = git.ignored(top, names, may_be_tracked=False)
    return None if ignored is None else {name: name in ignored for name in names}


def _is_reliable(root: Path) -> bool:
    """Of the file system that the workspace is on, and of those that are mounted in it."""
    import psutil  # slow to import, and most commands look just once

    kinds = {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
    own = next((kinds[folder] for folder in (root, *root.parents) if folder in kinds), "")
    return {own, *(kind for at, kind in kinds.items() if at.is_relative_to(root))} <= _RELIABLE
