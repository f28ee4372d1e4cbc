"""Work that the daemon has handed to a process of its own, until that work has a folder.

A job is a file, which its process holds locked for as long as it lives. So any later daemon
can tell what is waiting, what is going on and what has died, without knowing a process id.
"""

import contextlib
import sys
import threading
from pathlib import Path
from typing import BinaryIO, Literal

import msgspec
from msgspec import Struct

from reef_lsp.evidence.log import is_being_written, mark_as_being_written
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.home import reef_home, state_folder
from reef_lsp.system import detached
from reef_lsp.system.scratch import try_lock

FORMAT = 1
AT_ONCE = 4
MAX_JOBS = 20  # those that wait for a turn, with those that have one

Kind = Literal["run", "fleet"]


class QueuedJob(Struct, frozen=True):
    format: int
    kind: Kind
    id: str
    at: str
    task: str
    findings: tuple[str, ...]
    codes: tuple[str, ...]
    worker: str | None
    jobs: int | None
    resumes: bool = False  # the unfinished fleet of this id


class TooMany(ReefError):
    pass


class JobQueue:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._folder = state_folder(root) / "orders"
        self._placing = threading.Lock()

    def place(self, job: QueuedJob) -> None:
        # `-P`, and a folder of our own: a project's `json.py` must not be imported in its stead.
        command = [sys.executable, "-P", "-m", "reef_lsp.web.runner", str(self._root), job.id]
        env = {"REEF_HOME": str(reef_home())}  # it may have been given as a relative path
        with self._placing:
            if sum(map(self.is_alive, self.ids())) >= MAX_JOBS:
                cause = f"{MAX_JOBS} runs and fleets are going on or waiting already"
                raise TooMany(cause, "Try again when one has ended, or cancel one.")
            if self.is_alive(job.id):
                raise ReefError(f"{job.id} is going on already")
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file(job.id, "cancel").unlink(missing_ok=True)
            draft = self._file(job.id, "tmp")
            with open(draft, "wb") as file, open(self._file(job.id, "log"), "wb") as log:
                file.write(msgspec.json.encode(job))
                file.flush()
                mark_as_being_written(file)
                draft.rename(self._file(job.id, "json"))
                detached.start(command, cwd=self._folder, env=env, stdin=file, stderr=log)

    def ids(self) -> list[str]:
        return [file.stem for file in self._folder.glob("*.json")]

    def read(self, id_: str) -> QueuedJob | None:
        file = self._file(id_, "json")
        try:
            data = file.read_bytes()
            if msgspec.json.decode(data, type=_Versioned).format > FORMAT:
                raise ReefError(f"a newer Reef wrote {file}", "Upgrade Reef.")
            return msgspec.json.decode(data, type=QueuedJob)
        except FileNotFoundError:
            return None
        except msgspec.DecodeError as error:
            raise ReefError(f"{file} is damaged: {error}", "Delete it.") from error

    def is_alive(self, id_: str) -> bool:
        return is_being_written(self._file(id_, "json"))

    def last_words(self, id_: str) -> str:
        with contextlib.suppress(OSError, IndexError):
            return self._file(id_, "log").read_bytes().decode(errors="replace").splitlines()[-1]
        return ""

    def cancel(self, id_: str) -> None:
        self._file(id_, "cancel").touch()

    def is_cancelled(self, id_: str) -> bool:
        return self._file(id_, "cancel").exists()

    def remove(self, id_: str) -> None:
        for ending in ("json", "log", "cancel"):
            self._file(id_, ending).unlink(missing_ok=True)

    def take_turn(self) -> BinaryIO | None:
        """A file to keep open while working; None if all turns are taken."""
        self._folder.mkdir(parents=True, exist_ok=True)
        for number in range(AT_ONCE):
            file = self._file(str(number), "turn").open("wb")
            if try_lock(file.fileno()):
                return file
            file.close()
        return None

    def _file(self, id_: str, ending: str) -> Path:
        return self._folder / f"{id_}.{ending}"


class _Versioned(Struct):
    format: int
