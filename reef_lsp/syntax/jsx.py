"""A bare `&` is valid in JSX text and attributes, but the grammars take it for an error."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

WITH_JSX = ("javascript", "tsx")

_BARE = re.compile(rb"&(?!#?\w{1,30};)")
_TEXT = ("jsx_text", "string_fragment")


def may_have_bare_ampersand(source: bytes) -> bool:
    return (b"</" in source or b"/>" in source) and bool(_BARE.search(source))


def with_stand_ins(source: bytes) -> bytes:
    """`|` parses wherever `&` should, both as text and as an operator."""
    return _BARE.sub(b"|", source)


def mended(source: bytes, root: "Node") -> bytes:
    """Given the tree of `with_stand_ins`, keeps only those in text: operators differ in rank."""

    def spelled(match: re.Match[bytes]) -> bytes:
        node = root.descendant_for_byte_range(*match.span())
        return b"|" if node and node.type in _TEXT else b"&"

    return _BARE.sub(spelled, source)
