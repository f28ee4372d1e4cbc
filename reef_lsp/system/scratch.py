"""Temporary folders that can be told from anyone else's, and from those still in use."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from reef_lsp.model.errors import ReefError
from reef_lsp.system.watchdog import remove_folder

_PREFIX = "reef-scratch-"
_PAUSE = 0.005


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """Locked while in use, so a store, which locks its own folder, goes in a subfolder."""
    import tempfile  # slow to import, and most commands need none

    # As programs print it: on macOS it lies behind a link, and on Windows it may have short names.
    folder = Path(os.path.realpath(tempfile.mkdtemp(prefix=_PREFIX)))
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(locked(folder, 1))
            yield folder
        finally:
            remove_folder(folder)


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
    with contextlib.ExitStack() as stack:
        is_held = _lock_itself(folder, seconds, stack)
        yield _lock_beside(folder, seconds, stack) if is_held is None else is_held


def _lock_itself(folder: Path, seconds: float, stack: contextlib.ExitStack) -> bool | None:
    """It leaves no file behind. None where a folder cannot be locked, as on NFS."""
    if sys.platform == "win32":
        return None
    import fcntl

    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError:
        return False
    stack.callback(os.close, descriptor)
    deadline = time.monotonic() + seconds
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(_PAUSE)
        except OSError:
            return None


def _lock_beside(folder: Path, seconds: float, stack: contextlib.ExitStack) -> bool:
    """Not inside: Windows would not let its holder remove the folder."""
    import filelock  # it loads asyncio, which would add a twentieth to every check

    if not folder.is_dir():
        return False
    file = folder.with_name(f".{folder.name}.lock")
    stack.callback(_discard_if_gone, folder, file)
    try:
        stack.enter_context(filelock.FileLock(file, seconds, fallback_to_soft=False))
    except filelock.Timeout:
        return False
    except OSError as error:
        cause = f"{folder} cannot be locked: {error.strerror or error}"
        raise ReefError(cause, "Use a file system that has locks.") from error
    return True


def _discard_if_gone(folder: Path, lock: Path) -> None:
    if not folder.exists():
        with contextlib.suppress(OSError):
            lock.unlink()
