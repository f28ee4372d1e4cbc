"""A temporary folder outside the workspace, which goes away even if Reef is killed."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from reef_lsp.model.errors import ReefError
from reef_lsp.system.cleanup import removed_if_killed
from reef_lsp.system.watchdog import remove_folder


@contextlib.contextmanager
def scratch_outside(root: Path) -> Iterator[Path]:
    places = [Path(os.path.realpath(each)) for each in (tempfile.gettempdir(), "/tmp", "/var/tmp")]
    place = next((p for p in places if p.is_dir() and not p.is_relative_to(root)), None)
    if place is None:
        raise ReefError("there is no temporary folder outside the workspace", "Set TMPDIR to one.")
    folder = Path(tempfile.mkdtemp(prefix="reef-run-", dir=place))
    with removed_if_killed(folder):
        try:
            yield folder
        finally:
            remove_folder(folder)
