"""A bad pack is an error with file and line, and what was found before it stands."""

import pytest

from tests.rules.packs.samples import NO_EVAL, PACK, places, with_pack

HEAD = "id: other\nlanguage: python\n"
ALIASES = "a0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12)
)
ENDLESS = """\
rule: {kind: call, matches: a}
utils:
  a: {kind: call, has: {kind: identifier, inside: {kind: call, all: [{matches: a}, {regex: x}]}}}
"""
CASES = {
    "yaml": (HEAD + "pattern: if $A: $B\n", 3, "not valid YAML"),
    "open quote": (HEAD + "pattern: 'f(\n\n\n", 3, "not valid YAML"),
    "control character": (HEAD + "pattern: \x00\n", 3, "control character"),
    "escape": (HEAD + 'pattern: "\\UFFFFFFFF"\n', 3, "not valid YAML"),
    "no mapping": ("just words\n", 1, "must be a mapping"),
    "unknown key": (HEAD + "patern: f()\n", 3, "Did you mean `pattern`?"),
    "inner key": (HEAD + "rule:\n  has:\n    kind: call\n    stopby: end\n", 6, "`stopBy`"),
    "key twice": (HEAD + "pattern: f()\npattern: g()\n", 4, "given twice"),
    "no id": ("language: python\npattern: f()\n", 1, "no `id`"),
    "no rule": (HEAD, 1, "no `rule`"),
    "language": ("id: a\nlanguage: cobol\npattern: f()\n", 2, "unknown language `cobol`"),
    "severity": (HEAD + "pattern: f()\nseverity: fatal\n", 4, "unknown severity"),
    "duplicate": ("\n" * 2 + NO_EVAL, 3, f"duplicate id `no-eval`, which the rule at {PACK}:1"),
    "newer": ("format: 2\nrules: []\nnovel: x\n", 1, "upgrade Reef"),
    "semgrep": (HEAD + "pattern: print(...)\n", 3, "Write `$$$`"),
    "open bracket": (HEAD + "rule:\n  pattern: print($A\n", 4, "does not parse as python"),
    "no code": (HEAD + "pattern: def def = =\n", 3, "bad `pattern`"),
    "two statements": (HEAD + "pattern: |\n  a\n  b\n", 3, "Multiple AST nodes"),
    "unused language": ("id: a\nlanguage: go\nrule:\n  kind: cal\n", 4, "`cal` is invalid"),
    "regex": (HEAD + "rule:\n  kind: call\n  regex: (\n", 5, "unclosed group"),
    "util": (HEAD + "rule:\n  matches: gone\n", 4, "nothing called `gone`"),
    "constraint": (HEAD + "pattern: f($A)\nconstraints: {B: {regex: x}}\n", 1, "`B`"),
    "alias in itself": (HEAD + "rule: &a {not: *a}\n", 3, "contains itself"),
    "aliases": (ALIASES, None, "aliases written out"),
    "depth": ("[" * 5000, 1, "nested too deeply"),
    "endless": (HEAD + ENDLESS, 1, "ast-grep crashed on the rule `other`, in app.py"),
}


@pytest.mark.parametrize(("content", "line", "message"), CASES.values(), ids=CASES)
def test_the_error_names_file_and_line(project, content, line, message):
    with_pack(project).write(".reef/rules/the-bad.yml", content.encode())
    said = project.reef("check", expect=2).err
    assert f".reef/rules/the-bad.yml:{f'{line}:' if line else ''}" in said
    assert message in said
    assert "panicked" not in said
    assert "backtrace" not in said


def test_earlier_findings_stand_until_the_pack_is_mended(project):
    pack = NO_EVAL + "---\n{id: no-exit, language: lua, pattern: os.exit()}\n"
    with_pack(project, pack).write("b.lua", "os.exit()\n")
    before = project.check(expect=1)
    project.write(PACK, pack + "---\nid: [")
    broken = project.check(expect=2)
    assert places(broken) == places(before) == [("no-eval", "app.py", 2), ("no-exit", "b.lua", 1)]
    assert {finding["status"] for finding in broken.findings} == {"stale"}
    assert broken.sources["rules"]["state"] == "failed"
    project.write(PACK, pack)
    assert project.check(expect=1).sources["rules"]["state"] == "fresh"


def test_a_rule_that_runs_away_is_stopped(project):
    nested = "{kind: string}"
    for _ in range(12):
        nested = f"{{kind: list, has: {{stopBy: end, all: [{nested}]}}}}"
    with_pack(project, f"{HEAD}rule: {nested}\n")
    project.write("app.py", "[" * 60 + "]" * 60)
    project.settings("detect = false\n[analyzers.rules]\ntimeout = 2\n")
    said = project.reef("check", expect=2).err
    assert f"{PACK}:1: ast-grep took too long" in said or "timed out" in said


def test_a_link_that_leaves_the_workspace_is_not_read(project):
    outside = project.folder / "outside.yml"
    outside.write_text("private: words\n")
    (with_pack(project).root / ".reef/rules/link.yml").symlink_to(outside)
    said = project.reef("check", expect=2).err
    assert "link.yml cannot be read" in said
    assert "private" not in said
