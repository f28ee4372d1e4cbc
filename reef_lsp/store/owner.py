"""Which workspace a state folder belongs to, and whether that is gone or only out of sight."""

import contextlib
import os
from enum import StrEnum
from pathlib import Path

import msgspec
from msgspec import Struct

from reef_lsp.files import disk
from reef_lsp.settings.home import state_folder
from reef_lsp.system import os_calls

OWNER_FILE = "workspace.json"
_FORMAT = 1
_MAX_BYTES = 64 * 1024


class Presence(StrEnum):
    THERE = "there"
    GONE = "gone"
    OUT_OF_SIGHT = "out of sight"
    UNKNOWN = "unknown"


class _Owner(Struct, frozen=True):
    format: int
    root: bytes  # a path need not be text
    file_system: int
    ancestors: list[int]  # the inodes of the folders above it on that file system, nearest first
    is_part: bool = False  # of a repository, so that it comes and goes with a branch


def record(root: Path) -> None:
    """Best effort: without the record, the store is never taken for that of a gone workspace."""
    folder = state_folder(root)
    with contextlib.suppress(OSError):
        file_system = os_calls.file_system_of(root)
        above = [each for each in root.parents if os_calls.file_system_of(each) == file_system]
        inodes = [each.stat().st_ino if each in above else 0 for each in root.parents]
        owner = _Owner(_FORMAT, os.fsencode(root), file_system, inodes, _is_part(root))
        if owner != _read(folder):
            disk.write_atomically(folder / OWNER_FILE, msgspec.json.encode(owner))


def whereabouts(folder: Path) -> tuple[Path | None, Presence]:
    """Gone means missing from the very folder that used to lead to it, which no unmount fakes."""
    owner = _read(folder)
    root = owner and Path(os.fsdecode(owner.root))
    if not (owner and root and state_folder(root) == folder):
        return None, Presence.UNKNOWN
    for place, inode in zip((root, *root.parents), (None, *owner.ancestors), strict=False):
        try:
            found = os.lstat(place).st_ino
            if inode is None:
                return root, Presence.THERE
            is_same = (found, os_calls.file_system_of(place)) == (inode, owner.file_system)
            is_gone = is_same and not (owner.is_part and _is_part(root))
            return root, Presence.GONE if is_gone else Presence.OUT_OF_SIGHT
        except FileNotFoundError:
            continue
        except (OSError, ValueError):
            break
    return root, Presence.OUT_OF_SIGHT


def _is_part(root: Path) -> bool:
    own, *above = (os.path.exists(folder / ".git") for folder in (root, *root.parents))
    return not own and any(above)


def _read(folder: Path) -> _Owner | None:
    try:
        owner = msgspec.json.decode(disk.read(folder / OWNER_FILE, _MAX_BYTES), type=_Owner)
    except (OSError, ValueError, msgspec.DecodeError, RecursionError):
        return None
    return owner if owner.format == _FORMAT else None
