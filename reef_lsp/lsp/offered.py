"""The code that each code action was offered on, for commands that come back with a bare id."""

from collections.abc import Sequence
from pathlib import Path

from reef_lsp.engine import Seen


class Offered:
    def __init__(self) -> None:
        self._seen: dict[tuple[Path, str], Seen] = {}  # by the id of a finding or of an ack

    def note(self, root: Path, ids: Sequence[str], seen: Sequence[Seen]) -> None:
        self._seen |= {(root, id_): each for id_, each in zip(ids, seen, strict=False)}

    def seen(self, root: Path, ids: Sequence[str]) -> list[Seen] | None:
        """None if the command came from no menu."""
        known = [self._seen[root, id_] for id_ in ids if (root, id_) in self._seen]
        return known if len(known) == len(ids) else None

    def forget(self, root: Path, ids: Sequence[str]) -> None:
        done = {self._seen[root, id_].finding_id for id_ in ids if (root, id_) in self._seen}
        for key, each in list(self._seen.items()):  # a copy, as menus are made on other threads
            if key[0] == root and each.finding_id in done:
                del self._seen[key]
