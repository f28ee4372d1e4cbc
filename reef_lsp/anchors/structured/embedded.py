"""Files with code inside: the code gets the anchors of its language, the rest those of entries.

A notebook's cell ids, outputs and execution counts are no part of its code, so an ack follows a
statement to another cell. A finding in Markdown or an output reviews that cell's text or outputs.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from reef_lsp.anchors.by_lines import LineDocument
from reef_lsp.anchors.protocol import Document
from reef_lsp.anchors.structured.by_entries import EntryDocument
from reef_lsp.anchors.structured.entry import Entry, EntryTree
from reef_lsp.anchors.structured.formats import format_name
from reef_lsp.anchors.structured.readers.expressions import CODE
from reef_lsp.anchors.structured.reading import load_format, read
from reef_lsp.anchors.structured.script import Script
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import Anchor, Reviewed, Site
from reef_lsp.model.report import Span
from reef_lsp.syntax.digests import WHOLE_FILE, digest, is_whole_file

_NAME = re.compile(r"(?<![\w$.])(?<!(?<!\.\s)\.\s)\$?([A-Za-z_][\w$]*)")
_WORD = re.compile(r"[A-Za-z_][\w$]*")
_NOTEBOOK = re.compile(r'\s*\{\s*"')
_KEYWORDS = {"as", "const", "false", "if", "in", "new", "null", "of", "return", "this", "true"}


class Expression(NamedTuple):
    """Code in a template."""

    code: str
    span: Span


def open_structured(name: str, text: Text, being_typed: bool = False) -> Document:
    form = load_format(name)
    reading = read(form, text.content)
    if reading is None:
        document = LineDocument(text, unparsed=True)
        document.has_errors = True
        return document
    outer = EntryDocument(form, text, reading)
    has_script = reading.tree.script.pieces
    return EmbeddingDocument(outer, reading.tree, being_typed) if has_script else outer


def script_of(path: str, text: Text) -> Script | None:
    """The scripts of a page or a component, or the code cells of a notebook, if it has any."""
    document = _embedding(path, text)
    return document.script if document else None


def template_expressions(path: str, text: Text, span: Span) -> list[Expression]:
    """For one span. For several, ask the document."""
    document = _embedding(path, text)
    return document.expressions(span) if document else []


def _embedding(path: str, text: Text) -> "EmbeddingDocument | None":
    name = format_name(path) or ""
    document = open_structured(name, text) if name.startswith(("markup", "notebook")) else None
    return document if isinstance(document, EmbeddingDocument) else None


def _open_script(script: Script, being_typed: bool) -> Document:
    if script.language is None:
        return LineDocument(script.text)
    from reef_lsp.anchors.by_syntax import open_parsed  # late, as it imports tree-sitter

    return open_parsed(script.language, script.text, being_typed)


class EmbeddingDocument:
    def __init__(self, outer: EntryDocument, tree: EntryTree, being_typed: bool) -> None:
        self.text = outer.text
        self.outer = outer
        self.script = Script(tree.script, outer.positions)
        self.inner = _open_script(self.script, being_typed)
        self.has_errors = outer.has_errors or self.inner.has_errors
        self._contexts: dict[str, str] = {}

    def site(self, span: Span | None) -> Site:
        if span is None or is_whole_file(span):
            return self.outer.site(span)
        if inside := self.script.to_script(span):
            site = self.inner.site(inside)
            return Site(
                site.anchor, *map(self.script.lines_in_file, (site.lines, site.scope_lines))
            )
        site = self.outer.site(span)
        names = sorted({name for entry in self._code_at(span) for name in _names_in(entry)})
        parts = [site.anchor.context, *map(self._context_of, names)]
        context = digest(b"template", map(str.encode, parts)).decode()
        return replace(site, anchor=replace(site.anchor, context=context)) if names else site

    def expressions(self, span: Span) -> list[Expression]:
        """Those of the flagged attribute or element, then those of the blocks around it."""
        content, positions = self.text.content, self.outer.positions
        return [
            Expression(content[token.start : token.end], positions.span(token.start, token.end))
            for entry in self._code_at(span)
            for token in entry.tokens
            if token.text.startswith(CODE)
        ]

    def has_symbol(self, symbol: str, signature: str = "") -> bool:
        in_markup = not signature and self.outer.has_symbol(symbol)
        return in_markup or self.inner.has_symbol(symbol, signature)

    def look_alikes(self, statements: Collection[str]) -> list[Anchor]:
        in_script = self.inner.look_alikes(set(statements) - {WHOLE_FILE})
        return self.outer.look_alikes(statements) + in_script

    def relocate(self, earlier: Document, span: Span) -> list[Span]:
        if not isinstance(earlier, EmbeddingDocument):
            return self.outer.relocate(earlier, span)
        inside = None if is_whole_file(span) else earlier.script.to_script(span)
        if inside is None:
            return self.outer.relocate(earlier.outer, span)
        return [self.script.to_file(found) for found in self.inner.relocate(earlier.inner, inside)]

    def comments(self) -> list[Span]:
        """Not those in a notebook's cells, whose lines are JSON strings."""
        in_script = (
            []
            if _NOTEBOOK.match(self.text.content)
            else map(self.script.to_file, self.inner.comments())
        )
        return sorted([*self.outer.comments(), *in_script])

    def _code_at(self, span: Span) -> list[Entry]:
        entry, guards = self.outer.entries_at(span)
        return list(dict.fromkeys([*entry.walk(), *guards, *entry.outward()]))

    def _context_of(self, name: str) -> str:
        """The script's statements that mention a name, with what scope `function` adds to them."""
        if name not in self._contexts:
            anchors = (self.inner.site(span).anchor for span in self._mentions.get(name, ()))
            found = {
                one.code + one.context for one in anchors if one.reviewed is not Reviewed.WORDS
            }
            self._contexts[name] = digest(b"name", map(str.encode, sorted(found))).decode()
        return self._contexts[name]

    @cached_property
    def _mentions(self) -> dict[str, list[Span]]:
        found = defaultdict(list)
        for number, line in enumerate(self.script.text.lines, 1):
            for word in _WORD.finditer(line):
                found[word[0]].append(Span(number, word.start() + 1, number, word.end() + 1))
        return found


def _names_in(entry: Entry) -> set[str]:
    codes = (token.text for token in entry.tokens if token.text.startswith(CODE))
    return {name for code in codes for name in _NAME.findall(code)} - _KEYWORDS
