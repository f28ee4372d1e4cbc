"""Anchors for a file that has a grammar.

A finding in the text of a Ruby heredoc is anchored by lines. So is a Kotlin file with an `@` on a
last line that has no line end.
"""

import re
import threading
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection
from contextlib import nullcontext
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace
from tree_sitter import Node

from reef_lsp.anchors.bindings import headers
from reef_lsp.anchors.by_lines import LineDocument
from reef_lsp.anchors.comments import find_comments, paragraphs, read_remark
from reef_lsp.anchors.context import Contexts
from reef_lsp.anchors.flagged import Flagged, flag, innermost, reviewed_code, snap
from reef_lsp.anchors.naming import Names
from reef_lsp.anchors.outline import Outline
from reef_lsp.anchors.protocol import Document
from reef_lsp.anchors.relocation import Index, carry
from reef_lsp.anchors.statements import START, Scope, ScopeKind, Unit
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import Anchor, Reviewed, Site
from reef_lsp.model.report import Span
from reef_lsp.syntax.bounded import OverLimit
from reef_lsp.syntax.digests import NO_BLOCK, WHOLE_FILE, clue, digest, is_whole_file, sketch
from reef_lsp.syntax.edits import sealed_change
from reef_lsp.syntax.grammar import Grammar, load, load_as_published
from reef_lsp.syntax.repair import Parse, parse

_FEW_STATEMENTS = 3

# By language. A keystroke is anchored by two threads, and an ack that follows asks about it again.
_last_typed: dict[str, "ParsedDocument"] = {}
_last_sound: dict[str, "ParsedDocument"] = {}  # the same, among those without syntax errors
_typing = threading.Lock()


def open_parsed(
    language: str, text: Text, being_typed: bool = False, algorithm: int = 2
) -> Document:
    grammar = load(language) if algorithm > 1 else load_as_published(language)
    with _typing if being_typed else nullcontext():
        known = _last_typed.get(language)
        if known and known.is_of(grammar, text):
            return known
        try:
            document = ParsedDocument(grammar, text, parse(grammar, text.utf8, being_typed))
        except OverLimit:
            return LineDocument(text, unparsed=True)
        if being_typed:
            _last_typed[language] = document
            if not document.has_errors:
                if earlier := _last_sound.get(language):
                    document.take_over(earlier)
                _last_sound[language] = document
        return document


def _signature_of(scope: Scope) -> str:
    return clue(scope.holder.digest) if scope.holder else ""


def _shifted(span: Span, site: Site, by: int) -> tuple[Span, Site]:
    lines, scope_lines = ((first + by, last + by) for first, last in (site.lines, site.scope_lines))
    span = replace(span, line=span.line + by, end_line=span.end_line + by)
    return span, replace(site, lines=lines, scope_lines=scope_lines)


class _Clues(NamedTuple):
    symbol: str
    owner: str
    body: str
    siblings: str
    lines: tuple[int, int] | None  # of the outermost function


