"""What a ruff result depends on, beside the file itself."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path

from reef_lsp.tree import disk
from reef_lsp.tree.paths import to_os
from reef_lsp.tree.snapshot import Snapshot

CONFIG_NAMES = ("pyproject.toml", "ruff.toml", ".ruff.toml")
IGNORE_FILES = "<ignore files>"  # the dependency of a file that ruff left out

_EXTEND = re.compile(rb"""\bextend["']?\s*=\s*["']([^"'\n]+)["']""")
_WIDENS = re.compile(rb"""\b(?:include|extension)["']?\s*=|\.extension\]|--extension""")
_OTHER_TABLE = re.compile(rb"^\[+tool\.(?!\W*ruff\b).*(?:\n(?![ \t]*\[).*)*", re.M)
_IMPORT = re.compile(rb"\n[ \t]*+(?:from[ \t]+([\w.]+)[ \t]+import|import[ \t]+([\w., \t]+))")


def imported_modules(data: bytes) -> tuple[str, ...]:
    """Import sorting asks, of each of these, whether the project has such a module."""
    names = {
        name.split()[0]
        for origin, plain in _IMPORT.findall(b"\n" + data.removeprefix(b"\xef\xbb\xbf"))
        for name in (origin or plain).split(b",")
        if name.strip() and not name.startswith(b".")
    }
    return tuple(sorted(name.decode() for name in names))


class Inputs:
    def __init__(self, snapshot: Snapshot, args: Sequence[str]) -> None:
        self._snapshot = snapshot
        self._args = args
        self._folders: dict[str, tuple[str, ...]] = {}
        self._has_module = cache(self._is_module)

    def of(self, path: str, dependencies: Sequence[str]) -> object:
        if IGNORE_FILES in dependencies:
            present = self._ignore_files
        else:
            present = list(filter(self._has_module, dependencies))
        executable = self._snapshot.is_executable(path)
        return self._of_folder(path.rpartition("/")[0]), present, executable

    @cached_property
    def may_include_any_file(self) -> bool:
        """Does some configuration add to the kinds of file that ruff reads?"""
        texts = [_ruffs_part(file, data) for file, data in self.configuration_files.items()]
        return any(_WIDENS.search(text) for text in [*texts, " ".join(self._args).encode()])

    @cached_property
    def configuration_files(self) -> dict[Path, bytes]:
        files = [*self._outer_files, *(self._snapshot.file(path) for path in self._own_files)]
        found = self._with_extended(files)
        return {Path(os.path.normpath(file)): data for file, data in found if data is not None}

    def _of_folder(self, folder: str) -> tuple[str, ...]:
        """The configuration and the packages on the way from the root to a folder."""
        if folder not in self._folders:
            prefix = f"{folder}/" if folder else ""
            # Ruff obeys a configuration file even if git ignores it.
            place = f"{self._snapshot.root}/{to_os(prefix)}"
            names = (*CONFIG_NAMES, ".ignore")
            files = [Path(place + name) for name in names if os.access(place + name, os.F_OK)]
            here = self._digests(files if folder else [*self._outer_files, *files])
            if f"{prefix}__init__.py" in self._snapshot:
                here.append(prefix)
            above = self._of_folder(folder.rpartition("/")[0]) if folder else ()
            self._folders[folder] = (*above, *here)
        return self._folders[folder]

    def _digests(self, files: Sequence[Path]) -> list[str]:
        return [
            disk.digest_of(os.fsencode(file) + b"\0" + data)
            for file, data in self._with_extended(files)
            if data is not None
        ]

    def _with_extended(self, files: Sequence[Path]) -> Iterator[tuple[Path, bytes | None]]:
        pending, seen = list(files), set()
        while pending:
            file = pending.pop()
            if "\0" in str(file) or (real := os.path.realpath(file)) in seen:
                continue
            seen.add(real)
            try:
                data = disk.read(file)
            except OSError:
                yield file, None
                continue
            yield file, data
            for target in _EXTEND.findall(data.replace(b"\0", b"")):
                pending.append(file.parent / _expanded(os.fsdecode(target)))

    @cached_property
    def _own_files(self) -> list[str]:
        by_name = self._snapshot.listing.by_name
        return sorted(path for name in CONFIG_NAMES for path in by_name.get(name, ()))

    @cached_property
    def _outer_files(self) -> list[Path]:
        root = self._snapshot.root
        user = Path(os.environ.get("XDG_CONFIG_HOME") or _expanded("~/.config"), "ruff")
        named = [a.removeprefix("--config=") for a in self._args if a.endswith(".toml")]
        return [
            *(folder / name for folder in (*root.parents, user) for name in CONFIG_NAMES),
            *(root / _expanded(name) for name in named),
        ]

    @cached_property
    def _ignore_files(self) -> list[str]:
        paths = [p for p in self._snapshot.paths if p.endswith((".gitignore", ".ignore"))]
        return self._digests([self._snapshot.file(path) for path in [*paths, ".git/info/exclude"]])

    def _is_module(self, dotted: str) -> bool:
        """Would some file or folder have this name, from any source root?"""
        listing, tail = self._snapshot.listing, "/" + dotted.replace(".", "/")
        last = tail.rpartition("/")[2]
        return any(
            f"/{path}".endswith(tail + ending)
            for ending in (".py", ".pyi", "")
            for path in (listing.by_name if ending else listing.folders_by_name).get(
                last + ending, ()
            )
        )


def _ruffs_part(file: Path, data: bytes) -> bytes:
    """Build tools have an `include` in pyproject.toml, too."""
    return _OTHER_TABLE.sub(b"", data) if file.name == "pyproject.toml" else data


def _expanded(path: str) -> str:
    return os.path.expanduser(os.path.expandvars(path))
