"""How an entry is known: by the keys that lead to it, and in a list by what names the item."""

import re

from reef_lsp.anchors.structured.entry import Entry, encoded
from reef_lsp.syntax.digests import digest

# In lower case, and the most telling first.
_NAMES = ("id", "name", "sid", "displayname", "job_name", "alert", "key")
_ACTIONS = ("uses", "run", "repo")  # what a step with no name does

_WORD = r"(?:[A-Za-z][a-z]{0,15}+(?:[A-Z][a-z]{2,15}+)*+|[A-Z]{2,12}+|[A-Za-z]{1,3}\d[a-z]?)"
_PLAIN = re.compile(rf"[.$@_]?{_WORD}(?:[-_]{{1,2}}{_WORD})*")
_MAX_LABEL = 64


def label_of(key: str) -> str:
    """Symbols are written to ack files, and a key can be a token or hold a password.

    So only what reads as words is shown.
    """
    return key if len(key) <= _MAX_LABEL and _PLAIN.fullmatch(key) else hashed(key)


def hashed(text: str) -> str:
    return "#" + digest(b"label", [encoded(text)])[:8].decode()


def naming_entries(item: Entry) -> list[Entry]:
    """Those that give an item or a document its name."""
    kind, name = item.child("kind"), item.child("metadata", "name")
    if kind and name:
        return list(filter(None, (kind, name, item.child("metadata", "namespace"))))
    by_key = {child.key.lower(): child for child in item.children if child.tokens}
    return [*filter(None, [kind]), *[by_key[key] for key in _NAMES if key in by_key][:1]]


def is_named_by(item: Entry, entry: Entry) -> bool:
    """Scanners point at a name, or at a manifest's first line, to mean the whole item."""
    return entry.key == "apiVersion" or entry in naming_entries(item)


def mark_documents(root: Entry) -> None:
    """Documents are items in no order. A file's only one needs no name, unless it is a manifest."""
    for document in root.children:
        document.is_ordered = False
        if len(root.children) == 1:
            document.is_item = bool(document.child("kind") and _names(document))


class Identities:
    """Each answer is worked out once."""

    def __init__(self) -> None:
        self._places: dict[Entry, bytes] = {}
        self._symbols: dict[Entry, str] = {}

    def place(self, entry: Entry) -> bytes:
        """The digest of its key path."""
        if entry.parent is None:
            return b""
        if entry not in self._places:
            parts = [self.place(entry.parent), encoded(entry.key)]
            if entry.is_item and entry.children:
                parts += _identity(entry)
            self._places[entry] = digest(b"place", parts)
        return self._places[entry]

    def symbol(self, entry: Entry) -> str:
        """Its key path for people. It is coarser than `place`, so a lapse can be found by it."""
        if entry.parent is None:
            return ""
        if entry not in self._symbols:
            symbol = ".".join(filter(None, (self.symbol(entry.parent), entry.label)))
            if entry.is_item and (names := _names(entry)):
                symbol += f"[{hashed(b''.join(names).decode())}]"
            elif entry.is_item and not entry.key:
                symbol += "[]"
            self._symbols[entry] = symbol
        return self._symbols[entry]


def _names(item: Entry) -> list[bytes]:
    entries = naming_entries(item)
    is_enough = item.child("apiVersion") or any(entry.key != "kind" for entry in entries)
    return [entry.value() for entry in entries] if is_enough else []


def _identity(item: Entry) -> list[bytes]:
    if names := _names(item):
        return names
    for key in _ACTIONS:
        if (action := item.child(key)) and action.tokens:
            # An action is the same one in its next version.
            text = action.text.partition("@")[0] if key == "uses" else action.text
            return [key.encode(), encoded(text)]
    if item.children[0].is_ordered:
        return [item.value()]
    # With no name, an item is what it says of itself. The items in it answer for themselves.
    own = [child for child in item.children if not _holds_items(child)]
    if item.key:  # a block, whose type says much; an object in it is as good as another block
        own = [child for child in own if child.shape != "{"]
    return sorted(child.full() for child in own)


def _holds_items(entry: Entry) -> bool:
    return entry.is_item or any(child.is_item and child.children for child in entry.children)
