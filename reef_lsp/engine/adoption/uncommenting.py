"""Take directives out of a file, and leave every other byte as it is."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from reef_lsp.analyzers.suppressions import SEPARATORS, Directive, Extent, comment_text
from reef_lsp.files.text import Text
from reef_lsp.model.decoding import encoding_of
from reef_lsp.model.report import Span

_LINE_END = re.compile(r"\r\n|\r|\n")
_EMPTY = re.compile(r"[#/*\s]*|(?:<!)?--\s*(?:-->)?")


def without(data: bytes, removals: Mapping[Directive, Sequence[str]]) -> bytes | None:
    """Each directive comes with the rules that it has to go on naming; with none, it goes.

    None if the file's text cannot be written back as the same bytes.
    """
    text, encoding = Text.decode(data), encoding_of(data)
    bom = "\ufeff" * text.has_bom
    if (bom + text.original).encode(encoding, "replace") != data:
        return None
    lines, ends = list(text.lines), [*_LINE_END.findall(text.original), ""]
    by_comment: dict[Span, list[Directive]] = defaultdict(list)
    for directive in removals:
        by_comment[directive.comment].append(directive)
    for span in sorted(by_comment, reverse=True):
        comment = comment_text(text, span)
        directives = sorted(by_comment[span], key=lambda directive: -directive.start)
        for directive in directives:
            comment = _cut(comment, directive, removals[directive])
        first, last = span.line - 1, span.end_line
        before, after = lines[first][: span.column - 1], lines[last - 1][span.end_column - 1 :]
        new = _joined(before, comment, after, directives[0].reach)
        lines[first:last] = new
        del ends[first : last - len(new)]
    content = "".join(line + end for line, end in zip(lines, ends, strict=True))
    return (bom + content).encode(encoding)


def _cut(comment: str, directive: Directive, kept: Sequence[str]) -> str:
    before, after = comment[: directive.start], comment[directive.end :]
    if kept:
        own = comment[directive.start : directive.end]
        head = own[: own.index(directive.codes[0], _after_keyword(own))]
        tail = own[own.rindex(directive.codes[-1]) + len(directive.codes[-1]) :]
        return before + head + ", ".join(kept) + tail + after
    end = "-->" * after.endswith("-->")
    after = after.removesuffix(end).lstrip(SEPARATORS) + end
    if comment.startswith("#") and after[:1] in ("", "#"):
        opening = re.search(r"(?<!\S)#+\s*$", before)
        before = before[: opening.start()] if opening else before
    return (before + after).rstrip()


def _after_keyword(directive: str) -> int:
    """A rule's name can occur in the keyword before it, as `no` does in `nosemgrep`."""
    keyword = re.match(r"[^\[]*\[|[\w-]+", directive)
    return keyword.end() if keyword else 0


def _joined(before: str, comment: str, after: str, reach: Extent) -> list[str]:
    """The lines that take the place of the comment's."""
    if not _EMPTY.fullmatch(comment):
        return (before + comment + after).split("\n")
    rest = (before + after).strip()
    if not rest or (rest == "{}" and reach is Extent.NEXT_LINE):  # JSX wraps a comment in braces
        return []
    if not after.strip():
        return [before.rstrip()]
    # The comment may be all that parts two words.
    return [before + (after.lstrip() if before[-1:] in ("", " ", "\t") else f" {after.lstrip()}")]
