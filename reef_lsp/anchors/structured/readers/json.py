"""JSON, with the comments and trailing commas of JSONC, and the bare keys of JSON5."""

import json
import re

from reef_lsp.anchors.structured.entry import Entry, EntryTree, Format, Token, Unreadable
from reef_lsp.anchors.structured.identity import label_of, mark_documents
from reef_lsp.anchors.structured.readers import variables

_PIECE = re.compile(
    r"""[\s,]*+(?:
        (?P<scalar>"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|[\w$.+-]++)(?P<key>\s*+:)?
      | (?P<open>[{\[]) | (?P<close>[}\]]) | (?P<comment>//.*|/\*(?s:.*?)\*/) | (?P<stray>.) | \Z
    )""",
    re.VERBOSE,
)
_CLOSERS = {"{": "}", "[": "]"}


def _read(tree: EntryTree) -> None:
    around = tree.root
    keyed: Entry | None = None  # it has its key, and waits for its value
    for match in _PIECE.finditer(tree.source):
        kind = match.lastgroup
        if kind is None:
            break
        start, end = match.span("scalar" if kind == "key" else kind)
        wants_key = keyed is None and around.shape == "{"
        if kind == "comment":
            tree.comments.append((start, end))
        elif kind == "key" and wants_key:
            key = _spelled(match["scalar"]).removeprefix('"')
            keyed = tree.add(around, start, end, key, label_of(key))
        elif kind == "close" and not keyed and _CLOSERS.get(around.shape) == match[kind]:
            around.end, around = end, around.parent or around
        elif kind == "open" and not wants_key:
            around, keyed = keyed or tree.add_item(around, start), None
            around.shape = match[kind]
        elif kind == "scalar" and not wants_key:
            entry, keyed = keyed or tree.add_item(around, start), None
            entry.tokens, entry.end = (Token(_spelled(match[kind]), start, end),), end
        else:
            raise Unreadable(start)
    if around is not tree.root:
        raise Unreadable(len(tree.source))
    mark_documents(tree.root)


def _spelled(scalar: str) -> str:
    if scalar[0] not in "\"'":
        return scalar
    try:
        return '"' + (str(json.loads(scalar)) if "\\" in scalar else scalar[1:-1])
    except ValueError:
        return scalar


JSON = Format(_read, mention=variables.MENTION, definitions=variables.definitions)
