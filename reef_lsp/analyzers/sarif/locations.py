"""Which workspace file, if any, each of a run's artifact locations means."""

import os
import posixpath
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from unicodedata import normalize

from msgspec import Struct

from reef_lsp.analyzers.sarif import producers, uris
from reef_lsp.analyzers.sarif.mounts import Mount, Mounts
from reef_lsp.analyzers.sarif.schema import ArtifactLocation, Run, item_at
from reef_lsp.files.paths import relative_to, to_os
from reef_lsp.files.tree import FileTree
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import SubjectKind

_MAX_PATH = 4096


class Subject(Struct, frozen=True, gc=False):
    kind: SubjectKind
    path: str


PROJECT = Subject(SubjectKind.PROJECT, ".")


def parse_prefix(option: str) -> Mount:
    """`PREFIX`, or `PREFIX=FOLDER` where the log's prefix is a folder of the workspace."""
    given, _, target = option.rpartition("=") if "=" in option else (option, "", "")
    prefixes, folders = uris.spellings(given), uris.spellings(target)
    if not prefixes or not folders or _leaves(folders[0]):
        raise ReefError(
            f"cannot use --strip-prefix {option}",
            "Give the path that the workspace had where the log was made, or PATH=FOLDER with a "
            "folder relative to the workspace.",
        )
    return Mount(_as_prefix(prefixes[0]), _as_prefix(folders[0]))


