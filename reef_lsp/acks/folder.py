"""`.reef/acks/`: one small file for each ack, named after its content, so branches merge."""

import contextlib
import errno
import os
from collections.abc import Callable, Iterable, Mapping
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.acks import format as ack_format
from reef_lsp.acks.validity import Unusable
from reef_lsp.files import disk
from reef_lsp.files.paths import from_os, to_os
from reef_lsp.model.ack import Ack, InvalidAck
from reef_lsp.model.decoding import decode
from reef_lsp.model.errors import ReefError
from reef_lsp.system import os_calls

T = TypeVar("T")

ACKS_FOLDER = ".reef/acks"
MAX_ACK_BYTES = 64 * 1024
# Before the name of a file that lies in the workspace's own folder under REEF_HOME.
PRIVATE = "$REEF_HOME/workspaces/*/"


class AckEntry(Struct, frozen=True, array_like=True, gc=False):
    """An ack or a baseline entry, and the file that it came from."""

    file: str
    ack: Ack
    signed_text: str = ""  # what a signature on it has to cover


def read_folder(
    root: Path, folder: str, ending: str, limit: int
) -> tuple[dict[str, bytes], list[InvalidAck]]:
    """The bytes of each file by its workspace path, and the files that could not be read."""
    return _read_in(root, "", folder, ending, lambda _, path: disk.read(path, limit))


def read_both(
    root: Path, home: Path, folder: str, ending: str, limit: int
) -> tuple[dict[str, bytes], list[InvalidAck]]:
    """As `read_folder`, with the private files of that folder, which lie under `home`."""
    return read_each(root, home, folder, ending, lambda _, path: disk.read(path, limit))


def read_each(
    root: Path, home: Path, folder: str, ending: str, read: Callable[[str, str], T]
) -> tuple[dict[str, T], list[InvalidAck]]:
    """As `read_both`. `read` is given a file's name and its path on the system."""
    files, invalid = _read_in(root, "", folder, ending, read)
    private, unread = _read_in(Path(os.path.realpath(home)), PRIVATE, folder, ending, read)
    return files | private, invalid + unread


def _read_in(
    root: Path, prefix: str, folder: str, ending: str, read: Callable[[str, str], T]
) -> tuple[dict[str, T], list[InvalidAck]]:
    files: dict[str, T] = {}
    invalid = []
    try:
        entries = sorted(os.scandir(root / folder), key=attrgetter("name"))
        _refuse_outside(root, root / folder)
    except FileNotFoundError:
        return {}, []
    except OSError as error:
        return {}, [InvalidAck(prefix + folder, error.strerror or str(error))]
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if not entry.name.endswith(ending):
            if folder == ACKS_FOLDER and entry.is_dir(follow_symlinks=False):
                invalid += _misplaced(root, prefix, Path(entry.path))
            continue
        name = f"{prefix}{folder}/{from_os(entry.name)}"
        try:
            if entry.is_symlink():
                _refuse_outside(root, Path(entry.path))
            files[name] = read(name, entry.path)
        except FileNotFoundError:
            continue  # taken back a moment ago
        except OSError as error:
            invalid.append(InvalidAck(name, error.strerror or str(error)))
    return files, invalid


def locate(root: Path, home: Path, name: str) -> tuple[Path, Path]:
    """The folder that a file has to stay in, and the file."""
    top = Path(os.path.realpath(home)) if name.startswith(PRIVATE) else root
    return top, top / to_os(name.removeprefix(PRIVATE))


def _misplaced(root: Path, prefix: str, subfolder: Path) -> list[InvalidAck]:
    names = (from_os(file.relative_to(root).as_posix()) for file in subfolder.rglob("*.json"))
    problem = f"it is not directly in {ACKS_FOLDER}/"
    return [InvalidAck(prefix + name, problem) for name in sorted(names)]


def parse_ack(file: str, data: bytes) -> AckEntry | InvalidAck:
    try:
        ack, record = ack_format.from_text(decode(data))
    except Unusable as problem:
        return InvalidAck(file, str(problem))
    ack = replace(ack, private=file.startswith(PRIVATE))
    return AckEntry(file, ack, ack_format.signed_text(record) if ack.signature else "")


def file_of(ack: Ack) -> str:
    return f"{PRIVATE * ack.private}{ACKS_FOLDER}/{ack.id}.json"


class FileChanges:
    """Writes and removes files in the project, and can put all of them back.

    Until `finish`, a second name in `home` keeps each old file's blocks, so that putting it back
    needs no room on a disk that has filled up meanwhile.
    """

    def __init__(self, root: Path, home: Path) -> None:
        self._root = root
        self._home = home
        self._before: dict[Path, bytes | None] = {}
        self._spares: dict[Path, Path] = {}

    def apply(self, written: Mapping[str, bytes], removed: Iterable[str] = ()) -> None:
        """Writes come first, so that a crash in between loses nothing."""
        self._put_all(written)
        self._put_all({name: None for name in removed if name not in written})

    def undo(self) -> None:
        """Old files come first, and unless all are back, the new ones stay in their place."""
        is_whole = True
        for file, data in sorted(self._before.items(), key=lambda item: item[1] is None):
            try:
                if file in self._spares:
                    os_calls.replace(self._spares[file], file)
                elif data is not None or is_whole:
                    _put(file, data)
            except OSError:
                is_whole &= data is None  # the first error is on its way up
        self.finish()

    def finish(self) -> None:
        for spare in self._spares.values():
            with contextlib.suppress(OSError):
                spare.unlink()

    def _put_all(self, files: Mapping[str, bytes | None]) -> None:
        for name, data in files.items():
            top, file = locate(self._root, self._home, name)
            try:
                _refuse_outside(top, file.parent)
                before = file.read_bytes() if file.is_file() else None
                if before is not None:
                    self._keep_spare(file)
                self._before.setdefault(file, before)
                _put(file, data)
            except OSError as error:
                raise ReefError(
                    f"cannot change {name}: {error.strerror}", "Nothing was changed."
                ) from error
        for folder in {locate(self._root, self._home, name)[1].parent for name in files}:
            os_calls.sync_folder(folder)

    def _keep_spare(self, file: Path) -> None:
        spare = disk.draft_of(self._home / file.name)
        try:
            os.link(file, spare)
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise
        else:
            self._spares[file] = spare


def _put(file: Path, data: bytes | None) -> None:
    if data is None:
        os_calls.when_not_in_use(lambda: file.unlink(missing_ok=True))
    else:
        disk.write_atomically(file, data)


def _refuse_outside(root: Path, file: Path) -> None:
    if not Path(os.path.realpath(file)).is_relative_to(root):
        raise OSError(errno.EXDEV, "it is a link that points outside the workspace")
