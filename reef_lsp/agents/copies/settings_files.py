"""The files that decide what an analyzer does: a copy needs them, and a worker may not change them.

No result is reused on the strength of this. It only widens what counts as a setting.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from reef_lsp.analyzers.base import Analyzer
from reef_lsp.analyzers.languages import language_of
from reef_lsp.analyzers.packages import text_of
from reef_lsp.analyzers.runner import Runner
from reef_lsp.files.paths import relative_to
from reef_lsp.system import programs
from reef_lsp.system.links import is_link

_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".jsx", ".tsx")
_ENDINGS = ("", *_SCRIPTS, ".json", "/index.js", "/index.ts", "/tsconfig.json")
_IMPORTED = re.compile(r"""\b(?:from|import|require|readFileSync|URL)\s*\(?\s*["']([^"'\n]+)""")
_INCLUDED = re.compile(
    r"""(?:\b(?:extends?|plugins|jsPlugins|configfile|baselineFile|(?<=")path)["']?\s*[:=]"""
    r"""|^:include)\s*(\[[^\]]*|[^\n,]*)""",
    re.MULTILINE,
)
_NAME = re.compile(r"""["']([^"'\n\0]+)["']|([\w@./-]+)""")
_WORD = re.compile(r"[\w./][\w./-]{0,200}")
_NODE_PACKAGE = re.compile(r"(?:@[\w.-]+/)?\w[\w.-]*")


def configuration_of(analyzer: Analyzer) -> dict[Path, str]:
    """The text of each such file, wherever it lies, and of those that they name in turn."""
    if not isinstance(analyzer, Runner):
        return {}
    texts: dict[Path, str] = {}
    pending = analyzer.packages.config_files()
    while pending:
        file = Path(os.path.normpath(pending.pop()))
        if file not in texts and os.path.isfile(file) and ".git" not in file.parts:
            texts[file] = text_of(file)
            pending += _named_by(analyzer, file, texts[file])
    return texts


def _named_by(analyzer: Runner, file: Path, text: str) -> Iterator[Path]:
    names = _IMPORTED.findall(text) if file.name.endswith(_SCRIPTS) else []
    names += [a or b for value in _INCLUDED.findall(text) for a, b in _NAME.findall(value)]
    for name in names:
        if "node_modules/" not in name and "\0" not in name:
            place = os.path.expanduser(os.path.expandvars(name))
            yield from (file.parent / f"{place}{ending}" for ending in _ENDINGS)
        yield from _linked_package(analyzer, name, file.parent)
    root = analyzer.tree.root
    if analyzer.is_own_command and file.is_relative_to(root) and _is_run(analyzer, file):
        yield from _helpers(analyzer, file, text[:100_000])


def _is_run(analyzer: Runner, file: Path) -> bool:
    return programs.is_program(file) or file in analyzer.packages.named_files


def _helpers(analyzer: Runner, script: Path, text: str) -> Iterator[Path]:
    """The programs and data of the workspace that a script of the project's own names."""
    root = analyzer.tree.root
    for word in {word.lstrip("/") for word in _WORD.findall(text)}:  # as in "$HERE/helper"
        for file in (root / word, script.parent / word):
            if os.path.isfile(file) and (path := relative_to(root, file)):
                is_checked = analyzer.definition.files is not None and analyzer.is_source(path)
                if programs.is_program(file) or not (is_checked or language_of(path)):
                    yield file


def _linked_package(analyzer: Runner, name: str, folder: Path) -> Iterator[Path]:
    """A monorepo shares configuration as a package of its own, linked into node_modules."""
    package, tree = _NODE_PACKAGE.match(name), analyzer.tree
    places = (folder, *folder.parents) if package else ()
    links = (place / "node_modules" / package[0] for place in places if package)
    if link := next(filter(is_link, links), None):
        path = relative_to(analyzer.setup.tools_root, Path(os.path.realpath(link)))
        if path and "node_modules" not in path:
            yield from (tree.file(each) for each in tree.paths if each.startswith(f"{path}/"))
