"""Text as the words that it is searched by: `parseHTTPHeaders` is parse, http and header."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, repeat
from operator import add, mul

from reef_lsp.index.file_facts import FileFacts
from reef_lsp.model.index.fact import Words

VERSION = 1  # raise it when a text's words change

_LONGEST_NAME = 80  # beyond this it is data
_BYTES_READ = 1024 * 1024
_NAME = re.compile(r"\w+")
# Run on a name's shape, so that it works for every script: U is upper case, 0 a digit.
_PART = re.compile(r"U{2,}s(?![ls])|U+(?![ls])|U?[ls]+|0+")
_ASCII_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_SEPARATORS = bytes(b if b > 127 or chr(b).isalnum() or b == ord("_") else 32 for b in range(256))
_VOWELS = frozenset("aeiouy")
_ENDING = re.compile(r"(?<=...)(?:at(?:ion|or|e|ed|ing)|ing|ed|ion|er|or)$|(?<=....)(?:ment|ly)$")
_ENDS = frozenset(("on", "or", "te", "ed", "ng", "er", "nt", "ly"))  # quicker to ask first
_WHOLE = frozenset({"setting", "header", "former", "factor", "vendor"})  # not set, head, form...
_DOUBLED = frozenset(2 * letter for letter in "bdglmnprt")
_RUNS_KEPT = 1 << 17


class _Shapes(dict[int, str]):
    def __missing__(self, point: int) -> str:
        character = chr(point)
        if character in "s_":
            return character
        return "U" if character.isupper() else "0" if character.isdigit() else "l"


_SHAPES = _Shapes()


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """One spelling for parse, parses, parsed, parser and parsing. It need not be a word."""
    if word[-1:] == "s" and (word in ("ids", "apis") or (len(word) > 3 and word[-2] not in "siu")):
        word = word[:-1]
    if word in _WHOLE:
        return word
    for _ in range(2):
        if word[-2:] not in _ENDS or not (ending := _ENDING.search(word, len(word) - len("ation"))):
            break
        shorter = word[: ending.start()]
        if len(shorter) < 4 and _VOWELS.isdisjoint(shorter):  # not `str` for string
            break
        word = shorter
    if len(word) > 4 and word[-2:] == "ie":
        return word[:-2]
    return word[:-1] if len(word) > 3 and (word[-1] in "eyi" or word[-2:] in _DOUBLED) else word


def parts_of(text: str) -> list[str]:
    """In lower case and in order."""
    if text.isascii():
        return " ".join(_ASCII_PART.findall(text)).lower().split()
    return [
        name[part.start() : part.end()].casefold()
        for name in _NAME.findall(text)
        for part in _PART.finditer(name.translate(_SHAPES))
    ]


def _stems(name: str) -> tuple[str, ...]:
    """Those of its parts, and of all its parts as one word."""
    if name.isascii() and name.isalpha() and name[1:].islower():
        return (stem(name.lower()),)
    parts = parts_of(name)
    if len(parts) < 2:
        return tuple(map(stem, parts))
    parts.append("".join(parts))
    return tuple(dict.fromkeys(map(stem, parts)))


stems_of = lru_cache(maxsize=1 << 17)(_stems)


def words_of(path: str, facts: FileFacts, content: bytes) -> Words:
    """`content` is UTF-8."""
    folder, _, name = path.rpartition("/")
    name = name.rpartition(".")[0] or name
    if name in ("__init__", "index", "mod", "main", "route", "page"):
        name = f"{folder.rpartition('/')[2]} {name}"
    defined = [symbol.name for symbol in facts.symbols]
    defined += [export.name for export in facts.exports]
    defined += [route.path for route in facts.routes]
    return Words(
        _bag(map(stems_of, _NAME.findall(folder))),
        _bag(map(stems_of, name.split())),
        _bag(map(stems_of, dict.fromkeys(defined))),
        _bag(map(_RUNS.__getitem__, content[:_BYTES_READ].translate(_SEPARATORS).split())),
    )


def _bag(groups: Iterable[tuple[str, ...]]) -> str:
    """A word stands once more for each doubling of its count, which is all that ranking needs."""
    counts = Counter(chain.from_iterable(groups))
    spaced = map(add, counts, repeat(" "))
    return "".join(map(mul, spaced, map(int.bit_length, counts.values())))


class _Runs(dict[bytes, tuple[str, ...]]):
    """The stems in each run of letters. It is asked for every word, and `lru_cache` is slower."""

    def __missing__(self, run: bytes) -> tuple[str, ...]:
        if len(self) >= _RUNS_KEPT:
            self.clear()
        if run.isascii():
            stems = _stems(run.decode()) if len(run) <= _LONGEST_NAME else ()
        else:
            names = _NAME.findall(run.decode(errors="replace"))
            stems = tuple(s for name in names if len(name) <= _LONGEST_NAME for s in _stems(name))
        self[run] = stems
        return stems


_RUNS = _Runs()
