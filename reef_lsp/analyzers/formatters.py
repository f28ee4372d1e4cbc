"""Code formatters, so that Reef's own edits leave a formatted file formatted."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from reef_lsp.analyzers import executables
from reef_lsp.analyzers.packages import text_of
from reef_lsp.files.paths import to_os
from reef_lsp.files.text import Text
from reef_lsp.system import process

_TIMEOUT = 60
_PYTHON = (".py", ".pyi")
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_SETTINGS = ("pyproject.toml", ".pre-commit-config.yaml", "package.json")


class Formatter(Struct, frozen=True):
    """It takes the text on stdin, and the file's name as its last argument."""

    command: tuple[str, ...]
    endings: tuple[str, ...]
    sign: str  # a regular expression that the settings of a project which uses it match

    def formatted(self, root: Path, path: str, text: Text) -> Text | None:
        """None if it is not installed, or fails."""
        program, *words = self.command
        if program == "ruff":
            executable = executables.in_project(program, root) or executables.bundled()
        else:
            executable = executables.find(program, root, path.rpartition("/")[0])
        if executable is None:
            return None
        command = [executable, *words, str(root / to_os(path))]
        try:
            done = process.run(command, cwd=root, timeout=_TIMEOUT, stdin=text.utf8)
        except process.ProcessError:
            return None
        return Text.decode(done.stdout) if done.code == 0 and done.stdout else None


_KNOWN = (
    Formatter(("ruff", "format", "--no-cache", "-", "--stdin-filename"), _PYTHON, r"ruff.format"),
    Formatter(("black", "--quiet", "-", "--stdin-filename"), _PYTHON, r"\bblack\b"),
    Formatter(("prettier", "--stdin-filepath"), _SCRIPTS, r"\bprettier\b"),
    Formatter(("biome", "format", "--stdin-file-path"), _SCRIPTS, r"\bbiome\b"),
)


def formatters_for(root: Path, path: str) -> Iterator[Formatter]:
    """Those that the project's settings name come first."""
    said = "\n".join(text_of(root / name) for name in _SETTINGS)
    able = (formatter for formatter in _KNOWN if path.endswith(formatter.endings))
    yield from sorted(able, key=lambda formatter: not re.search(formatter.sign, said))
