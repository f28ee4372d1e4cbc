"""Lines of source, read without a parser."""

import re

NEXT_LINE = re.compile(rb"\n([ \t]*)\S")
_INDENT = re.compile(rb"[ \t]*")
_SPACE = re.compile(rb"(?:\s|\\\n)++")
_PIECE = re.compile(rb"(?s).{1,65536}(?:\s|\\\n|(?<=\\)\n)*+")  # ends outside white space
_QUOTE = re.compile(rb"[\"'`]")
_QUOTED = re.compile(rb"""("(?:[^"\\]|\\.)*+"|'[^'\\]*+'|`[^`\\]*+`)""", re.DOTALL)


def line_at(source: bytes, byte: int) -> tuple[int, int]:
    """The line that holds a byte, less its indentation."""
    start, end = source.rfind(b"\n", 0, byte) + 1, source.find(b"\n", byte)
    end = len(source) if end < 0 else end
    return end - len(source[start:end].lstrip()), end


def indent_at(source: bytes, byte: int) -> int:
    match = _INDENT.match(source, source.rfind(b"\n", 0, byte) + 1)
    return len(match[0]) if match else 0


def is_level(code: bytes, byte: int) -> bool:
    following = NEXT_LINE.search(code, byte)
    return following is not None and len(following[1]) == indent_at(code, byte)


def normalise(line: bytes) -> bytes:
    """Runs of white space become one space, unless they may be quoted."""
    line, normal, position = line.strip(), bytearray(), 0
    while quote := _QUOTE.search(line, position):
        # Dialects differ on escapes, so in doubt the rest of the line is kept as it is.
        quoted = _QUOTED.match(line, quote.start())
        end = quoted.end() if quoted else len(line)
        normal += _collapsed(line[position : quote.start()]) + line[quote.start() : end]
        position = end
    return bytes(normal) + _collapsed(line[position:])


def _collapsed(code: bytes) -> bytes:
    """In pieces, as `sub` holds every word of what it is given, and a line can have millions."""
    if len(code) <= 65536:
        return _SPACE.sub(b" ", code)
    return b"".join(_SPACE.sub(b" ", piece) for piece in _PIECE.findall(code))
