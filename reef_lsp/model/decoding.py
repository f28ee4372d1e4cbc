"""Bytes to text, for files as people really save them.

No statistical guess is made: an edit could change it, and lapse acks elsewhere in the file.
"""

import codecs
import io
import json
import logging
import tokenize
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bs4 import UnicodeDammit

SNIFFED = 8000
# These can give halves of surrogate pairs, which nothing can store.
_UNSAFE = ("unicode-escape", "raw-unicode-escape")

logging.getLogger("bs4.dammit").disabled = True  # it warns about every empty file


def decode(data: bytes, *, keep_bom: bool = False) -> str:
    """Never fails, and never gives two different files of one encoding the same text."""
    if (text := _plain(data)) is not None:
        return text
    read = _read(data)
    has_bom = keep_bom and read.detector.sniffed_encoding is not None
    return "\ufeff" * has_bom + (read.unicode_markup or "")


def encoding_of(data: bytes) -> str:
    """The one that `decode` uses."""
    return _read(data).original_encoding or "utf-8"


def is_binary(data: bytes) -> bool:
    """Has it a zero near its start, as git judges it, and is no UTF-16 or UTF-32?"""
    return b"\0" in data[:SNIFFED] and json.detect_encoding(data).startswith("utf-8")


def _plain(data: bytes) -> str | None:
    """Nearly every file: UTF-8 with no sign of anything else, so there is nothing to detect."""
    text = data.decode(errors="ignore")
    return text if json.detect_encoding(data) == "utf-8" and text.encode() == data else None


def _read(data: bytes) -> "UnicodeDammit":
    from bs4 import UnicodeDammit  # slow to import, and most projects never need it

    # It takes the byte order mark's encoding, or else the first of these that fits.
    encodings = [json.detect_encoding(data), "utf-8", _declared(data), "cp1252", "latin-1"]
    return UnicodeDammit(data, user_encodings=encodings, exclude_encodings=_UNSAFE)


def _declared(data: bytes) -> str:
    """What Python takes from a `# coding:` comment. It only reads one among valid UTF-8."""
    head = io.BytesIO(data[:1024].decode("ascii", "ignore").encode())
    try:
        return codecs.lookup(tokenize.detect_encoding(head.readline)[0]).name
    except SyntaxError:
        return "utf-8"
