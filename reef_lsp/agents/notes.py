"""The events of a run or a fleet: each a record without secrets, and a line of the timeline."""

import re
import threading
from collections.abc import Callable, Iterable, Mapping
from enum import Enum

import msgspec

from reef_lsp.agents.secrets import Secrets
from reef_lsp.evidence import Ref
from reef_lsp.evidence.log import Log, provenance_now
from reef_lsp.files.paths import from_os

_LONGEST_LINE = 600
_RUNNER_COMMAND = re.compile(r"#(?=#(?:vso)?\[)")  # CI runners obey these in a log
_FIELD_NAME = re.compile(r"[a-z]{1,15}(?:[A-Z][a-z]{1,15})*")
_PROSE = ("run", "output", "model", "effort")  # the events that quote a person or a worker
# Reef makes these values and reads them back, so they stay whole even if a secret occurs in one.
_STRUCTURAL = frozenset(
    ("id", "subtask", "dependsOn", "before", "after", "folder", "pin", "link", "decision")
)


class Notes:
    """Any thread may write. A line is handed on once its record is on disk."""

    def __init__(
        self, log: Log, subject: Ref, on_line: Callable[[str], None], secrets: Secrets, width: int
    ) -> None:
        self.lock = threading.RLock()
        self._log = log
        self._subject = subject
        self._on_line = on_line
        self._secrets = secrets
        self._width = width  # of the column that holds the kind

    def note(self, kind: str, summary: str, content: Mapping[str, object] | None = None) -> None:
        if kind in _PROSE:
            hidden = self._secrets.without_words
            said = {k: hidden(str(v)) for k, v in (content or {}).items() if k in ("task", "text")}
            summary, content = hidden(summary), {**(content or {}), **said}
        with self.lock:
            provenance, summary = provenance_now(), _one_line(self.text(summary))
            line = f"{provenance.at[11:19]} {_one_line(kind):<{self._width}} {summary}".rstrip()
            values = self._fields((content or {}).items()) | {"summary": summary, "line": line}
            self._log.append(kind, [self._subject], values, provenance=provenance)
            self._on_line(line)

    def text(self, text: str) -> str:
        text = self._secrets.hidden(text)
        return re.sub("[\ud800-\udfff]", lambda c: ascii(from_os(c[0]))[2:-1], text)

    def _fields(self, fields: Iterable[tuple[str, object]]) -> dict[str, object]:
        """Only for names that Reef chose: a worker may call anything `id`."""
        return {
            name: msgspec.to_builtins(value) if name in _STRUCTURAL else self._clean(value)
            for name, value in fields
        }

    def _clean(self, value: object) -> object:
        """Any value, as JSON that has a canonical form and holds no secret."""
        if isinstance(value, Enum):
            return value.value
        if isinstance(value, msgspec.Struct):
            fields = msgspec.structs.fields(value)
            return self._fields((field.encode_name, getattr(value, field.name)) for field in fields)
        if isinstance(value, Mapping):
            return {self._key(str(key)): self._clean(each) for key, each in value.items()}
        if isinstance(value, (list, tuple)):
            return list(map(self._clean, value))
        if value is None or (isinstance(value, (int, float)) and abs(value) < 2**53):
            return value
        return self.text(str(value))

    def _key(self, key: str) -> str:
        return key if _FIELD_NAME.fullmatch(key) else self.text(key)


def _one_line(text: str) -> str:
    text = text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}..."
    text = "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)
    return _RUNNER_COMMAND.sub("# ", text)
