"""Anchors describe a finding without line numbers. They are a stored format."""

from enum import StrEnum

from msgspec import Struct

ALGORITHM = 2  # raise it with any change that gives the same code another digest
SKETCH_SIZE = 24
SKETCH_DIGITS = 6


class Reviewed(StrEnum):
    """What kind of code an anchor's `code` is the digest of."""

    STATEMENT = "statement"
    HEADER = "header"  # of a compound statement or a definition, with the flagged code
    ELEMENT = "element"  # a parameter, an imported name, or an entry of a long literal
    WORDS = "words"  # of a comment or a docstring
    FILE = "file"  # no code: the finding is about the whole file, or about a dependency
    LINES = "lines"  # where there is no syntax tree
    MESSAGE = "message"  # where there is no file


class Anchor(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    # Content: all of it must be equal for an ack to hold.
    reviewed: Reviewed
    code: str  # SHA-256 of the reviewed code
    token: int  # which of its tokens is flagged, counted after normalising

    # SHA-256 of the unit that the finding starts in: a simple statement, a header, a comment or a
    # line. It does not depend on what is flagged, so it can be sought where nothing is reported.
    statement: str
    context: str  # SHA-256 of all that scope `function` adds

    # Clues. The scope is the innermost function or class, else the file; a finding on a
    # definition's header is in that definition.
    symbol: str  # the scope's qualified name, "" for the file
    owner: str  # the qualified name of the class around the scope, "" if there is none
    body: str  # digest of the scope's body
    siblings: str  # the lowest prefixes of the scope's `statement` digests, sorted and joined
    block: str  # digest of the headers around it and the nearest earlier, different statement
    signature: str = ""  # digest of the scope's header, less its name
    extent: str = ""  # digest of a compound statement with all that is under it
    rank: tuple[int, int] = (0, 1)  # its index among identical findings in the scope; their count

    # From the analyzer's message.
    # Part of the content: digest of the names that a type checker quotes, or of what identifies a
    # problem that the code does not.
    names: str = ""
    measure: int | None = None  # an ack lapses when this grows
    wording: str = ""  # digest of more that it says; an ack lapses if both have one and differ

    @property
    def content(self) -> tuple[str, int, str]:
        return self.code, self.token, self.names


class Site(Struct, frozen=True, gc=False):
    """An anchor, and where its code lies in one version of the file."""

    anchor: Anchor
    lines: tuple[int, int]  # the first and last line of the reviewed code
    scope_lines: tuple[int, int]  # of the outermost function around it, else the same as `lines`
