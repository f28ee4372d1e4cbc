"""The configuration files that apply in a folder, and the files that those name in turn."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from reef_lsp.files import disk
from reef_lsp.files.paths import relative_to
from reef_lsp.files.tree import FileTree
from reef_lsp.model.decoding import decode

SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".jsx", ".tsx")
_ENDINGS = ("", *SCRIPTS, ".json", "/index.js", "/index.ts")
_IMPORTED = re.compile(r"""\b(?:from|import|require|readFileSync|URL)\s*\(?\s*["']([^"'\n]+)""")
_INCLUDED = re.compile(
    r"""\b(?:extends|plugins|jsPlugins|configfile|baselineFile)["']?\s*[:=]\s*(\[[^\]]*|[^\n,]*)"""
)
_REFERENCED = re.compile(r'"path"\s*:\s*"([^"\n]+)"')
_SPLICED = re.compile(r"^:include[ \t]+(.*\S)", re.M)
_VARIABLE = re.compile(r"""\bprocess\.env(?:\.|\[["'])(\w+)""")
_NAME = re.compile(r"""["']([^"'\n]+)["']|([\w@./-]+)""")
_NODE_PACKAGE = re.compile(r"(?:@[\w.-]+/)?\w[\w.-]*")


def fingerprint(*inputs: object) -> str:
    """A digest of plain values."""
    return disk.digest_of(repr(inputs).encode())


def text_of(file: Path) -> str:
    """Empty if it cannot be read: the analyzer will say why."""
    try:
        return decode(disk.read(file)).replace("\r\n", "\n").replace("\r", "\n")
    except (OSError, ValueError):
        return ""


def named_in(arguments: Iterable[str], folder: Path) -> list[Path]:
    """The files that the words of a command line name, as `x.yml` or as `--config=x.yml`."""
    words = (word.partition("=")[2] if word.startswith("-") else word for word in arguments)
    files = (Path(os.path.normpath(folder / os.path.expanduser(word))) for word in words if word)
    return [file for file in files if os.path.isfile(file)]


def files_under(folder: Path) -> list[Path]:
    found = []
    for place, below, names in os.walk(folder):
        below[:] = sorted(set(below) - {".git", "node_modules", "__pycache__"})
        found += [Path(place, name) for name in sorted(names)]
    return found


class Configuration:
    """Reads the disk, as the analyzer will: it obeys a file that git ignores, too."""

    def __init__(
        self, tree: FileTree, tools_root: Path, names: Collection[str], extra: Iterable[Path]
    ) -> None:
        self._tree = tree
        self._tools_root = tools_root
        self._names = names
        self._extra = list(extra)
        self._known: dict[str, tuple[Mapping[Path, str], str]] = {}

    def files(self, folder: str) -> Mapping[Path, str]:
        """The text of each file that can bear on a folder of the workspace."""
        return self._of(folder)[0]

    def digest(self, folder: str) -> str:
        return self._of(folder)[1]

    def _of(self, folder: str) -> tuple[Mapping[Path, str], str]:
        if folder not in self._known:
            here = self._in(self._tree.file(folder))
            if folder:
                above = self._of(folder.rpartition("/")[0])
            else:
                above = {}, ""
                here += [file for place in self._tree.root.parents for file in self._in(place)]
                here += self._extra
            own = self._with_included(here)
            scripts = (text for file, text in own.items() if file.name.endswith(SCRIPTS))
            variables = [os.environ.get(n) for text in scripts for n in _VARIABLE.findall(text)]
            self._known[folder] = (
                ({**above[0], **own}, fingerprint(above[1], own, variables)) if own else above
            )
        return self._known[folder]

    def _in(self, folder: Path) -> list[Path]:
        try:
            present = set(os.listdir(folder))
        except OSError:
            return []
        files = []
        for name in self._names:
            if name.partition("/")[0] in present:
                files += files_under(folder / name) if name.endswith("/") else [folder / name]
        return files

    def _with_included(self, files: list[Path]) -> dict[Path, str]:
        texts: dict[Path, str] = {}
        pending = files[::-1]
        while pending:
            file = pending.pop()
            if file not in texts and os.path.isfile(file):
                texts[file] = text_of(file)
                for name in _names_in(file, texts[file]):
                    pending += self._resolve(name, file.parent)
        return texts

    def _resolve(self, name: str, folder: Path) -> Iterator[Path]:
        if "node_modules/" not in name and "\0" not in name:
            yield from (Path(os.path.normpath(folder / f"{name}{end}")) for end in _ENDINGS)
        # A monorepo shares configuration as a package of its own, linked into node_modules.
        if package := _NODE_PACKAGE.match(name):
            for place in (folder, *folder.parents):
                link = place / "node_modules" / package[0]
                if os.path.islink(link):
                    path = relative_to(self._tools_root, Path(os.path.realpath(link)))
                    if path and "node_modules" not in path:
                        paths = (p for p in self._tree.paths if p.startswith(f"{path}/"))
                        yield from map(self._tree.file, paths)
                    return


def _names_in(file: Path, text: str) -> list[str]:
    names = _IMPORTED.findall(text) if file.name.endswith(SCRIPTS) else []
    if file.name.startswith("tsconfig"):
        references = _REFERENCED.findall(text)
        names += [*references, *(f"{folder}/tsconfig.json" for folder in references)]
    elif file.name == ".semgrepignore":
        names += _SPLICED.findall(text)
    for value in _INCLUDED.findall(text):
        names += [quoted or bare for quoted, bare in _NAME.findall(value)]
    return names
