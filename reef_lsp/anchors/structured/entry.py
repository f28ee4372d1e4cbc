"""What a reader makes of a file: a tree of entries, in a form that layout does not change.

Indentation, quotes, comments, flow or block style and the order of keys do not count. The order of
a list does, and `true` is not `"true"`. An alias counts as the value that it stands for.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from reef_lsp.anchors.structured.script import ScriptBuilder
from reef_lsp.syntax.digests import MARK, digest

MAX_DEPTH = 100  # this bounds every recursion over entries
MAX_ENTRIES = 300_000

Range = tuple[int, int]


class Unreadable(Exception):
    """The text does not parse. It names the offsets that may be at fault, likeliest first."""

    def __init__(self, *offsets: int) -> None:
        self.offsets = offsets


class TooLarge(Exception):
    """The text is past a limit, so there is no tree."""


class Token(NamedTuple):
    text: str  # in its normal form
    start: int
    end: int


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


@dataclass(slots=True, eq=False)
class Entry:
    """A key with its value, a list item, a block, an instruction, a rule or an element."""

    parent: "Entry | None"
    start: int
    end: int  # with all that is written under it
    key: str = ""
    key_end: int = 0
    label: str = ""  # what it adds to a symbol, so never a value
    shape: str = ""  # tells an empty list from an empty mapping, and one tag from another
    tokens: Sequence[Token] = ()
    children: Sequence["Entry"] = ()
    depth: int = 0
    is_item: bool = False  # its key does not say which one it is, so its content must
    is_ordered: bool = False  # its position among its siblings counts
    is_record: bool = False  # scope `function` reviews it as a whole
    _value: bytes = b""

    def value(self) -> bytes:
        """The digest of all but its key. Not to be asked until the entry is complete."""
        if not self._value:
            parts = [encoded(self.shape), *(encoded(token.text) for token in self.tokens)]
            if self.children:
                # The sort is stable, so of two equal keys it still shows which comes last.
                keyed = sorted((c for c in self.children if not c.is_ordered), key=_sorting_key)
                ordered = (child for child in self.children if child.is_ordered)
                parts += [MARK, *map(Entry.full, keyed), MARK, *map(Entry.full, ordered)]
            self._value = digest(b"value", parts)
        return self._value

    def full(self) -> bytes:
        """Its key and its value, as one part of a digest."""
        return encoded(self.key) + MARK + self.value()

    def add_token(self, token: Token) -> None:
        """For text that is found to belong to it after it was read."""
        self.tokens = sorted([*self.tokens, token], key=attrgetter("start"))
        for entry in self.outward():
            entry._value = b""

    @property
    def text(self) -> str:
        return " ".join(token.text for token in self.tokens)

    def child(self, *keys: str) -> "Entry | None":
        """The entry that these keys lead to."""
        found = next((child for child in self.children if child.key == keys[0]), None)
        return found.child(*keys[1:]) if found and keys[1:] else found

    def outward(self) -> Iterator["Entry"]:
        entry: Entry | None = self
        while entry:
            yield entry
            entry = entry.parent

    def walk(self) -> Iterator["Entry"]:
        """It and all under it, each before its children."""
        pending = [self]
        while pending:
            yield (entry := pending.pop())
            pending += reversed(entry.children)


_sorting_key = attrgetter("key")


class EntryTree:
    """One file, while it is read and afterwards."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.root = Entry(None, 0, len(source))
        self.comments: list[Range] = []  # and whatever else is no part of any entry
        self.script = ScriptBuilder()
        self._count = 0

    def add(self, parent: Entry, start: int, end: int, key: str = "", label: str = "") -> Entry:
        """`end` is that of the key, until the reader moves it on. Raises TooLarge."""
        self._count += 1
        if self._count > MAX_ENTRIES or parent.depth >= MAX_DEPTH:
            raise TooLarge
        entry = Entry(parent, start, end, key, end, label, depth=parent.depth + 1)
        if isinstance(parent.children, list):
            parent.children.append(entry)
        else:
            parent.children = [entry]
        return entry

    def add_item(self, parent: Entry, start: int) -> Entry:
        item = self.add(parent, start, start)
        item.is_item = item.is_ordered = True
        return item


Definitions = Callable[[Entry], Iterable[tuple[str, Entry]]]


class Format(NamedTuple):
    """What Reef must be told about a format."""

    read: Callable[[EntryTree], None]  # raises Unreadable or TooLarge
    max_size: int = 8_000_000  # in characters
    template: re.Pattern[str] | None = None  # marks a file that is not meant to parse
    mention: re.Pattern[str] | None = None  # a use of a name, which is in the last group
    definitions: Definitions | None = None  # the names that can be used within an entry
    guards: frozenset[str] = frozenset()  # keys that decide whether their parent takes effect
