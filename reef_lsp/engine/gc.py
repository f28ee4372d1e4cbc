"""Drop old history and what killed commands left. Chains, acks and runs are never touched."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from reef_lsp.acks import baseline, folder
from reef_lsp.analyzers.definition import all_definitions
from reef_lsp.analyzers.pinned import Install
from reef_lsp.engine.workspace import Workspace
from reef_lsp.files import disk
from reef_lsp.files.paths import REEF_FOLDER
from reef_lsp.model import clock
from reef_lsp.model.errors import ReefError
from reef_lsp.settings import reading
from reef_lsp.settings.home import reef_home, state_folder
from reef_lsp.store import owner
from reef_lsp.store.checkpoints import checkpoints_of
from reef_lsp.store.owner import Presence
from reef_lsp.system import scratch
from reef_lsp.system.watchdog import remove_folder

_DAY = 86_400
_IN_USE = 60  # seconds for which a temporary file may still have a writer
_EVIDENCE = ("runs", "fleets", REEF_FOLDER)  # the last has the private acks
_PROJECT_FOLDERS = (
    folder.ACKS_FOLDER,
    baseline.ENTRIES_FOLDER,
    baseline.BASELINE_FOLDER,
    baseline.SIGNATURES_FOLDER,
)


class Collected(Struct, frozen=True):
    findings: int
    facts: int  # versions of a file's facts
    left_overs: list[Path]
    size_before: int  # of the store, in bytes
    size_after: int


class Stray(Struct, frozen=True):
    """The state of a workspace that cannot be found."""

    folder: Path
    root: Path | None
    presence: Presence
    size: int


def collect_garbage(workspace: Workspace, days: int, *, dry_run: bool) -> Collected:
    store, before = workspace.store, workspace.store.size()
    until = clock.days_ago(days) if days else None  # without, whatever the clock said back then
    if dry_run:
        findings, facts = store.resolved.count(until), store.facts.count_old()
        return Collected(findings, facts, _left_overs(workspace.root, days), before, before)
    with store.writing():  # which keeps out whoever is changing acks
        left_overs = [each for each in _left_overs(workspace.root, days) if _remove(each)]
        findings = store.resolved.count(until)
        store.resolved.drop(until)
        facts = workspace.store.facts.drop_old()
    store.compact()
    return Collected(findings, facts, left_overs, before, store.size())


def unused_installs(root: Path, days: int, *, dry_run: bool) -> list[tuple[Path, int]]:
    """Drop the pinned packages that no workspace has run for so long, but for this one's."""
    from reef_lsp.analyzers import installing  # slow to import

    try:
        tables = all_definitions(reading.load(root)).values()
    except ReefError:
        return []  # there is no telling which it needs
    wanted, found = [Install(it).folder for it in tables if it.packages], []
    for place in installing.unused(days * _DAY, wanted):
        with contextlib.suppress(OSError):
            size = _size(place)
            if not dry_run:
                installing.remove(place)
            found.append((place, size))
    return found


def stray_stores() -> list[Stray]:
    found = []
    for state in sorted((reef_home() / "workspaces").glob("*")):
        if not state.is_symlink() and any(state.glob("reef.db*")):
            root, presence = owner.whereabouts(state)
            if presence is not Presence.THERE:
                found.append(Stray(state, root, presence, sum(map(_size, _disposable(state)))))
    return found


def delete_store(stray: Stray) -> bool:
    """All but its runs, fleets and private acks. Returns whether that worked."""
    # The checkpoint goes first, or a new workspace in that place could inherit a broken history.
    kept = checkpoints_of(stray.folder)
    if kept and not _remove(kept.file.parent):
        return False
    if not all(map(_remove, _disposable(stray.folder))):
        return False
    if not any((stray.folder / name).exists() for name in _EVIDENCE):
        _remove(stray.folder)
    return True


def _disposable(state: Path) -> list[Path]:
    return [each for each in state.iterdir() if each.name not in (*_EVIDENCE, owner.OWNER_FILE)]


def _left_overs(root: Path, days: int) -> list[Path]:
    state = state_folder(root)
    places = [state, state / "outputs", *state.glob("caches/*")]
    places += [kept.file.parent] if (kept := checkpoints_of(state)) else []
    places += [root / name for name in _PROJECT_FOLDERS if (root / name).resolve() == root / name]
    temporary = [file for place in places for file in disk.drafts_in(place)]
    return [
        *_older([*temporary, *scratch.abandoned()], _IN_USE),
        *_older(state.glob("drafts/*"), max(days * _DAY, _IN_USE)),
    ]


def _older(paths: Iterable[Path], seconds: int) -> Iterator[Path]:
    for path in paths:
        with contextlib.suppress(OSError):
            if time.time() - path.lstat().st_mtime > seconds:
                yield path


def _remove(path: Path) -> bool:
    with contextlib.suppress(OSError):
        if path.is_dir() and not path.is_symlink():
            remove_folder(path)
        else:
            path.unlink()
    return not os.path.lexists(path)


def _size(path: Path) -> int:
    files = [path, *(Path(place, name) for place, _, names in os.walk(path) for name in names)]
    return sum(stamp[0] for stamp in map(disk.stamp_of, files) if stamp)
