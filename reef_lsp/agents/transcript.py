"""What a command prints, as events: line by line as it comes, bounded, and without secrets."""

import os
import re
from collections import deque
from functools import partial

from reef_lsp.agents.secrets import Secrets
from reef_lsp.agents.worker import Note
from reef_lsp.model.errors import counted

_LAST_LINES = 50
_LINE_BYTES = 4096
_LINE_END = re.compile(rb"[\r\n]+")


class Transcript:
    """The first `live` lines are noted at once. Of the others, `end` notes the last few."""

    def __init__(self, note: Note, secrets: Secrets, live: int = 0) -> None:
        self._note, self._secrets, self._live = note, secrets, live
        self._longest = _LINE_BYTES + 4 * secrets.longest
        self._begun = {"stdout": b"", "stderr": b""}
        self._last = deque[tuple[str, bytes]](maxlen=_LAST_LINES)
        self._count = 0
        self.sinks = (partial(self._add, "stdout"), partial(self._add, "stderr"))

    def end(self) -> None:
        for sink in self.sinks:
            sink(b"\n")
        if (left_out := self._count - self._live - len(self._last)) > 0:
            self._note("output", f"({counted(left_out, 'line')} left out)", {"leftOut": left_out})
        for stream, line in self._last:
            self._record(stream, line)

    def _add(self, stream: str, chunk: bytes) -> None:
        *lines, begun = _LINE_END.split(self._begun[stream] + chunk)
        self._begun[stream] = begun[: self._longest]
        for line in filter(bytes.strip, lines):
            self._count += 1
            if self._count <= self._live:
                self._record(stream, line)
            else:
                self._last.append((stream, line))

    def _record(self, stream: str, line: bytes) -> None:
        text = self._secrets.hidden(os.fsdecode(line[: self._longest]))
        if len(line) >= self._longest:
            # The cut can go through a secret, which would then not be recognised.
            text = f"{text[: max(len(text) - self._secrets.longest, 0)]}..."
        self._note("output", text, {"stream": stream})
