"""A file's new content as pieces of the old one and new bytes, also in git's binary format."""

import base64
import contextlib
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

from reef_lsp.files.line_map import LineMap
from reef_lsp.model.report import Span

Piece = tuple[int, int] | bytes  # where it starts in the old content and its length, or itself
_MOST_COPIED, _MOST_INSERTED, _LINE_BYTES = 0xFFFF, 0x7F, 52
_LENGTHS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
_HUNK = re.compile(rb"^(?:literal|delta) \d+\n((?:[A-Za-z]\S+\n)+)", re.MULTILINE)


def pieces(before: bytes, after: bytes, unwritten: Collection[bytes] = ()) -> list[Piece]:
    """What is in `unwritten` is taken from the old content wherever that has it."""
    old, new = ([line.decode("latin-1") for line in d.splitlines(True)] for d in (before, after))
    starts, lines = [0, *accumulate(map(len, old))], LineMap(new, old)
    own = sorted((each for each in unwritten if each in before), key=len, reverse=True)
    splitter = re.compile(b"(%b)" % b"|".join(map(re.escape, own))) if own else None
    found: list[Piece] = []
    for number, line in enumerate(new, 1):
        data = line.encode("latin-1")
        if kept := lines.span(Span(number, 1, number, 1)):
            found.append((starts[kept.line - 1], len(data)))
            continue
        for index, part in enumerate(splitter.split(data) if splitter else [data]):
            found.append((before.index(part), len(part)) if index % 2 else part)
    return list(_merged(found))


def _merged(found: Sequence[Piece]) -> Iterator[Piece]:
    start, length, written = 0, 0, bytearray()
    for piece in (*filter(None, found), (-1, 0)):
        if length and (isinstance(piece, bytes) or piece[0] != start + length):
            yield start, length
            length = 0
        if isinstance(piece, bytes):
            written += piece
            continue
        if written:
            yield bytes(written)
            written.clear()
        start, length = start if length else piece[0], length + piece[1]


def joined(before: bytes, found: Sequence[Piece]) -> bytes:
    return b"".join(p if isinstance(p, bytes) else before[p[0] : p[0] + p[1]] for p in found)


def for_git(before: bytes, found: Sequence[Piece]) -> bytes:
    """One way only: the hunk that would take it back would hold the old content."""
    delta = bytearray(_size(len(before)) + _size(len(joined(before, found))))
    for piece in found:
        if isinstance(piece, bytes):
            for start in range(0, len(piece), _MOST_INSERTED):
                part = piece[start : start + _MOST_INSERTED]
                delta += bytes([len(part)]) + part
        else:
            for done in range(0, piece[1], _MOST_COPIED):
                start, length = piece[0] + done, min(piece[1] - done, _MOST_COPIED)
                delta += b"\xbf" + start.to_bytes(4, "little") + length.to_bytes(2, "little")
    kind, data = (b"delta", bytes(delta)) if found else (b"literal", b"")
    packed = zlib.compress(data)
    parts = (packed[start : start + _LINE_BYTES] for start in range(0, len(packed), _LINE_BYTES))
    lines = (_LENGTHS[len(p) - 1 : len(p)] + base64.b85encode(p, pad=True) + b"\n" for p in parts)
    return b"GIT binary patch\n%b %d\n%b\n" % (kind, len(data), b"".join(lines))


def unpacked_from(patch: bytes) -> Iterator[bytes]:
    """What each binary hunk of a patch holds."""
    for hunk in _HUNK.finditer(patch):
        with contextlib.suppress(ValueError, zlib.error):
            lines = hunk[1].split()
            parts = (base64.b85decode(line[1:])[: _LENGTHS.index(line[0]) + 1] for line in lines)
            yield zlib.decompress(b"".join(parts))


def _size(number: int) -> bytes:
    groups = [number >> shift & 0x7F for shift in range(0, number.bit_length() or 1, 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])
