"""The lines of a text, each with its digest and its place among the others."""

import re
from array import array
from binascii import hexlify, unhexlify
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

from reef_lsp.model.anchor import SKETCH_DIGITS, SKETCH_SIZE
from reef_lsp.syntax.digests import digest, long_digest
from reef_lsp.syntax.lines import normalise

# A backslash at the end continues a line, so a Dockerfile's RUN is reviewed as a whole.
# There it also reaches over comments and empty lines.
_LINE = re.compile(
    rb"^([ \t]*+)((?=\S)(?:[^\n]*\\[ \t]*\n(?:[ \t]*(?:#[^\n]*)?\n)*+)*+[^\n]*)", re.MULTILINE
)
_AS_SPACES = bytes.maketrans(b"\f\v", b"  ")


class LineTable:
    """The lines that are not blank, by index. In arrays, as a file can have a million."""

    def __init__(self, source: bytes) -> None:
        self.starts, self.ends = array("I"), array("I")
        self.depths = array("I")  # how many less indented lines enclose it
        self._parents = array("i")  # the nearest of those, or -1
        self._before = array("i")  # the nearest earlier line that differs, or -1
        self._digests = bytearray()
        self._outer: dict[int, bytes] = {-1: b""}
        enclosing: list[tuple[int, int]] = []  # indentation and index
        previous, before = b"", -1
        for index, match in enumerate(_LINE.finditer(source.translate(_AS_SPACES))):
            indent = len(match[1].expandtabs())
            while enclosing and enclosing[-1][0] >= indent:
                enclosing.pop()
            own = digest(b"line", (normalise(source[match.start(2) : match.end()]),))
            if own != previous:
                previous, before = own, index - 1
            self.starts.append(match.start(2))
            self.ends.append(match.end())
            self.depths.append(len(enclosing))
            self._parents.append(enclosing[-1][1] if enclosing else -1)
            self._before.append(before)
            self._digests += unhexlify(own)
            enclosing.append((indent, index))

    def __len__(self) -> int:
        return len(self.starts)

    def digest(self, index: int) -> bytes:
        return hexlify(self._digests[32 * index : 32 * index + 32]) if index >= 0 else b""

    def nested_digest(self, lines: range, depth: int) -> bytes:
        parts = (b"%d %s" % (self.depths[line] - depth, self.digest(line)) for line in lines)
        return long_digest(b"lines", parts)

    def block(self, index: int) -> bytes:
        """The digest of the lines that enclose it, and of the one before."""
        unknown, line = [], self._parents[index]
        while line not in self._outer:
            unknown.append(line)
            line = self._parents[line]
        for line in reversed(unknown):
            around = self._outer[self._parents[line]]
            self._outer[line] = digest(b"outer", (self.digest(line), around))
        outer = self._outer[self._parents[index]]
        return digest(b"block", (outer, self.digest(self._before[index])))

    def smallest_digests(self) -> Iterator[bytes]:
        """Enough of them to make the file's sketch of."""
        for start in range(0, len(self), 10_000):
            digests = map(self.digest, range(start, min(start + 10_000, len(self))))
            yield from sorted({each[:SKETCH_DIGITS] for each in digests})[:SKETCH_SIZE]

    def having(self, wanted: bytes) -> Sequence[int]:
        """The lines with this digest, in source order."""
        order = self._by_digest
        first = bisect_left(order, wanted, key=self.digest)
        return order[first : bisect_right(order, wanted, first, key=self.digest)]

    @cached_property
    def _by_digest(self) -> Sequence[int]:
        # A bucket at a time, so that few sort keys exist at once.
        buckets = [array("I") for _ in range(256 if len(self) > 10_000 else 1)]
        for index, first_byte in enumerate(self._digests[::32]):
            buckets[first_byte % len(buckets)].append(index)
        in_order = (sorted(bucket, key=self.digest) for bucket in buckets)
        return memoryview(array("I", chain.from_iterable(in_order)))
