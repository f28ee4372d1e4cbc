"""Python's strings are digested by value, however they are quoted, escaped or split."""

import re
import sys
import unicodedata
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.syntax.tokens import Writer

_OPENING = re.compile(rb"([A-Za-z]*)(\"\"\"|'''|\"|')")
_PLAIN = re.compile(rb"\"[^\"\\]*+\"|'[^'\\]*+'")
_IN_BYTES = rb"\\([0-7]{1,3}|x[0-9a-fA-F]{2}|[\n\\'\"abfnrtv]"
_BYTES_ESCAPE = re.compile(_IN_BYTES + rb")")
_TEXT_ESCAPE = re.compile(_IN_BYTES + rb"|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[\w -]+\})")
_SIMPLE = dict(zip(b"\\'\"abfnrtv", "\\'\"\a\b\f\n\r\t\v", strict=True)) | {ord("\n"): ""}

_Piece = bytes | Node  # text, or an interpolation


def write_string(writer: Writer, node: Node) -> int:
    if node.has_error:
        return writer.error(node)
    if plain := _PLAIN.fullmatch(writer.source, *node.byte_range):
        return writer.token(b'"' + plain[0][1:-1], node.byte_range)
    pieces: list[_Piece] = []
    prefixes = b""
    for string in writer.named(node) if node.type == "concatenated_string" else (node,):
        if string.type == "line_continuation":
            continue
        opening = _OPENING.match(writer.source, string.start_byte)
        if opening is None:  # Python 2's backquotes
            return writer.raw(node)
        prefixes += opening[1].lower()
        pieces += _pieces(writer.source, string, opening)
    kind = b'b"' if b"b" in prefixes else b't"' if b"t" in prefixes else b'"'
    count, text, (start, end) = 0, [kind], node.byte_range
    for piece in pieces:
        if isinstance(piece, bytes):
            text.append(piece)
        else:
            count += writer.token(b"".join(text), (start, piece.start_byte))
            count += _interpolation(writer, piece)
            text, start = [kind], piece.end_byte
    return writer.close(count + writer.token(b"".join(text), (start, end)))


def docstring(statement: Node) -> tuple[int, int] | None:
    if statement.type != "expression_statement" or statement.child_count != 1:
        return None
    string = statement.children[0]
    if string.type != "string" or string.has_error:
        return None
    opening = _OPENING.match(string.children[0].text or b"")
    if opening is None or opening[1].lower() not in (b"", b"r", b"u"):
        return None
    return string.start_byte + opening.end(), string.end_byte - len(opening[2])


def _pieces(source: bytes, string: Node, opening: re.Match[bytes]) -> Iterator[_Piece]:
    prefix, position = opening[1].lower(), opening.end()
    if b"f" in prefix or b"t" in prefix:
        for child in string.children:
            if child.type == "interpolation":
                yield _value(source[position : child.start_byte], prefix)
                yield child
                position = child.end_byte
    yield _value(source[position : string.end_byte - len(opening[2])], prefix)


def _value(text: bytes, prefix: bytes) -> bytes:
    if b"f" in prefix or b"t" in prefix:
        text = text.replace(b"{{", b"{").replace(b"}}", b"}")
    if b"r" in prefix or b"\\" not in text:
        return text
    return (_BYTES_ESCAPE if b"b" in prefix else _TEXT_ESCAPE).sub(_unescape, text)


def _unescape(match: re.Match[bytes]) -> bytes:
    escape = match[1]
    if escape[0] in _SIMPLE:
        character = _SIMPLE[escape[0]]
    elif escape.startswith(b"N"):
        try:
            character = unicodedata.lookup(escape[2:-1].decode())
        except KeyError:
            return match[0]
    else:
        code = int(escape, 8) if escape.isdigit() else int(escape[1:], 16)
        if code > sys.maxunicode:
            return match[0]
        character = chr(code)
    return character.encode("utf-8", "surrogatepass")


def _interpolation(writer: Writer, node: Node) -> int:
    children = node.children
    # `{x = }` prints its own text, and the grammar takes the format of `{x:=5}` for a walrus.
    if any(child.type in ("=", "named_expression") for child in children):
        count = writer.mark(writer.text(node))
    else:
        count = 0
    for child in children:
        is_format = child.type == "format_specifier"
        count += writer.verbatim(child) if is_format else writer.write_all(node, (child,))
    return writer.close(count)
