"""Links that need no privilege on Windows: a junction for a folder, and a copy for a file."""

import os
import shutil
import stat
import sys
from pathlib import Path

from reef_lsp.model.errors import ReefError


def is_link(path: str | os.PathLike[str]) -> bool:
    """Also a junction, which Python takes for a folder."""
    if sys.platform == "win32":
        try:
            if os.lstat(path).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
                return True
        except (OSError, ValueError):
            return False
    return os.path.islink(path)


def make_link(place: Path, target: Path, like: Path | None = None) -> None:
    """Make `place` lead to the absolute `target`, for reading. Raises OSError and ReefError.

    A target that may not be there yet will be `like` that file or folder.
    """
    if sys.platform == "win32":
        like = target if target.exists() else like or target
        if os.path.lexists(place):
            raise FileExistsError(place)
        if like.is_dir():
            _make_junction(place, target)
        elif like.is_file():
            shutil.copy(like, place)
    else:
        place.symlink_to(target)


if sys.platform == "win32":

    def _make_junction(place: Path, target: Path) -> None:
        import _winapi

        # It can only be made while its target is there.
        missing = [each for each in (target, *target.parents) if not each.exists()]
        target.mkdir(parents=True, exist_ok=True)
        try:
            _winapi.CreateJunction(str(target), str(place))
            os.stat(place)  # one to another machine can be made, but not followed
        except OSError as error:
            cause = f"no junction can lead from {place.parent} to {target}: {error.strerror}"
            raise ReefError(cause, "Keep the project and TEMP on local NTFS disks.") from error
        for folder in missing:
            folder.rmdir()
