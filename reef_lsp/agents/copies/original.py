"""The tree as it was when work began, kept where no worker can reach it."""

import contextlib
import copy
import os
import tempfile
import threading
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import IO

from msgspec import Struct

from reef_lsp.agents.copies.environments import environments_in
from reef_lsp.agents.copies.scratch import scratch_outside
from reef_lsp.agents.copies.settings_files import configuration_of
from reef_lsp.agents.patch import LINK, Change, Version, version_at
from reef_lsp.agents.secrets import Secrets
from reef_lsp.analyzers.definition import shipped
from reef_lsp.anchors.document import has_grammar
from reef_lsp.engine import Masks, Snapshot, Workspace
from reef_lsp.files import disk, git
from reef_lsp.files.listing import list_files
from reef_lsp.files.paths import REEF_FOLDER, from_os, is_within, relative_to, to_os
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.home import reef_home

IGNORE_FILES = (
    ".rgignore",
    *(
        name
        for it in shipped().values()
        for name in it.other_config_files
        if name.endswith("ignore")
    ),
)
_BUILT = (".so", ".pyd", ".dylib", ".node")


class _Stored(Struct, frozen=True, gc=False):
    offset: int
    size: int
    mode: int


class _Vault:
    """One file without a name. It holds any amount, and ends with the process."""

    def __init__(self, opened: IO[bytes]) -> None:
        self._opened = opened
        self._lock = threading.Lock()

    def put(self, version: Version) -> _Stored:
        with self._lock:
            offset = self._opened.seek(0, os.SEEK_END)
            return _Stored(offset, self._opened.write(version.data), version.mode)

    def get(self, stored: _Stored) -> Version:
        with self._lock:
            self._opened.seek(stored.offset)
            return Version(self._opened.read(stored.size), stored.mode)


class Original:
    """Does not change, so threads may share one. `capture` makes it."""

    def __init__(
        self, workspace: Workspace, scratch: Path, vault: _Vault, leave_out: Collection[Path]
    ) -> None:
        snapshot, root = workspace.snapshot(), workspace.root
        self.root, self.scratch, self.settings = root, scratch, snapshot.settings
        self.secrets = Secrets(snapshot.settings)  # the one thing that grows, with each analysis
        self.secrets.learn(Masks.of(snapshot).flagged_values())
        self.trusted = snapshot.trusted
        self.authority = workspace.overrides.authority
        self.analyzers = [results.analyzer for results in snapshot.local]
        self.has_git = git.ask(root, "rev-parse", "--git-dir") is not None
        self._vault = vault
        # What `exclude` keeps from the analyzers is still part of the project.
        listed = list_files(root).paths if snapshot.settings.exclude else snapshot.disk.paths
        self.folders = folders = _folders_of(listed)
        self.environments = environments_in(root, folders)
        out = {relative_to(root, each) or "" for each in (*leave_out, reef_home())} - {"", "."}
        self.listed = {p for p in listed if p not in self.environments and not is_within(p, out)}
        beside = {p for p in _files_in(root, folders) if not is_within(p, out)} - {*listed}
        named = {file for each in self.analyzers for file in configuration_of(each)}
        inner = {from_os(f.relative_to(root).as_posix()) for f in named if f.is_relative_to(root)}
        settings = {p for p in inner if not is_within(p, self.environments)}
        settings |= {p for p in beside if _is_configuration(snapshot, p)}
        settings |= {p for p in _files_under(root, REEF_FOLDER) if not is_within(p, out)}
        # Generated code, which an import may need. Workers do not get it: it can hold secrets.
        self.ignored_code = {p for p in beside if has_grammar(p) or p.endswith(_BUILT)} - settings
        self.outer_files = {f: disk.read(f) for f in named if not f.is_relative_to(root)}
        self._files: dict[str, _Stored] = {}
        for path in sorted(self.listed | settings | self.ignored_code):
            if version := _read(root, path, required=path in self.listed):
                self._files[path] = vault.put(version)
        self.listed &= self._files.keys()

    @property
    def paths(self) -> Collection[str]:
        return self._files.keys()

    @property
    def links(self) -> list[str]:
        return [path for path, stored in self._files.items() if stored.mode == LINK]

    def version(self, path: str) -> Version | None:
        stored = self._files.get(path)
        return self._vault.get(stored) if stored else None

    def after(self, changes: Sequence[Change]) -> "Original":
        """The same tree with a patch in it."""
        patched = copy.copy(self)
        patched._files, patched.listed = dict(self._files), set(self.listed)
        for change in changes:
            if self.version(change.path) != change.before:
                raise ReefError(f"the patch was made for another version of {change.path}")
            if change.after is None:
                patched._files.pop(change.path, None)
                patched.listed.discard(change.path)
            else:
                patched._files[change.path] = self._vault.put(change.after)
                patched.listed |= set() if change.before else {change.path}
        return patched


@contextlib.contextmanager
def capture(workspace: Workspace, leave_out: Collection[Path] = ()) -> Iterator[Original]:
    """The files on disk now, committed or not, less the folders in `leave_out`."""
    with scratch_outside(workspace.root) as scratch, tempfile.TemporaryFile(dir=scratch) as opened:
        yield Original(workspace, scratch, _Vault(opened), leave_out)


def _is_configuration(snapshot: Snapshot, path: str) -> bool:
    return path.endswith(IGNORE_FILES) or any(
        results.analyzer.is_configuration(path) for results in snapshot.local
    )


def _folders_of(paths: Collection[str]) -> set[str]:
    folders = {""}
    for path in paths:
        while (path := path.rpartition("/")[0]) not in folders:
            folders.add(path)
    return folders


def _files_in(root: Path, folders: Collection[str]) -> Iterator[str]:
    for folder in folders:
        with contextlib.suppress(OSError), os.scandir(root / to_os(folder)) as entries:
            names = [from_os(entry.name) for entry in entries if entry.is_file()]
            yield from (f"{folder}/{name}" if folder else name for name in names)


def _files_under(root: Path, folder: str) -> Iterator[str]:
    for place, _, names in os.walk(root / folder):
        yield from (from_os(Path(place, name).relative_to(root).as_posix()) for name in names)


def _read(root: Path, path: str, required: bool) -> Version | None:
    try:
        return version_at(f"{root}/{to_os(path)}")
    except OSError as error:
        if required:
            remedy = "Make it readable, or have git ignore it."
            raise ReefError(f"cannot copy {path}: {error.strerror}", remedy) from error
        return None
