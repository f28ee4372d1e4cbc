"""Write the Worker Ledger, and hand on each line of its timeline once that is on disk."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

from reef_lsp.agents.fleet.folder import LEDGER, proof_lines
from reef_lsp.agents.notes import Notes
from reef_lsp.agents.secrets import Secrets
from reef_lsp.evidence import EvidenceError, Ref
from reef_lsp.evidence.log import Log, secret_from_environment
from reef_lsp.evidence.seal import SEAL_FILE, Seal, write_seal
from reef_lsp.model.errors import ReefError


class Ledger:
    """Continues the one in `folder`, if there is one. Any thread may write."""

    def __init__(
        self, folder: Path, fleet_id: str, on_line: Callable[[str], None], secrets: Secrets
    ) -> None:
        self.folder = folder
        self._subject = Ref("fleet", fleet_id)
        self._on_line = on_line
        self._secret = secret_from_environment()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._log = Log(folder / LEDGER, self._secret)
        except (OSError, EvidenceError) as error:
            raise ReefError(
                f"cannot record the fleet in {folder}: {getattr(error, 'strerror', error)}",
                "Give `--out` a writable folder of its own, or set REEF_HOME to one.",
            ) from error
        self._notes = Notes(self._log, self._subject, on_line, secrets, width=10)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._log.close()

    @property
    def length(self) -> int:
        return self._log.length

    def note(self, kind: str, summary: str, content: Mapping[str, object] | None = None) -> None:
        self._notes.note(kind, summary, content)

    def seal(self, verdict: str) -> Seal:
        (self.folder / f".{SEAL_FILE}.tmp").unlink(missing_ok=True)  # left by a crash
        about = {"verdict": verdict}
        seal = write_seal(self.folder, self._subject, [self._log], self._secret, about=about)
        for line in proof_lines(seal):
            self._on_line(line)
        return seal
