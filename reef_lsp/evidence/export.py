"""A whole chain as one JSON document: `{"evidence": [...], "chain": [...]}`."""

import json
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Raw, Struct

from reef_lsp.evidence.chain import Verdict, Visit, verify_chain
from reef_lsp.evidence.encoding import MAX_DEPTH, EvidenceError, to_text

_QUOTES_IN_THE_FRAME = 4  # around its two keys
_BATCH = 1000


class _Export(Struct, forbid_unknown_fields=True):
    evidence: list[Raw]
    chain: list[Raw]


def write_export(records: Iterable[bytes], links: Iterable[bytes]) -> Iterator[bytes]:
    """The pieces of an export, one entry to a line. All records are read before the first link."""
    yield b'{"evidence":['
    yield from _lines(records)
    yield b'\n],"chain":['
    yield from _lines(links)
    yield b"\n]}\n"


def _lines(entries: Iterable[bytes]) -> Iterator[bytes]:
    separator = b"\n"
    for entry in entries:
        yield separator + entry
        separator = b",\n"


def verify_export(data: bytes, secret: str | None = None, visit: Visit | None = None) -> Verdict:
    try:
        export = _split(data)
    except EvidenceError as error:
        return Verdict(0, None, f"not an evidence export: {error}")
    return verify_chain(_pairs(export), secret, visit)


def _split(data: bytes) -> _Export:
    if json.detect_encoding(data) != "utf-8":
        data = to_text(data).encode()
    try:
        export = msgspec.json.decode(data, type=_Export)
    except ValueError as error:
        raise EvidenceError(str(error)) from None
    except RecursionError:
        raise EvidenceError(f"the JSON is nested more than {MAX_DEPTH} deep") from None
    # msgspec keeps the last of two equal keys. The quotes of the other one give it away.
    entries = (*export.evidence, *export.chain)
    batches = (entries[start : start + _BATCH] for start in range(0, len(entries), _BATCH))
    quotes = sum(b"".join(batch).count(b'"') for batch in batches)
    if data.count(b'"') != quotes + _QUOTES_IN_THE_FRAME:
        raise EvidenceError("the key 'evidence' or 'chain' appears twice")
    return export


def _pairs(export: _Export) -> Iterator[tuple[bytes, bytes]]:
    yield from zip(map(bytes, export.evidence), map(bytes, export.chain), strict=False)
    if len(export.evidence) < len(export.chain):
        raise EvidenceError("its record is missing")
    if len(export.evidence) > len(export.chain):
        raise EvidenceError("it is missing, though its record is there")
