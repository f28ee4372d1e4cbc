"""Guesses which lines of a file are half typed. A parse decides whether a guess was right."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from tree_sitter import Node

from reef_lsp.syntax.language import Language
from reef_lsp.syntax.lines import NEXT_LINE, indent_at, is_level, line_at

_BRACKET = re.compile(rb"[][(){}]")
_STRING = rb""""(?:[^"\\\n]|\\[\s\S])*+"|'(?:[^'\\\n]|\\.)*+'"""
_TEXT = re.compile(
    rb"(?P<long>(?P<quote>\"\"\"|'''|`)[\s\S]*?(?:(?P=quote)|\Z))|"
    + _STRING
    + rb"|(?<![^\s;,(){}])(?:/\*[\s\S]*?\*/|//.*|# *(?:define|if|elif)\b(?:.*\\\n)*.*|#.*)"
)
_UNINDENTED = (b"namespace ", b"extern ")  # what these open is often not indented
_DANGLING = tuple(bytes([byte]) for byte in b".=+-*|&,(")


def errors(root: Node) -> Iterator[Node]:
    """The outermost nodes that are in error or missing, in source order."""
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        inner = [] if node.is_error else [child for child in node.children if child.has_error]
        if inner:
            pending += reversed(inner)
        else:
            yield node


def is_balanced(source: bytes) -> bool:
    code = _TEXT.sub(b"", source)
    pairs = all(code.count(pair[0]) == code.count(pair[1]) for pair in (b"()", b"[]", b"{}"))
    return pairs and b'"' not in code


def suspects(language: Language, root: Node, source: bytes) -> list[tuple[int, int]]:
    """The lines that may be at fault, likeliest first."""
    # From the statement before the first error, since a stray bracket ends that one early.
    sound = [] if root.is_error else list(takewhile(lambda node: not node.has_error, root.children))
    starts = [node.start_byte for node in sound if node.is_named and not node.is_extra]
    start = next((byte for byte in reversed(starts) if source[byte - 1 : byte] == b"\n"), 0)
    code, open_strings = _without_text(source, start)
    places = open_strings[:1]
    places += [match.start() for match in islice(re.finditer(b'"', code), 2)]
    # A line that was just typed is, as a rule, indented like the one that it pushed down.
    unbalanced = islice(_unbalanced(code, language), 200)
    places += sorted(unbalanced, key=lambda place: not is_level(code, place))[:4]
    if not language.lex:  # there, errors are normal and say nothing of typing
        for error in islice(errors(root), 3):
            places += _around(error, source)
    places += [match.start() for match in islice(re.finditer(b"'", code), 1)]
    lines = dict.fromkeys(line_at(source, place) for place in places)
    return [line for line in lines if line[0] < line[1] and not _in_comment(language, root, line)]


def _in_comment(language: Language, root: Node, line: tuple[int, int]) -> bool:
    node = root.descendant_for_byte_range(line[0], line[0] + 1)
    return node is not None and node.type in language.comments


def _without_text(source: bytes, start: int) -> tuple[bytes, list[int]]:
    """The code from `start` on with strings and comments blanked; and the strings left open."""
    open_strings = []

    def blank(match: re.Match[bytes]) -> bytes:
        # A string that was left open runs to the end, or to where the next one starts.
        following = match.string[match.end() : match.end() + 1]
        if match["long"] and (not following or following.isalnum() or _is_dedented(match)):
            open_strings.append(start + match.start())
        if match[0][:1] in b"/#":
            return re.sub(rb"[^\n]", b" ", match[0])
        return b"_" * len(match[0])

    return b"\n" * start + _TEXT.sub(blank, source[start:]), open_strings


def _is_dedented(match: re.Match[bytes]) -> bool:
    indent = indent_at(match.string, match.start())
    return any(len(line[1]) < indent for line in NEXT_LINE.finditer(match[0]))


def _unbalanced(code: bytes, language: Language) -> Iterator[int]:
    """Lines that open or close something where the indentation says that they should not."""
    opened: list[tuple[int, int]] = []  # for each open bracket, its line's indentation and place
    for match in re.finditer(rb"^([ \t]*+)(\S.*)", code, re.MULTILINE):
        indent, line, place = len(match[1]), match[2].rstrip(), match.start(2)
        closes = line[:1] in b")]}{" or line.endswith(b":")
        while opened and opened[-1][0] >= indent + closes:
            yield opened.pop()[1]
        if language.header and language.header.fullmatch(line) and _in_block(code, opened):
            following = NEXT_LINE.search(code, match.end())
            if following is None or len(following[1]) <= indent:
                yield place
        is_stray = line in (b"}", b")", b"]") and opened and 0 <= opened[-1][0] < indent
        if is_stray or not _track(line, indent, place, opened):
            yield place
    yield from (place for _, place in reversed(opened))


def _in_block(code: bytes, opened: list[tuple[int, int]]) -> bool:
    return not opened or code[slice(*line_at(code, opened[-1][1]))].rstrip().endswith(b"{")


def _track(line: bytes, indent: int, place: int, opened: list[tuple[int, int]]) -> bool:
    """Notes a line's brackets. False if it closes one that is not open."""
    for bracket in _BRACKET.findall(line):
        if bracket in b"([{":
            opened.append((-2 if line.startswith(_UNINDENTED) else indent, place))
        elif opened:
            outer = opened.pop()[0]
            indent = min(indent, outer) if outer >= 0 else indent
        else:
            return False
    return True


def _around(error: Node, source: bytes) -> list[int]:
    start, end = error.byte_range
    line = line_at(source, start)
    above = max(len(source[: line[0]].rstrip()) - 1, 0)
    dangles = source[above : above + 1] in _DANGLING
    if dangles and indent_at(source, above) >= indent_at(source, start):
        return [above, start]
    following = NEXT_LINE.search(source, line[1])
    if end <= line[1] and following and len(following[1]) > indent_at(source, start):
        return []  # a header: the error is contained, and its body needs it
    places = [start, above, max(end - 1, 0)]
    # Within a large error, the fault is where the parser stopped making statements.
    loose = [child for child in error.children if child.is_error or not child.is_named]
    return places + [child.start_byte for child in loose[:-4:-1]]
