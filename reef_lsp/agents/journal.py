"""Write a run's folder, and hand on each line of its timeline once that is on disk."""

import re
import threading
from collections.abc import Callable, Mapping
from enum import Enum
from pathlib import Path
from typing import Self

import msgspec

from reef_lsp.agents.folder import EVENTS_LOG, FORMAT, WORK_LOG, proof_lines
from reef_lsp.agents.secrets import Secrets
from reef_lsp.agents.spine import Spine, State
from reef_lsp.evidence import Ref
from reef_lsp.evidence.log import Log, provenance_now, secret_from_environment
from reef_lsp.evidence.seal import Seal, write_seal
from reef_lsp.model.errors import ReefError
from reef_lsp.tree.paths import from_os

_LONGEST_LINE = 600
_RUNNER_COMMAND = re.compile(r"#(?=#(?:vso)?\[)")  # CI runners obey these in a log


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ReefError(f"{folder} is not an empty folder", "Give `--out` a new or empty one.")


class Journal:
    def __init__(
        self,
        folder: Path,
        run_id: str,
        on_line: Callable[[str], None],
        secrets: Secrets | None = None,
    ) -> None:
        self.folder = folder
        self.secrets = secrets or Secrets()
        self._subject = Ref("run", run_id)
        self._on_line = on_line
        self._secret = secret_from_environment()
        self._noting = threading.RLock()
        require_empty(folder)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / EVENTS_LOG).touch(exist_ok=False)  # of two runs, one gets the folder
            self._events = Log(folder / EVENTS_LOG, self._secret)
            self._work = Log(folder / WORK_LOG, self._secret)
        except OSError as error:
            raise ReefError(
                f"cannot record the run in {folder}: {error.strerror}",
                "Give `--out` a writable folder, or set REEF_HOME to one.",
            ) from error
        self.spine = Spine(self._work, self._subject)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._work.close()
        self._events.close()

    @property
    def head(self) -> str | None:
        return self._events.head

    def start(self, task: str, worker: str, details: Mapping[str, object] | None = None) -> None:
        content = {"format": FORMAT, "task": task, "worker": worker, **(details or {})}
        self.note("run", f"{self._subject.id}: {task}", content)
        self.move(State.PROPOSED)

    def note(self, kind: str, summary: str, content: Mapping[str, object] | None = None) -> None:
        with self._noting:
            provenance, summary = provenance_now(), _one_line(self._text(summary))
            line = f"{provenance.at[11:19]} {_one_line(kind):<9} {summary}".rstrip()
            values = {key: self._clean(value) for key, value in (content or {}).items()}
            values |= {"summary": summary, "line": line}
            self._events.append(kind, [self._subject], values, provenance=provenance)
            self._on_line(line)

    def move(self, to: State, reason: str = "") -> None:
        link = self.spine.move(to, self._text(reason)).link
        summary = f"{to}: {reason}" if reason else to.value
        self.note("work", summary, {"state": to, "link": link.hash})

    def seal(self, verdict: str) -> Seal:
        with self._noting:
            logs, about = [self._work, self._events], {"verdict": verdict}
            seal = write_seal(self.folder, self._subject, logs, self._secret, about=about)
            for line in proof_lines(seal):
                self._on_line(line)
        return seal

    def _text(self, text: str) -> str:
        text = self.secrets.hidden(text)
        return re.sub("[\ud800-\udfff]", lambda c: ascii(from_os(c[0]))[2:-1], text)

    def _clean(self, value: object) -> object:
        """Any value, as JSON that has a canonical form and holds no secret."""
        if isinstance(value, Enum):
            return value.value
        if isinstance(value, msgspec.Struct):
            value = msgspec.to_builtins(value)
        if isinstance(value, Mapping):
            return {self._text(str(key)): self._clean(each) for key, each in value.items()}
        if isinstance(value, (list, tuple)):
            return list(map(self._clean, value))
        if value is None or (isinstance(value, (int, float)) and abs(value) < 2**53):
            return value
        return self._text(str(value))


def _one_line(text: str) -> str:
    text = text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}..."
    text = "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)
    return _RUNNER_COMMAND.sub("# ", text)
