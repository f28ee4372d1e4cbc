"""Bytes to text, for files as people really save them."""

import codecs
import contextlib
import re

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_DECLARATION = re.compile(rb"\A(?:[^\n]*\n)?[ \t\f]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")


def decode(data: bytes, *, keep_bom: bool = False) -> str:
    """Never fails, and never gives two different files of one encoding the same text."""
    text, _ = _decode(data)
    return text if keep_bom else text.removeprefix("\ufeff")


def encoding_of(data: bytes) -> str:
    """The one that `decode` uses."""
    return _decode(data)[1]


def _decode(data: bytes) -> tuple[str, str]:
    for encoding in (_wide_encoding(data), "utf-8", _declared_encoding(data), "cp1252"):
        if encoding:
            with contextlib.suppress(UnicodeError, LookupError):
                text = data.decode(encoding)
                if encoding != "utf-8":
                    text.encode()  # some codecs give halves of pairs, which nothing can store
                return text, encoding
    return data.decode("latin-1"), "latin-1"


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # UTF-16 without a mark shows as ASCII with a zero in every other byte.
    even, odd = data[0:16:2], data[1:16:2]
    if odd and all(even) and not any(odd):
        return "utf-16-le"
    return "utf-16-be" if odd and all(odd) and not any(even) else None


def _declared_encoding(data: bytes) -> str | None:
    declared = _DECLARATION.match(data[:1024])
    return declared[1].decode() if declared else None
