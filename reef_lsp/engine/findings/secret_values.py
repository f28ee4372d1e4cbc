"""Flagged values, and how to star them out wherever else they turn up."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from reef_lsp.engine.findings.secret_spans import pieces_of, quoted_value, strings_in
from reef_lsp.files.text import Text
from reef_lsp.model.report import Report

_RUN = re.compile(r"[^\W_]+")
_TOKEN = re.compile(r"[\w+/-](?:[\w+/.-]*[\w+/-])?")
_PLAIN = re.compile(r"[A-Za-z][a-z]{,9}|[A-Z]{,10}|[\W_]*")
_CUT_STRING = re.compile(r"""["'`]([^"'`]{3,}?)(?:\.\.\.|…)?$""")
_REACH = 200  # around the columns: the rest of a minified line is not masked in other files too
_SHORTEST = 6  # a shorter value turns up in other text by chance


def stars(text: str) -> str:
    """As long as the text, so that columns stay right."""
    return re.sub(r"[^\n]", "*", text)


def is_telling(value: str) -> bool:
    """A password such as `postgres` is also a word in code."""
    return len(value) >= _SHORTEST and not _PLAIN.fullmatch(value)


def values_of(report: Report, text: Text | None) -> Iterator[str]:
    if quoted := quoted_value(report):
        yield quoted
    if text is None:
        return
    span = report.span
    for line, start, end in pieces_of(report, text):
        near = slice(start, end)
        if span and span.line == line == span.end_line and end - start > 4 * _REACH:
            near = slice(max(start, span.column - _REACH), min(end, span.end_column + _REACH))
        yield from values_in(text.line(line)[near])


def values_in(piece: str) -> Iterator[str]:
    """The piece, and each part of it that may be the secret by itself."""
    if piece.strip():
        yield piece
    yield from (found[2] for found in strings_in(piece))
    tokens = _TOKEN.findall(piece)
    yield from (token for token in tokens if is_telling(token) and re.search(r"\d", token))


class Values:
    """Looked up by their longest run of letters and digits, as a project may have thousands."""

    def __init__(self, values: Iterable[str]) -> None:
        self.all = frozenset(values)
        self._by_run: dict[str, list[str]] = defaultdict(list)
        self._phrases = sorted((v for v in self.all if " " in v and is_telling(v)), key=len)[::-1]
        for value in self.all:
            self._by_run[max(_RUN.findall(value), key=len, default="")].append(value)

    def masked(self, text: str) -> str:
        """A word or a phrase, which may be mere code, is masked only where it is a whole string."""
        if not self.all:
            return text
        runs = self._by_run.keys() & {"", *_RUN.findall(text)}
        for value in sorted((v for run in runs for v in self._by_run[run]), key=len, reverse=True):
            for quote in [""] if is_telling(value) and " " not in value else "\"'`":
                if (whole := quote + value + quote) in text:
                    text = text.replace(whole, quote + stars(value) + quote)
        return text

    def masked_closely(self, text: str) -> str:
        """For text that is about the secret's own line, and may hold a part of it, or a word."""

        def token(found: re.Match[str]) -> str:
            word = found[0]
            is_part = is_telling(word) and any(word in value for value in self.all)
            return stars(word) if is_part or word in self.all else word

        for phrase in self._phrases:
            text = text.replace(phrase, stars(phrase))
        return _TOKEN.sub(token, self.masked_if_cut(text))

    def masked_if_cut(self, text: str) -> str:
        """For text that may have been cut off in the middle of a value."""
        text = self.masked(text)
        cut = _CUT_STRING.search(text) if self.all else None
        if cut and any(value.startswith(cut[1]) for value in self.all):
            return text[: cut.start(1)] + stars(cut[1]) + text[cut.end(1) :]
        return text
