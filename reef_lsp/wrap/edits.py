"""LSP's edits to one text, and the lines that they really change."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

from reef_lsp.files.text import Text, Unit, width
from reef_lsp.lsp.common.positions import indexes_of
from reef_lsp.wrap.documents import real_file
from reef_lsp.wrap.frames import Json, field

_AFTER_LINE_END = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")


class Hunk(NamedTuple):
    """Lines count from 0, and `stop` is exclusive."""

    start: int
    stop: int
    lines: Sequence[str]

    def meets(self, first: int, last: int) -> bool:
        """An insertion meets the lines on both sides of it."""
        if self.start == self.stop:
            return first <= self.start <= last + 1
        return self.start <= last and first < self.stop


def content_of(text: Text) -> str:
    return "\ufeff" * text.has_bom + text.original


def applied(text: Text, edits: Iterable[Json], unit: Unit) -> Text:
    content, pieces, done = content_of(text), [], 0
    placed = [(indexes_of(content, edit["range"], unit), edit["newText"]) for edit in edits]
    for (start, end), new in sorted(placed, key=lambda pair: pair[0]):
        pieces += [content[done:start], new]
        done = max(done, end)
    return Text("".join([*pieces, content[done:]]))


def hunks_between(before: Text, after: Text) -> Iterator[Hunk]:
    """A server may send one edit for a whole file. These are as small as they can be."""
    old, new = (_AFTER_LINE_END.split(content_of(text)) for text in (before, after))
    for kind, start, stop, first, end in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "delete" or (kind == "replace" and stop - start == end - first):
            for offset, line in enumerate(range(start, stop)):
                yield Hunk(line, line + 1, new[first:end][offset : offset + 1])
        elif kind != "equal":
            yield Hunk(start, stop, new[first:end])


def edit_for(hunk: Hunk, text: Text, unit: Unit) -> Json:
    def start_of(line: int) -> Json:
        if line < len(text.lines):
            return {"line": line, "character": 0}
        return {"line": len(text.lines) - 1, "character": width(text.lines[-1], unit)}

    where = {"start": start_of(hunk.start), "end": start_of(hunk.stop)}
    return {"range": where, "newText": "".join(hunk.lines)}


def lines_of(item: Json) -> tuple[int, int]:
    """The first and last line of an edit or a diagnostic."""
    start, end = item["range"]["start"], item["range"]["end"]
    return start["line"], max(start["line"], end["line"] - (end["character"] == 0))


def overlap(one: Json, other: Json) -> bool:
    ends = [
        [(edit["range"][end]["line"], edit["range"][end]["character"]) for edit in (one, other)]
        for end in ("start", "end")
    ]
    return max(ends[0]) < min(ends[1]) or ends[0][0] == ends[0][1]


def edits_by_file(edit: Any) -> Iterator[tuple[Path | None, list[Json]]]:
    """Of a workspace edit."""
    for uri, edits in (field(edit, "changes") or {}).items():
        yield real_file(uri), edits
    for change in field(edit, "documentChanges") or ():
        if "edits" in change:
            yield real_file(change["textDocument"]["uri"]), change["edits"]


def with_edits(edit: Json, replace: Callable[[str, list[Json]], list[Json]]) -> Json:
    """A workspace edit in which `replace` has had its say on the edits to each URI."""
    if changes := edit.get("changes"):
        edit = edit | {"changes": {uri: replace(uri, edits) for uri, edits in changes.items()}}
    if changes := edit.get("documentChanges"):
        changes = [
            c | {"edits": replace(c["textDocument"]["uri"], c["edits"])} if "edits" in c else c
            for c in changes
        ]
        edit = edit | {"documentChanges": changes}
    return edit
