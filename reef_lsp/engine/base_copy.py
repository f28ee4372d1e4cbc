"""A commit's code and acks in a scratch folder, with all else that the working tree has."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from reef_lsp.anchors.document import has_grammar
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.files import disk, git
from reef_lsp.files.listing import list_files
from reef_lsp.files.paths import REEF_FOLDER, is_within, to_os
from reef_lsp.files.unlisted import unlisted_files
from reef_lsp.model.errors import ReefError

_ENVIRONMENTS = (".venv", "venv")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_MODULES = "node_modules"
_MAX_DATA_BYTES = 256 * 1024  # of an ignored file that is neither code nor JSON
_PROSE = (".md", ".rst", ".txt", ".lock")


class BaseCopy:
    """Configuration, ignored files and environments are today's. Submodules are the commit's."""

    def __init__(self, today: WorkspaceState, commit: str, folder: Path) -> None:
        self.commit = commit
        self.borrowed: set[str] = set()  # listed files that are not the commit's own
        self.lacking: dict[str, str] = {}  # submodules that could not be had, with their commits
        self._today = today
        self._real = today.root
        self._listing = list_files(today.root) if today.settings.exclude else today.disk.listing
        self._levels = (git.line(today.root, "rev-parse", "--show-cdup") or "").count("../")
        self.root = folder.joinpath(*today.root.parts[1:][-self._levels - 1 :])
        self._stored = dict(self._files_at(today.root, commit, ""))
        try:
            files = self._with_todays_configuration()
            self.paths = list(files)
            self._lent: list[str] = []
            self._fill(files)
        except OSError as error:
            raise ReefError(f"cannot copy commit {commit[:12]} to {folder}: {error}") from error

    @property
    def may_have_newer_generated_code(self) -> bool:
        """Has something changed that may be its source: a schema, or code of the same name?"""
        stems = {_stem(path) for path in self._generated_code} - {"__init__"}
        listed = self._listing.members | self._stored.keys() if self._generated_code else ()
        return any(
            self._has_changed(path)
            for path in listed
            if (_stem(path) in stems if has_grammar(path) else self._may_be_schema(path))
        )

    def remove_generated_code(self) -> None:
        for path in self._generated_code:
            (self.root / to_os(path)).unlink()

    @cached_property
    def _generated_code(self) -> list[str]:
        return [p for p in self._lent if has_grammar(p) and not self._is_configuration(p)]

    def _may_be_schema(self, path: str) -> bool:
        return not (path.endswith(_PROSE) or "/." in f"/{path}" or self._is_configuration(path))

    def _has_changed(self, path: str) -> bool:
        if path not in self._stored or path not in self._listing.members:
            return True
        mode, then = self._stored[path]
        now = then if stat.S_ISLNK(mode) else self._today.disk.data(path)
        return now is not None and now != then and now.splitlines() != then.splitlines()

    def _is_configuration(self, path: str) -> bool:
        return any(results.analyzer.is_configuration(path) for results in self._today.local)

    def _files_at(
        self, repository: Path, commit: str, prefix: str
    ) -> Iterator[tuple[str, tuple[int, bytes]]]:
        listing, may_fetch = self._listing, self._today.trusted
        entries = [
            entry
            for entry in git.tree_at(repository, commit, may_fetch=may_fetch)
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
                    yield from self._files_at(inner, recorded, f"{path}/")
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

    def _with_todays_configuration(self) -> dict[str, tuple[int, bytes]]:
        tree = self._today.disk
        files = {p: it for p, it in self._stored.items() if not self._is_configuration(p)}
        for path in filter(self._is_configuration, self._listing.paths):
            if (data := tree.data(path)) is not None:
                files[path] = tree.file(path).stat().st_mode, data
                if self._stored.get(path, (0, b""))[1].splitlines() != data.splitlines():
                    self.borrowed.add(path)
        return files

    def _fill(self, files: dict[str, tuple[int, bytes]]) -> None:
        (self.root / REEF_FOLDER).mkdir(parents=True)
        links = {}
        for path, (mode, data) in files.items():
            file = self.root / to_os(path)
            with _unless_taken():
                file.parent.mkdir(parents=True, exist_ok=True)
                if stat.S_ISLNK(mode):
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
        for real, own in (*pairs, *above):
            if own.is_dir():
                links = dict(self._environments(real, own)) | links
        # Links come last, so that nothing is ever written through one.
        for link, target in links.items():
            with _unless_taken():
                link.symlink_to(target)

    def _environments(self, real: Path, own: Path) -> Iterator[tuple[Path, str]]:
        for folder in _folders_in(real):
            if (own / folder.name).exists() and folder.name != _MODULES:
                continue
            if folder.name == _MODULES:
                yield from self._packages(folder, own / _MODULES)
            elif folder.name in _ENVIRONMENTS or any(
                os.path.exists(folder / mark) for mark in _ENVIRONMENT_MARKS
            ):
                yield own / folder.name, str(folder)

    def _packages(self, real: Path, own: Path) -> Iterator[tuple[Path, str]]:
        """A link to one of the workspace's own packages must lead to the commit's version of it."""
        own.mkdir(exist_ok=True)
        for entry in real.iterdir():
            target = Path(os.path.realpath(entry))
            if entry.name.startswith("@") and entry.is_dir():
                yield from self._packages(entry, own / entry.name)
            elif target.is_relative_to(self._real) and _MODULES not in (
                (inside := target.relative_to(self._real)).parts
            ):
                yield own / entry.name, str(self.root / inside)
            else:
                yield own / entry.name, str(target)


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


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _unless_taken() -> contextlib.suppress:
    """A file of today's may lie where the commit has a folder, or the reverse."""
    return contextlib.suppress(FileExistsError, NotADirectoryError, IsADirectoryError)
