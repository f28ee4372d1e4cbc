"""Write a run's folder, and hand on each line of its timeline once that is on disk."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

from reef_lsp.agents.folder import EVENTS_LOG, FORMAT, WORK_LOG, proof_lines
from reef_lsp.agents.notes import Notes
from reef_lsp.agents.secrets import Secrets
from reef_lsp.agents.states import State, StateMachine
from reef_lsp.evidence import Ref
from reef_lsp.evidence.log import Log, secret_from_environment
from reef_lsp.evidence.seal import Seal, write_seal
from reef_lsp.model.errors import ReefError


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
        self.states = StateMachine(self._work, self._subject)
        self._notes = Notes(self._events, self._subject, on_line, self.secrets, width=9)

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
        self._notes.note(kind, summary, content)

    def move(self, to: State, reason: str = "") -> None:
        link = self.states.move(to, self._notes.text(reason)).link
        summary = f"{to}: {reason}" if reason else to.value
        self.note("work", summary, {"state": to, "link": link.hash})

    def seal(self, verdict: str) -> Seal:
        with self._notes.lock:
            logs, about = [self._work, self._events], {"verdict": verdict}
            seal = write_seal(self.folder, self._subject, logs, self._secret, about=about)
            for line in proof_lines(seal):
                self._on_line(line)
        return seal
