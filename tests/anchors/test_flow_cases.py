import json
import os

import pytest

from reef_lsp.anchors.flow import changes
from tests.anchors.flow_cases import CASES, FOLDER, ORIGINALS, flow_of


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_edit(case):
    before, after = flow_of(case.before), flow_of(case.after)
    stored = [(place.label, place.digest) for place in before.watched]
    named = list(map(str, changes(stored, after)))
    assert ("holds" if before.digest == after.digest else "lapses") == case.verdict, named
    if case.verdict == "lapses":
        assert named
        assert named[0].startswith(case.first_change)


@pytest.mark.parametrize("name", ORIGINALS)
def test_no_case_passes_by_hitting_a_bound(name):
    assert not any("whole files" in note for note in flow_of(ORIGINALS[name]).unfollowed)


def test_golden():
    """Flows are a stored format. REEF_WRITE_GOLDEN=1 writes the file anew."""
    file, now = FOLDER / "golden.json", {}
    for name, text in ORIGINALS.items():
        flow = flow_of(text)
        now[name] = [flow.digest, " ".join(place.digest for place in flow.watched)]
    if os.environ.get("REEF_WRITE_GOLDEN"):
        file.write_text(json.dumps(now, indent=1) + "\n", "utf-8")
    assert now == json.loads(file.read_text("utf-8"))
