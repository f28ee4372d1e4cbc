"""What tells an entry from an equal one: the mapping that it is in, and the item before it."""

from reef_lsp.anchors.structured.entry import Entry, encoded
from reef_lsp.anchors.structured.identity import Identities
from reef_lsp.syntax.digests import NO_BLOCK, clue, digest, sketch

_RECORD_DEPTH = 2  # as of `jobs.build`, `services.web` and `dependencies.left-pad`


def record_of(entry: Entry) -> Entry:
    """What stands for a function: the step, resource, stage, rule or element around an entry."""
    around = list(entry.outward())
    records = [outer for outer in around if outer.is_record]
    items = [outer for outer in around if outer.is_item and outer.children and outer.depth > 1]
    if records or items:
        return (records or items)[0]
    keyed = [outer for outer in reversed(around) if outer.key]
    return keyed[:_RECORD_DEPTH][-1] if keyed else entry


class EntryClues:
    def __init__(self) -> None:
        self.identities = Identities()
        self._sketches: dict[Entry, str] = {}
        self._before: dict[Entry, bytes] = {}

    def statement(self, entry: Entry) -> bytes:
        """The digest of an entry in its place, less the entries under it."""
        texts = (encoded(token.text) for token in entry.tokens)
        return digest(b"statement", [self.identities.place(entry), *texts])

    def of(self, entry: Entry) -> tuple[str, str, str, str, str]:
        """An anchor's symbol, owner, body, siblings and block."""
        scope = entry if entry.children else entry.parent or entry
        symbol = self.identities.symbol(scope)
        if scope.parent is None and len(scope.children) == 1 and not scope.children[0].key:
            scope = scope.children[0]  # the only document stands for its file
        if scope not in self._sketches:
            self._sketches[scope] = sketch(map(self.statement, scope.children))
        ordered = [outer for outer in entry.outward() if outer.is_ordered]
        # Twins lie in different items, and may be alike in the mapping nearest to them.
        item = next((outer for outer in ordered if outer.children), scope)
        body = digest(b"body", [scope.value(), item.value()])
        block = clue(digest(b"block", map(self._earlier, ordered))) if ordered else NO_BLOCK
        return symbol, "", clue(body), self._sketches[scope], block

    def _earlier(self, entry: Entry) -> bytes:
        """The nearest earlier sibling that differs."""
        if entry not in self._before and entry.parent:
            previous = before = b""
            for sibling in entry.parent.children:
                if sibling.is_ordered:
                    if (own := self.statement(sibling)) != previous:
                        previous, before = own, previous
                    self._before[sibling] = before
        return self._before[entry]
