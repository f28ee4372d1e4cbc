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


PYRIGHT = """
a: int = ""  # pyright: ignore[reportAssignmentType]  # a placeholder
b: int = ""  # pyright: ignore
c: int = 1  # pyright: ignore
"""
TSC = """
// @ts-expect-error a placeholder
export const a: number = "";
// @ts-ignore
export const b: number = "";
// @ts-ignore
export const c: number = 1;
"""
BIOME = """
// biome-ignore lint/suspicious/noDebugger: for the demo
debugger;
export function f() {
	// biome-ignore lint/suspicious: TODO
	debugger;
}
// biome-ignore format: a table
f( 1 );
"""
OXLINT = """
debugger; // oxlint-disable-line no-debugger -- for the demo
export function f() {
  // eslint-disable-next-line no-debugger
  debugger;
}
// oxlint-disable-next-line no-debugger
f();
"""
SHELL = """
#!/bin/sh
echo start
# The words are meant to be split.
# shellcheck disable=SC2086
echo $1
# shellcheck disable=2086
ls $2
# shellcheck disable=SC2086
echo end
"""
STANDARD = '{"typeCheckingMode": "standard"}'


@pytest.mark.parametrize(
    ("tool", "files", "last"),
    [
        ("pyright", {"a.py": PYRIGHT}, "dead"),
        ("basedpyright", {"a.py": PYRIGHT, "pyrightconfig.json": STANDARD}, "dead"),
        ("tsc", {"a.ts": TSC, "tsconfig.json": "{}"}, "dead"),
        ("biome", {"a.js": BIOME, "biome.json": "{}"}, "unchecked"),
        ("oxlint", {"a.js": OXLINT}, "dead"),
        ("shellcheck", {"a.sh": SHELL}, "dead"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_analyzers_with_no_option_to_ignore_comments(project, adopt, tool, files, last):
    need(tool)
    project.settings(f"detect = false\n[analyzers.{tool}]\n")
    for path, content in files.items():
        project.write(path, content)
    rows = adopt().values()
    assert [row["becomes"] or row["state"] for row in rows] == ["ack", "baseline", last]
    assert [ack["state"] for ack in project.acks()] == ["unchecked"]
    rows = adopt("--remove-comments", "--even-fixable").values()
    assert [row["removed"] for row in rows] == [True, True, last == "dead"]
    held = project.findings(status="suppressed")
    assert [finding["ack"]["kind"] for finding in held] == ["review", "baseline"]


@pytest.mark.parametrize(
    ("tool", "record", "files"),
    [
        (
            "eslint",
            ["--suppress-all"],
            {
                "a.js": "debugger;\nf(() => { debugger; }); // eslint-disable-line -- for a demo\n",
                "eslint.config.mjs": FLAT,
            },
        ),
        (
            "basedpyright",
            ["--writebaseline"],
            {
                "a.py": 'a: int = ""\nb: str = 1  # pyright: ignore  # for a demo\n',
                "pyrightconfig.json": STANDARD,
            },
        ),
    ],
    ids=["eslint", "basedpyright"],
)
def test_an_analyzers_own_baseline(project, tool, record, files):
    project.settings(f"detect = false\n[analyzers.{tool}]\n")
    for path, content in files.items():
        project.write(path, content)
    project.run(need(tool), *record)
    done = project.reef("adopt", "--format=json", expect=0).json
    assert (done["acks"], done["baselined"], done["baselines"][0]["hides"]) == (1, 1, 1)
    project.reef("baseline", "--prune", expect=0)
    done = project.reef("adopt", "--format=json", "--remove-comments", expect=0).json
    assert (done["baselined"], done["baselines"][0]["emptied"]) == (0, True)
    held = project.findings(status="suppressed")
    assert [finding["ack"]["kind"] for finding in held] == ["baseline", "review"]


PYLINT = """
# pylint: disable=eval-used  # for the module
def f(a, b, c):
    # pylint: disable=eval-used,too-many-arguments  # for the function
    eval(a + b + c)
eval("1")
exec("1")  # pylint: disable=exec-used  # for the line
print(1)  # pylint: disable=exec-used
"""


def test_a_comment_reaches_to_the_end_of_its_block(project, adopt):
    need("pylint")
    project.settings("detect = false\n[analyzers.pylint]\n")
    project.write(".pylintrc", "[main]\ndisable = C\nmax-args = 2\n")
    project.write("a.py", PYLINT)

    rows = adopt("--dry-run").values()

    assert [(row["state"], len(row["hides"])) for row in rows] == [
        ("adopted", 1),
        ("adopted", 2),
        ("adopted", 1),
        ("dead", 0),
    ]
