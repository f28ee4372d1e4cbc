"""The runs or the fleets of a workspace: its folders, and the orders that have none yet."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from reef_lsp.agents import folder as runs
from reef_lsp.agents.fleet import folder as fleets
from reef_lsp.agents.recorded import held_against
from reef_lsp.engine import Json, Workspace
from reef_lsp.evidence.seal import SEAL_FILE, FolderVerdict
from reef_lsp.files.disk import stamp_of
from reef_lsp.files.paths import from_os
from reef_lsp.model.errors import ReefError
from reef_lsp.web.job_queue import JobQueue, Kind
from reef_lsp.web.replies import Refusal

GOING = ("queued", "running")
_STOPPED = ("cancelled", "unfinished")
_NAME = re.compile(r"\w[\w.-]{0,250}")


@dataclass(frozen=True)
class FolderFormat:
    """How one kind of folder is read."""

    kind: Kind
    home: Callable[[Path], Path]
    log: str
    read: Callable[[Path], object]
    verify: Callable[[Path], FolderVerdict]
    events: Callable[[Path, int], Iterator[runs.Event]]


RUNS = FolderFormat(
    "run", runs.runs_home, runs.EVENTS_LOG, runs.read_run, runs.verify_run, runs.read_events
)
FLEETS = FolderFormat(
    "fleet",
    fleets.fleets_home,
    fleets.LEDGER,
    fleets.read_fleet,
    fleets.verify_fleet,
    fleets.read_events,
)


class RunStore:
    def __init__(self, layout: FolderFormat, workspace: Workspace, orders: JobQueue) -> None:
        self.layout = layout
        self.home = layout.home(workspace.root)
        self._store = workspace.store
        self._orders = orders
        self._sealed: dict[Path, tuple[object, Json]] = {}

    def ids(self) -> list[str]:
        """Newest first, as ids sort by time."""
        begun = (folder.name for folder in self.folders_in(self.home))
        return sorted({*self._ordered_ids(), *begun}, reverse=True)

    def folders_in(self, home: Path) -> list[Path]:
        folders = (file.parent for file in home.glob(f"*/{self.layout.log}"))
        return [folder for folder in folders if _NAME.fullmatch(folder.name)]

    def folder(self, id_: str, home: Path | None = None) -> Path:
        folder = (home or self.home) / id_
        # An order goes only after its folder has come, so that is the sequence to look in.
        is_ordered = home is None and id_ in self._ordered_ids()
        if not (is_ordered or (_NAME.fullmatch(id_) and stamp_of(folder / self.layout.log))):
            raise Refusal(404, f"there is no {self.layout.kind} called `{id_}`")
        return folder

    def verify(self, folder: Path) -> FolderVerdict:
        return held_against(self.layout.verify(folder), self._store)

    def describe(self, folder: Path) -> Json:
        """Never raises for one bad folder, which must not hide the others."""
        id_ = folder.name
        # Before the folder is read, or work that ends meanwhile would seem to have died.
        is_alive = self._orders.is_alive(id_)
        try:
            stamp = stamp_of(folder / self.layout.log)
            has_begun = bool(stamp and stamp[0])
            fields = (not has_begun and self._ordered(id_, is_alive)) or self._summary(folder)
        except ReefError as error:
            fields = {"verdict": "unreadable", "reason": error.cause}
        verdict = fields["verdict"]
        if verdict == "unfinished" and is_alive:
            verdict = "running"
        elif verdict == "unfinished" and self._orders.is_cancelled(id_):
            verdict = "cancelled"
        elif verdict == "unfinished":  # a fleet that could not be resumed says why
            fields = fields | {"reason": self._orders.last_words(id_)}
        return {
            "intact": False,
            **fields,
            "id": id_,
            "verdict": verdict,
            "status": verdict,
            "cancellable": is_alive and verdict in GOING,
            "resumable": self.layout is FLEETS and not is_alive and verdict in _STOPPED,
            "applicable": verdict in ("accepted", "partial") and bool(fields.get("files")),
            "folder": from_os(str(folder)),
        }

    def _summary(self, folder: Path) -> Json:
        """A sealed folder's own verdict is passed on only once the folder has been checked."""
        stamps = _stamps_in(folder) if os.path.lexists(folder / SEAL_FILE) else None
        known = self._sealed.get(folder)
        if known and known[0] == stamps:
            return known[1]
        summary: Json = msgspec.to_builtins(self.layout.read(folder))
        if summary["seal"]:
            proof = self.verify(folder)
            summary["intact"] = proof.ok
            if not proof.ok:
                verdict = "unverified" if proof.needs_secret else "broken"
                summary |= {"verdict": verdict, "reason": proof.problem}
            self._sealed[folder] = stamps or [], summary
        return summary

    def _ordered_ids(self) -> list[str]:
        return [id_ for id_ in self._orders.ids() if id_.startswith(f"{self.layout.kind}_")]

    def _ordered(self, id_: str, is_alive: bool) -> Json | None:
        order = self._orders.read(id_)
        if order is None:
            return None
        reason = "" if is_alive else self._orders.last_words(id_)
        return {
            "task": order.task,
            "worker": order.worker,
            "startedAt": order.at,
            "verdict": "queued" if is_alive else "failed" if reason else "unfinished",
            "reason": reason,
        }


def _stamps_in(folder: Path) -> object:
    files = (os.path.join(place, name) for place, _, names in os.walk(folder) for name in names)
    return {file: stamp_of(file) for file in files}
