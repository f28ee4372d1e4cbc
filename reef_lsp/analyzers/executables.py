"""Find an analyzer's executable: in the project's environment, then Reef's own, then on PATH."""

import glob
import os
import shutil
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from reef_lsp.files.disk import stamp_of
from reef_lsp.files.paths import to_os
from reef_lsp.model.errors import ReefError

_PROJECT_FOLDERS = (".venv/bin", ".venv/Scripts", "venv/bin", "venv/Scripts", "node_modules/.bin")
# What npm, pnpm and yarn rewrite with each installation.
_INSTALL_RECORDS = (".package-lock.json", ".modules.yaml", ".yarn-state.yml", ".yarn-integrity")


def upwards(root: Path, folder: str) -> Iterator[Path]:
    """A folder of the workspace ("" is its root), then each one above it, up to the root."""
    while folder:
        yield root / to_os(folder)
        folder = folder.rpartition("/")[0]
    yield root


def in_project(name: str, root: Path, folder: str = "") -> str | None:
    for place in upwards(root, folder):
        for scripts in _PROJECT_FOLDERS:
            if found := shutil.which(name, path=str(place / scripts)):
                return found
    return None


def find(name: str, root: Path, folder: str = "") -> str | None:
    """A name with a `/` is a path from the root."""
    if os.path.dirname(name):
        file = root / os.path.expanduser(name)
        return str(file) if os.path.exists(file) else None
    found = (
        in_project(name, root, folder)
        or shutil.which(name, path=sysconfig.get_path("scripts"))
        or shutil.which(name)
    )
    return os.path.abspath(found) if found else None


def identity(executable: str | None) -> object:
    """Changes when the executable is replaced. Asking for its version would mean running it."""
    return executable and (os.path.realpath(executable), stamp_of(executable))


def installed_beside(executable: str | None) -> object:
    """Changes with the plugins, stubs and libraries in an executable's environment."""
    if executable is None:
        return None
    spellings = dict.fromkeys([Path(executable), Path(os.path.realpath(executable))])
    return [
        [_python_packages(file.parent.parent)]
        + [_node_packages(place) for place in file.parents if place.name == "node_modules"]
        for file in spellings
    ]


def node_packages(root: Path, folder: str) -> object:
    """Changes with what a file in a folder can import."""
    return [_node_packages(place / "node_modules") for place in upwards(root, folder)]


def missing(source: str, name: str) -> ReefError:
    return ReefError(
        f"the executable `{name}` was not found",
        f"Install it, or set `executable` or `enabled = false` under [analyzers.{source}].",
    )


def _python_packages(prefix: Path) -> list[str]:
    """The names of their metadata folders hold their versions."""
    return sorted(
        name
        for pattern in ("lib/python*/*-packages", "Lib/site-packages")
        for place in glob.glob(pattern, root_dir=prefix)
        for name in _names_in(prefix / place)
        if name != "__pycache__"
    )


def _node_packages(modules: Path) -> object:
    names = sorted(name for name in _names_in(modules) if not name.startswith("."))
    return names and (names, [stamp_of(modules / record) for record in _INSTALL_RECORDS])


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
