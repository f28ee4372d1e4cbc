"""Find an analyzer's executable: in the project's environment, then Reef's own, then on PATH."""

import glob
import os
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from reef_lsp.files.disk import stamp_of
from reef_lsp.files.paths import to_os
from reef_lsp.system import programs

_PROJECT_FOLDERS = (".venv/bin", ".venv/Scripts", "venv/bin", "venv/Scripts", "node_modules/.bin")
_PACKAGE_FOLDERS = ("lib/python*/*-packages", "Lib/site-packages")
# What npm, pnpm and yarn rewrite with each installation.
_INSTALL_RECORDS = (".package-lock.json", ".modules.yaml", ".yarn-state.yml", ".yarn-integrity")
_NOT_GENERATED = (".bin", ".cache", ".pnpm", ".store", ".bun", ".deno", ".tmp", ".vite")
_MOST_GENERATED = 2_000

sysconfig.get_config_vars()  # in Python 3.11, two threads cannot both be the first to ask


def upwards(root: Path, folder: str) -> Iterator[Path]:
    """A folder of the workspace ("" is its root), then each one above it, up to the root."""
    while folder:
        yield root / to_os(folder)
        folder = folder.rpartition("/")[0]
    yield root


def activated() -> list[str]:
    """The environments that the user's shell has activated, but for Reef's own."""
    names = (os.environ.get(name, "") for name in ("VIRTUAL_ENV", "CONDA_PREFIX"))
    return [n for n in names if os.path.isabs(n) and os.path.realpath(n) != _own_prefix()]


def in_project(name: str, root: Path, folder: str = "", or_activated: bool = True) -> str | None:
    """A package's own environment comes before an activated one, and that before the root's."""
    places = [f"{place}/{each}" for place in upwards(root, folder) for each in _PROJECT_FOLDERS]
    position = len(places) - len(_PROJECT_FOLDERS)
    for prefix in reversed(activated() if or_activated else []):
        # Conda activates its base in every shell, so that one says little.
        is_base = os.path.isdir(f"{prefix}/condabin")
        at = len(places) if is_base else position
        places[at:at] = [f"{prefix}/{each}" for each in ("bin", "Scripts", "", "Library/bin")]
    return next(filter(None, (programs.which(name, place) for place in places)), None)


def find(name: str, root: Path, folder: str = "") -> str | None:
    """A name with a `/` is a path from the root."""
    if os.path.dirname(name):
        file = root / os.path.expanduser(name)
        is_there = os.path.exists(file)  # to start it will show what is wrong with it
        return programs.which(str(file)) or (str(file) if is_there else None)
    found = (
        in_project(name, root, folder)
        or programs.which(name, sysconfig.get_path("scripts"))
        or programs.which(name)
    )
    return os.path.abspath(found) if found else None


@cache  # asking Python where its scripts are would add a tenth to each look at a workspace
def bundled() -> str | None:
    """The one analyzer that is installed with Reef."""
    from ruff import find_ruff_bin

    try:
        return str(find_ruff_bin())
    except FileNotFoundError:
        return None


def identity(executable: str | None) -> object:
    """Changes when the executable is replaced. Asking for its version would mean running it."""
    file = executable and programs.behind(executable)
    return file and (os.path.realpath(file), stamp_of(file))


def installed_beside(executable: str | None) -> object:
    """Changes with the plugins, stubs and libraries in an executable's environment."""
    if executable is None:
        return None
    spellings = dict.fromkeys(
        [Path(executable), Path(os.path.realpath(programs.behind(executable)))]
    )
    return [
        [_python_packages(_prefix_of(file))]
        + [_node_packages(place) for place in file.parents if place.name == "node_modules"]
        for file in spellings
    ]


def installed_in(folder: Path) -> object:
    """Changes with the packages of every environment in a folder, whatever its name."""
    marks = sorted(glob.glob("*/pyvenv.cfg", root_dir=folder, include_hidden=True))
    own = [_python_packages((folder / mark).parent) for mark in marks]
    return own, _node_packages(folder / "node_modules")


def added_paths(executable: str) -> list[str]:
    """The lines of the `.pth` files in its environment, where editable installs name their code."""
    prefix = _prefix_of(Path(executable))
    files = sorted(file for place in _PACKAGE_FOLDERS for file in prefix.glob(f"{place}/*.pth"))
    return [line for file in files for line in os.fsdecode(file.read_bytes()).splitlines()]


@cache
def _own_prefix() -> str:
    return os.path.realpath(sys.prefix)


def _prefix_of(executable: Path) -> Path:
    """On Windows, an installation and a conda environment have their Python at the top."""
    is_at_top = executable.suffix.lower() == ".exe" and os.path.isdir(executable.parent / "Lib")
    return executable.parent if is_at_top else executable.parent.parent


def _python_packages(prefix: Path) -> object:
    """A package's metadata folder is made anew whenever it is installed."""
    return [
        (name, name.endswith(("-info", ".pth")) and stamp_of(f"{prefix}/{place}/{name}"))
        for pattern in _PACKAGE_FOLDERS
        for place in sorted(glob.glob(pattern, root_dir=prefix))
        for name in _names_in(prefix / place)
        if name != "__pycache__"
    ]


def _node_packages(modules: Path) -> object:
    names = _names_in(modules)
    # Generators put code among the packages, in a hidden folder, as Prisma does with its client.
    hidden = (n for n in names if n.startswith(".") and not n.startswith(_NOT_GENERATED))
    made = (f"{at}/{n}" for name in hidden for at, _, own in os.walk(modules / name) for n in own)
    return names and (
        [name for name in names if not name.startswith(".")],
        [stamp_of(modules / record) for record in _INSTALL_RECORDS],
        [(file, stamp_of(file)) for file in sorted(islice(made, _MOST_GENERATED))],
    )


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
