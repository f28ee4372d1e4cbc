"""Tell which of the server's edits are made in bulk, as on save, where nobody looks at each."""

import re
import time
from enum import Enum
from functools import partial
from typing import Any

from reef_lsp.wrap.edits import with_edits
from reef_lsp.wrap.frames import Frame, Json, field
from reef_lsp.wrap.sparing import Sparing

# LSP has kinds for these actions, but commands and "fix all" quick fixes have only their names.
_FIXES_ALL = re.compile(r"fix.?all|all.?fix|auto.?fix|same.?fixes", re.IGNORECASE)
_TIDIES = re.compile(r"organi[sz]e.?imports|remove.?unused|(?:delete|remove) all ", re.IGNORECASE)
_COMMAND_SECONDS = 60  # a server may answer a command first, and send its edit afterwards


class Bulk(Enum):
    FIXES = "many fixes, each of which can be left out"
    WHOLE = "one change, such as sorting imports"


class BulkEdits:
    def __init__(self, sparing: Sparing) -> None:
        self._sparing = sparing
        self._offered: dict[str, Bulk] = {}  # the commands of `source` actions
        self._executing: tuple[Bulk | None, float] = None, 0.0

    def action(self, action: Any) -> Any:
        """One of the server's code actions, with no edit that would undo an ack."""
        kind, command = field(action, "kind") or "", field(action, "command", "command") or ""
        is_source = f"{kind}.".startswith(("source.", "notebook."))
        bulk = _bulk_in(kind if is_source else f"{command} {field(action, 'title')}")
        if is_source:
            bulk = self._offered[command] = bulk or Bulk.WHOLE
        if bulk and field(action, "edit"):
            return action | {"edit": self._spared(action["edit"], bulk)}
        return action

    def undoes_an_ack(self, action: Any) -> bool:
        """Of a single quick fix, which can reach further than it says: two names, one import."""
        edit = field(action, "edit")
        if not edit or not f"{field(action, 'kind')}.".startswith("quickfix."):
            return False
        words = f"{field(action, 'command', 'command')} {field(action, 'title')}"
        return _bulk_in(words) is not Bulk.FIXES and self._spared(edit, Bulk.WHOLE) != edit

    def resolved(self, action: Any) -> Any:
        """The user has picked it, so it cannot be left out any more."""
        action = self.action(action)
        return action | {"edit": {"changes": {}}} if self.undoes_an_ack(action) else action

    def note_command(self, command: str) -> None:
        bulk = self._offered.get(command) or _bulk_in(command)
        self._executing = bulk, time.monotonic() + _COMMAND_SECONDS

    def apply_edit(self, request: Frame) -> Frame:
        bulk, until = self._executing
        if bulk is None or time.monotonic() > until:
            return request
        edit = self._spared(request.params["edit"], bulk)
        return request.with_field("params", request.params | {"edit": edit})

    def _spared(self, edit: Json, bulk: Bulk) -> Json:
        edit = self._sparing.in_cells(edit)
        return with_edits(edit, partial(self._sparing.spared, in_parts=bulk is Bulk.FIXES))


def _bulk_in(words: str) -> Bulk | None:
    return Bulk.FIXES if _FIXES_ALL.search(words) else Bulk.WHOLE if _TIDIES.search(words) else None
