"""LSP positions in a buffer as the editor has it, with its own line ends."""

import re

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
