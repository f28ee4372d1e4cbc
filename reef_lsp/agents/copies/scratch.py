"""A temporary folder outside the workspace, which goes away even if Reef is killed."""

import contextlib
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from reef_lsp.model.errors import ReefError
from reef_lsp.system import posix


@contextlib.contextmanager
def scratch_outside(root: Path) -> Iterator[Path]:
    places = [Path(os.path.realpath(each)) for each in (tempfile.gettempdir(), "/tmp", "/var/tmp")]
    place = next((p for p in places if p.is_dir() and not p.is_relative_to(root)), None)
    if place is None:
        raise ReefError("there is no temporary folder outside the workspace", "Set TMPDIR to one.")
    folder = Path(tempfile.mkdtemp(prefix="reef-run-", dir=place))
    with posix.removed_if_killed(folder):
        try:
            yield folder
        finally:
            remove(folder)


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
