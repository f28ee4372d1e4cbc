"""The ways in which one value can be written into a file."""

import base64
import json
from urllib.parse import quote, quote_plus

_SHORTEST = 8  # of a part of a base64 text; a shorter one turns up by chance


def spellings(value: str) -> set[bytes]:
    data = value.encode(errors="surrogateescape")
    escaped = (json.dumps(value, ensure_ascii=each)[1:-1] for each in (True, False))
    texts = {*escaped, quote(data, safe=""), quote_plus(data), data.hex(), data.hex().upper()}
    found = {data, *(text.encode(errors="surrogateescape") for text in texts)}
    wide = {value.encode(name, "replace") for name in ("utf-16-le", "utf-16-be")}
    if all(ord(character) < 256 for character in value):
        found.add(value.encode("latin-1"))
    return found | wide | {part for each in (data, *wide) for part in _in_base64(each)}


def _in_base64(data: bytes) -> set[bytes]:
    """At each of the three offsets, the characters that do not depend on what is around it."""
    parts = set()
    for offset in range(3):
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            whole = encode(bytes(offset) + data)
            parts.add(whole[(offset * 8 + 5) // 6 : (offset + len(data)) * 8 // 6])
    return {part for part in parts if len(part) >= _SHORTEST}
