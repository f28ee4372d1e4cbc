"""A caller's text or regular expression, with limits on what it may cost."""

import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from reef_lsp.model.errors import ReefError

# Each file adds to the time that a pattern has left, so that a large project is no runaway.
_SECONDS_IN_HAND = 3.0
_SECONDS_PER_CHARACTER = 1e-6
_SECONDS_IN_ALL = 30.0
_MAX_SIZE = 100_000
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{([\d\s]+)(?:,[\d\s]*)?\}|\S", re.DOTALL)
_SIMPLER = "Give a simpler pattern, or set `fixedStrings` to search for the text itself."


class BadPattern(ReefError):
    """It is no regular expression at all."""


class Hit(NamedTuple):
    line: int
    column: int


class Query:
    """For one search: it keeps count of the time spent."""

    def __init__(self, source: str, *, is_literal: bool, case_sensitive: bool) -> None:
        import regex  # slow to import, and only this tool needs it

        self.is_literal = is_literal
        self._spans_lines = "\n" in source or (not is_literal and r"\n" in source)
        self._left = _SECONDS_IN_HAND
        self._spent = 0.0
        source = source.replace("\r\n", "\n")
        if is_literal:
            source = regex.escape(source)
        elif _unrolled_size(source) > _MAX_SIZE:
            raise ReefError("the pattern's counted repeats are too large", _SIMPLER)
        flags = regex.MULTILINE | (0 if case_sensitive else regex.IGNORECASE)
        try:
            self._pattern = regex.compile(source, flags, cache_pattern=False)
        except Exception as error:  # its parser raises more kinds than `regex.error`
            raise BadPattern(f"`query` is no regular expression: {error}", _SIMPLER) from error
        if self._pattern.flags & regex.REVERSE:
            raise BadPattern("`query` asks for a search backwards", "Leave out `(?r)`.")

    def hits(self, path: str, content: str) -> Iterator[Hit]:
        """The first match on each line. It goes past the line's end only if the query has one."""
        earned = self._left + len(content) * _SECONDS_PER_CHARACTER
        self._left = min(earned, _SECONDS_IN_HAND, _SECONDS_IN_ALL - self._spent)
        start, line = 0, 1  # `start` is always where that line begins
        while start < len(content) and (at := self._find(path, content, start, None)) is not None:
            line += content.count("\n", start, at)
            start = content.rfind("\n", 0, at) + 1
            end = content.find("\n", at)
            end = len(content) if end < 0 else end
            if not self._spans_lines:
                at = self._find(path, content, start, end)
            if at is not None and start < len(content):
                yield Hit(line, at - start + 1)
            start, line = end + 1, line + 1

    def _find(self, path: str, content: str, start: int, end: int | None) -> int | None:
        began = time.thread_time()
        try:
            if self._left <= 0:
                raise TimeoutError
            found = self._pattern.search(content, start, end, concurrent=True, timeout=self._left)
        except (TimeoutError, MemoryError) as error:
            raise ReefError(
                f"the pattern is too costly: it timed out in {path}", _SIMPLER
            ) from error
        took = time.thread_time() - began
        self._left -= took
        self._spent += took
        return found.start() if found else None


def _unrolled_size(source: str) -> int:
    """`regex` writes out `x{1000}` when it compiles, and no time-out covers that."""
    sizes, last = [0], 0
    for token in _TOKEN.finditer(source):
        if token[0] == "(":
            sizes.append(0)
        elif token[0] == ")" and len(sizes) > 1:
            last = sizes.pop()
            sizes[-1] += last
        elif count := "".join((token[1] or "").split()):
            times = max(int(count), 1)
            sizes[-1] += last * (times - 1)
            last *= times
        else:
            last = 1
            sizes[-1] += 1
    return sum(sizes)
