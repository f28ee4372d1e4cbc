"""From a file, however it is spelled, to its workspace and its path there.

On most disks of Windows and macOS, `SRC/App.py` opens `src/app.py`. Reef knows that file only as
git lists it, since that is what an ack holds on every system.
"""

import contextlib
import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path

from reef_lsp.files import disk, git
from reef_lsp.files.names import folded, plain
from reef_lsp.files.names import from_os as from_os
from reef_lsp.files.names import to_os as to_os

REEF_FOLDER = ".reef"
_FEW = 30


def real(file: str | Path) -> Path:
    """With every link followed, as from `/var` to `/private/var` on macOS."""
    return Path(plain(os.path.realpath(file)))


def relative_to(root: Path, path: Path) -> str | None:
    """The workspace path of an absolute one ("." for the root), or None if it lies outside."""
    return next(iter(workspace_paths_of(root, path)), None)


def workspace_paths_of(root: Path, path: Path) -> list[str]:
    """Several, for a folder whose letter case has changed since git took in some of its files.

    A link to a file is a file of its own, so only the folders are resolved at first.
    """
    path, depth = Path(plain(str(path))), len(root.parts)
    for spelling in (real(path.parent) / path.name, real(path)):
        above, inner = Path(*spelling.parts[:depth]), spelling.parts[depth:]
        if above == root or (folded(str(above)) == folded(str(root)) and _on_disk(above) == root):
            return _as_listed(root, inner)
    return []


def is_within(path: str, selection: Collection[str] | None) -> bool:
    """Is `path` one of the selected files, or in a selected folder? None selects everything."""
    if selection is None or "." in selection:
        return True
    while path and path not in selection:
        path = path.rpartition("/")[0]
    return bool(path)


def within(paths: Iterable[str], selection: Collection[str] | None) -> list[str]:
    """Those that are `is_within` it. With a small selection, most are ruled out at a glance."""
    if selection is None or "." in selection:
        return list(paths)
    starts = tuple(selection) if len(selection) < _FEW else ""
    return [path for path in paths if path.startswith(starts) and is_within(path, selection)]


def find_root(start: Path) -> Path:
    """The nearest folder upwards with `.reef/`, else the git root, else `start`.

    It is spelled as the disk has it, since the workspace's state and trust go by its path.
    """
    start = _on_disk(real(start))
    for marker, is_there in ((REEF_FOLDER, os.path.isdir), (".git", os.path.exists)):
        for folder in (start, *start.parents):
            if is_there(folder / marker):
                return folder
    return start


def is_same_entry(one: str | Path, other: str | Path) -> bool:
    """Are they two spellings of one name? Two links to one file are not."""
    return _on_disk(Path(one)).parts == _on_disk(Path(other)).parts


def _as_listed(root: Path, parts: tuple[str, ...]) -> list[str]:
    folder, is_loose = str(root), False
    for name in parts:
        is_loose = is_loose or _has_other_spellings(folder, name)
        folder = os.path.join(folder, name)
    given = from_os("/".join(parts)) or "."
    if not is_loose:
        return [given]
    file = _on_disk(Path(folder), len(root.parts))
    stored = from_os("/".join(file.parts[len(root.parts) :]))
    tracked = _tracked(root, disk.stamp_of(_index_of(root))).get(folded(stored), ())
    same = (p for p in tracked if p == stored or is_same_entry(root / to_os(p), file))
    found = sorted(same, key=lambda path: (path != given, path))
    # Git lists what it does not track yet as the disk has it.
    return found if found and (stored in found or not os.path.isdir(file)) else [*found, stored]


def _on_disk(file: Path, known: int = 1) -> Path:
    """Each name after the first few as its folder lists it."""
    folder = str(Path(*file.parts[:known]))
    for name in file.parts[known:]:
        if _has_other_spellings(folder, name):
            with contextlib.suppress(OSError):
                name = _entry(folder, name)  # noqa: PLW2901
        folder = os.path.join(folder, name)
    return Path(folder)


def _has_other_spellings(folder: str, name: str) -> bool:
    """Saves reading the folder on a disk that tells all spellings apart."""
    forms = (unicodedata.normalize(form, name) for form in ("NFC", "NFD"))
    letter = next((c for c in name if c != c.swapcase() and c.swapcase().swapcase() == c), "")
    others = {name.replace(letter, letter.swapcase()), *forms} - {name}
    is_there = (os.path.lexists(os.path.join(folder, other)) for other in others)
    return any(is_there) and os.path.lexists(os.path.join(folder, name))


def _entry(folder: str, name: str) -> str:
    names = os.listdir(folder)
    if name in names:
        return name
    wanted = folded(name)
    if alike := [each for each in names if folded(each) == wanted]:
        return alike[0]
    # Windows also has short names, such as `SETTIN~1.PY`.
    status = os.lstat(os.path.join(folder, name))
    same = (n for n in names if os.path.samestat(os.lstat(os.path.join(folder, n)), status))
    return next(same, name) if status.st_ino else name


@cache
def _index_of(root: Path) -> Path:
    with contextlib.suppress(git.Refusal):  # each snapshot reports it
        if name := git.line(root, "rev-parse", "--git-path", "index"):
            return root / name
    return root / ".git/index"


@lru_cache(maxsize=4)
def _tracked(root: Path, _index: disk.Stamp | None) -> Mapping[str, Collection[str]]:
    """Git's spellings of each file and folder, by their folded form."""
    found = defaultdict[str, set[str]](set)
    with contextlib.suppress(git.Refusal):
        pending = set(git.paths_in(git.ask(root, "ls-files", "-z", "--recurse-submodules")))
        while pending:
            for path in pending:
                found[folded(path)].add(path)
            pending = {path.rpartition("/")[0] for path in pending} - {""}
    return dict(found)
