"""Write the Worker Ledger, and hand on each line of its timeline once that is on disk."""

import re
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

import msgspec

from reef_lsp.agents.fleet.folder import LEDGER, proof_lines
from reef_lsp.agents.secrets import Secrets
from reef_lsp.evidence import EvidenceError, Ref
from reef_lsp.evidence.log import Log, provenance_now, secret_from_environment
from reef_lsp.evidence.seal import SEAL_FILE, Seal, write_seal
from reef_lsp.model.errors import ReefError

_LONGEST_LINE = 600
_RUNNER_COMMAND = re.compile(r"#(?=#(?:vso)?\[)")  # CI runners obey these in a log
# Reef reads these back, so they stay whole even where a short secret happens to occur in one.
_REFERENCES = {"pin", "subtask", "id", "dependsOn", "after", "folder", "verdict", "result"}


class Ledger:
    """Continues the one in `folder`, if there is one. Any thread may write."""

    def __init__(
        self, folder: Path, fleet_id: str, on_line: Callable[[str], None], secrets: Secrets
    ) -> None:
        self.folder = folder
        self._subject = Ref("fleet", fleet_id)
        self._on_line = on_line
        self._secret = secret_from_environment()
        self._secrets = secrets
        self._noting = threading.Lock()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._log = Log(folder / LEDGER, self._secret)
        except (OSError, EvidenceError) as error:
            raise ReefError(
                f"cannot record the fleet in {folder}: {getattr(error, 'strerror', error)}",
                "Give `--out` a writable folder of its own, or set REEF_HOME to one.",
            ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._log.close()

    @property
    def length(self) -> int:
        return self._log.length

    def note(self, kind: str, summary: str, content: Mapping[str, object] | None = None) -> None:
        with self._noting:
            provenance, summary = provenance_now(), _shortened(self._text(summary))
            line = f"{provenance.at[11:19]} {kind:<10} {summary}"
            values = self._cleaned(content or {}) | {"summary": summary, "line": line}
            self._log.append(kind, [self._subject], values, provenance=provenance)
            self._on_line(line)

    def seal(self, verdict: str) -> Seal:
        (self.folder / f".{SEAL_FILE}.tmp").unlink(missing_ok=True)  # left by a crash
        about = {"verdict": verdict}
        seal = write_seal(self.folder, self._subject, [self._log], self._secret, about=about)
        for line in proof_lines(seal):
            self._on_line(line)
        return seal

    def _text(self, text: str) -> str:
        return self._secrets.hidden(text).encode(errors="backslashreplace").decode()

    def _cleaned(self, table: Mapping[str, object]) -> dict[str, object]:
        return {
            key: msgspec.to_builtins(value) if key in _REFERENCES else self._clean(value)
            for key, value in table.items()
        }

    def _clean(self, value: object) -> object:
        if isinstance(value, msgspec.Struct):
            value = msgspec.to_builtins(value)
        if isinstance(value, Mapping):
            return self._cleaned(value)
        if isinstance(value, (list, tuple)):
            return list(map(self._clean, value))
        is_number = isinstance(value, (int, float)) and abs(value) < 2**53
        return value if value is None or is_number else self._text(str(value))


def _shortened(text: str) -> str:
    text = text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}..."
    text = "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)
    return _RUNNER_COMMAND.sub("# ", text)
