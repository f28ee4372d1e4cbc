"""What can reach a flagged statement: the places that scope `flow` watches."""

from enum import StrEnum

from msgspec import Struct

FLAGGED = "the flagged statement"  # its label
PARAMETER = "the parameter"  # starts the label of one


class Watched(Struct, frozen=True, gc=False):
    """One place that an ack watches."""

    label: str  # such as "`CMD`" or "the guard". It is stored, so it never holds a literal's text
    path: str
    lines: tuple[int, int]  # the first and the last
    digest: str  # one half is of its code, the other of its position in the control flow


class Flow(Struct, frozen=True, gc=False):
    digest: str  # SHA-256 of all that matters. This decides; `watched` only explains
    watched: tuple[Watched, ...]  # the finding's file first, each file from top to bottom
    unfollowed: tuple[str, ...] = ()  # what Reef cannot follow here, in plain words


class Difference(StrEnum):
    CHANGED = "changed"
    NEW = "is new"
    GONE = "is gone"
    MOVED = "moved"  # the same code, under other conditions or in another order
    REACHED = "is reached differently"  # said of the flagged statement, if no place explains it


class FlowChange(Struct, frozen=True, gc=False):
    label: str
    difference: Difference
    place: Watched | None = None  # where it is now

    def __str__(self) -> str:
        where = f" in {self.place.path}:{self.place.lines[0]}" if self.place else ""
        return f"{self.label} {self.difference}{where}"
