"""Ruff counts the lines of a notebook's code. Findings point at the JSON that holds those lines."""

import json
import re
from functools import lru_cache

from reef_lsp.files.text import Text

_SOURCE_KEY = re.compile(r'"source"\s*:\s*')
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')

Offsets = tuple[int, int]  # in code points, into `Text.original`


def holder_of(text: Text, first: int, last: int, cell: int | None = None) -> Offsets:
    """The JSON strings that hold these lines: of one cell, from 1, or of all code cells in a row.

    In doubt it is the whole text, so that an ack lapses with any change to it.
    """
    cells = _cells(text)
    if cell is not None:
        lines = cells[cell - 1][1] if 1 <= cell <= len(cells) else []
    elif any(is_magic for is_magic, _ in cells):
        lines = []  # ruff leaves out the cells of some magics
    else:
        lines = [line for _, of_cell in cells for line in of_cell]
    if not 1 <= first <= len(lines):
        return 0, len(text.original)
    return lines[first - 1][0], lines[min(max(first, last), len(lines)) - 1][1]


@lru_cache(maxsize=1)  # a file's results are read one after another
def _cells(text: Text) -> list[tuple[bool, list[Offsets]]]:
    """For each cell: whether it starts with a magic, and where each line of its code lies."""
    found = []
    try:
        cells = json.loads(text.original)["cells"]
        for cell, key in zip(cells, _SOURCE_KEY.finditer(text.original), strict=True):
            if cell["cell_type"] != "code":
                found.append((False, list[Offsets]()))
                continue
            source, end = json.JSONDecoder().raw_decode(text.original, key.end())
            lines, holder = [], (key.end(), end)
            for string in _JSON_STRING.finditer(text.original, key.end(), end):
                holder = string.span()
                lines += [holder] * json.loads(string[0]).count("\n")
            found.append(("".join(source).lstrip().startswith("%%"), [*lines, holder]))
    except (ValueError, LookupError, TypeError, RecursionError):
        return []
    return found
