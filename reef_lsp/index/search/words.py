"""Text as the words that it is searched by: `parseHTTPHeaders` is parse, http and header."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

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
_WHOLE = frozenset({"setting", "header", "former", "factor", "vendor"})  # not set, head, form...
_TAIL = re.compile(r"(?<=...)(?:i?e|y|i)$|(?<=..([bdglmnprt]))\1$")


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
        ending = _ENDING.search(word, len(word) - len("ation"))
        shorter = word[: ending.start()] if ending else ""
        if len(shorter) < 4 and _VOWELS.isdisjoint(shorter):  # not `str` for string
            break
        word = shorter
    tail = _TAIL.search(word, len(word) - 2)
    return word[: tail.start()] if tail else word


def parts_of(text: str) -> list[str]:
    """In lower case and in order."""
    if text.isascii():
        return " ".join(_ASCII_PART.findall(text)).lower().split()
    return [
        name[part.start() : part.end()].casefold()
        for name in _NAME.findall(text)
        for part in _PART.finditer(name.translate(_SHAPES))
    ]


@lru_cache(maxsize=1 << 17)
def stems_of(name: str) -> tuple[str, ...]:
    """Those of its parts, and of all its parts as one word."""
    parts = parts_of(name)
    if len(parts) < 2:
        return tuple(map(stem, parts))
    parts.append("".join(parts))
    return tuple(dict.fromkeys(map(stem, parts)))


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
        _bag(map(_stems_in, content[:_BYTES_READ].translate(_SEPARATORS).split())),
    )


def _bag(groups: Iterable[tuple[str, ...]]) -> str:
    """A word stands once more for each doubling of its count, which is all that ranking needs."""
    counts = Counter(chain.from_iterable(groups))
    return "".join([f"{word} " * count.bit_length() for word, count in counts.items()])


@lru_cache(maxsize=1 << 17)
def _stems_in(run: bytes) -> tuple[str, ...]:
    if run.isascii():
        return stems_of(run.decode()) if len(run) <= _LONGEST_NAME else ()
    names = _NAME.findall(run.decode(errors="replace"))
    return tuple(word for name in names if len(name) <= _LONGEST_NAME for word in stems_of(name))
