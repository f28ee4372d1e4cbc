"""Where the value lies that a rule about secrets flagged.

Scanners give no columns, wrong ones, or only the first of several lines. So unless a report
singles out a string, all of the line but its leading name is taken for the secret.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reef_lsp.files.text import Text
from reef_lsp.model.report import Report, Span

STRING = re.compile(r"""(["'`])((?:\\.|(?!\1)[^\\\n])*)\1""")
_QUOTED_AT_THE_END = re.compile(r": '(.+)'\Z", re.DOTALL)
_NAME = re.compile(
    r"""\s*(?:(?:[A-Za-z]+|[-#{]|//)\s+){0,4}[{"']{0,2}[A-Za-z_$][\w.$"'\[\]-]{0,60}"""
    r"""(?:\s*:\s*[A-Za-z]+(?=\s+=\s))?\s*(?::=|=>|==|[:=])\s*(?=[^=\s])"""
)
_BEFORE_A_KEY = re.compile(r"(?:^|[{,(\[])\s*$")
_AFTER_A_KEY = re.compile(r"\s*:\s*[^\s#]|\]\s*[=!]")
_GOES_ON = re.compile(r"(?:[(\[{=:\\+]|\s[|>][+-]?)\s*$")
_MOST_DIGITS = 3  # in a name; what has more may be the secret itself
_WHOLE_FILE = Span(1, 1, 1, 1)


class Piece(NamedTuple):
    """A slice of one line."""

    line: int
    start: int
    end: int


def quoted_value(report: Report) -> str | None:
    """As in `Possible hardcoded password: 'value'`."""
    found = _QUOTED_AT_THE_END.search(report.message)
    return found[1] if found else None


def pieces_of(report: Report, text: Text) -> list[Piece]:
    span = report.span
    if span is None or span == _WHOLE_FILE:
        return [Piece(n, *after_name(line)) for n, line in enumerate(text.lines, 1)]
    last = span.end_line - (span.end_column == 1 and span.end_line > span.line)
    last = min(last, len(text.lines))
    if exact := list(_singled_out(span, last, quoted_value(report), text)):
        return exact
    pieces = [Piece(span.line, *after_name(text.line(span.line)))]
    for number in range(span.line + 1, max(last, _end_of_value(text, span.line)) + 1):
        line = text.line(number)
        pieces.append(Piece(number, len(line) - len(line.lstrip()), len(line.rstrip())))
    return pieces


def after_name(line: str) -> tuple[int, int]:
    """The slice that follows `NAME =`, without its quotes; all of a line that has no name."""
    name = _NAME.match(line)
    has_name = name and sum(map(str.isdigit, name[0])) <= _MOST_DIGITS
    start = name.end() if name and has_name else len(line) - len(line.lstrip())
    string = STRING.match(line, start)
    if string and not line[string.end() :].strip(" \t,;"):
        return string.span(2)
    return start, max(len(line.rstrip()), start)


def strings_in(line: str) -> Iterator[re.Match[str]]:
    """Less those that are the key of a mapping. The second group has the content."""
    for found in STRING.finditer(line):
        before = line[max(found.start() - 80, 0) : found.start()]
        if found[2] and not (
            _AFTER_A_KEY.match(line, found.end()) and _BEFORE_A_KEY.search(before)
        ):
            yield found


def _singled_out(span: Span, last: int, quoted: str | None, text: Text) -> Iterator[Piece]:
    flagged = span.column - 1, span.end_column - 1
    for number in range(span.line, last + 1):
        for found in strings_in(text.line(number)):
            is_flagged = span.line == span.end_line and flagged in (found.span(), found.span(2))
            if is_flagged or found[2] == quoted:
                yield Piece(number, *found.span(2))


def _end_of_value(text: Text, first: int) -> int:
    """The last line of an armoured key, a long string or an indented block."""
    line = text.line(first)
    later = range(first + 1, len(text.lines) + 1)
    closers = [quotes for quotes in ('"""', "'''", "`") if line.count(quotes) % 2]
    if "-----BEGIN" in line and "-----END" not in line:
        return next((n for n in later if "-----END" in text.line(n)), len(text.lines))
    if closers:
        return next((n for n in later if closers[0] in text.line(n)), first)
    if not _GOES_ON.search(line[-80:]):
        return first
    indent = line[: len(line) - len(line.lstrip())]
    inside = f"{indent} ", f"{indent}\t"
    return next((n - 1 for n in later if not text.line(n).startswith(inside)), len(text.lines))
