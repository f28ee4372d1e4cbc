"""Jupyter notebooks. Only the cells' sources count; outputs and metadata are read as comments."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from reef_lsp.anchors.structured.entry import EntryTree, Format, Token, TooLarge, Unreadable
from reef_lsp.anchors.structured.readers.magics import as_python
from reef_lsp.files.notebook import JsonMember, members_at, skip_gap, source_runs

_LANGUAGES = ("python", "javascript", "typescript", "bash", "ruby", "go", "rust", "java", "kotlin")
_MAX_CODE = 2_000_000


def _read(tree: EntryTree) -> None:
    try:
        members = members_at(tree.source, skip_gap(tree.source, 0))
        language = _language(members["metadata"].value if "metadata" in members else {})
        tree.script.language = language if language in _LANGUAGES else None
        position, size = members.pop("cells").start + 1, 0
        while tree.source[position := skip_gap(tree.source, position)] != "]":
            cell = members_at(tree.source, position)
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
    cell: dict[str, JsonMember],
    translate: Callable[[list[str]], list[str]] | None,
) -> int:
    """Returns where the cell ends."""
    end = skip_gap(tree.source, max(member.end for member in cell.values())) + 1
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


def _runs(file: str, source: JsonMember) -> Iterator[tuple[int, Token]]:
    """Each with the number of its line. A finding on a line may start at its quote."""
    line = 0
    for run in source_runs(file, source):
        yield line, Token(*run)
        line += run[0] == "\n"


def _language(metadata: dict[str, Any]) -> str:
    kernel, info = metadata.get("kernelspec") or {}, metadata.get("language_info") or {}
    name = str(kernel.get("language") or info.get("name") or "python").lower()
    return "python" if "python" in name else name


NOTEBOOK = Format(_read, max_size=30_000_000)
