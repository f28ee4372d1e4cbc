"""Runs tree-sitter within limits that no text can get round.

Memory is reckoned from what the parser does, not measured, so the same texts are refused on every
machine. Only the limit on time depends on the machine.
"""

import gc
from functools import cache
from math import isqrt
from time import thread_time

from tree_sitter import Language, Parser, Tree

from reef_lsp.syntax.parser_state import STEPS_PER_REPORT, ParserState, entries_below

_BYTES_PER_STEP = 100
_MAX_STACK = 100_000  # entries
_MANY_REPORTS = 1000  # looking into the parser takes time, and few files get this far
_MAX_COPIED = 8_000_000  # stack entries, of 8 bytes each
_PATHS_AT_ONCE = 64
_SMALL_STACK = isqrt(_MAX_COPIED // _PATHS_AT_ONCE)
# Of CPU: some fifty times what sound code needs. Recovering from errors can take cubic time.
_SECONDS = 1.0
_SECONDS_PER_BYTE = 8e-6
_CHUNK = 512
# A scanner may read ahead again and again, as Python's does over a long run of comments. That is
# counted, and allowed for in the time, so that no machine's speed decides it.
_READS = 200_000
_READS_PER_BYTE = 1.6
_SECONDS_PER_READ = 2e-5

TOO_SLOW = "it takes too long to parse"
TOO_DEEP = "it is nested too deeply"
TOO_BIG = "it takes too much memory to parse"


class OverLimit(Exception):
    """There is no tree. The message says why, as a clause about the file."""


def parse_bounded(language: Language, source: bytes, memory: int, earlier: Tree | None) -> Tree:
    """`memory` is the most that the tree may take, in bytes as reckoned."""
    parser = Parser(language)
    guard: _Guard | None = _Guard(ParserState(parser, language), len(source), memory)

    def read(byte: int, _: object) -> bytes:
        if guard:
            guard.reads += 1
            if byte >= len(source):
                guard.at_end()
        return source[byte : byte + _CHUNK]

    assert guard
    try:
        if earlier:
            return parser.parse(read, earlier, progress_callback=guard.on_progress)
        return parser.parse(read, progress_callback=guard.on_progress)
    finally:
        guard = None  # from now on, the tree reads its nodes' text through `read`


def _copies_too_much(top: int) -> bool:
    """A dry run of what tree-sitter does with a stack that is unfinished at the end of the text.

    In one step, which cannot be stopped, it copies whole paths down the stack, following 64 at a
    time. That is quadratic if the stack forks all the way: 18 KB of `a/*a/*a…` takes over 10 GB.
    """
    below, paths = cache(entries_below), [top]
    length = copied = 0
    while paths and copied <= _MAX_COPIED:
        length += 1
        room = _PATHS_AT_ONCE - len(paths)
        going_on: list[int] = []
        forked: list[int] = []
        for entries in map(below, paths):
            going_on += entries[:1]
            if not entries:
                copied, room = copied + length, room + 1
            elif len(entries) > 1:
                forked += entries[1 : 1 + room]
                room = max(room - len(entries) + 1, 0)
        paths = going_on + forked
    return copied > _MAX_COPIED


def _collections() -> int:
    return sum(generation["collections"] for generation in gc.get_stats()[1:])


class _Guard:
    def __init__(self, state: ParserState, size: int, memory: int) -> None:
        self._state = state
        self._seconds = _SECONDS + size * _SECONDS_PER_BYTE
        self._deadline = thread_time() + self._seconds
        self._collections: int | None = _collections()
        self.reads = 0
        self._max_reads = _READS + size * _READS_PER_BYTE
        self._reports = self._reports_at_end = 0
        self._memory_left = memory
        self._is_stepping = False
        self._harmless: set[int] = set()

    def at_end(self) -> None:
        """With a large stack, go on step by step. Sound shell scripts can have one too."""
        if not self._is_stepping and self._reports > self._reports_at_end:
            self._reports_at_end = self._reports  # a few steps cannot make a small stack dangerous
            self._is_stepping = self._state.has_more_entries(_SMALL_STACK)
        if self._is_stepping:
            self._state.report_next_step()

    def _is_late(self) -> bool:
        """Collecting the garbage of a large heap can use up the time, which then starts anew."""
        if thread_time() <= self._deadline + self.reads * _SECONDS_PER_READ:
            return False
        if self._collections in (None, _collections()):
            return True
        self._collections, self._deadline = None, thread_time() + self._seconds
        return False

    def on_progress(self, _byte: int, _has_error: bool) -> bool:
        """Raising stops the parse."""
        state = self._state
        if self.reads > self._max_reads or self._is_late():
            raise OverLimit(TOO_SLOW)
        self._reports += 1
        steps = 1 if self._is_stepping else STEPS_PER_REPORT
        if self._reports > _MANY_REPORTS:
            self._memory_left -= steps * state.scanner_bytes()
        self._memory_left -= steps * _BYTES_PER_STEP
        if self._memory_left < 0:
            raise OverLimit(TOO_BIG)
        if self._is_stepping:
            for top in set(state.unfinished_tops()) - self._harmless:
                if _copies_too_much(top):
                    raise OverLimit(TOO_BIG)
                self._harmless.add(top)
            state.report_next_step()
        elif self._reports % _MANY_REPORTS == 0 and state.has_more_entries(_MAX_STACK):
            raise OverLimit(TOO_DEEP)
        return False
