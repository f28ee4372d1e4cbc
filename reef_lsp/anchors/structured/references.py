"""What an entry depends on elsewhere in its file: the names it uses, and conditions around it."""

from collections import defaultdict
from collections.abc import Iterator

from reef_lsp.anchors.structured.entry import Entry, Format

_MAX_FOLLOWED = 200  # past this, the whole file stands in


class References:
    def __init__(self, form: Format, root: Entry) -> None:
        self._format = form
        self._root = root
        self._tables: dict[Entry, dict[str, list[Entry]]] = {}
        self._direct: dict[Entry, set[Entry]] = {}
        self._guards: dict[Entry, list[Entry]] = {}

    def guards(self, entry: Entry) -> list[Entry]:
        """The conditions and loops around it, innermost first."""
        if entry not in self._guards:
            own = [child for child in entry.children if child.key in self._format.guards]
            self._guards[entry] = own + (self.guards(entry.parent) if entry.parent else [])
        return self._guards[entry]

    def reached_from(self, entries: list[Entry]) -> set[Entry]:
        found = set(self.guards(entries[0]))
        pending = [*entries, *found]
        while pending:
            used = self._used_in(pending.pop())
            if len(used) > _MAX_FOLLOWED or len(found) > _MAX_FOLLOWED:
                return {self._root}
            pending += used - found
            found |= used
        return found

    def _used_in(self, entry: Entry) -> set[Entry]:
        if entry not in self._direct:
            tables = {(id(table), name): table for table, name in self._mentions(entry)}
            self._direct[entry] = {
                one for (_, name), table in tables.items() for one in table[name]
            }
        return self._direct[entry]

    def _mentions(self, entry: Entry) -> Iterator[tuple[dict[str, list[Entry]], str]]:
        """Each name that is used in it or under it, with a table that defines the name."""
        mention = self._format.mention
        if mention is None:
            return
        for inner in entry.walk():
            matches = mention.finditer(inner.text)
            for name in {match[match.lastindex or 0].replace(" ", "") for match in matches}:
                tables = map(self._table, inner.outward())
                yield from ((table, name) for table in tables if name in table)

    def _table(self, scope: Entry) -> dict[str, list[Entry]]:
        if scope not in self._tables:
            table = self._tables[scope] = defaultdict(list)
            for name, entry in self._format.definitions(scope) if self._format.definitions else ():
                table[name].append(entry)
        return self._tables[scope]
