"""A range as the language server protocol writes it."""

from msgspec import Struct


class LspPosition(Struct, gc=False):
    line: int
    character: int


class LspRange(Struct, gc=False):
    start: LspPosition
    end: LspPosition
