"""LSP positions in a buffer as the editor has it, with its own line ends."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from reef_lsp.files.text import Unit, code_points

_LINE_END = re.compile(r"\r\n|\r|\n")


def index_of(content: str, line: int, character: int, unit: Unit) -> int:
    """A position past the end of its line, or of the text, is at that end."""
    same_length = content.replace("\r\n", " \n").replace("\r", "\n")
    lines = same_length.split("\n", min(line, len(content)))
    if len(lines) <= line:
        return len(content)
    start = len(content) - len(lines[-1])
    end = _LINE_END.search(content, start)
    return start + code_points(content[start : end.start() if end else None], character, unit)


def indexes_of(content: str, where: Mapping[str, Any], unit: Unit) -> tuple[int, int]:
    ends = where["start"], where["end"]
    start, end = sorted(index_of(content, at["line"], at["character"], unit) for at in ends)
    return start, end


def with_changes(content: str, changes: Iterable[Mapping[str, Any]], unit: Unit) -> str:
    """`changes` are those of `didChange`, as plain JSON."""
    for change in changes:
        if change.get("range"):
            start, end = indexes_of(content, change["range"], unit)
            content = content[:start] + change["text"] + content[end:]
        else:
            content = change["text"]
    return content
