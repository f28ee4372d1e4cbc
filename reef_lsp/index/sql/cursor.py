"""Walk through the words of one SQL statement."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from reef_lsp.index.sql.dialect import Dialect
from reef_lsp.model.index.database import Origin
from reef_lsp.model.report import Span


class Kind(Enum):
    PLAIN = auto()
    QUOTED = auto()
    STRING = auto()
    SIGN = auto()
    BROKEN = auto()


class Word(NamedTuple):
    kind: Kind
    text: str  # without its quotes
    key: str  # in upper case; empty if quoted, so that it never passes for a keyword
    start: int
    end: int


class Name(NamedTuple):
    schema: str | None  # None if the statement gives none; empty for the default one
    name: str


class Unreadable(Exception):
    """Says why a statement that may change the schema was not understood."""


@dataclass(frozen=True)
class Script:
    path: str  # empty for a live database, which gives no origins
    content: str
    dialect: Dialect

    def origin(self, start: int, end: int) -> Origin | None:
        if not self.path:
            return None
        return Origin(self.path, Span(*self.position(start), *self.position(end)))

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.content.split("\n"))]


def schema_called(name: str) -> str:
    return "" if name in ("public", "main") else name


class Cursor:
    def __init__(self, script: Script, words: Sequence[Word]) -> None:
        self.script = script
        self.words = words
        self.at = 0

    def __bool__(self) -> bool:
        return self.at < len(self.words)

    def key(self, ahead: int = 0) -> str:
        at = self.at + ahead
        return self.words[at].key if at < len(self.words) else ""

    def sees(self, phrase: str) -> bool:
        return all(self.key(ahead) == key for ahead, key in enumerate(phrase.split()))

    def take(self, *phrases: str) -> str:
        """Step over the first of the phrases that stands here, and return it."""
        for phrase in phrases:
            if self.sees(phrase):
                self.at += phrase.count(" ") + 1
                return phrase
        return ""

    def expect(self, *phrases: str) -> str:
        taken = self.take(*phrases)
        if not taken:
            raise Unreadable(f"`{phrases[0]}` is missing")
        return taken

    def word(self) -> Word:
        if not self:
            raise Unreadable("it ends too early")
        self.at += 1
        return self.words[self.at - 1]

    def identifier(self) -> str:
        word = self.word()
        if word.kind is Kind.SIGN:
            raise Unreadable("a name is missing")
        if word.kind is not Kind.PLAIN:
            return word.text
        text = word.text
        # The tokenizer cuts `2fa_codes` after its digits.
        while self and self.words[self.at].kind is Kind.PLAIN and self._touches():
            text += self.word().text
        return text.lower() if self.script.dialect is Dialect.POSTGRES else text

    def name(self) -> Name:
        parts = [self.identifier()]
        while self.take("."):
            parts.append(self.identifier())
        return Name(schema_called(parts[-2]) if len(parts) > 1 else None, parts[-1])

    def group(self) -> "Cursor":
        """What stands between the brackets that open here."""
        if self.key() != "(":
            raise Unreadable("`(` is missing")
        start = self.at
        self.skip()
        return Cursor(self.script, self.words[start + 1 : self.at - 1])

    def skip(self) -> None:
        """Step over one word, or over everything in brackets."""
        depth = 0
        while self:
            key = self.word().key
            depth += (key in ("(", "[")) - (key in (")", "]"))
            if depth <= 0:
                return
        raise Unreadable("a bracket is not closed" if depth else "it ends too early")

    def until(self, stops: Collection[str] = ()) -> "Cursor":
        """The words up to the first of these outside brackets, or else to the end."""
        start = self.at
        while self and self.key() not in stops:
            self.skip()
        return Cursor(self.script, self.words[start : self.at])

    def items(self) -> list["Cursor"]:
        """The rest, cut at its commas."""
        items = []
        while self:
            items.append(self.until((",",)))
            self.take(",")
        return [item for item in items if item]

    def identifiers(self) -> tuple[str, ...]:
        return tuple(item.identifier() for item in self.items())

    def written(self) -> str:
        """The rest as it was written, on one line and without comments."""
        content, parts = self.script.content, []
        for at in range(self.at, len(self.words)):
            word = self.words[at]
            gap = at > self.at and word.start > self.words[at - 1].end
            parts.append(" " * gap + content[word.start : word.end])
        return "".join(parts)

    def origin(self) -> Origin | None:
        """From the first word to the last one read."""
        return self.script.origin(self.words[0].start, self.words[max(self.at - 1, 0)].end)

    def _touches(self) -> bool:
        return self.words[self.at].start == self.words[self.at - 1].end
