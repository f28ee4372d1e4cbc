"""What a ruff result depends on, beside the file itself."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path

from reef_lsp.analyzers import ignore_files
from reef_lsp.analyzers.ruff.modules import Modules, expanded
from reef_lsp.files import disk
from reef_lsp.files.paths import to_os
from reef_lsp.files.tree import FileTree

CONFIG_NAMES = ("pyproject.toml", "ruff.toml", ".ruff.toml")

_EXTEND = re.compile(rb"""\bextend["']?\s*=\s*["']([^"'\n]+)["']""")
_WIDENS = re.compile(rb"""\b(?:include|extension)["']?\s*=|\.extension\]|--extension""")
_OTHER_TABLE = re.compile(rb"^\[+tool\.(?!\W*ruff\b).*(?:\n(?![ \t]*\[).*)*", re.M)


class Inputs:
    def __init__(self, tree: FileTree, args: Sequence[str]) -> None:
        self._tree = tree
        self._args = args
        self._folders: dict[str, tuple[str, ...]] = {}
        self._places = cache(lambda dotted: "\0".join(self._modules.places(dotted)))

    def of(self, path: str, dependencies: Sequence[str]) -> object:
        present = list(filter(None, map(self._places, dependencies)))
        executable = self._tree.is_executable(path)
        return self._of_folder(path.rpartition("/")[0]), present, executable

    @cached_property
    def may_include_any_file(self) -> bool:
        """Does some configuration add to the kinds of file that ruff reads?"""
        texts = [_ruffs_part(file, data) for file, data in self.configuration_files.items()]
        return any(_WIDENS.search(text) for text in [*texts, " ".join(self._args).encode()])

    @cached_property
    def configuration_files(self) -> dict[Path, bytes]:
        files = [*self._outer_files, *(self._tree.file(path) for path in self._own_files)]
        found = self._with_extended(files)
        return {Path(os.path.normpath(file)): data for file, data in found}

    def _of_folder(self, folder: str) -> tuple[str, ...]:
        """The configuration, ignore rules and packages on the way from the root to a folder."""
        if folder not in self._folders:
            prefix = f"{folder}/" if folder else ""
            # Ruff obeys a configuration file even if git ignores it.
            place = f"{self._tree.root}/{to_os(prefix)}"
            files = [Path(place + n) for n in CONFIG_NAMES if os.access(place + n, os.F_OK)]
            files += ignore_files.in_folder(place)
            if not folder:
                files += [*self._outer_files, *ignore_files.above(self._tree.root)]
            here = self._digests(files)
            if os.access(place + "__init__.py", os.F_OK):
                here.append(prefix)
            above = self._of_folder(folder.rpartition("/")[0]) if folder else self._around_root()
            self._folders[folder] = (*above, *here)
        return self._folders[folder]

    def _around_root(self) -> tuple[str, ...]:
        markers = (os.path.join(folder, "__init__.py") for folder in self._tree.root.parents)
        return *takewhile(os.path.exists, markers), *self._modules.named_roots

    def _digests(self, files: Sequence[Path]) -> list[str]:
        return [
            disk.digest_of(os.fsencode(file) + b"\0" + data)
            for file, data in self._with_extended(files)
        ]

    def _with_extended(self, files: Sequence[Path]) -> Iterator[tuple[Path, bytes]]:
        pending, seen = list(files), set()
        while pending:
            file = pending.pop()
            if not os.path.exists(file) or (real := os.path.realpath(file)) in seen:
                continue
            seen.add(real)
            try:
                data = disk.read(file)
            except OSError:
                continue
            yield file, data
            for target in _EXTEND.findall(data.replace(b"\0", b"")):
                pending.append(file.parent / expanded(os.fsdecode(target)))

    @cached_property
    def _own_files(self) -> list[str]:
        by_name = self._tree.listing.by_name
        return sorted(path for name in CONFIG_NAMES for path in by_name.get(name, ()))

    @cached_property
    def _outer_files(self) -> list[Path]:
        root = self._tree.root
        user = Path(os.environ.get("XDG_CONFIG_HOME") or expanded("~/.config"), "ruff")
        named = [a.removeprefix("--config=") for a in self._args if a.endswith(".toml")]
        return [
            *(folder / name for folder in (*root.parents, user) for name in CONFIG_NAMES),
            *(root / expanded(name) for name in named),
        ]

    @cached_property
    def _modules(self) -> Modules:
        inline = {self._tree.root / "<args>": os.fsencode(" ".join(self._args))}
        return Modules(self._tree, self.configuration_files | inline)


def _ruffs_part(file: Path, data: bytes) -> bytes:
    """Build tools have an `include` in pyproject.toml, too."""
    return _OTHER_TABLE.sub(b"", data) if file.name == "pyproject.toml" else data
