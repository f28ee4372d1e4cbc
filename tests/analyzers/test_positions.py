"""Each analyzer counts columns in its own way, and Reef gives code points for all of them."""

import json
import re
import shutil
from pathlib import Path

from tests.analyzers.tools import each

FIXTURES = Path(__file__).parents[2] / "fixtures/positions"


@each()
def test_positions_are_exact(project, tool):
    fixture = FIXTURES / {"pyright": "basedpyright"}.get(tool.name, tool.name)
    shutil.copytree(fixture, project.root, dirs_exist_ok=True)
    tool.choose(project)
    expected = json.loads((fixture / "expected.json").read_text(encoding="utf-8"))

    findings = project.check(expect=1).findings

    assert sorted((f["subjectId"], f["code"], f["line"], f["column"]) for f in findings) == sorted(
        (e["path"], e["code"], e["line"], e["column"]) for e in expected
    )
    for finding in findings:
        lines = re.split(r"\r?\n", project.read(finding["subjectId"]).removeprefix("\ufeff"))
        flagged = lines[finding["line"] - 1][finding["column"] - 1 : finding["endColumn"] - 1]
        assert finding["endLine"] == finding["line"]
        assert flagged in {"missing", 'eval("1 + 1")', "repr(1)", "$1", "debugger;"}
