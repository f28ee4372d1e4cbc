"""The states that a piece of work goes through. Each move is a link, and no other move exists."""

from collections.abc import Iterable
from enum import StrEnum

from reef_lsp.evidence import Ref
from reef_lsp.evidence.log import Entry, Log


class State(StrEnum):
    PROPOSED = "proposed"
    READY = "ready"
    CLAIMED = "claimed"
    IN_PROGRESS = "in_progress"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


_STOPS = (State.FAILED, State.CANCELLED)
_NEXT: dict[str | None, tuple[State, ...]] = {
    None: (State.PROPOSED,),
    State.PROPOSED: (State.READY, *_STOPS),
    State.READY: (State.CLAIMED, *_STOPS),
    State.CLAIMED: (State.IN_PROGRESS, *_STOPS),
    State.IN_PROGRESS: (State.DONE, *_STOPS),
}


class IllegalMove(Exception):
    """A fault in the caller. Nothing was recorded."""


class StateMachine:
    def __init__(self, log: Log, subject: Ref) -> None:
        self._log = log
        self._subject = subject
        self._state: State | None = None

    @property
    def has_ended(self) -> bool:
        return self._state not in _NEXT

    def move(self, to: State, reason: str = "") -> Entry:
        if to not in _NEXT.get(self._state, ()):
            raise IllegalMove(f"work cannot go from {self._state} to {to}")
        content = {"from": self._state and self._state.value, "to": to.value, "reason": reason}
        entry = self._log.append("move", [self._subject], content)
        self._state = to
        return entry


def fault_in(entries: Iterable[Entry], *, must_end: bool) -> str | None:
    """The first move in a log that `StateMachine` would not have made."""
    state = None
    for entry in entries:
        move = entry.evidence.content if isinstance(entry.evidence.content, dict) else {}
        if move.get("from") != state or move.get("to") not in _NEXT.get(state, ()):
            return f"link {entry.link.sequence}: work cannot go from {state} to {move.get('to')}"
        state = move["to"]
    return f"the work is still {state}" if must_end and state in _NEXT else None
