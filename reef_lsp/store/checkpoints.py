"""The chain's latest checkpoint, in a folder that outlives the workspace's own state.

It moves only after a commit is on disk, so a crash can leave it behind but never ahead. It moves
only along the chain that it pins, so after a mismatch `reef verify` stays red.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from reef_lsp.evidence import Checkpoint, EvidenceError, read_checkpoint
from reef_lsp.files import disk
from reef_lsp.settings.home import reef_home
from reef_lsp.system import scratch

_MAX_BYTES = 64 * 1024
_LOCK_SECONDS = 1.0


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.file = folder / "latest.json"

    def latest(self) -> Checkpoint | None:
        """Raises EvidenceError if there is one that cannot be read."""
        try:
            return read_checkpoint(disk.read(self.file, _MAX_BYTES))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise EvidenceError(error.strerror or str(error)) from error

    def keep(self, checkpoint: Checkpoint) -> None:
        disk.write_atomically(self.file, checkpoint.to_bytes())

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """So that an older checkpoint never replaces a newer. The lock ends with its process."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with scratch.locked(self._folder, _LOCK_SECONDS) as is_held:
            if not is_held:
                raise TimeoutError(f"another process holds {self._folder}")
            yield


def checkpoints_of(state: Path) -> Checkpoints | None:
    """None for a scratch store, whose chain is thrown away."""
    home = reef_home()
    is_lasting = state.parent == home / "workspaces"
    return Checkpoints(home / "checkpoints" / state.name) if is_lasting else None
