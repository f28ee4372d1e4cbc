"""Lay the original out as a tree again, with a store of its own that starts empty."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from msgspec import Struct

from reef_lsp.agents.copies import confinement, environments, search_paths
from reef_lsp.agents.copies.original import Original
from reef_lsp.agents.patch import LINK, Version, create, version_at
from reef_lsp.engine import Overrides, Workspace
from reef_lsp.files.paths import REEF_FOLDER, to_os
from reef_lsp.model.errors import ReefError
from reef_lsp.system import process
from reef_lsp.system.watchdog import remove_folder

_GIT_SETTINGS = """[user]
name = Reef
email = reef@example.invalid
[gc]
auto = 0
[maintenance]
auto = false
[core]
looseCompression = 0
"""


class Checkout(Struct, frozen=True):
    workspace: Workspace
    beside: Path  # a folder outside the tree that lasts as long as it does
    # The paths that were not laid out as the original has them, and what is there instead.
    stand_ins: Mapping[str, Version | None]

    @property
    def root(self) -> Path:
        return self.workspace.root


def for_analyzers(
    original: Original, *, confined: bool = False
) -> AbstractContextManager[Checkout]:
    """Quick to make, as it links to the project's environments. So no worker's code may run."""
    return _checkout(original, is_private=False, has_ignored_code=True, confined=confined)


def for_worker(original: Original, *, confined: bool = False) -> AbstractContextManager[Checkout]:
    return _checkout(original, is_private=True, has_ignored_code=False, confined=confined)


def for_commands(original: Original) -> AbstractContextManager[Checkout]:
    return _checkout(original, is_private=True, has_ignored_code=True, confined=False)


@contextlib.contextmanager
def _checkout(
    original: Original, *, is_private: bool, has_ignored_code: bool, confined: bool
) -> Iterator[Checkout]:
    folder = Path(tempfile.mkdtemp(dir=original.scratch))
    with contextlib.ExitStack() as stack:
        stack.callback(remove_folder, folder)
        # At its full path, so that configuration in the folders above it still applies.
        root = _mirrored(folder, original.root)
        try:
            stand_ins = _lay_out(original, root, is_private, has_ignored_code)
            for file, data in original.outer_files.items():
                _mirrored(folder, file).parent.mkdir(parents=True, exist_ok=True)
                _mirrored(folder, file).write_bytes(data)
            has_own_command = any(each.is_own_command for each in original.analyzers)
            if original.has_git and (is_private or has_own_command):
                _start_repository(original, root)
            _add_environments(original, folder, is_private)
            lead = search_paths.leading_into(root, folder, original)
        except OSError as error:
            cause = f"cannot copy the tree to {original.scratch}: {error}"
            raise ReefError(cause, "Set TMPDIR to a folder with free space.") from error
        confine = confinement.confining(root, folder, original)
        overrides = Overrides(
            original.root,
            original.settings,
            original.authority,
            None if is_private else sorted(original.listed),
            lambda analyzer: lead(confine(analyzer) if confined else analyzer),
        )
        state = folder / "state"
        workspace = Workspace(root, consent=original.trusted, state=state, overrides=overrides)
        stack.callback(workspace.close)
        yield Checkout(workspace, folder, stand_ins)


def _mirrored(folder: Path, real: Path) -> Path:
    return Path(folder, "tree", *real.parts[1:])


def _lay_out(
    original: Original, root: Path, is_private: bool, has_ignored_code: bool
) -> dict[str, Version | None]:
    stand_ins: dict[str, Version | None] = {}
    folders, links = set(), []
    for path in original.paths:
        version, file = original.version(path), f"{root}/{to_os(path)}"
        if version is None or (path in original.ignored_code and not has_ignored_code):
            continue
        if (folder := os.path.dirname(file)) not in folders:
            os.makedirs(folder, exist_ok=True)
            folders.add(folder)
        if version.mode == LINK:
            links.append((path, file, version))
        else:
            create(file, version)
    (root / REEF_FOLDER).mkdir(parents=True, exist_ok=True)
    for path, file, version in links:  # last, so that nothing is written through one
        placed = None if os.path.lexists(file) else _link(original, path, version, is_private)
        if placed != version:
            stand_ins[path] = placed
        if placed:
            create(file, placed)
    return stand_ins


def _link(original: Original, path: str, version: Version, is_private: bool) -> Version | None:
    """What stands for a link in the copy. It must not lead back, nor let a worker write outside."""
    written, folder = os.fsdecode(version.data), (original.root / to_os(path)).parent
    if stays_inside(path, written):
        return version
    target = Path(os.path.realpath(folder / written))
    if target.is_relative_to(original.root):
        return Version(os.fsencode(os.path.relpath(target, folder)), LINK)
    if not is_private:
        return Version(bytes(target), LINK)
    return version_at(target) if os.access(target, os.R_OK) else None


def stays_inside(path: str, target: str) -> bool:
    """Does a link at `path` name a place in the tree, without leaving the tree on the way?"""
    reached = os.path.normpath(os.path.join(os.path.dirname(to_os(path)), target))
    return not os.path.isabs(reached) and reached.split(os.sep)[0] != ".."


def _add_environments(original: Original, folder: Path, is_private: bool) -> None:
    root = _mirrored(folder, original.root)
    reals = [original.root / to_os(path) for path in sorted(original.environments)]
    if not is_private:  # Node looks for a package in every folder above
        reals += filter(
            os.path.isdir, (p / environments.NODE_MODULES for p in original.root.parents)
        )
    for real in reals:
        place = _mirrored(folder, real)
        # A patch may have deleted the folder around it, or made a link of that.
        if os.path.realpath(place) == str(place) and place.parent.is_dir():
            add = environments.duplicate if is_private else environments.link
            add(real, place, original.root, root)


def _start_repository(original: Original, root: Path) -> None:
    """One commit, so that `git diff` shows a worker its work. It shares nothing with the user's."""
    env: dict[str, str | None] = {name: None for name in os.environ if name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def git(*arguments: str, stdin: bytes = b"") -> None:
        process.run(["git", *arguments], cwd=root, timeout=600, stdin=stdin, env=env)

    git("init", "--quiet", "--template=", "--initial-branch=main")
    if not (root / ".git").is_dir():
        return
    with open(root / ".git/config", "a") as settings:
        settings.write(_GIT_SETTINGS)
    names = b"".join(os.fsencode(to_os(path)) + b"\0" for path in sorted(original.listed))
    # In one pack: a file for each object takes many times as long.
    add = ("update-index", "--add", "--remove", "-z", "--stdin")
    git("-c", "core.bigFileThreshold=1", "-c", "pack.compression=0", *add, stdin=names)
    git("commit", "--quiet", "--allow-empty", "--message=The tree as the run found it")
