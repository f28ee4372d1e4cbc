"""Some version of the project's files in a scratch folder, with all else that it has today."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from reef_lsp.analyzers.runner import Runner
from reef_lsp.anchors.document import has_grammar
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.files import disk, git
from reef_lsp.files.listing import list_files
from reef_lsp.files.paths import REEF_FOLDER, is_within, to_os
from reef_lsp.files.unlisted import unlisted_files
from reef_lsp.model.errors import ReefError
from reef_lsp.system.links import make_link

Files = dict[str, tuple[int, bytes]]  # the mode and the content, by path

_ENVIRONMENTS = (".venv", "venv")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_MODULES = "node_modules"
_MAX_DATA_BYTES = 256 * 1024  # of an ignored file that is neither code nor JSON


class TreeCopy:
    """Ignored files and environments are today's, and so is what lies above the workspace."""

    def __init__(self, today: WorkspaceState, folder: Path) -> None:
        self.lacking: dict[str, str] = {}  # submodules that could not be had, with their commits
        self._today = today
        self._real = today.root
        self._folder = Path(os.path.realpath(folder))
        self._listing = list_files(today.root) if today.settings.exclude else today.disk.listing
        self._levels = (git.line(today.root, "rev-parse", "--show-cdup") or "").count("../")
        self._lent: list[str] = []
        # At its full path, so that configuration in the folders above it still applies.
        self.root = self._folder.joinpath(*today.root.parts[1:])

    def lay_out(self, files: Files) -> None:
        try:
            self._fill(files)
            if not self._listing.walked:
                self._start_repository(files)
        except OSError as error:
            cause = f"cannot copy the project to {self._folder}: {error}"
            raise ReefError(cause, "Set TMPDIR to a folder with free space.") from error

    def saved(self) -> Files:
        """The working tree's files. A link counts as the file that it leads to."""
        tree = self._today.disk
        return {
            path: (0o755 if tree.is_executable(path) else 0o644, data)
            for path in self._listing.paths
            if (data := tree.data(path)) is not None
        }

    def stored(self, commit: str, entries: Iterable[git.TreeEntry]) -> Files:
        """What git has for these entries, with the files of the submodules among them."""
        return dict(self._files_of(self._real, commit, entries, ""))

    def _files_of(
        self, repository: Path, commit: str, entries: Iterable[git.TreeEntry], prefix: str
    ) -> Iterator[tuple[str, tuple[int, bytes]]]:
        listing, may_fetch = self._listing, self._today.trusted
        entries = [
            entry
            for entry in entries
            for path in [prefix + entry.path]
            if not {"..", ".git"} & set(path.lower().split("/"))
            and path not in listing.elsewhere
            and not is_within(path, listing.absent_submodules)
        ]
        for path, mode, data in git.contents(repository, commit, entries, may_fetch=may_fetch):
            yield prefix + path, (mode, data)
        for entry in entries:
            if entry.mode == git.SUBMODULE:
                path, recorded = prefix + entry.path, entry.name.decode()
                if inner := self._repository_with(path, recorded):
                    inside = git.tree_at(inner, recorded, may_fetch=may_fetch)
                    yield from self._files_of(inner, recorded, inside, f"{path}/")
                elif path in listing.submodules or not (self._real / to_os(path) / ".git").exists():
                    self.lacking[path] = recorded

    def _repository_with(self, path: str, commit: str) -> Path | None:
        """The submodule may have moved since, or be shallow, or be gone from the tree."""
        own, submodules = self._real / to_os(path), self._listing.submodules
        if path not in submodules and (own / ".git").exists():
            return None  # a stray checkout
        places = [self._real / to_os(each) for each in sorted(submodules, key=path.__ne__)]
        if found := next((place for place in places if git.has_commit(place, commit)), None):
            return found
        if path in submodules and self._today.trusted:
            git.fetch(own, "origin", [commit.encode()], *["--depth=1"] * git.is_shallow(own))
            return own if git.has_commit(own, commit) else None
        return None

    def _fill(self, files: Files) -> None:
        (self.root / REEF_FOLDER).mkdir(parents=True)
        links = {}
        # Without the privilege, git on Windows checks a link out as a file, and says so here.
        has_links = any(stat.S_ISLNK(mode) for mode, _ in files.values()) and (
            git.line(self._real, "config", "--type=bool", "core.symlinks") != "false"
        )
        for path, (mode, data) in files.items():
            file = self.root / to_os(path)
            with _unless_taken():
                file.parent.mkdir(parents=True, exist_ok=True)
                if stat.S_ISLNK(mode) and has_links:
                    links[file] = os.fsdecode(data)
                else:
                    file.write_bytes(data)
                    file.chmod(0o755 if mode & 0o100 else 0o644)
        for path in unlisted_files(self._real, self._listing):
            if path not in files and _lend(self._real / to_os(path), self.root / to_os(path)):
                self._lent.append(path)
        folders = {"", *self._listing.folders}
        pairs = [(self._real / to_os(each), self.root / to_os(each)) for each in sorted(folders)]
        # A workspace below the git root may use configuration and packages from above it.
        above = list(zip(self._real.parents[: self._levels], self.root.parents, strict=False))
        for real, own in above:
            for file in real.iterdir():
                _lend(file, own / file.name)
        runners = (s.analyzer for s in self._today.local if isinstance(s.analyzer, Runner))
        for file in {file for runner in runners for file in runner.packages.outer_files}:
            if file.parent in self._real.parents:
                _lend(file, self._folder.joinpath(*file.parts[1:]))
        environments = [
            link
            for real, own in (*pairs, *above)
            if own.is_dir()
            for link in self._environments(real, own)
        ]
        # Links come last, so that nothing is ever written through one.
        for link, target in links.items():
            with _unless_taken():
                link.symlink_to(target)
        for link, folder in environments:
            with _unless_taken():
                make_link(link, folder)

    def _start_repository(self, files: Files) -> None:
        """Analyzers heed .gitignore only in one, and a project's own command may ask git."""
        git.ask([self.root, *self.root.parents][self._levels], "init", "--quiet", "--template=")
        if any(source.analyzer.is_own_command for source in self._today.local):
            names = b"".join(os.fsencode(to_os(path)) + b"\0" for path in files)
            git.ask(self.root, "update-index", "--add", "-z", "--stdin", stdin=names)

    def _environments(self, real: Path, own: Path) -> Iterator[tuple[Path, Path]]:
        for folder in _folders_in(real):
            if (own / folder.name).exists() and folder.name != _MODULES:
                continue
            if folder.name == _MODULES:
                yield from self._packages(folder, own / _MODULES)
            elif folder.name in _ENVIRONMENTS or any(
                os.path.exists(folder / mark) for mark in _ENVIRONMENT_MARKS
            ):
                yield own / folder.name, folder

    def _packages(self, real: Path, own: Path) -> Iterator[tuple[Path, Path]]:
        """A link to one of the workspace's own packages must lead to the commit's version of it."""
        own.mkdir(exist_ok=True)
        for entry in real.iterdir():
            target = Path(os.path.realpath(entry))
            if entry.name.startswith("@") and entry.is_dir():
                yield from self._packages(entry, own / entry.name)
            elif target.is_relative_to(self._real) and _MODULES not in (
                (inside := target.relative_to(self._real)).parts
            ):
                yield own / entry.name, self.root / inside
            else:
                yield own / entry.name, target


def _lend(file: Path, copy: Path) -> bool:
    """A copy, since through a link an analyzer would find today's code beside it."""
    is_read = has_grammar(file.name) or file.suffix == ".json"
    try:
        data = disk.read(file, disk.MAX_FILE_BYTES if is_read else _MAX_DATA_BYTES)
    except OSError:
        return False
    if file.name == ".git" or os.path.lexists(copy):
        return False
    with _unless_taken():
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(data)
        shutil.copymode(file, copy)
        return True
    return False


def _folders_in(folder: Path) -> list[Path]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        return [Path(entry) for entry in entries if os.path.isdir(entry)]
    return []


def _unless_taken() -> contextlib.suppress:
    """A file of today's may lie where the commit has a folder, or the reverse."""
    return contextlib.suppress(FileExistsError, NotADirectoryError, IsADirectoryError)
