"""A patch in git's format, byte for byte, and without needing git."""

import base64
import difflib
import hashlib
import io
import os
import re
import string
import zlib
from collections.abc import Iterator, Sequence

from reef_lsp.agents.patch import LINK, Change, Version
from reef_lsp.files.paths import to_os

_NEEDS_QUOTES = re.compile(rb'[^ -~]|["\\]')
_LENGTHS = (string.ascii_uppercase + string.ascii_lowercase).encode()
_MOST_LINES = 20_000  # difflib can take quadratic time


def unified(changes: Sequence[Change]) -> bytes:
    return b"".join(piece for change in changes for piece in _of(change))


def _of(change: Change) -> Iterator[bytes]:
    before, after = change.before, change.after
    if before and after and (before.mode == LINK) != (after.mode == LINK):
        yield from _of(Change(change.path, before, None))
        yield from _of(Change(change.path, None, after))
        return
    old_name, new_name = _name("a", change.path), _name("b", change.path)
    yield b"diff --git %b %b\n" % (old_name, new_name)
    if before and after and before.mode != after.mode:
        yield b"old mode %o\nnew mode %o\n" % (before.mode, after.mode)
    elif before and not after:
        yield b"deleted file mode %o\n" % before.mode
    elif after and not before:
        yield b"new file mode %o\n" % after.mode
    old, new = (version.data if version else b"" for version in (before, after))
    mode = b" %o" % after.mode if before and after and before.mode == after.mode else b""
    if old == new:
        return
    yield b"index %b..%b%b\n" % (_blob(before), _blob(after), mode)
    if b"\0" in old or b"\0" in new:
        yield from (b"GIT binary patch\n", *_literal(new), *_literal(old))
        return
    end = b"\t\n" if " " in change.path else b"\n"
    yield b"--- " + (old_name + end if before else b"/dev/null\n")
    yield b"+++ " + (new_name + end if after else b"/dev/null\n")
    for line in _hunks(io.BytesIO(old).readlines(), io.BytesIO(new).readlines()):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _hunks(old: list[bytes], new: list[bytes]) -> list[bytes]:
    if min(len(old), len(new)) <= _MOST_LINES:
        return list(difflib.diff_bytes(difflib.unified_diff, old, new))[2:]
    header = b"@@ -1,%d +1,%d @@\n" % (len(old), len(new))
    return [header, *(b"-" + line for line in old), *(b"+" + line for line in new)]


def _name(side: str, path: str) -> bytes:
    name = os.fsencode(f"{side}/{to_os(path)}")
    escaped = _NEEDS_QUOTES.sub(lambda found: b"\\%03o" % found[0][0], name)
    return name if escaped == name else b'"%b"' % escaped


def _blob(version: Version | None) -> bytes:
    if version is None:
        return b"0" * 40
    data = b"blob %d\0%b" % (len(version.data), version.data)
    return hashlib.sha1(data, usedforsecurity=False).hexdigest().encode()


def _literal(data: bytes) -> Iterator[bytes]:
    packed = zlib.compress(data)
    yield b"literal %d\n" % len(data)
    for start in range(0, len(packed), len(_LENGTHS)):
        piece = packed[start : start + len(_LENGTHS)]
        yield b"%c%b\n" % (_LENGTHS[len(piece) - 1], base64.b85encode(piece, pad=True))
    yield b"\n"
