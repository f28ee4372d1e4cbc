"""Anchors for a file that is a tree of entries."""

import threading
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from reef_lsp.anchors.by_lines import LineDocument
from reef_lsp.anchors.protocol import Document
from reef_lsp.anchors.structured.clues import EntryClues, record_of
from reef_lsp.anchors.structured.entry import Entry, Format, Range, encoded
from reef_lsp.anchors.structured.positions import Positions
from reef_lsp.anchors.structured.reading import Reading
from reef_lsp.anchors.structured.references import References
from reef_lsp.anchors.structured.selection import EntryFinder, Selection
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import Anchor, Reviewed, Site
from reef_lsp.model.report import Span
from reef_lsp.syntax.digests import MARK, WHOLE_FILE, digest, is_whole_file


class Dependency(NamedTuple):
    """An entry that the flagged one refers to, or a condition around it."""

    label: str  # never a value
    lines: tuple[int, int]
    digest: str


class EntryDocument:
    def __init__(self, form: Format, text: Text, reading: Reading) -> None:
        self.text = text
        self.has_errors = bool(reading.set_aside)
        self.positions = Positions(text)
        self._tree, self._set_aside = reading
        self._finder = EntryFinder(self._tree)
        self._clues = EntryClues()
        self._references = References(form, self._tree.root)
        self._by_lines = LineDocument(text)
        self._lock = threading.Lock()  # digests are worked out on demand
        self._remarks: dict[Range, bytes] = {}

    def site(self, span: Span | None) -> Site:
        with self._lock:
            if span is None or is_whole_file(span):
                return Site(self._file_anchor(), whole := (1, len(self.text.lines)), whole)
            start, end = self.positions.visible(span)
            if self._is_set_aside(start):
                return self._by_lines.site(span)
            if comments := self._finder.comments(start, end):
                return self._comment_site(comments, start, end)
            selection = self._finder.select(start, end)
            record = record_of(selection.entry)
            return Site(
                self._anchor(selection, self._token(selection, start)),
                self.positions.lines(selection.entry.start, selection.end),
                self.positions.lines(record.start, max(record.end, selection.end)),
            )

    def dependencies(self, span: Span) -> list[Dependency]:
        """From top to bottom."""
        with self._lock:
            selection = self._finder.select(*self.positions.visible(span))
            used = self._references.reached_from([selection.entry, *selection.whole])
            return [
                Dependency(
                    self._clues.identities.symbol(entry) or "the file",
                    self.positions.lines(entry.start, entry.end),
                    digest(b"dependency", self._placed([entry])).decode(),
                )
                for entry in sorted(used, key=lambda entry: (entry.start, entry.depth))
            ]

    def entries_at(self, span: Span) -> tuple[Entry, list[Entry]]:
        """The flagged entry, and the conditions and loops around it."""
        with self._lock:
            entry = self._finder.select(*self.positions.visible(span)).entry
            return entry, self._references.guards(entry)

    def has_symbol(self, symbol: str, signature: str = "") -> bool:
        with self._lock:
            return not symbol or self.has_errors or symbol in self._symbols

    def look_alikes(self, statements: Collection[str]) -> list[Anchor]:
        with self._lock:
            found = [self._file_anchor()] if WHOLE_FILE in statements else []
            wanted = set(statements) - {WHOLE_FILE}
            for statement in sorted(wanted):
                entries = self._by_statement.get(statement, ())
                twins = [self._anchor(Selection(entry, entry, [], []), 0) for entry in entries]
                twins += [
                    self._comment_site([comment], *comment).anchor
                    for comment in self._comments_by_words.get(statement, ())
                ]
                found += _ranked(twins)
            return found + (self._by_lines.look_alikes(wanted) if self.has_errors else [])

    def relocate(self, earlier: Document, span: Span) -> list[Span]:
        if is_whole_file(span) or not isinstance(earlier, EntryDocument):
            return self._by_lines.relocate(earlier, span)
        start, end = earlier.positions.visible(span)
        with earlier._lock:
            if earlier._is_set_aside(start) or earlier._finder.comments(start, end):
                return self._by_lines.relocate(earlier, span)
            was = earlier._finder.select(start, end)
            statement = earlier._clues.statement(was.pointed_at).decode()
            token = earlier._token(was, start)
        with self._lock:
            entries = self._by_statement.get(statement, ())
            ranges = [self._carry(earlier, was, (start, end), token, entry) for entry in entries]
        return [self.positions.span(*found) for found in ranges]

    def comments(self) -> list[Span]:
        """Not the parts of a notebook that are kept among them."""
        content, found = self.text.content, sorted(self._tree.comments)
        ranges = ((start, start + len(content[start:end].rstrip())) for start, end in found)
        return [self.positions.span(*each) for each in ranges if content[each[0]] != '"']

    def _carry(
        self, earlier: "EntryDocument", was: Selection, at: Range, token: int, entry: Entry
    ) -> Range:
        old, (start, end) = was.pointed_at, at
        if self.text.content.startswith(earlier.text.content[old.start : end], entry.start):
            return start - old.start + entry.start, end - old.start + entry.start
        if end > old.end and entry.parent:
            later = [one for one in entry.parent.children if one.start >= entry.start]
            return entry.start, later[: len(was.whole) + 1][-1].end
        ends = self._finder.word_ends(entry)
        if start == old.start or not ends:
            return entry.start, entry.end
        new_start = ends[token] - 1 if token < len(ends) else ends[-1]
        return new_start, new_start + 1

    def _token(self, selection: Selection, start: int) -> int:
        return bisect_right(self._finder.word_ends(selection.pointed_at), start)

    def _anchor(self, selection: Selection, token: int) -> Anchor:
        pointed_at, entry, whole, entered = selection
        statement = self._clues.statement(pointed_at)
        later = self._placed(whole) + [self._clues.statement(one) for one in entered]
        parts = [statement, *self._placed([entry]), *(later if entry.is_ordered else sorted(later))]
        around = {record_of(entry), *self._references.reached_from([entry, *whole])}
        context = digest(b"around", sorted(self._placed(around)))
        content = digest(b"entry", parts).decode(), token, statement.decode(), context.decode()
        kind = Reviewed.HEADER if entry.children else Reviewed.STATEMENT
        return Anchor(kind, *content, *self._clues.of(entry))

    def _placed(self, entries: Iterable[Entry]) -> list[bytes]:
        return [self._clues.identities.place(entry) + entry.value() for entry in entries]

    def _file_anchor(self) -> Anchor:
        root = self._tree.root
        context = root.value().decode()
        return Anchor(Reviewed.FILE, WHOLE_FILE, 0, WHOLE_FILE, context, *self._clues.of(root))

    def _comment_site(self, comments: list[Range], start: int, end: int) -> Site:
        """A secret can stand in a comment too."""
        first = comments[0]
        whole, entered = self._finder.later(first[1], end)
        parts = [*map(self._words_of, comments), MARK, *self._placed([*whole, *entered])]
        code, statement = digest(b"comments", parts).decode(), parts[0].decode()
        token = len(self.text.content[first[0] : start].split())
        clues = self._clues.of(self._finder.innermost(start))
        lines = self.positions.lines(first[0], max(comments[-1][1], end))
        return Site(Anchor(Reviewed.WORDS, code, token, statement, code, *clues), lines, lines)

    def _words_of(self, comment: Range) -> bytes:
        if comment not in self._remarks:
            words = encoded(self.text.content[slice(*comment)]).split()
            self._remarks[comment] = digest(b"comment", words)
        return self._remarks[comment]

    def _is_set_aside(self, offset: int) -> bool:
        return any(start <= offset < end for start, end in self._set_aside)

    @cached_property
    def _symbols(self) -> set[str]:
        return {self._clues.identities.symbol(one) for one in self._finder.entries if one.children}

    @cached_property
    def _by_statement(self) -> dict[str, list[Entry]]:
        groups = defaultdict(list)
        for entry in self._finder.entries:
            groups[self._clues.statement(entry).decode()].append(entry)
        return groups

    @cached_property
    def _comments_by_words(self) -> dict[str, list[Range]]:
        groups = defaultdict(list)
        for comment in self._tree.comments:
            groups[self._words_of(comment).decode()].append(comment)
        return groups


def _ranked(twins: list[Anchor]) -> list[Anchor]:
    counts, seen = Counter(twin.symbol for twin in twins), Counter[str]()
    ranked = []
    for twin in twins:
        ranked.append(replace(twin, rank=(seen[twin.symbol], counts[twin.symbol])))
        seen[twin.symbol] += 1
    return ranked
