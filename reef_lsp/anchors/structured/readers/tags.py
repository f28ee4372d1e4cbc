"""Reads the start tag of an element, in HTML, Vue or Svelte."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from reef_lsp.anchors.structured.entry import Token, Unreadable
from reef_lsp.anchors.structured.readers.css import normal_value
from reef_lsp.anchors.structured.readers.expressions import closing_brace, code_token

_NEXT = re.compile(
    r"""(?:\s|/(?!>))*+(?:(?P<end>/?>)|(?P<name>[^\s<>/=]++)(?P<equals>\s*+=\s*+)?)?"""
)
_UNQUOTED = re.compile(r"(?:[^\s>/]|/(?!>))*+")
# A server's template tag may hold quotes of its own.
_QUOTED = {
    quote: re.compile(rf"(?:\{{[{{%][^{{}}\n]*+\}}|[^{quote}])*+(?={quote})") for quote in "\"'"
}
_SHORTHANDS = {":": "v-bind:", "@": "v-on:", "#": "v-slot:"}


class Dialect(Enum):
    HTML = "html"
    VUE = "vue"
    SVELTE = "svelte"


class TagAttribute(NamedTuple):
    name: str
    start: int
    name_end: int
    end: int
    value: list[Token]


def read_attributes(source: str, start: int, dialect: Dialect) -> tuple[list[TagAttribute], int]:
    """The attributes from the end of a tag's name on, and the end of the tag."""
    found: list[TagAttribute] = []
    position = start
    while (match := _NEXT.match(source, position)) and match["name"]:
        name, (first, name_end) = match["name"], match.span("name")
        if dialect is Dialect.SVELTE and name.startswith("{"):
            position = closing_brace(source, first) + 1
            code = code_token(source, first + 1, position - 1)
            # `{src}` is short for `src={src}`.
            found.append(TagAttribute(code.text[1:], first, first, position, [code]))
            continue
        if dialect is Dialect.HTML:
            name = name.lower()
        elif dialect is Dialect.VUE:
            name = _SHORTHANDS.get(name[0], name[0]) + name[1:]
        position, value = name_end, []
        if match["equals"]:
            low, high, position = _value_range(source, match.end(), dialect)
            value = list(_value(source, name, low, high, dialect))
        found.append(TagAttribute(name, first, name_end, position, value))
    if not (match and match["end"]):
        raise Unreadable(start, position)
    return found, match.end()


def _value_range(source: str, start: int, dialect: Dialect) -> tuple[int, int, int]:
    """Where a value starts and ends, and where it ends with its quote."""
    first = source[start : start + 1]
    if dialect is Dialect.SVELTE and first == "{":
        end = closing_brace(source, start) + 1
        return start, end, end
    is_quoted = first in _QUOTED
    match = (_QUOTED[first] if is_quoted else _UNQUOTED).match(source, start + is_quoted)
    if dialect is Dialect.SVELTE and is_quoted:
        stop, position = re.compile(f"[{{{first}]"), start + 1
        while (found := stop.search(source, position)) and found[0] == "{":
            position = closing_brace(source, found.start()) + 1
        if found:
            return start + 1, found.start(), found.end()
    if match is None:
        raise Unreadable(start)
    return match.start(), match.end(), match.end() + is_quoted


def _value(source: str, name: str, start: int, end: int, dialect: Dialect) -> Iterator[Token]:
    if dialect is Dialect.SVELTE:
        while (brace := source.find("{", start, end)) >= 0:
            yield from _text(source, name, start, brace)
            start = closing_brace(source, brace) + 1
            yield code_token(source, brace + 1, start - 1)
        yield from _text(source, name, start, end)
    elif name.startswith(("v-", "slot-scope") if dialect is Dialect.VUE else "on"):
        yield code_token(source, start, end)
    else:
        yield from _text(source, name, start, end)


def _text(source: str, name: str, start: int, end: int) -> Iterator[Token]:
    text = source[start:end]
    if name == "style":
        text = normal_value(text).removesuffix(";")
    elif name in ("class", "srcset", "sizes"):
        text = " ".join(text.split())
    if text:
        yield Token('"' + text, start, end)
