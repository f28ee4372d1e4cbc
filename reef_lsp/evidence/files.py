"""Verify a file that holds one chain: an export, or a log in JSON Lines."""

import io
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from reef_lsp.evidence.chain import Verdict, Visit, verify_chain
from reef_lsp.evidence.encoding import EvidenceError, canonical, loads
from reef_lsp.evidence.export import verify_export

_SAMPLE = 4096


def verify_file(file: Path, secret: str | None = None, visit: Visit | None = None) -> Verdict:
    """Raises OSError. As in an export, a log's encoding and layout are not part of what it says."""
    with open(file, "rb") as opened:
        start = opened.peek(_SAMPLE)[:_SAMPLE]
        encoding = json.detect_encoding(start)
        if not _is_log(start.decode(encoding, "ignore")):
            return verify_export(opened.read(), secret, visit)
        # Either turns bad bytes into lone surrogates, which `loads` refuses at their own line.
        errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
        with io.TextIOWrapper(opened, encoding, errors) as lines:
            return verify_chain(_entries(lines), secret, visit)


def _is_log(start: str) -> bool:
    """An export's `evidence` is a list, and a line's is one record."""
    return "".join(start.split()).startswith(('{"evidence":{', '{"link":'))


def _entries(lines: Iterable[str]) -> Iterator[tuple[bytes, bytes]]:
    for line in filter(str.strip, lines):
        entry = loads(line)
        if not isinstance(entry, dict) or entry.keys() != {"evidence", "link"}:
            raise EvidenceError("its line is not a record with its link")
        yield canonical(entry["evidence"]), canonical(entry["link"])
