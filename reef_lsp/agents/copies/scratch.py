"""A temporary folder outside the workspace, which goes away even if Reef is killed."""

import contextlib
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from reef_lsp.evidence.log import try_lock
from reef_lsp.model.errors import ReefError
from reef_lsp.system import os_calls, posix, process


@contextlib.contextmanager
def scratch_outside(root: Path) -> Iterator[Path]:
    places = [Path(os.path.realpath(each)) for each in (tempfile.gettempdir(), "/tmp", "/var/tmp")]
    place = next((p for p in places if p.is_dir() and not p.is_relative_to(root)), None)
    if place is None:
        raise ReefError("there is no temporary folder outside the workspace", "Set TMPDIR to one.")
    folder = Path(tempfile.mkdtemp(prefix="reef-run-", dir=place))
    with contextlib.ExitStack() as stack:
        if posix.AVAILABLE:
            lock = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, lock)
        stack.callback(remove, folder)
        if posix.AVAILABLE and try_lock(lock) and _is_locked(folder):
            process.run(os_calls.sweeper(folder), cwd=place, timeout=60)
        yield folder


def remove(folder: Path) -> None:
    """Also what a worker has made read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        for place, below, _ in os.walk(folder):
            for each in (Path(place), *(Path(place, name) for name in below)):
                with contextlib.suppress(OSError):
                    if not each.is_symlink():
                        each.chmod(stat.S_IRWXU)
        shutil.rmtree(folder, ignore_errors=True)


def _is_locked(folder: Path) -> bool:
    """Where locks do not work, the sweeper would not wait."""
    other = os.open(folder, os.O_RDONLY)
    try:
        return not try_lock(other, shared=True)
    finally:
        os.close(other)
