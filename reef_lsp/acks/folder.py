"""`.reef/acks/`: one small file for each ack, named after its content, so branches merge."""

import errno
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from reef_lsp.acks import format as ack_format
from reef_lsp.model.ack import Ack, InvalidAck
from reef_lsp.model.decoding import decode
from reef_lsp.model.errors import ReefError
from reef_lsp.tree import disk
from reef_lsp.tree.paths import from_os, to_os

ACKS_FOLDER = ".reef/acks"
MAX_ACK_BYTES = 64 * 1024


class Entry(Struct, frozen=True, array_like=True, gc=False):
    """An ack or a baseline entry, and the file that it came from."""

    file: str
    ack: Ack
    signed_text: str = ""  # what a signature on it has to cover


def read_folder(
    root: Path, folder: str, ending: str, limit: int
) -> tuple[dict[str, bytes], list[InvalidAck]]:
    """The bytes of each file by its workspace path, and the files that could not be read."""
    files: dict[str, bytes] = {}
    invalid = []
    try:
        entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
        _refuse_outside(root, root / folder)
    except FileNotFoundError:
        return {}, []
    except OSError as error:
        return {}, [InvalidAck(folder, error.strerror or str(error))]
    for entry in entries:
        name = f"{folder}/{from_os(entry.name)}"
        if not entry.name.endswith(ending) or entry.name.startswith("."):
            continue
        try:
            if entry.is_symlink():
                _refuse_outside(root, Path(entry.path))
            files[name] = disk.read(entry.path, limit)
        except FileNotFoundError:
            continue  # taken back a moment ago
        except OSError as error:
            invalid.append(InvalidAck(name, error.strerror or str(error)))
    return files, invalid


def parse_ack(file: str, data: bytes) -> Entry | InvalidAck:
    try:
        ack, record = ack_format.from_text(decode(data))
    except ack_format.Unusable as problem:
        return InvalidAck(file, str(problem))
    return Entry(file, ack, ack_format.signed_text(record) if ack.signature else "")


def file_of(ack_id: str) -> str:
    return f"{ACKS_FOLDER}/{ack_id}.json"


class Changes:
    """Writes and removes files in the project, and can put all of them back."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._before: dict[Path, bytes | None] = {}

    def apply(self, written: Mapping[str, bytes], removed: Iterable[str] = ()) -> None:
        """Writes come first, so that a crash in between loses nothing."""
        for name, data in [*written.items(), *((n, None) for n in removed if n not in written)]:
            file = self._root / to_os(name)
            try:
                _refuse_outside(self._root, file.parent)
                self._before.setdefault(file, file.read_bytes() if file.is_file() else None)
                _put(file, data)
            except OSError as error:
                raise ReefError(
                    f"cannot change {name}: {error.strerror}", "Nothing was changed."
                ) from error

    def undo(self) -> None:
        for file, data in reversed(self._before.items()):
            try:
                _put(file, data)
            except OSError:
                continue  # the others may still work, and the first error is on its way up


def _put(file: Path, data: bytes | None) -> None:
    if data is None:
        file.unlink(missing_ok=True)
    else:
        disk.write_atomically(file, data)


def _refuse_outside(root: Path, file: Path) -> None:
    if not Path(os.path.realpath(file)).is_relative_to(root):
        raise OSError(errno.EXDEV, "it is a link that points outside the workspace")
