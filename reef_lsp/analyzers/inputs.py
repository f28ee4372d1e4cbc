"""What a stored result rests on: all that the analyzer could read, by a rule that errs to more.

Nothing here looks into a configuration. The key only decides what is shown as fresh between runs.
"""

import os
from collections.abc import Callable, Collection
from enum import Enum, auto

from reef_lsp import __version__
from reef_lsp.analyzers import executables, outputs
from reef_lsp.analyzers.base import Setup
from reef_lsp.analyzers.languages import CODE_ENDINGS
from reef_lsp.analyzers.packages import Packages, text_of
from reef_lsp.files import disk
from reef_lsp.files.listing import patterns
from reef_lsp.files.paths import to_os
from reef_lsp.files.tree import FileTree
from reef_lsp.system.programs import WINDOWS, which


def _endings(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Not `.txt`: lists of requirements, words and exceptions have that ending.
_PROSE_AND_MEDIA = _endings(
    "md markdown rst adoc po pot mo pdf png jpg jpeg gif webp avif bmp ico tif tiff svg "
    "mp3 mp4 ogg wav webm mov woff woff2 ttf otf eot"
)
_NO_CONFIGURATION = _PROSE_AND_MEDIA | CODE_ENDINGS | _endings("html htm css scss less sql map")
# What editors and running programs leave in ignored places.
_LITTER = _endings("log pid pyc swp swo swx tmp sqlite sqlite3 db db-wal db-shm DS_Store coverage")
# Version managers put one unchanging shim on PATH, and choose the executable by these.
_VERSION_PINS = (".python-version", ".tool-versions", ".node-version", ".nvmrc", "mise.toml")
_PYTHON = "python" if WINDOWS else "python3"


class Reads(Enum):
    """Whose content counts. A file that comes or goes always does."""

    CONFIGURATION = auto()
    CODE_TOO = auto()
    ANYTHING = auto()


_IGNORED: dict[Reads, Collection[str]] = {
    Reads.CONFIGURATION: _NO_CONFIGURATION,
    Reads.CODE_TOO: _PROSE_AND_MEDIA,
    Reads.ANYTHING: (),
}


def fingerprint(*inputs: object) -> str:
    """A digest of plain values."""
    return disk.digest_of(repr(inputs).encode())


def key_of(setup: Setup, packages: Packages, reads: Reads | None = None) -> str:
    it, tree = setup.definition, setup.tree
    if reads is None and it.is_own_command:
        reads = Reads.ANYTHING
    reads = reads or (Reads.CONFIGURATION if it.scope == "file" else Reads.CODE_TOO)
    written = outputs.written(tree.root, setup.tools_root)
    ignored, state = _IGNORED[reads], outputs.own_state(tree.root)
    # Analyzers share it.
    of_tree = tree.remembered(
        reads, (written, state), lambda: _of_workspace(tree, ignored, written, state)
    )
    pins = (folder / name for folder in tree.root.parents for name in _VERSION_PINS)
    outer = [f for f in packages.outer_files if outputs.name_of(tree.root, f) not in written]
    return fingerprint(
        __version__,
        [value for key, value in it.stated().items() if key != "timeout"],
        setup.ignore_comments,
        [os.environ.get(name) for name in it.variables],
        installed(setup, packages),
        of_tree,
        [
            (str(file), text_of(file))
            for file in (*outer, *(pin for pin in pins if os.path.exists(pin)))
        ],
        _declared(setup, packages.is_named_as_config if reads is Reads.CONFIGURATION else None),
    )


def installed(setup: Setup, packages: Packages) -> str:
    """Changes with the analyzer, and with whatever it can load from an environment."""
    it, root = setup.definition, setup.tools_root
    programs = list(map(packages.executable, packages.folders))
    found = [(packages.folders, list(map(executables.identity, programs)))]
    if not it.loads_code:
        return fingerprint(found)
    if "Python" in it.languages:
        programs += [packages.python(f) or which(_PYTHON) for f in packages.folders]
    places = {place for folder in packages.folders for place in executables.upwards(root, folder)}
    return fingerprint(
        found,
        [executables.installed_beside(program) for program in dict.fromkeys(programs)],
        [executables.installed_in(place) for place in sorted(places)],
    )


def _of_workspace(
    tree: FileTree, ignored: Collection[str], written: Collection[str], state: tuple[str, ...]
) -> str:
    """Files that git ignores, or that `exclude` names, count too: the analyzer sees them."""
    parts = []
    for path in tree.paths:
        if not (path in written or path.startswith(state)):
            counts = path.rpartition(".")[2].lower() not in ignored
            parts.append(path + (tree.digest(path) or _stamp(tree, path)) if counts else path)
    for path in tree.unlisted:
        ending = path.rpartition(".")[2]
        if not (ending in _LITTER or path in written or path.startswith(state) or path[-1] == "~"):
            parts.append(path if ending.lower() in ignored else path + _stamp(tree, path))
    return disk.digest_of("\0".join(parts).encode())


def _declared(setup: Setup, is_config: Callable[[str], bool] | None) -> object:
    """The files in `inputs`, and configuration that has the ending of code."""
    it, tree = setup.definition, setup.tree
    names = (
        *(f if isinstance(f, str) else f.name for f in it.config_files),
        *it.other_config_files,
    )
    tests: list[Callable[[str], bool]] = [patterns(it.inputs).match_file] if it.inputs else []
    if is_config and any(name.rpartition(".")[2] in _NO_CONFIGURATION for name in names):
        tests.append(is_config)
    paths = (*tree.paths, *tree.unlisted) if tests else ()
    return [(path, tree.digest(path)) for path in paths if any(test(path) for test in tests)]


def _stamp(tree: FileTree, path: str) -> str:
    stamp = tree.stamp(path)
    return "" if stamp is None or os.path.isdir(f"{tree.root}/{to_os(path)}") else str(stamp)
