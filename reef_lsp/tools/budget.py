"""Keep a whole answer within a number of tokens."""

import json
from collections.abc import Iterable

from reef_lsp.engine import Json
from reef_lsp.index.snapshot import IndexSnapshot

CHARACTERS_PER_TOKEN = 4
MOST_TOKENS = 10**12
_SEPARATOR = len(", ")


def size(value: object) -> int:
    """As JSON at its longest on one line: with spaces, and with everything but ASCII escaped."""
    return len(json.dumps(value))


class Budget:
    def __init__(self, tokens: int, answer: Json) -> None:
        self.answer = answer
        self.room = tokens * CHARACTERS_PER_TOKEN - size(answer)

    def spend(self, characters: int) -> bool:
        fits = characters <= self.room
        self.room -= characters if fits else 0
        return fits

    def put(self, target: Json, fields: Json) -> bool:
        """Add all the fields to a part of the answer, if they fit."""
        fits = self.spend(size(fields))  # their braces pay for the separator
        if fits:
            target |= fields
        return fits

    def fill(self, target: list[Json], items: Iterable[Json], share: float = 1) -> None:
        """Add items until one does not fit in that share of the room. The first may take more."""
        floor = self.room * (1 - share)
        for item in items:
            cost = size(item) + _SEPARATOR
            if (target and self.room - cost < floor) or not self.spend(cost):
                return
            target.append(item)

    def update(self, fields: Json) -> None:
        """Give fields their last values, which must be no longer than those they were put with."""
        self.answer |= {name: value for name, value in fields.items() if name in self.answer}


def brief_index_json(indexed: IndexSnapshot) -> Json:
    return {"dirty": len(indexed.status.dirty), "skipped": len(indexed.gaps)}
