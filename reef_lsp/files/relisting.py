"""Shows that git would list the same files again, in a fraction of the time that it would take.

A listing rests on the names in each folder that git enters, on git's index, and on which of the
other names are ignored. The first two are held against their change times, as git's own untracked
cache does. The third is asked of git each time, so its configuration need not be known here.
In any doubt there is no proof, and git lists the files.
"""

import os
import time
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from operator import attrgetter
from pathlib import Path

import xxhash
from msgspec import Struct, field
from msgspec.structs import replace

from reef_lsp.files import git
from reef_lsp.files.disk import Stamp, has_settled, stamp_of
from reef_lsp.files.folders import Entries, FolderReader, entries_of
from reef_lsp.files.listing import Answer, Listing, folders_above, list_with_answers
from reef_lsp.files.paths import REEF_FOLDER, to_os
from reef_lsp.files.unlisted import strays_among

# On these, a folder's change time moves whenever a name in it comes or goes.
_RELIABLE = frozenset({"apfs", "btrfs", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"})
_NOT_ENTERED = ("/.git", f"/{REEF_FOLDER}")
_MARK = attrgetter("st_ctime_ns", "st_ino")  # the end of a `Stamp`


class _NoProof(Exception):
    pass


class _Proof(Struct, dict=True):
    root: bytes
    folders: list[str] = field(default_factory=list)
    marks: list[tuple[int, int] | None] = field(default_factory=list)  # of those, in their order
    names: list[int] = field(default_factory=list)  # likewise: a digest of the entries
    files: dict[bytes, Stamp | None] = field(default_factory=dict)
    # By repository: each name outside its index, and whether that is ignored.
    verdicts: dict[bytes, dict[bytes, bool]] = field(default_factory=dict)

    def holds(self) -> bool:
        if any(stamp_of(os.fsdecode(file)) != stamp for file, stamp in self.files.items()):
            return False
        try:
            marks = list(map(_MARK, map(os.stat, self._places)))
        except OSError:
            return False
        if marks != self.marks and not self._has_the_same_names(marks):
            return False
        return all(_verdicts(_path(top), list(was)) == was for top, was in self.verdicts.items())

    def rest_on(self, file: Path) -> Stamp | None:
        stamp = self.files[bytes(file)] = stamp_of(file)
        return stamp

    def _has_the_same_names(self, marks: Sequence[tuple[int, int]]) -> bool:
        """An editor that saves by renaming moves a folder's time, and leaves its names."""
        now, root = time.time_ns(), _path(self.root)
        for number, folder in enumerate(self.folders):
            if marks[number] != self.marks[number]:
                stamp, entries = stamp_of(self._places[number]), entries_of(root, folder)
                if stamp is None or entries is None or _digest(entries) != self.names[number]:
                    return False
                self.marks[number] = stamp[2:] if has_settled(stamp, now) else None
        return True

    @cached_property
    def _places(self) -> list[str]:
        prefix = os.path.join(_path(self.root), "")
        return [prefix + to_os(folder) for folder in self.folders]


class LastListing(Struct, frozen=True):
    exclude: list[str]
    listing: Listing
    begun: int  # when, in nanoseconds
    answers: Sequence[Answer] = ()  # until there is a proof
    proof: _Proof | None = None
    strays: Entries | None = None


class Lister:
    """Any thread may call it: what it remembers is checked before each use.

    `last` is what an earlier process gave to `keep`.
    """

    def __init__(
        self,
        root: Path,
        last: LastListing | None = None,
        keep: Callable[[LastListing], None] = lambda last: None,
    ) -> None:
        self._root, self._last, self._keep = root, last, keep
        self._is_new = True

    def look(self, exclude: Sequence[str]) -> tuple[Listing, Entries | None]:
        """The listing, as the same object while it holds; and its strays, if they are known."""
        last, is_new, self._is_new = self._last, self._is_new, False
        if last and last.exclude == list(exclude):
            if last.proof and last.proof.holds():
                return last.listing, last.strays
            # Only now: making a proof takes as long as listing does.
            if last.answers and (proven := _proven(self._root, last)):
                self._last = proven
                self._keep(proven)
                return proven.listing, proven.strays
        begun = time.time_ns()
        listing, answers = list_with_answers(self._root, exclude)
        if last and last.listing == listing:
            listing = last.listing
        self._last = LastListing(list(exclude), listing, begun, answers)
        if is_new:
            self._keep(self._last)
        return listing, None


def _proven(root: Path, last: LastListing) -> LastListing | None:
    """Nothing that it rests on may have changed since a little before git was asked."""
    top = stamp_of(root)
    if last.listing.closed or last.listing.walked or not (top and has_settled(top, last.begun)):
        return None
    if not _is_reliable(root):
        return None
    proof, reader, read = _Proof(bytes(root)), FolderReader(root), dict[str, Entries]()

    def enter(folder: str) -> Entries:
        if folder not in read:
            seen = reader.read(folder)
            if seen is None or not has_settled(seen[0], last.begun):
                raise _NoProof
            read[folder] = seen[1]
            proof.folders.append(folder)
            proof.marks.append(seen[0][2:])
            proof.names.append(_digest(seen[1]))
        return read[folder]

    try:
        for answer in last.answers:
            _add_repository(proof, enter, answer, last.listing)
    except _NoProof:
        return None
    if not all(has_settled(stamp, last.begun) for stamp in proof.files.values() if stamp):
        return None
    strays = strays_among(last.listing, lambda folder: read.get(folder, {}))
    return replace(last, answers=(), proof=proof, strays=strays)


def _add_repository(
    proof: _Proof, enter: Callable[[str], Entries], answer: Answer, listing: Listing
) -> None:
    root, prefix = _path(proof.root), answer.prefix
    top = root / to_os(prefix)
    _add_git_files(proof, top, has_index=bool(answer.tracked))
    tracked, links, untracked = (
        {prefix + name for name in names}
        for names in (answer.tracked, answer.links, answer.untracked)
    )
    # Git does not enter another checkout, and names one that it does not track with a closing `/`.
    checkouts = links | {path[:-1] for path in untracked if path.endswith("/")}
    entered = folders_above([*tracked, *links, *untracked]) | links
    verdicts: dict[bytes, bool] = {}
    pending, doubtful = [prefix[:-1]], {path: False for path in untracked if path[-1] != "/"}
    while pending:
        folder = pending.pop()
        entries = enter(folder)
        if f"{folder}/.git" in entries and f"{folder}/" != prefix:
            proof.rest_on(root / to_os(folder) / ".git")
        if entries and folder in listing.absent_submodules:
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
        proof.verdicts[bytes(top)] = verdicts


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


def _add_git_files(proof: _Proof, top: Path, *, has_index: bool) -> None:
    """The index, and whatever could give the folder another repository or other submodules."""
    index = git.ask(top, "rev-parse", "--git-path", "index")
    if not index or (proof.rest_on(top / os.fsdecode(index[:-1])) is None and has_index):
        raise _NoProof
    for folder in (top, *top.parents):
        proof.rest_on(folder / ".gitmodules")
        if os.path.isdir(folder / ".git"):
            break
        proof.rest_on(folder / ".git")


def _digest(entries: Entries) -> int:
    names = [f"{path}/" if is_folder else path for path, is_folder in entries.items()]
    # Nothing in it is listed, and a project's first ack makes it.
    names = [name for name in names if not f"/{name}".endswith(f"/{REEF_FOLDER}/")]
    return xxhash.xxh3_64_intdigest("\0".join(sorted(names)).encode())


def _path(name: bytes) -> Path:
    return Path(os.fsdecode(name))


def _verdicts(top: Path, names: Sequence[bytes]) -> dict[bytes, bool] | None:
    ignored = git.ignored(top, names, may_be_tracked=False)
    return None if ignored is None else {name: name in ignored for name in names}


def _is_reliable(root: Path) -> bool:
    """Of the file system that the workspace is on, and of those that are mounted in it."""
    import psutil  # slow to import, and most commands look just once

    kinds = {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
    own = next((kinds[folder] for folder in (root, *root.parents) if folder in kinds), "")
    return {own, *(kind for at, kind in kinds.items() if at.is_relative_to(root))} <= _RELIABLE
