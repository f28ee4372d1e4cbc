"""Files that an analyzer itself writes, such as a log or a report.

They must not count as inputs, or every run would make its own results stale. A file that a person
saves during a run passes for an output too. That changes the keys, so the analyzer runs again,
does not write it, and it is an input once more.
"""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from reef_lsp.analyzers.base import Setup
from reef_lsp.analyzers.definition import all_definitions
from reef_lsp.analyzers.languages import language_of
from reef_lsp.analyzers.packages import Packages, config_files
from reef_lsp.files import disk
from reef_lsp.files.listing import list_files
from reef_lsp.files.paths import from_os, to_os
from reef_lsp.files.unlisted import unlisted_files
from reef_lsp.settings.home import reef_home, state_folder


class _Written(Struct):
    lately: set[str] = msgspec.field(default_factory=set)  # by the last run
    created: dict[str, disk.Stamp | None] = msgspec.field(default_factory=dict)  # by any run


def written(root: Path, tools_root: Path) -> set[str]:
    """By every analyzer, as one's log is among the files that another could read."""
    paths: set[str] = set()
    for each in map(_read, (state_folder(tools_root) / "outputs").glob("*.json")):
        now = _stamps(root, each.created)
        paths |= each.lately | {path for path, was in each.created.items() if now.get(path) == was}
    return paths


def own_state(root: Path) -> tuple[str, ...]:
    """The starts of the paths that Reef itself writes, as CI may put REEF_HOME in the workspace."""
    home = reef_home()
    return ("workspaces/", "checkpoints/") if home == root else (f"{name_of(root, home)}/",)


def name_of(root: Path, file: Path) -> str:
    """Its workspace path, or its absolute one if it lies outside."""
    return from_os(str(file.relative_to(root) if file.is_relative_to(root) else file))


@contextlib.contextmanager
def noted(setup: Setup) -> Iterator[None]:
    """Remember which files are written meanwhile."""
    root = setup.tree.root
    if not setup.definition.may_write or root != setup.tools_root:
        yield
        return
    record = state_folder(root) / "outputs" / f"{disk.digest_of(setup.name.encode())}.json"
    before = _stamps(root, _candidates(setup))
    try:
        yield
    finally:
        after, earlier = _stamps(root, _candidates(setup)), _read(record)
        lately = {path for path, stamp in after.items() if before.get(path) != stamp}
        created = {
            path: stamp
            for path, stamp in after.items()
            if path not in before or earlier.created.get(path) == before[path]
        }
        if (now := _Written(lately, created)) != earlier:
            with contextlib.suppress(OSError):  # the results then stay stale, and say so
                disk.write_atomically(record, msgspec.json.encode(now))


def _candidates(setup: Setup) -> list[str]:
    """Neither the project's code nor a known configuration is ever taken for an output."""
    root, listing = setup.tree.root, list_files(setup.tree.root)
    known = {f.name for it in all_definitions(setup.settings).values() for f in config_files(it)}
    paths = [
        *(path for path in listing.paths if not language_of(path)),
        *unlisted_files(root, listing),
        *(name_of(root, f) for f in Packages(setup).named_files if not f.is_relative_to(root)),
    ]
    state = own_state(root)
    return [p for p in paths if p.rpartition("/")[2] not in known and not p.startswith(state)]


def _stamps(root: Path, paths: Iterable[str]) -> dict[str, disk.Stamp | None]:
    stamps = ((path, disk.stamp_of(os.path.join(root, to_os(path)))) for path in paths)
    return {path: stamp for path, stamp in stamps if stamp}


def _read(file: Path) -> _Written:
    try:
        return msgspec.json.decode(disk.read(file), type=_Written)
    except (OSError, msgspec.DecodeError):
        return _Written()
