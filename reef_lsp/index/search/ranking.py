"""How well a file answers a question: BM25 over its text, with more for what it is named after."""

import math
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from reef_lsp.index.search.words import parts_of, stem, stems_of

Occurrences = Mapping[tuple[str, str], int]  # by path and field of `Words`

_MAX_WORDS = 40
FILLER = frozenset(
    "a about after all an and any are as at be been before by can code could did do does for "  # noqa: SIM905
    "from has have how i if in into is it its me my no not of on or our should so than that the "
    "their them then there these they this to too us was we were what when where which who why "
    "will with would you s t".split()
)
# What code shortens, and how.
_SHORT_FORMS = {
    "application": "app",
    "argument": "arg",
    "authenticate": "auth",
    "authorize": "auth",
    "command": "cmd",
    "configure": "config",
    "context": "ctx",
    "database": "db",
    "directory": "dir",
    "environment": "env",
    "initialize": "init",
    "message": "msg",
    "organization": "org",
    "parameter": "param",
    "repository": "repo",
    "variable": "var",
}
_SHORT_STEMS = {stem(word): stem(short) for word, short in _SHORT_FORMS.items()}
_FIELD_WEIGHTS = {"name": 0.5, "folder": 0.25, "defined": 0.5}  # beside at most 1 for the body
_VARIANT_WEIGHT = 0.5  # of a word's short form, or of two words written as one
_SATURATION, _LENGTH_MATTERS = 2.0, 0.6

_TEST = re.compile(
    r"(^|/)(tests|__tests__|specs?|e2e|fixtures|testdata|examples?)/|^test/|src/test/"
    r"|(^|/)(test_[^/]*|conftest\.py|tests\.py)$|[._](test|spec)\.\w+$|Tests?\.(java|cs|php)$"
)
_COPY = re.compile(r"(^|/)(vendor|third_party|dist|generated)/|\.(min\.js|d\.ts)$")
_PROSE = re.compile(r"\.(adoc|md|mdx|rst|txt)$")


class Term(Struct, frozen=True):
    word: str  # as it was asked
    stem: str
    weight: float  # the rarer in this workspace, the higher
    found: Occurrences


def terms_of(query: str, occurrences: Callable[[str], Occurrences], files: int) -> list[Term]:
    """Only letters and digits count, so a query has no syntax."""
    parts = parts_of(query)
    words = [part for part in parts if part not in FILLER] or parts
    wanted = {stem(word): (word, 1.0) for word in list(dict.fromkeys(words))[:_MAX_WORDS]}
    for word in words[:_MAX_WORDS]:
        if short := _SHORT_STEMS.get(stem(word)):
            wanted.setdefault(short, (short, _VARIANT_WEIGHT))
    for name in names_in(query):
        wanted.setdefault(stems_of(name)[-1], (name, 1.0))
    for first, second in pairwise(parts[:_MAX_WORDS]):
        if first not in FILLER and second not in FILLER:
            wanted.setdefault(stem(first + second), (f"{first} {second}", _VARIANT_WEIGHT))
    terms = []
    for spelling, (word, weight) in wanted.items():
        if found := occurrences(spelling):
            having = len({path for path, _ in found})
            rarity = math.log(1 + (max(files - having, 0) + 0.5) / (having + 0.5))
            terms.append(Term(word, spelling, weight * rarity, found))
    return terms


def names_in(query: str) -> list[str]:
    """The words that were surely meant as identifiers: `get_user`, `QuerySet`, or the only one."""
    names = [name for name in re.findall(r"\w+", query)[:_MAX_WORDS] if stems_of(name)]
    return names if len(names) == 1 else [name for name in names if len(stems_of(name)) > 1]


def length_penalties(lengths: Mapping[str, int]) -> dict[str, float]:
    mean = max(sum(lengths.values()) / max(len(lengths), 1), 1)
    return {
        path: _SATURATION * (1 - _LENGTH_MATTERS + _LENGTH_MATTERS * length / mean)
        for path, length in lengths.items()
    }


def scores(terms: list[Term], penalties: Mapping[str, float]) -> dict[str, float]:
    total: dict[str, float] = {}
    for term in terms:
        for (path, field), doublings in term.found.items():
            count = 1 << (doublings - 1)
            if field == "body":
                share = count / (count + penalties[path])
            elif field == "defined":
                share = _FIELD_WEIGHTS[field] * count / (count + penalties[path])
            else:
                share = _FIELD_WEIGHTS[field]
            total[path] = total.get(path, 0) + term.weight * share
    return total


@lru_cache(maxsize=1 << 16)
def role_of(path: str) -> str:
    """`test`, `copy`, `prose`, or nothing for the project's own code."""
    kinds = (("test", _TEST), ("copy", _COPY), ("prose", _PROSE))
    return next((role for role, pattern in kinds if pattern.search(path)), "")


def role_weights(query: str) -> dict[str, float]:
    """Tests and documents repeat the code's words, so they come second unless asked for."""
    asked = set(map(stem, parts_of(query)))
    return {
        "": 1.0,
        "copy": 0.5,
        "test": 1.0 if asked & {"test", "spec", "fixtur", "exampl"} else 0.6,
        "prose": 1.0 if asked & {"doc", "docu", "readm", "guid", "manual"} else 0.6,
    }
