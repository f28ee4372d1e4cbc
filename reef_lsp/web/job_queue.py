"""Work that the daemon has handed to a process of its own, until that work has a folder.

A job is a file and a log, which its process holds locked for as long as it lives. So any later
daemon can tell what is waiting, what is going on and what has died, without knowing a process id.
"""

import contextlib
import sys
import threading
from functools import partial
from pathlib import Path
from typing import BinaryIO, Literal

import filelock
import msgspec
from msgspec import Struct

from reef_lsp.evidence.log import is_being_written, mark_as_being_written
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.home import reef_home, state_folder
from reef_lsp.system import detached, os_calls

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
            self._remove_logs_left()
            self._file(job.id, "cancel").unlink(missing_ok=True)
            self._file(job.id, "tmp").write_bytes(msgspec.json.encode(job))
            with open(self._file(job.id, "log"), "wb") as log:
                is_taken = detached.start(command, cwd=self._folder, env=env, stderr=log)
            if not is_taken:
                self._file(job.id, "tmp").unlink(missing_ok=True)
                raise ReefError(f"{job.id} could not be started: {self.last_words(job.id)}")

    def take(self, id_: str) -> BinaryIO:
        """For the job's process, which keeps the file open. Only now can others see the job."""
        log = self._file(id_, "log").open("ab")
        if not mark_as_being_written(log):
            log.close()
            raise ReefError(f"{id_} is going on already")
        os_calls.replace(self._file(id_, "tmp"), self._file(id_, "json"))
        return log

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
        return is_being_written(self._file(id_, "log"))

    def last_words(self, id_: str) -> str:
        with contextlib.suppress(OSError, IndexError):
            return self._file(id_, "log").read_bytes().decode(errors="replace").splitlines()[-1]
        return ""

    def cancel(self, id_: str) -> None:
        self._file(id_, "cancel").touch()

    def is_cancelled(self, id_: str) -> bool:
        return self._file(id_, "cancel").exists()

    def remove(self, id_: str) -> None:
        for ending in ("json", "cancel"):
            os_calls.when_not_in_use(partial(self._file(id_, ending).unlink, missing_ok=True))
        self._remove_logs_left()

    def take_turn(self) -> BinaryIO | None:
        """A file to keep open while working; None if all turns are taken."""
        self._folder.mkdir(parents=True, exist_ok=True)
        for number in range(AT_ONCE):
            file = self._file(str(number), "turn").open("ab")
            if filelock.lock_descriptor(file.fileno(), blocking=False):
                return file
            file.close()
        return None

    def _remove_logs_left(self) -> None:
        """On Windows, a process cannot remove its own."""
        for log in self._folder.glob("*.log"):
            if not any(self._file(log.stem, ending).exists() for ending in ("tmp", "json")):
                with contextlib.suppress(OSError):
                    log.unlink()

    def _file(self, id_: str, ending: str) -> Path:
        return self._folder / f"{id_}.{ending}"


class _Versioned(Struct):
    format: int
