"""Temporary folders that can be told from anyone else's, and from those still in use."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

import filelock

_PREFIX = "reef-scratch-"
_PAUSE = 0.005


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """Locked while in use, so a store, which locks its own folder, goes in a subfolder."""
    import tempfile  # slow to import, and most commands need none

    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name,
        locked(Path(name), 1),
    ):
        yield Path(name)


def abandoned() -> Iterator[Path]:
    """Also one that was made a moment ago, and is about to be locked."""
    import tempfile

    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        if not folder.is_symlink() and os.access(folder, os.W_OK) and folder.is_dir():
            with locked(folder, 0) as is_free:
                if is_free:
                    yield folder


@contextlib.contextmanager
def locked(folder: Path, seconds: float) -> Iterator[bool]:
    """Yields whether the lock was had in time. It ends with the process, however that ends."""
    try:
        if os.name == "nt":  # which cannot open a folder
            descriptor = os.open(folder / ".lock", os.O_RDWR | os.O_CREAT)
        else:
            descriptor = os.open(folder, os.O_RDONLY)
    except OSError:
        descriptor = None
    if descriptor is None:
        yield False
        return
    try:
        deadline = time.monotonic() + seconds
        while not (is_held := try_lock(descriptor)) and time.monotonic() < deadline:
            time.sleep(_PAUSE)
        yield is_held
    finally:
        os.close(descriptor)


def try_lock(descriptor: int) -> bool:
    try:
        return filelock.lock_descriptor(descriptor, blocking=False)
    except OSError:
        return True  # some file systems have no locks
