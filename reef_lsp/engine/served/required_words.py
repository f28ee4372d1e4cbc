"""Words that every copy of a statement has, so that most files need no parse to rule one out."""

import re

from reef_lsp.anchors.document import open_document
from reef_lsp.files.text import Text
from reef_lsp.model.finding import Finding

_WORD = re.compile(r"\b[A-Za-z_]\w+", re.ASCII)
# A formatter may split or join the words in a string.
_STRING = re.compile(r""""(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|`[^`]*`?""")
_TRIED = 3


def required_words(finding: Finding, text: Text) -> list[str]:
    """In lower case. A word counts if the statement's digest changes with it."""
    span, lines = finding.report.span, text.lines
    if span is None:
        return []
    line = text.line(span.line)
    words = sorted(set(_WORD.findall(_STRING.sub(" ", line))), key=lambda word: (-len(word), word))

    def counts(word: str) -> bool:
        other = re.sub(rf"\b{word}\b", word[:-1] + ("q" if word[-1] in "zZ" else "z"), line)
        edited = Text("\n".join([*lines[: span.line - 1], other, *lines[span.line :]]))
        document = open_document(finding.report.path, edited)
        # A keyword may be one that a copy can do without, but then the change breaks the syntax.
        is_sound = not document.has_errors
        return is_sound and document.site(span).anchor.statement != finding.anchor.statement

    return [word.lower() for word in words[:_TRIED] if counts(word)]
