"""Import sorting asks, of each module that a file imports, whether the project has it."""

import contextlib
import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from reef_lsp.files.tree import FileTree

_IMPORT = re.compile(rb"\n[ \t]*+(?:from[ \t]+([\w.]+)[ \t]+import|import[ \t]+([\w., \t]+))")
_SOURCE_ROOTS = re.compile(rb"""\bsrc["']?\s*=\s*\[([^\]]*)""")
_QUOTED = re.compile(rb"""["']([^"'\n\0]+)["']""")


def imported_modules(data: bytes) -> tuple[str, ...]:
    names = {
        name.split()[0]
        for origin, plain in _IMPORT.findall(b"\n" + data.removeprefix(b"\xef\xbb\xbf"))
        for name in (origin or plain).split(b",")
        if name.strip() and not name.startswith(b".")
    }
    return tuple(sorted(name.decode() for name in names))


def expanded(path: str) -> str:
    """As ruff reads a path in its configuration."""
    return os.path.expanduser(os.path.expandvars(path))


class Modules:
    """Ruff asks the disk, so an empty folder and a file that git ignores count too."""

    def __init__(self, tree: FileTree, configurations: Mapping[Path, bytes]) -> None:
        self._tree = tree
        self._prefix = os.path.join(tree.root, "")
        self._roots_with: dict[str, set[str]] = defaultdict(set)  # by a top-level module's name
        self.named_roots = sorted(_named_roots(configurations))
        projects = {tree.root, *(file.parent for file in configurations)}
        for root in {*self.named_roots, *(str(p / name) for p in projects for name in ("", "src"))}:
            with contextlib.suppress(OSError):
                for name in os.listdir(root):
                    self._roots_with[name.partition(".")[0]].add(os.path.join(root, ""))

    def places(self, dotted: str) -> list[str]:
        """Each file or folder that would have this name from some source root."""
        listing, stem = self._tree.listing, dotted.replace(".", "/")
        last, names = stem.rpartition("/")[2], (stem, f"{stem}.py", f"{stem}.pyi")
        # Any folder of the project may be a root, by a setting that is not understood here.
        listed = (
            *listing.folders_by_name.get(last, ()),
            *listing.by_name.get(f"{last}.py", ()),
            *listing.by_name.get(f"{last}.pyi", ()),
        )
        tails = tuple(f"/{name}" for name in names)
        found = [self._prefix + path for path in listed if path in names or path.endswith(tails)]
        for root in self._roots_with.get(dotted.partition(".")[0], ()):
            files = {root + name for name in names}
            if files.isdisjoint(found):
                found += filter(os.path.exists, files)
        return sorted(found)


def _named_roots(configurations: Mapping[Path, bytes]) -> Iterator[str]:
    for file, data in configurations.items():
        for name in _QUOTED.findall(b" ".join(_SOURCE_ROOTS.findall(data))):
            for match in glob.glob(expanded(os.fsdecode(name)), root_dir=file.parent):
                yield os.path.normpath(file.parent / match)
