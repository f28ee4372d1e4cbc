"""Jupyter notebooks. Only the cells' sources count; outputs and metadata are read as comments."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from reef_lsp.anchors.structured.entry import EntryTree, Format, Token, TooLarge, Unreadable
from reef_lsp.anchors.structured.readers.magics import as_python

_GAP = re.compile(r"[\s,:]*+")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_IN_STRING = re.compile(r'[^"\\]++|\\r\\n|\\ud[89ab]..\\ud[c-f]..|\\u....|\\.', re.IGNORECASE)
_DECODER = json.JSONDecoder()
_LANGUAGES = ("python", "javascript", "typescript", "bash", "ruby", "go", "rust", "java", "kotlin")
_MAX_CODE = 2_000_000


class _Value(NamedTuple):
    value: Any
    start: int
    end: int
    key_start: int


def _read(tree: EntryTree) -> None:
    try:
        members = _members(tree.source, _skip(tree.source, 0))
        language = _language(members["metadata"].value if "metadata" in members else {})
        tree.script.language = language if language in _LANGUAGES else None
        position, size = members.pop("cells").start + 1, 0
        while tree.source[position := _skip(tree.source, position)] != "]":
            cell = _members(tree.source, position)
            if (size := size + cell["source"].end - cell["source"].start) > _MAX_CODE:
                raise TooLarge
            position = _cell(tree, position, cell, as_python if language == "python" else None)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unreadable(0) from None
    tree.comments += [(member.key_start, member.end) for member in members.values()]
    tree.comments.sort()


def _cell(
    tree: EntryTree,
    start: int,
    cell: dict[str, _Value],
    translate: Callable[[list[str]], list[str]] | None,
) -> int:
    """Returns where the cell ends."""
    end = _skip(tree.source, max(member.end for member in cell.values())) + 1
    kind, source = str(cell["cell_type"].value), cell.pop("source")
    entry = tree.add(tree.root, start, start, kind)
    entry.end, entry.is_ordered = end, True
    entry.tokens = [Token("".join(source.value), source.start, source.end)]
    tree.comments += [(member.key_start, member.end) for member in cell.values()]
    if kind == "code":
        lines = [list(line) for _, line in groupby(_runs(tree.source, source), lambda run: run[0])]
        written = ["".join(token.text for _, token in line) for line in lines]
        translated = translate(written) if translate else written
        for line, was, code in zip(lines, written, translated, strict=True):
            whole = Token(code, line[0][1].start, line[-1][1].end)
            for token in (token for _, token in line) if code == was else [whole]:
                tree.script.add(*token)
        tree.script.separate("\n\n")
    return end


def _runs(file: str, source: _Value) -> Iterator[tuple[int, Token]]:
    """A cell's source in stretches that are spelled evenly, each with the number of its line."""
    line = 0
    for string in _STRING.finditer(file, source.start, source.end):
        # A finding on a line may start at its quote.
        yield line, Token("", string.start(), string.start() + 1)
        for run in _IN_STRING.finditer(file, string.start() + 1, string.end() - 1):
            text = json.loads(f'"{run[0]}"') if run[0][0] == "\\" else run[0]
            text = "\n" if text in ("\r", "\r\n") else text
            yield line, Token(text, *run.span())
            line += text == "\n"


def _members(source: str, start: int) -> dict[str, _Value]:
    """Those of the object at `start`, with their places."""
    if source[start] != "{":
        raise ValueError
    found, position = {}, start + 1
    while source[key_start := _skip(source, position)] != "}":
        key, position = _DECODER.raw_decode(source, key_start)
        value, position = _DECODER.raw_decode(source, value_start := _skip(source, position))
        found[key] = _Value(value, value_start, position, key_start)
    return found


def _skip(source: str, position: int) -> int:
    gap = _GAP.match(source, position)
    return gap.end() if gap else position


def _language(metadata: dict[str, Any]) -> str:
    kernel, info = metadata.get("kernelspec") or {}, metadata.get("language_info") or {}
    name = str(kernel.get("language") or info.get("name") or "python").lower()
    return "python" if "python" in name else name


NOTEBOOK = Format(_read, max_size=30_000_000)
