import json
import os

import msgspec
import pytest

from reef_lsp.model.anchor import ALGORITHM
from tests.anchors.cases import CASES, COPY, FOLDER, ORIGINALS


def verdict(before, after):
    if (before.reviewed, before.content) != (after.reviewed, after.content):
        return "lapses"
    return "holds" if before.context == after.context else "guarded"


@pytest.mark.parametrize("original", ORIGINALS, ids=lambda original: original.name)
def test_kind_and_symbol(original):
    anchor = original.file.anchor()
    assert (anchor.reviewed, anchor.symbol) == (original.reviewed, original.symbol)
    assert original.file.open().has_symbol(anchor.symbol)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_edit(case):
    before, after = case.before.anchor(), case.after.anchor()
    if case.verdict == "same":
        assert after == before
    else:
        assert verdict(before, after) == case.verdict
    if case.title in ("renaming", "moving"):
        assert (after.body, after.siblings) == (before.body, before.siblings)
    if case.title == "copying":
        (copy,) = case.after.anchors(COPY)
        assert copy.content == before.content
        assert copy.symbol != before.symbol == after.symbol


@pytest.mark.parametrize("original", ORIGINALS, ids=lambda original: original.name)
def test_a_finding_is_among_its_look_alikes(original):
    anchor = original.file.anchor()
    found = original.file.open().look_alikes({anchor.statement})
    clues = [(one.symbol, one.owner, one.body, one.siblings, one.block) for one in found]
    assert (anchor.symbol, anchor.owner, anchor.body, anchor.siblings, anchor.block) in clues


@pytest.mark.parametrize(
    "case", [case for case in CASES if case.verdict == "same"], ids=lambda case: case.name
)
def test_a_finding_is_relocated(case):
    document = case.after.open()
    (span,) = document.relocate(case.before.open(), *case.before.spans())
    assert document.site(span).anchor == case.after.anchor()


def test_golden_anchors():
    """Anchors are stored in ack files, so a difference here would lapse people's acks."""
    anchors = {one.name: msgspec.to_builtins(one.file.anchor()) for one in ORIGINALS}
    found = {"algorithm": ALGORITHM, "anchors": anchors}
    golden = FOLDER / "golden.json"
    if os.environ.get("REEF_WRITE_GOLDEN"):
        golden.write_text(json.dumps(found, indent=1) + "\n")
    assert json.loads(json.dumps(found)) == json.loads(golden.read_text())
