"""Reads the cases in `fixtures/anchors/flow`, whose README gives the format."""

import re
from dataclasses import dataclass
from pathlib import Path

from reef_lsp.anchors.flow import Flows
from reef_lsp.files.listing import Listing
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree, Overlay
from tests.anchors.cases import FOLDER as ANCHORS
from tests.anchors.cases import Marked

FOLDER = ANCHORS / "flow"


def tree_of(files):
    """These files as unsaved buffers, over a workspace that has none."""
    empty = FileTree(Path(__file__).with_name("no such folder"), Listing(()))
    return Overlay(empty, {path: Text(content) for path, content in files.items()})


def files_of(text):
    """`text` starts with the name of its first file."""
    sections = (section.partition("\n") for section in re.split(r"^\+\+\+ ", text, flags=re.M))
    return [Marked(path, content) for path, _, content in sections]


def flow_of(text):
    files = files_of(text)
    ((path, span),) = [(file.path, span) for file in files for span in file.spans()]
    return Flows(tree_of({file.path: file.content for file in files})).of(path, span)


@dataclass(frozen=True)
class Case:
    name: str
    verdict: str
    first_change: str
    before: str
    after: str


def _edited(text, edit):
    for line in filter(None, edit.split("\n")):
        old, arrow, new = re.split(" ([⇒⇛]) ?", line.replace("⏎", "\n"), maxsplit=1)
        if arrow == "⇛":
            text, count = re.subn(rf"\b{re.escape(old)}\b", new, text)
            assert count, f"{old!r} must occur in {text!r}"
        else:
            assert text.count(old) == 1, f"{old!r} must occur once in {text!r}"
            text = text.replace(old, new)
    return text


def _read():
    originals, cases = {}, []
    for file in sorted(FOLDER.glob("*.cases")):
        sections = re.split(r"^=== ", file.read_text("utf-8"), flags=re.M)
        for number, section in enumerate(sections[1:], 1):
            before, *edits = re.split(r"^--- ", section, flags=re.M)
            originals[group := f"{file.stem} {number}"] = before
            for edit in edits:
                heading, _, change = edit.partition("\n")
                heading, _, first_change = heading.partition(" => ")
                verdict, _, title = heading.partition(": ")
                after = _edited(before, change)
                cases.append(Case(f"{group}: {title}", verdict, first_change, before, after))
    return originals, cases


ORIGINALS, CASES = _read()
