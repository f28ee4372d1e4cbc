"""The hashes that anchors are made of."""

from collections.abc import Iterable
from hashlib import sha256

from reef_lsp.model.anchor import SKETCH_DIGITS, SKETCH_SIZE
from reef_lsp.model.report import Span

# UTF-8 has neither byte, so no source text can pass for a boundary or a mark of ours.
SEPARATOR = b"\xff"
MARK = b"\xfe"


def digest(kind: bytes, parts: Iterable[bytes]) -> bytes:
    """SHA-256 in hex, so that one digest can be a part of another."""
    return sha256(kind + SEPARATOR + SEPARATOR.join(parts)).hexdigest().encode()


def long_digest(kind: bytes, parts: Iterable[bytes]) -> bytes:
    """The same as `digest`, for more parts than should be held at once."""
    hashed, rest = sha256(kind + SEPARATOR), iter(parts)
    hashed.update(next(rest, b""))
    for part in rest:
        hashed.update(SEPARATOR + part)
    return hashed.hexdigest().encode()


def clue(full: bytes) -> str:
    return full[:16].decode()


def sketch(statements: Iterable[bytes]) -> str:
    prefixes = sorted({statement[:SKETCH_DIGITS] for statement in statements})
    return b"".join(prefixes[:SKETCH_SIZE]).decode()


WHOLE_FILE = digest(b"file", ()).decode()
NO_BLOCK = clue(digest(b"block", ()))


def is_whole_file(span: Span) -> bool:
    return (span.line, span.column) <= (1, 1) and (span.end_line, span.end_column) <= (1, 1)
