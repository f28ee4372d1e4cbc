"""Find the symbols, routes and tables that a term names."""

from collections import defaultdict
from enum import IntEnum

from reef_lsp.index import reading
from reef_lsp.index.search.words import parts_of, stem, stems_of
from reef_lsp.index.snapshot import IndexSnapshot
from reef_lsp.model.finding import Freshness
from reef_lsp.model.index.fact import Fact

_MAX_WORDS = 12
_KINDS = ("route", "db_table", "db_function", "symbol", "db_column", "db_policy", "db_usage")
_NAME_KEYS = {"route": "path", "db_usage": "table"}


class Fit(IntEnum):
    EXACT = 0
    WORDS = 1  # it has every word of the term
    PART = 2  # the term stands somewhere in it


class Wanted:
    def __init__(self, term: str) -> None:
        self.text = term.strip().casefold()
        self.parts = list(dict.fromkeys(parts_of(term)))[:_MAX_WORDS]
        self.stems = frozenset(map(stem, self.parts))
        self.hint = max(self.stems, key=len, default="")  # any name with all the words has it

    def fit(self, name: str) -> Fit | None:
        folded = name.casefold()
        if folded == self.text:
            return Fit.EXACT
        if self.stems and self.stems.issubset(stems_of(name)):
            return Fit.WORDS
        return Fit.PART if self.text in folded else None

    def fit_in_prose(self, text: str) -> Fit | None:
        folded = text.casefold()
        is_there = self.text in folded or (self.parts and all(map(folded.__contains__, self.parts)))
        return Fit.PART if is_there else None


def name_of(fact: Fact) -> str:
    return str(fact.value.get(_NAME_KEYS.get(fact.kind, "name"), ""))


def named(indexed: IndexSnapshot, wanted: Wanted, *, with_old: bool) -> list[tuple[Fit, Fact]]:
    """The best fits first, and among those by kind, name and place."""
    found = []
    for kind in _KINDS:
        names = _names(indexed, kind)
        facts = names.likely(indexed, wanted) if kind == "symbol" else names.facts
        found += [
            (fit, fact)
            for fact in (*facts, *(reading.old(indexed, kind) if with_old else ()))
            if (fit := _fit(indexed, wanted, fact)) is not None
            if with_old or fact.provenance.freshness is not Freshness.HISTORICAL
        ]
    return sorted(found, key=lambda pair: pair[0])


class _FactsByName:
    """The facts of one kind, the shortest name first."""

    def __init__(self, facts: list[Fact]) -> None:
        pairs = [(name_of(fact).casefold(), fact) for fact in facts]
        pairs.sort(key=lambda pair: (len(pair[0]), pair[0]))
        self.facts = [fact for _, fact in pairs]
        self._names = [name for name, _ in pairs]
        self._in_file: dict[str, list[int]] = defaultdict(list)
        for number, fact in enumerate(self.facts):
            self._in_file[fact.subject].append(number)

    def likely(self, indexed: IndexSnapshot, wanted: Wanted) -> list[Fact]:
        """Splitting every name into words would be slow, so first rule out all that cannot fit."""
        defining = [
            {path for path, field in indexed.occurrences(word) if field == "defined"}
            for word in wanted.stems
        ]
        names, text = self._names, wanted.text
        numbers = {number for number, name in enumerate(names) if text in name}
        for path in set.intersection(*defining) if defining else ():
            numbers.update(
                number
                for number in self._in_file.get(path, ())
                if wanted.hint in names[number] or text.endswith(names[number])
            )
        return [self.facts[number] for number in sorted(numbers)]


def _names(indexed: IndexSnapshot, kind: str) -> _FactsByName:
    return indexed.derived(("names", kind), lambda: _FactsByName(reading.current(indexed, kind)))


def _fit(indexed: IndexSnapshot, wanted: Wanted, fact: Fact) -> Fit | None:
    names = [name_of(fact), *(each.route.path for each in reading.served(indexed, fact))]
    # `GET /users`, `Session.close`, `users.email`
    owner = next(filter(None, map(fact.value.get, ("method", "container", "table", "schema"))), "")
    if len(wanted.parts) > 1 and any(
        wanted.text == f"{owner}{between}{name}".casefold() for name in names for between in ". "
    ):
        return Fit.EXACT
    return min((fit for fit in map(wanted.fit, names) if fit is not None), default=None)
