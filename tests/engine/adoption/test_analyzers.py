"""`reef adopt`, with the other analyzers that can see past their comments."""

import pytest

from tests.support.needs import need

MYPY = """
import sys
a: int = ""  # type: ignore[assignment]  # a placeholder
b: int = ""  # type: ignore
c: int = 1  # type: ignore
if sys.platform == "plan9":
    d: int = ""  # type: ignore
"""
BANDIT = """
eval("a")  # nosec B307 a constant
exec(
    "b"
)  # nosec
c = 1  # nosec
"""
ESLINT = """
debugger; // eslint-disable-line no-debugger -- for the demo
/* eslint-disable no-debugger */
function f() { debugger; }
/* eslint-enable no-debugger */
// eslint-disable-next-line no-debugger
f();
"""
SEMGREP = """
eval("a")  # nosemgrep: no-eval a constant
# nosemgrep
eval("b")
c = 1  # nosemgrep: no-eval
d = 1  # nosemgrep: from.the.registry
"""
RULE = """
rules:
  - {id: no-eval, pattern: eval(...), message: No eval, languages: [python], severity: ERROR}
"""
FLAT = 'export default [{ rules: { "no-debugger": "error" } }];'


@pytest.mark.parametrize(
    ("tool", "files", "unchecked"),
    [
        ("mypy", {"a.py": MYPY}, 1),
        ("bandit", {"a.py": BANDIT}, 0),
        ("eslint", {"a.js": ESLINT, "eslint.config.mjs": FLAT}, 0),
        ("semgrep", {"a.py": SEMGREP, ".semgrep.yml": RULE}, 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_ack_an_entry_and_a_dead_comment(project, adopt, tool, files, unchecked):
    need(tool)
    project.settings(f"detect = false\n[analyzers.{tool}]\n")
    for path, content in files.items():
        project.write(path, content)
    before = [finding["code"] for finding in project.check().findings]
    rows = adopt("--remove-comments").values()
    assert [r["state"] for r in rows] == ["adopted", "adopted", "dead"] + ["unchecked"] * unchecked
    # ESLint reports a dead comment itself, and that finding has to stay.
    assert [r["removed"] for r in rows] == [True, True, not before] + [False] * unchecked
    assert [finding["code"] for finding in project.check().findings] == before
    held = project.findings(status="suppressed")
    assert [finding["ack"]["kind"] for finding in held] == ["review", "baseline"]
