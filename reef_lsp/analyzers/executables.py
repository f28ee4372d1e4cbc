"""Find an analyzer's executable: in the project's environment, then Reef's own, then on PATH."""

import os
import shutil
import sysconfig
from pathlib import Path

from reef_lsp.model.errors import ReefError
from reef_lsp.tree.disk import stamp_of

_PROJECT_FOLDERS = (".venv/bin", ".venv/Scripts", "venv/bin", "venv/Scripts", "node_modules/.bin")


def in_project(name: str, root: Path) -> str | None:
    return shutil.which(name, path=os.pathsep.join(str(root / f) for f in _PROJECT_FOLDERS))


def find(name: str, root: Path) -> str | None:
    if os.path.dirname(name):
        file = root / os.path.expanduser(name)
        return str(file) if os.path.exists(file) else None
    found = (
        in_project(name, root)
        or shutil.which(name, path=sysconfig.get_path("scripts"))
        or shutil.which(name)
    )
    return os.path.abspath(found) if found else None


def identity(executable: str | None) -> object:
    """Changes when the executable is replaced. Asking for its version would mean running it."""
    return executable and (os.fsencode(os.path.realpath(executable)), stamp_of(executable))


def missing(source: str, name: str) -> ReefError:
    return ReefError(
        f"the executable `{name}` was not found",
        f"Install it, or set `executable` or `enabled = false` under [analyzers.{source}].",
    )
