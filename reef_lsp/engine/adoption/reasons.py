"""The comment above a suppression, where that is what explains it.

It counts only if no words follow the directive. Words before the directive, other tools' pragmas, a
TODO, a licence header, a doc comment and commented-out code are no reason.
"""

import re

from reef_lsp.analyzers.suppressions import Directive, Extent, comment_text, reason_in
from reef_lsp.anchors.document import Document

_MARKS = re.compile(r"(?m)^\s*(?:#+:?|//+|/\*+|\*(?!/)|(?:<!)?--(?!>))|(?:\*/|-->)\s*$")
# A file's header, an interpreter's or an editor's line, and a description of what follows.
_ABOUT_SOMETHING_ELSE = re.compile(
    r"^#!|^/\*\*|^///|-\*-|coding[:=]|\bvim?:|\bSPDX-|(?i:\bcopyright\b|\blicen[sc]ed?\b|©)"
)
_CODE = re.compile(
    r"(?:import [\w.]+|from [\w.]+ import .*|[\w.\[\]]+ [-+]?= .*|[\w.]+\(.*\)|.*[{}])\s*;?"
)
_PRAGMA = re.compile(r"[\w-]+[\s-](?:ignore|env|source=)|@\w|(?:end)?region\b")


class ReasonsAbove:
    def __init__(self, document: Document, directives: list[Directive]) -> None:
        self._document = document
        self._directives = {directive.comment for directive in directives}
        text = document.text
        alone = (s for s in document.comments() if not text.line(s.line)[: s.column - 1].strip())
        self._ending_at = {span.end_line: span for span in alone}

    def of(self, directive: Directive) -> str:
        if directive.reach is Extent.FILE:
            return ""
        if directive.reach is not Extent.LINE:
            return self._above(directive.line)
        # A statement of several lines has its comment above the first.
        document = self._document
        first, _ = document.site(document.text.line_span(directive.line)).lines
        return self._above(directive.line) or self._above(min(first, directive.line))

    def _above(self, line: int) -> str:
        block: list[str] = []
        while span := self._ending_at.get(line - 1):
            line = span.line
            if span not in self._directives:
                block.insert(0, comment_text(self._document.text, span))
        if any(map(_ABOUT_SOMETHING_ELSE.search, block)):
            return ""
        lines = [each.strip() for comment in block for each in _MARKS.sub("", comment).split("\n")]
        words = (each for each in lines if any(map(str.isalnum, each)))
        prose = " ".join(w for w in words if not (_CODE.fullmatch(w) or _PRAGMA.match(w)))
        # One word is a heading, and what starts with a TODO is no review however it goes on.
        return prose if " " in prose and reason_in(prose) else ""
