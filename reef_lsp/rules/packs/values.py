"""A pack's rules, and what the matching process is asked and answers."""

from typing import Any

from msgspec import Struct

from reef_lsp.model.report import Severity, Span


class Piece(Struct, frozen=True):
    """A part of a rule that can be wrong by itself, so that the error can name its line."""

    line: int
    key: str  # pattern, kind, regex, field, matches
    value: Any


class PackRule(Struct, frozen=True):
    id: str
    file: str
    line: int
    languages: tuple[str, ...]
    message: str
    severity: Severity | None  # None: off, unless the settings enable it
    config: dict[str, Any]  # as ast-grep takes it
    pieces: tuple[Piece, ...]
    files: tuple[str, ...] = ()
    ignores: tuple[str, ...] = ()
    note: str = ""
    url: str | None = None
    fix: str | None = None

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


class Task(Struct, frozen=True, array_like=True):
    path: str
    language: str
    content: bytes
    rules: tuple[int, ...]  # by their place in the request


class Request(Struct, frozen=True):
    rules: tuple[PackRule, ...]
    tasks: list[Task]
    seconds: float  # for one rule on one file


class Match(Struct, frozen=True, array_like=True, gc=False):
    rule: int
    span: Span
    message: str
    replacement: str | None = None


class Starting(Struct, frozen=True, tag=True, array_like=True):
    """Said before each step, so that a crash can be laid at its door."""

    rule: int | None
    path: str | None


class Refused(Struct, frozen=True, tag=True, array_like=True):
    rule: int
    line: int
    cause: str


class Matched(Struct, frozen=True, tag=True, array_like=True):
    path: str
    matches: tuple[Match, ...]
    error_line: int = 0  # of the first syntax error
    problem: str = ""  # why there may be more matches


Answer = Starting | Refused | Matched