class ParsedDocument:
    def __init__(self, grammar: Grammar, text: Text, parsed: Parse) -> None:
        self.text = text
        self._parse = parsed
        self.has_errors = self._parse.has_errors
        self._outline = Outline(grammar, self._parse)
        self._file = self._outline.file
        self._contexts = Contexts(self._outline)
        self._names = Names()
        self._by_lines = LineDocument(text)
        self._line_starts = [0, *accumulate(len(line) + 1 for line in text.utf8.split(b"\n"))]
        self._is_ascii = text.utf8.isascii()
        self._lock = threading.Lock()  # everything below is filled on demand
        self._clues: dict[Scope, _Clues] = {}
        self._paragraphs: list[list[Node]] | None = None
        self._remarks: dict[int, Unit] = {}
        self._earlier: dict[Unit, bytes] = {}
        self._index: Index | None = None
        self._in_functions: dict[Span, Site] = {}

    def __del__(self) -> None:
        self._outline.free()

    def is_of(self, grammar: Grammar, text: Text) -> bool:
        is_same = (self.text.original, self.text.has_bom) == (text.original, text.has_bom)
        return is_same and self._outline.grammar is grammar

    def take_over(self, earlier: "ParsedDocument") -> None:
        """Keep the anchors that the edit since `earlier` cannot have changed."""
        before, now = ((each._parse.tree, each._parse.source) for each in (earlier, self))
        if change := sealed_change(self._outline.language, before, now):
            with earlier._lock:
                known = list(earlier._in_functions.items())
            for span, site in known:
                first, last = site.scope_lines
                if last < change.first or first > change.last:
                    by = change.added if first > change.last else 0
                    span_now, site_now = _shifted(span, site, by) if by else (span, site)
                    self._in_functions[span_now] = site_now

    def site(self, span: Span | None) -> Site:
        with self._lock:
            if span is None or is_whole_file(span):
                return Site(self._file_anchor(), whole := (1, len(self.text.lines)), whole)
            if known := self._in_functions.get(span):
                return known
            flagged = self._flagged(span)
            if flagged is None:
                return self._site_by_lines(span)
            unit = flagged.unit
            kind, code, token = reviewed_code(flagged, self._file)
            if unit.kind is Reviewed.WORDS and flagged.end > unit.end:
                code = self._with_later_remarks(code, unit.end, flagged.end)
            entry = flagged.element[0] if flagged.element else None
            first, last = (entry.first, entry.stop - 1) if entry else (0, -1)
            lines = self._lines(unit.spans[first][0], max(unit.spans[last][1], flagged.end))
            anchor = self._anchor(unit, kind, code, token, self._contexts.of(unit, entry))
            function = self._clues[unit.scope].lines
            site = Site(anchor, lines, function or lines)
            is_inside = function and function[0] <= span.line and span.end_line <= function[1]
            if is_inside and unit.kind is not Reviewed.WORDS:
                self._in_functions[span] = site
            return site

    def has_symbol(self, symbol: str, signature: str = "") -> bool:
        with self._lock:
            pending = [self._file]
            while pending:
                scope = pending.pop()
                name = self._names.of(scope)[0]
                if name == symbol and signature in ("", _signature_of(scope)):
                    return True
                if not name or symbol.startswith(name + "."):
                    pending += scope.inner()
            return self.has_errors and not signature and self._may_be_hidden(symbol)

    def look_alikes(self, statements: Collection[str]) -> list[Anchor]:
        with self._lock:
            found = [self._file_anchor()] if WHOLE_FILE in statements else []
            for statement, units in self._indexed().by_digest.items():
                if statement in statements:
                    found += self._ranked(units)
            if self.has_errors or self._outline.language.detached:
                found += self._by_lines.look_alikes(set(statements) - {WHOLE_FILE})
            return found

    def relocate(self, earlier: Document, span: Span) -> list[Span]:
        if is_whole_file(span):
            return [span]
        if not isinstance(earlier, ParsedDocument):
            return self._by_lines.relocate(earlier, span)
        with earlier._lock:
            flagged = earlier._flagged(span)
        if flagged is None:
            return self._by_lines.relocate(earlier, span)
        with self._lock:
            index = self._indexed()
            ranges = carry(flagged, earlier.text.utf8, earlier._bytes(span), index, self.text.utf8)
        return [self._span(*found) for found in ranges]

    def comments(self) -> list[Span]:
        with self._lock:
            source = self._parse.source
            ranges = [comment.byte_range for run in self._comment_runs() for comment in run]
        return [self._span(start, start + len(source[start:end].rstrip())) for start, end in ranges]

    def _flagged(self, span: Span) -> Flagged | None:
        """None if the span starts in code that does not parse, or in no code at all."""
        start, end = self._bytes(span)
        byte, set_aside = snap(self.text.utf8, start, end), self._parse.set_aside
        if set_aside and any(low <= byte < high for low, high in set_aside):
            return None
        unit = self._remark_at(byte) or innermost(self._file, byte)
        if unit is None or unit.kind is Reviewed.LINES:
            return None
        flagged = flag(unit, byte, max(end, byte + 1))
        return None if flagged.unit.kind is Reviewed.LINES or self._is_detached(byte) else flagged

    def _is_detached(self, byte: int) -> bool:
        detached = self._outline.language.detached
        node: Node | None = self._file.node
        leaf = self._file.node.descendant_for_byte_range(byte, byte + 1) if detached else None
        # Downwards, as each step up to a parent starts again from the root.
        while leaf and node and node.type not in detached:
            node = node.child_with_descendant(leaf) if node != leaf else None
        return bool(leaf and node)

    def _site_by_lines(self, span: Span) -> Site:
        """The lines, and as much of their statement as can be told without a tree."""
        site = self._by_lines.site(span)
        unit = innermost(self._file, snap(self.text.utf8, *self._bytes(span)))
        if unit is None or unit.kind is Reviewed.HEADER:
            return site
        code = digest(b"unparsed", [site.anchor.code.encode(), unit.digest]).decode()
        return replace(site, anchor=replace(site.anchor, code=code))

    def _anchor(self, unit: Unit, kind: Reviewed, code: bytes, token: int, context: str) -> Anchor:
        symbol, owner, body, siblings, _ = self._clues_of(unit.scope)
        block = NO_BLOCK
        if not unit.defines and ((before := self._before(unit)) or unit.parent):
            block = clue(digest(b"block", [before, *headers(unit)]))
        content = kind, code.decode(), token, unit.digest.decode(), context
        signature = _signature_of(unit.scope)
        extent = clue(unit.full()) if unit.children else ""
        return Anchor(*content, symbol, owner, body, siblings, block, signature, extent)

    def _before(self, unit: Unit) -> bytes:
        """The digest of the nearest earlier sibling that differs. A decorator has none."""
        if unit not in self._earlier:
            previous = before = b""
            for each in unit.parent.children if unit.parent else unit.scope.units():
                if each.kind is not Reviewed.LINES and each.digest != previous:
                    previous, before = each.digest, previous
                self._earlier[each] = before
        return self._earlier.setdefault(unit, b"")

    def _file_anchor(self) -> Anchor:
        clues, context = self._clues_of(self._file), self._file.body().decode()
        return Anchor(Reviewed.FILE, WHOLE_FILE, 0, WHOLE_FILE, context, *clues[:4], NO_BLOCK)

    def _ranked(self, units: list[Unit]) -> list[Anchor]:
        symbols = [self._names.of(unit.scope)[0] for unit in units]
        counts, seen = Counter(symbols), Counter[str]()
        anchors = []
        for unit, symbol in zip(units, symbols, strict=True):
            anchor = self._anchor(unit, unit.kind, unit.digest, 0, self._contexts.of(unit))
            anchors.append(replace(anchor, rank=(seen[symbol], counts[symbol])))
            seen[symbol] += 1
        return anchors

    def _clues_of(self, scope: Scope) -> _Clues:
        if scope not in self._clues:
            units = [unit for unit in scope.all_units() if unit.kind is not Reviewed.LINES]
            if scope.kind is ScopeKind.FILE:  # its functions come and go
                others = [unit for unit in units if not unit.defines]
                units = others if len(others) >= _FEW_STATEMENTS else units
            lines = None
            for outer in scope.outward():
                if outer.kind is ScopeKind.FUNCTION and outer.holder:
                    lines = self._lines(outer.holder.start, outer.holder.end)
            siblings = sketch(unit.digest for unit in units)
            self._clues[scope] = _Clues(*self._names.of(scope), clue(scope.body()), siblings, lines)
        return self._clues[scope]

    def _indexed(self) -> Index:
        if self._index is None:
            units = [unit for unit in self._file.deep_units() if unit.kind is not Reviewed.LINES]
            units += [self._remark(index) for index in range(len(self._comment_runs()))]
            self._index = Index(units)
        return self._index

    def _may_be_hidden(self, symbol: str) -> bool:
        """Whether errors may have cost a definition its name, or put it in the wrong scope."""
        names = re.findall(r"[^\W\d]\w*", re.sub(r"\(#\w+\)|#\w+|\(anonymous\)", "", symbol))
        return all(re.search(rf"\b{re.escape(name)}\b", self.text.content) for name in names)

    def _comment_runs(self) -> list[list[Node]]:
        if self._paragraphs is None:
            source, fillers = self._parse.source, {start for start, _ in self._parse.set_aside}
            found = find_comments(self._file.node, source, self._outline.language)
            real = [comment for comment in found if comment.start_byte not in fillers]
            self._paragraphs = list(paragraphs(real, source))
        return self._paragraphs

    def _remark_at(self, byte: int) -> Unit | None:
        runs = self._comment_runs()
        index = bisect_right(runs, byte, key=lambda run: run[0].start_byte) - 1
        return self._remark(index) if index >= 0 and byte < runs[index][-1].end_byte else None

    def _remark(self, index: int) -> Unit:
        if index not in self._remarks:
            node, end, words, spans = read_remark(self._comment_runs()[index], self._parse.source)
            scope, parent = self._surroundings(node.start_byte)
            unit = self._remarks[index] = Unit(Reviewed.WORDS, scope, node, words, spans)
            unit.end, unit.parent = end, parent
            siblings = parent.children if parent else scope.units()
            count = bisect_right(siblings, unit.start, key=START)
            self._earlier[unit] = siblings[count - 1].digest if count else b""
        return self._remarks[index]

    def _surroundings(self, byte: int) -> tuple[Scope, Unit | None]:
        """The scope of a comment, and the unit in that scope which it lies in."""
        around = innermost(self._file, byte)
        if around is None:
            return self._file, None
        for function in around.functions:
            if function.start <= byte < function.end:
                return function, None
        if around.kind is Reviewed.STATEMENT and byte >= around.spans[-1][1]:
            return around.scope, around.parent  # with no semicolon, a node runs on over a comment
        return around.scope, None if around.defines else around

    def _with_later_remarks(self, code: bytes, start: int, end: int) -> bytes:
        later = []
        runs = self._comment_runs()
        for index in range(bisect_right(runs, start, key=lambda run: run[-1].end_byte), len(runs)):
            if runs[index][0].start_byte >= end:
                break
            later.append(self._remark(index).digest)
        return digest(b"flagged", [code, *later]) if later else code

    def _lines(self, start: int, end: int) -> tuple[int, int]:
        starts = self._line_starts
        return bisect_right(starts, start), bisect_right(starts, max(start, end - 1))

    def _bytes(self, span: Span) -> tuple[int, int]:
        start, end = self._byte(span.line, span.column), self._byte(span.end_line, span.end_column)
        return start, max(start, end)

    def _byte(self, line: int, column: int) -> int:
        starts = self._line_starts
        if self._is_ascii and 0 < line < len(starts) and column > 0:
            return min(starts[line - 1] + column, starts[line]) - 1
        return self.text.byte_at(line, column)

    def _span(self, start: int, end: int) -> Span:
        return Span(*self.text.position_at(start), *self.text.position_at(end))
