"""Find the symbols, routes and tables that a term names."""

from enum import IntEnum

from reef_lsp.engine.index import reading
from reef_lsp.engine.index.picture import Picture
from reef_lsp.facts.words import parts_of, stem, stems_of
from reef_lsp.model.fact import Fact
from reef_lsp.model.finding import Freshness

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

    def fit(self, name: str) -> Fit | None:
        folded = name.casefold()
        if folded == self.text:
            return Fit.EXACT
        if self.stems and self.stems.issubset(stems_of(name)):
            return Fit.WORDS
        return Fit.PART if self.text in folded else None

    def fit_in_prose(self, text: str) -> Fit | None:
        folded = text.casefold()
        is_there = self.text in folded or (self.parts and all(p in folded for p in self.parts))
        return Fit.PART if is_there else None


def name_of(fact: Fact) -> str:
    return str(fact.value.get(_NAME_KEYS.get(fact.kind, "name"), ""))


def named(picture: Picture, wanted: Wanted, *, with_old: bool) -> list[tuple[Fit, Fact]]:
    """The best fits first, and among those by kind, name and place."""
    defining = [
        {path for path, field in picture.occurrences(word) if field == "defined"}
        for word in wanted.stems
    ]
    with_words = set.intersection(*defining) if defining else set()
    is_one_word, root = len(wanted.stems) == 1, min(wanted.stems, default="")
    found = []
    for kind in _KINDS:
        # Symbols are many, so only those in files that define every word are split into words.
        candidates = [
            fact
            for name, fact in _by_name(picture, kind)
            if kind != "symbol"
            or wanted.text in name
            or (fact.subject in with_words and (not is_one_word or root in name))
        ]
        candidates += reading.old(picture, kind) if with_old else []
        found += [
            (fit, fact)
            for fact in candidates
            if (fit := _fit(wanted, fact)) is not None
            if with_old or fact.provenance.freshness is not Freshness.HISTORICAL
        ]
    return sorted(found, key=lambda pair: pair[0])


def _by_name(picture: Picture, kind: str) -> list[tuple[str, Fact]]:
    def sort() -> list[tuple[str, Fact]]:
        pairs = [(name_of(fact).casefold(), fact) for fact in reading.current(picture, kind)]
        return sorted(pairs, key=lambda pair: (len(pair[0]), pair[0]))

    return picture.derived(("names", kind), sort)


def _fit(wanted: Wanted, fact: Fact) -> Fit | None:
    fit, value = wanted.fit(name_of(fact)), fact.value
    if fit is not None or len(wanted.parts) < 2:
        return fit
    # `GET /users`, `Session.close`, `users.email`
    owner = next(filter(None, map(value.get, ("method", "container", "table", "schema"))), "")
    spellings = (f"{owner}{between}{name_of(fact)}".casefold() for between in ". ")
    return Fit.EXACT if wanted.text in spellings else None
