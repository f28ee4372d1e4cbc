"""Finds comments, and reads them as words so that their layout does not count."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from reef_lsp.syntax.language import Language

_WORD = re.compile(rb"\S+")
_OPENING = re.compile(rb"#+|//[/!]*|/\*[*!]*(?!/)|/\*|")
_MARGIN = re.compile(rb"[ \t]*(?:\*+(?=\s|$))?")
_LINE_MARGIN = re.compile(rb"[ \t]*//+")  # C#'s grammar makes one node of several lines
# Such a line starts a new remark, even directly under another.
_NEW_REMARK = re.compile(rb"\W*(?:TODO|FIXME|XXX|HACK|BUG|NOTE)\b|[#/!\s]*$|#!")


class Remark(NamedTuple):
    """One comment, or a paragraph of line comments."""

    node: Node
    end: int
    words: list[bytes]
    spans: list[tuple[int, int]]


def words(source: bytes, start: int, end: int) -> tuple[list[bytes], list[tuple[int, int]]]:
    matches = list(_WORD.finditer(source, start, end))
    return [match[0] for match in matches], [match.span() for match in matches]


def find_comments(root: Node, source: bytes, language: Language) -> Iterator[Node]:
    """Asks the tree only where a comment could start, which is far quicker than walking it."""
    position = 0
    while match := language.comment_start.search(source, position):
        node = root.descendant_for_byte_range(match.start(), match.start() + 1)
        if node and node.type not in language.comments and not node.is_named:
            node = node.parent
        if node and node.type in language.comments:
            yield node
            position = max(node.end_byte, match.end())
        else:
            position = match.end()


def paragraphs(comments: list[Node], source: bytes) -> Iterator[list[Node]]:
    run: list[Node] = []
    for comment in comments:
        if run and not _continues(run[-1], comment, source):
            yield run
            run = []
        run.append(comment)
    if run:
        yield run


def read_remark(run: list[Node], source: bytes) -> Remark:
    found: list[bytes] = []
    spans: list[tuple[int, int]] = []
    for comment in run:
        start, end = comment.byte_range
        opening = _opening(comment, source)
        is_block = opening.startswith(b"/*")
        if is_block and source.endswith(b"*/", start, end):
            end -= 2
        position = start + len(opening)
        for index, line in enumerate(source[position:end].split(b"\n")):
            margin = (_MARGIN if is_block else _LINE_MARGIN).match(line) if index else None
            more = words(source, position + (margin.end() if margin else 0), position + len(line))
            found += more[0]
            spans += more[1]
            position += len(line) + 1
    return Remark(run[0], run[-1].end_byte, found or [b""], spans or [run[0].byte_range])


def _opening(comment: Node, source: bytes) -> bytes:
    match = _OPENING.match(source, comment.start_byte, comment.end_byte)
    return match[0] if match else b""


def _continues(above: Node, below: Node, source: bytes) -> bool:
    opening = _opening(above, source)
    if opening[:1] != b"#" and opening[:2] != b"//":
        return False
    text = source[above.start_byte : above.end_byte].rstrip()
    between = source[above.start_byte + len(text) : below.start_byte]
    if between.strip() or between.count(b"\n") != 1 or opening != _opening(below, source):
        return False
    column = above.start_byte - source.rfind(b"\n", 0, above.start_byte) - 1
    if column != len(between.rpartition(b"\n")[2]) or text == opening or text.startswith(b"#!"):
        return False
    return not _NEW_REMARK.match(source[below.start_byte : below.end_byte])
