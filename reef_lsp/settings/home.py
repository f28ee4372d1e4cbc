"""Where local state lives: outside the project, so that a repository cannot ship or erase it."""

import hashlib
import os
import re
from pathlib import Path

from reef_lsp.model.errors import ReefError


def reef_home() -> Path:
    if chosen := os.environ.get("REEF_HOME"):
        return Path(os.path.realpath(os.path.expanduser(chosen)))
    import platformdirs

    return Path(os.path.realpath(platformdirs.user_state_dir("reef", appauthor=False)))


def state_folder(root: Path) -> Path:
    """The folder of one workspace's state. Its name is readable, and unique to the path."""
    digest = hashlib.sha256(os.fsencode(root)).hexdigest()[:24]
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", root.name)[:40]
    return reef_home() / "workspaces" / f"{name}-{digest}"


def unusable_home(folder: Path, cause: object) -> ReefError:
    return ReefError(
        f"cannot keep Reef's state in {folder}: {cause}",
        "Set REEF_HOME to a writable local folder with free space. Your acks are not affected.",
    )
