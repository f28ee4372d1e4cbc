"""All the diagnostics that the server last gave for one file, pushed or pulled."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reef_lsp.files.text import Text
from reef_lsp.wrap.frames import Json


@dataclass(eq=False)
class Batch:
    file: Path
    diagnostics: Sequence[Any]
    said_of: Text | None  # the text that the server saw; None if that is not known
    pushed: Json | None = None  # the notification's parameters
    pulled_as: str = ""  # the URI, if it was pulled

    # The text that its ranges are read in: `said_of`, or a later one that they still fit.
    text: Text | None = field(init=False)
    shown: Sequence[Any] = field(init=False)  # what the editor has, or is to get
    channel: str = ""
    shown_for: Text | None = None  # the file's text when that was worked out
    rules: frozenset[str] = frozenset()
    marks: frozenset[str] = frozenset()  # of the findings among `shown`
    rests_on_others: bool = False  # an ack has moved here, or its scope reaches other files

    def __post_init__(self) -> None:
        self.text, self.shown = self.said_of, self.diagnostics

    @property
    def is_altered(self) -> bool:
        return self.shown != self.diagnostics

    def as_said(self, diagnostic: Any) -> Any:
        """One of its diagnostics, as server and editor know it."""
        return diagnostic


def is_same(one: Text | None, other: Text | None) -> bool:
    return one is not None and other is not None and one.content == other.content