class ArtifactResolver:
    """A file is only ever named here if it really lies in the workspace, links followed."""

    def __init__(
        self, run: Run, tree: FileTree, name: str, given: Sequence[Mount], folder: str
    ) -> None:
        self._run = run
        self._tree = tree
        self._name = name
        self._given = sorted(given, key=lambda mount: -len(mount.prefix))
        self._here = Mount(_as_prefix(uris.spellings(tree.root.as_uri())[0]))
        self._folder = Mount("", _as_prefix(folder))
        self._bases = run.original_uri_base_ids or {}
        self._inferred: list[Mount] = []
        self._unplaced: set[str] = set()
        self._is_windows = False
        self._files: dict[str, str | None] = {}
        self._subjects: dict[ArtifactLocation | None, Subject] = {None: PROJECT}

    def learn(self, locations: Iterable[ArtifactLocation | None]) -> None:
        """Works out where the log was made. Call it once, before any `subject`."""
        if (folder := producers.workspace_of(self._run)) is not None:
            # Reef's own paths start at the git root, so there is nothing to guess.
            if folder and self._here.prefix.endswith(f"/{folder}"):
                self._inferred.append(Mount(folder))
            return
        spelled = [
            paths
            for location in set(locations)
            if location and (paths := self._spellings(location))
            if not any(mount.apply(paths[0]) for mount in self._given)
        ]
        self._is_windows = any(uris.is_windows(paths[0]) for paths in spelled)
        absolute = {paths[0] for paths in spelled if paths[0].startswith("/")}
        relative = {paths[0] for paths in spelled if not _leaves(paths[0])} - {"."}
        if absolute and not any(map(self._local, absolute)):
            # A root that was given is the root: what lies outside it is not the workspace's.
            is_given = any(mount.prefix.startswith("/") for mount in self._given)
            mount = None if is_given else self._mounts.for_absolute(absolute, self._roots())
            # A log that names our files from the root gives an absolute path for one outside it.
            if mount and any(self._find(paths) for paths in spelled if paths[0] in relative):
                fits = (mount.apply(path) or "" for path in absolute)
                mount = mount if any("/" in fit and self._file(fit) for fit in fits) else None
            self._adopt(mount, absolute)
        if relative and not any(self._find(paths) for paths in spelled if paths[0] in relative):
            self._adopt(self._mounts.for_relative(relative), relative)

    def subject(self, location: ArtifactLocation | None) -> Subject:
        subject = self._subjects.get(location)
        if subject is None:
            assert location is not None
            subject = self._subjects[location] = self._locate(location)
        return subject

    def files_meant(self, location: ArtifactLocation) -> Sequence[str]:
        """The file; or, where nothing showed where the log was made, each that it might be."""
        subject = self.subject(location)
        if subject.kind is SubjectKind.FILE:
            return [subject.path]
        paths = self._spellings(location)
        return self._mounts.namesakes(paths[0]) if paths and paths[0] in self._unplaced else []

    def _adopt(self, mount: Mount | None, paths: set[str]) -> None:
        if mount:
            self._inferred.append(mount)
        else:
            self._unplaced |= paths

    def _locate(self, location: ArtifactLocation) -> Subject:
        written = self._expanded(location).uri
        if not written:
            return PROJECT
        paths = self._spellings(location)
        if file := self._find(paths):
            return Subject(SubjectKind.FILE, file)
        if paths and "." in self._candidates(paths[0]):
            return PROJECT
        return Subject(SubjectKind.EXTERNAL, written)

    def _expanded(self, location: ArtifactLocation) -> ArtifactLocation:
        artifact = None if location.uri else item_at(self._run.artifacts, location.index)
        return artifact.location if artifact and artifact.location else location

    def _spellings(self, location: ArtifactLocation) -> tuple[str, ...]:
        artifact = item_at(self._run.artifacts, location.index)
        location = self._expanded(location)
        uri = uris.with_base(location, self._bases)
        # A member of an archive has a path too, which says nothing about the workspace.
        is_member = artifact and item_at(self._run.artifacts, artifact.parent_index)
        if not location.uri or len(uri) > _MAX_PATH or (is_member and uri.startswith("/")):
            return ()
        return uris.spellings(uri)

    def _find(self, paths: Sequence[str]) -> str | None:
        files = (self._file(candidate) for path in paths for candidate in self._candidates(path))
        return next(filter(None, files), None)

    def _candidates(self, path: str) -> list[str]:
        for mount in (*self._given, *self._inferred):
            if mounted := mount.apply(path):
                return [posixpath.normpath(mounted)]
        if path.startswith("/"):
            return [local] if (local := self._local(path)) else []
        return [posixpath.normpath(self._folder.folder + path), path]

    def _local(self, path: str) -> str | None:
        """The workspace path of an absolute one on this machine, perhaps through a link."""
        # Without its first slash, a path with a drive is absolute on Windows, and only there.
        root, file = self._tree.root, Path(to_os(path[1:] if uris.is_windows(path) else path))
        return self._here.apply(path) or (relative_to(root, file) if file.is_absolute() else None)

    def _file(self, path: str) -> str | None:
        if path not in self._files:
            file = self._tree.as_listed(path)
            if file not in self._tree:
                # macOS may spell an accent as a letter and a mark, where git has one character.
                alike = self._tree.alike(path)
                same = [name for name in alike if normalize("NFC", name) == normalize("NFC", path)]
                file = (same or (self._is_windows and alike) or [path])[0]
            is_file = (
                not _leaves(file)
                and ".git" not in file.split("/")
                and os.path.lexists(self._tree.file(file))
                and self._tree.is_inside(file)
            )
            self._files[path] = file if is_file else None
        return self._files[path]

    def _roots(self) -> set[str]:
        bases = (base for base_id, base in self._bases.items() if "ROOT" in base_id.upper())
        spelled = (uris.spellings(uris.with_base(base, self._bases)) for base in bases)
        return {_as_prefix(paths[0]) for paths in spelled if paths and paths[0].startswith("/")}

    @cached_property
    def _mounts(self) -> Mounts:
        return Mounts(self._tree.paths, lambda path: bool(self._file(path)), self._name)


def _leaves(path: str) -> bool:
    return path.startswith(("/", "../")) or path == ".."


def _as_prefix(path: str) -> str:
    return "" if path == "." else path.rstrip("/") + "/"
