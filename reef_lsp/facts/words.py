"""Text as the words that it is searched by: `parseHTTPHeaders` is parse, http and header."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from reef_lsp.model.code import FileFacts
from reef_lsp.model.fact import Words

VERSION = 1  # raise it when a text's words change

_LONGEST_NAME = 80  # beyond this it is data
_BYTES_READ = 1024 * 1024
_NAME = re.compile(r"\w+")
# Run on a name's shape, so that it works for every script: U is upper case, 0 a digit.
_PART = re.compile(r"U{2,}s(?![ls])|U+(?![ls])|U?[ls]+|0+")
_SEPARATORS = bytes(b if b > 127 or chr(b).isalnum() or b == ord("_") else 32 for b in range(256))
_PLURAL = re.compile(r"(?<=..[^siu])s$|(?<=^ap.)s$|(?<=^id)s$")
_ENDING = re.compile(r"(?<=...)(?:at(?:ion|or|e|ed|ing)|ing|ed|ion|er|or)$|(?<=....)(?:ment|ly)$")
_WHOLE = frozenset({"setting", "header", "former", "factor", "vendor"})  # not set, head, form...
_TAIL = re.compile(r"(?<=...)(?:i?e|y|i)$|(?<=..([bdglmnprt]))\1$")


class _Shapes(dict[int, str]):
    def __missing__(self, point: int) -> str:
        character = chr(point)
        if character in "s_":
            return character
        return "U" if character.isupper() else "0" if character.isdigit() else "l"


_SHAPES = _Shapes({point: _Shapes()[point] for point in range(128)})


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """One spelling for parse, parses, parsed, parser and parsing. It need not be a word."""
    word = _PLURAL.sub("", word)
    if word in _WHOLE:
        return word
    for _ in range(2):
        shorter = _ENDING.sub("", word)
        if len(shorter) > 3 or any(vowel in shorter for vowel in "aeiouy"):  # not `str` for string
            word = shorter
    return _TAIL.sub("", word)


def parts_of(text: str) -> list[str]:
    """In lower case and in order."""
    return [
        name[part.start() : part.end()].casefold()
        for name in _NAME.findall(text)
        for part in _PART.finditer(name.translate(_SHAPES))
    ]


@lru_cache(maxsize=1 << 17)
def stems_of(name: str) -> tuple[str, ...]:
    """Those of its parts, and of all its parts as one word."""
    parts = parts_of(name)
    if len(parts) > 1:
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
        _body(content[:_BYTES_READ]),
    )


def _bag(groups: Iterable[tuple[str, ...]]) -> str:
    return _spelled(Counter(word for group in groups for word in group))


def _body(content: bytes) -> str:
    counts: dict[str, int] = {}
    for name, count in Counter(content.translate(_SEPARATORS).split()).items():
        for word in _stems_in(name):
            counts[word] = counts.get(word, 0) + count
    return _spelled(counts)


@lru_cache(maxsize=1 << 17)
def _stems_in(run: bytes) -> tuple[str, ...]:
    if run.isascii():
        return stems_of(run.decode()) if len(run) <= _LONGEST_NAME else ()
    names = _NAME.findall(run.decode(errors="replace"))
    return tuple(word for name in names if len(name) <= _LONGEST_NAME for word in stems_of(name))


def _spelled(counts: dict[str, int]) -> str:
    """A word stands once more for each doubling of its count, which is all that ranking needs."""
    return "".join([f"{word} " * count.bit_length() for word, count in counts.items()])
