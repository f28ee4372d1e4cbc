"""Reads the before-and-after cases in `fixtures/anchors`, whose README gives the format."""

import re
from dataclasses import dataclass
from pathlib import Path

from reef_lsp.anchors.document import Document, open_document
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import Anchor
from reef_lsp.model.report import Span

FOLDER = Path(__file__).parents[2] / "fixtures" / "anchors"
ACKED, COPY = "«»", "‹›"


@dataclass(frozen=True)
class Marked:
    """A file whose findings are marked in its text."""

    path: str
    marked: str

    @property
    def content(self) -> str:
        return re.sub(f"[{ACKED}{COPY}]", "", self.marked)

    def spans(self, markers: str = ACKED) -> list[Span]:
        found = re.finditer(f"{markers[0]}.*?{markers[1]}", self.marked, re.DOTALL)
        return [Span(*self._position(one.start()), *self._position(one.end())) for one in found]

    def open(self) -> Document:
        return open_document(self.path, Text(self.content))

    def anchors(self, markers: str = ACKED) -> list[Anchor]:
        document = self.open()
        return [document.site(span).anchor for span in self.spans(markers)]

    def anchor(self) -> Anchor:
        (anchor,) = self.anchors()
        return anchor

    def _position(self, offset: int) -> tuple[int, int]:
        lines = Marked(self.path, self.marked[:offset]).content.split("\n")
        return len(lines), len(lines[-1]) + 1


@dataclass(frozen=True)
class Original:
    name: str
    file: Marked
    reviewed: str
    symbol: str


@dataclass(frozen=True)
class Case:
    group: str
    title: str
    verdict: str
    before: Marked
    after: Marked

    @property
    def name(self) -> str:
        return f"{self.group}: {self.title}"


def _edited(text: str, edit: str) -> str:
    if edit and " ⇒" not in edit:
        return edit
    for line in edit.replace("⏎", "\r").split("\n")[:-1]:
        old, _, new = line.replace("\r", "\n").partition(" ⇒")
        assert text.count(old) == 1, f"{old!r} must occur once in {text!r}"
        text = text.replace(old, new.removeprefix(" "))
    return text


def _read() -> tuple[list[Original], list[Case]]:
    originals, cases = [], []
    for file in sorted(FOLDER.glob("*.cases")):
        sections = re.split(r"^=== ", file.read_text("utf-8").rstrip("\n") + "\n", flags=re.M)
        for number, section in enumerate(sections[1:], 1):
            original, *edits = re.split(r"^--- ", section, flags=re.M)
            heading, _, text = original.partition("\n")
            path, reviewed, *symbol = heading.split()
            before = Marked(path, text)
            originals.append(Original(f"{file.stem} {number}", before, reviewed, "".join(symbol)))
            for edit in edits:
                heading, _, change = edit.partition("\n")
                outcome, _, title = heading.partition(": ")
                verdict, _, moved = outcome.partition(" in ")
                after = Marked(moved or path, _edited(text, change))
                cases.append(Case(file.stem, title, verdict, before, after))
    return originals, cases


ORIGINALS, CASES = _read()
