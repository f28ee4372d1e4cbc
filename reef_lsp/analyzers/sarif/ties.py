"""Whether a log describes a file as it is here, from the hashes and snippets that it carries."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from msgspec import structs

from reef_lsp.analyzers.sarif.producers import Producer, Snippets
from reef_lsp.analyzers.sarif.regions import RegionConverter, as_written, known
from reef_lsp.analyzers.sarif.schema import Artifact, PhysicalLocation, Region
from reef_lsp.files.text import Text, width
from reef_lsp.model.report import Span, Tie

_HASHES = ("sha512", "sha384", "sha256", "sha1", "md5")
_REDACTED = re.compile(r"REDACTED|[\[<]redacted[\]>]|^redacted$|^requires login$|\*{4}|^\*+$|…")


def compare(artifacts: Sequence[Artifact], data: bytes) -> tuple[bool | None, bytes]:
    """Are these the bytes that were analyzed? None if the log does not say.

    Another checkout may have had other line ends. Offsets count those, so the bytes come back as
    the producer saw them.
    """
    claims = [claim for artifact in artifacts if (claim := _claim(artifact))]
    if not claims:
        return None, data
    with_lf = data.replace(b"\r\n", b"\n")
    for variant in dict.fromkeys((data, with_lf, with_lf.replace(b"\n", b"\r\n"))):
        if all(_digest(name, variant) == digest for name, digest in claims):
            return True, variant
    return False, data


def says_what_was_analyzed(artifact: Artifact) -> bool:
    return _claim(artifact) is not None


def _claim(artifact: Artifact) -> tuple[str, str] | None:
    given = {
        name.lower().replace("-", ""): value for name, value in (artifact.hashes or {}).items()
    }
    for name in _HASHES:
        if given.get(name):
            return name, given[name].lower()
    embedded = artifact.contents.text if artifact.contents else None
    # Anything but ASCII has been through a decoding that the log does not describe reliably.
    if embedded and embedded.isascii():
        return "sha256", _digest("sha256", embedded.encode())
    return None


def _digest(name: str, data: bytes) -> str:
    return hashlib.new(name, data, usedforsecurity=False).hexdigest()


class Placer:
    """Puts the results of one file on its text."""

    def __init__(self, text: Text, producer: Producer, is_same: bool | None) -> None:
        self.ruler = RegionConverter(text, producer)
        self._text = text
        self._producer = producer
        self._is_same = is_same

    def place(self, location: PhysicalLocation) -> tuple[Span | None, Tie]:
        region = location.region
        span = self.ruler.flagged(region)
        if self._is_same:
            return span, Tie.CURRENT
        if region is None or span is None:
            return None, Tie.UNKNOWN if self._is_same is None else Tie.OUTDATED
        is_past_the_end = self.ruler.is_past_the_end(region)
        if is_past_the_end:
            span, matches = as_written(region) or span, False
        else:
            found = self._matches(region, span)
            around = self._context_matches(location.context_region)
            if found is None and around is None:
                return span, Tie.UNKNOWN if self._is_same is None else Tie.MISPLACED
            matches = bool(around if found is None else found)
            if matches and around is not False and self._is_same is None:
                return span, Tie.CURRENT
        if matches:
            return span, Tie.OUTDATED
        moved = self._moved(region, location.context_region)
        return (moved, Tie.OUTDATED) if moved else (span, Tie.MISPLACED)

    def _matches(self, region: Region, span: Span) -> bool | None:
        """Is the region's snippet at its span? None if there is none that could tell."""
        snippet = _snippet(region)
        if snippet is None:
            return None
        if self._covers(snippet, span.line):
            return True
        if self._producer.snippets is not Snippets.WHOLE_LINES:
            wanted, flagged = snippet.strip(), self._at(span).strip()
            on_its_lines = wanted in "\n".join(self._text.lines[span.line - 1 : span.end_line])
            if wanted in flagged or (on_its_lines and self._producer.snippets is Snippets.FRAGMENT):
                return True
            if on_its_lines and flagged in wanted and not self._is_exact(snippet, region):
                return None  # a cut from a long line, or a line that has since grown
        return None if _REDACTED.search(snippet) else False

    def _context_matches(self, context: Region | None) -> bool | None:
        snippet = _snippet(context)
        span = self.ruler.flagged(context)
        if snippet is None or span is None:
            return None
        end_line = max(span.end_line, span.line + snippet.count("\n"))
        if _trimmed(snippet.strip()) in _trimmed(
            "\n".join(self._text.lines[span.line - 1 : end_line])
        ):
            return True
        return None if _REDACTED.search(snippet) else False

    def _covers(self, snippet: str, line: int) -> bool:
        """Is the snippet whole lines of the text, with `line` among them?"""
        lines = snippet.split("\n")
        has_context = self._producer.snippets is not Snippets.WHOLE_LINES
        starts = range(line, max(line - len(lines), 0), -1) if has_context else (line,)
        return any(self._is_at(lines, start) for start in starts)

    def _is_at(self, lines: Sequence[str], start: int) -> bool:
        first = self._text.line(start).rstrip()
        if self._producer.snippets is not Snippets.WHOLE_LINES and not lines[0][:1].isspace():
            first = first.lstrip()
        return first == lines[0].rstrip() and all(
            self._text.line(number).rstrip() == line.rstrip()
            for number, line in enumerate(lines[1:], start + 1)
        )

    def _moved(self, region: Region, context: Region | None) -> Span | None:
        """Where the flagged code is now, if its snippet is in exactly one place."""
        snippet = _snippet(region)
        if snippet is None:
            return self._moved_with_lines(region, context) if context else None
        if self._is_exact(snippet, region):
            return self._only_occurrence(snippet)
        return self._moved_with_lines(region, region)

    def _is_exact(self, snippet: str, region: Region) -> bool:
        """Does the snippet hold the flagged code and no more, as the standard means it to?"""
        if self._producer.snippets is not Snippets.UNSPECIFIED:
            return self._producer.snippets is Snippets.FRAGMENT
        line, column = known(region.start_line), known(region.start_column) or 1
        if line is None or (region.end_column is None and column > 1):
            return True
        *earlier, last = snippet.split("\n")
        end = line + len(earlier), (1 if earlier else column) + width(last, self._producer.unit)
        return end == (region.end_line or line, region.end_column)

    def _only_occurrence(self, snippet: str) -> Span | None:
        wanted, content = snippet.encode(), self._text.utf8
        start = content.find(wanted)
        if start < 0 or content.find(wanted, start + 1) >= 0:
            return None
        return Span(*self._text.position_at(start), *self._text.position_at(start + len(wanted)))

    def _moved_with_lines(self, region: Region, quoted: Region) -> Span | None:
        snippet, line, first = _snippet(quoted), known(region.start_line), known(quoted.start_line)
        if snippet is None or line is None or first is None:
            return None
        lines = snippet.split("\n")
        if len(lines) > (quoted.end_line or first) - first + 1 and quoted is region:
            return None  # it has lines around the region, and does not say how many come before
        starts = [n for n in self._lines_by_text.get(lines[0].strip(), ()) if self._is_at(lines, n)]
        shift = starts[0] - first if len(starts) == 1 else 0
        if shift == 0 or line + shift < 1:
            return None
        end_line = (known(region.end_line) or line) + shift
        moved = structs.replace(region, start_line=line + shift, end_line=end_line)
        return None if self.ruler.is_past_the_end(moved) else self.ruler.flagged(moved)

    def _at(self, span: Span) -> str:
        start = self._text.byte_at(span.line, span.column)
        end = self._text.byte_at(span.end_line, span.end_column)
        return self._text.utf8[start:end].decode(errors="replace")

    @cached_property
    def _lines_by_text(self) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number, line in enumerate(self._text.lines, 1):
            numbers[line.strip()].append(number)
        return numbers


def _snippet(region: Region | None) -> str | None:
    if region is None or region.snippet is None or region.snippet.text is None:
        return None
    return Text(region.snippet.text).content.rstrip() or None


def _trimmed(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.split("\n"))
