"""The runs or the fleets of a workspace: its folders, and the orders that have none yet."""

import re
from collections.abc import Callable
from pathlib import Path

import msgspec

from reef_lsp.engine.wire import Json
from reef_lsp.evidence.seal import SEAL_FILE
from reef_lsp.model.errors import ReefError
from reef_lsp.tree.disk import stamp_of
from reef_lsp.tree.paths import from_os
from reef_lsp.web.orders import Kind, Orders
from reef_lsp.web.replies import Refusal

GOING = ("queued", "running")
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,200}")


class Shelf:
    """`log` names the file whose first line shows that a folder can be read with `read`."""

    def __init__(
        self, kind: Kind, home: Path, log: str, read: Callable[[Path], object], orders: Orders
    ) -> None:
        self.kind = kind
        self.home = home
        self._log = log
        self._read = read
        self._orders = orders
        self._sealed: dict[Path, tuple[object, Json]] = {}

    def ids(self) -> list[str]:
        """Newest first, as ids sort by time."""
        ordered = [id_ for id_ in self._orders.ids() if id_.startswith(f"{self.kind}_")]
        return sorted({*ordered, *self.names_in(self.home)}, reverse=True)

    def names_in(self, home: Path) -> list[str]:
        found = (file.parent.name for file in home.glob(f"*/{self._log}"))
        return list(filter(_NAME.fullmatch, found))

    def folder(self, id_: str, home: Path | None = None) -> Path:
        folder = (home or self.home) / id_
        is_known = _NAME.fullmatch(id_) and (
            (home is None and id_.startswith(f"{self.kind}_") and id_ in self._orders.ids())
            or (folder / self._log).exists()
        )
        if not is_known:
            raise Refusal(404, f"there is no {self.kind} called `{id_}`")
        return folder

    def has_begun(self, folder: Path) -> bool:
        stamp = stamp_of(folder / self._log)
        return bool(stamp and stamp[0])

    def describe(self, folder: Path) -> Json:
        """Never raises for one bad folder, which must not hide the others."""
        id_ = folder.name
        # Before the folder is read, or work that ends meanwhile would seem to have died.
        is_alive = folder.parent == self.home and self._orders.is_alive(id_)
        try:
            if self.has_begun(folder):
                fields = self._summary(folder)
            else:
                fields = self._ordered(id_, is_alive) or self._summary(folder)
        except ReefError as error:
            fields = {"verdict": "unreadable", "reason": error.cause}
        verdict = fields["verdict"]
        if verdict == "unfinished" and is_alive:
            verdict = "running"
        elif verdict == "unfinished" and self._orders.is_cancelled(id_):
            verdict = "cancelled"
        return fields | {
            "id": id_,
            "verdict": verdict,
            "status": verdict,
            "cancellable": is_alive and verdict in GOING,
            "folder": from_os(str(folder)),
        }

    def _summary(self, folder: Path) -> Json:
        stamps = stamp_of(folder / SEAL_FILE), stamp_of(folder / self._log)
        known = self._sealed.get(folder)
        if known and known[0] == stamps:
            return known[1]
        summary: Json = msgspec.to_builtins(self._read(folder))
        if stamps[0]:
            self._sealed[folder] = stamps, summary
        return summary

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
