"""What a pack can say, and what it then finds."""

import pytest

from tests.rules.packs.samples import APP, NO_EVAL, PACK, places, with_pack


def test_a_match_is_a_finding(project):
    with_pack(
        project, NO_EVAL + "note: Parse it.\nurl: https://example.invalid/e\nfix: load($CODE)\n"
    )
    (finding,) = project.check(expect=1).findings
    assert (finding["sourceTool"], finding["code"]) == ("rules", "no-eval")
    assert (finding["line"], finding["column"], finding["endColumn"]) == (2, 26, 36)
    assert (finding["severity"], finding["url"]) == ("error", "https://example.invalid/e")
    assert finding["message"] == "Do not evaluate text\nParse it."
    assert finding["fixes"][0]["edits"][0]["text"] == "load(text)"


def test_the_whole_format_and_its_shorthands(project):
    with_pack(
        project,
        """
        # The first document is empty.
        ---
        id: in-function
        language: Python
        utils:
          function: {kind: function_definition}
        rule:
          pattern: $F($$$ARGS)
          inside: {matches: function, stopBy: end}
        constraints:
          F: {regex: ^(eval|exec)$}
        transform:
          LOUD: {convert: {source: $F, toCase: upperCase}}
        message: $LOUD of $$$ARGS
        ---
        rules:
          - {id: no-log, language: ts, pattern: console.log($$$), ignores: ["*.test.{ts,tsx}"]}
          - {id: only-web, language: [js, tsx], pattern: alert($A), files: [./web/**]}
          - {id: cast, language: typescript, rule: {kind: type_assertion}}
          - {id: asleep, language: py, pattern: $A, severity: off}
        ---
        - id: second
          language: kotlin
          rule: {kind: value_argument, nthChild: 2}
        """,
    )
    project.write(".reef/rules/more/go.YAML", "{id: no-panic, language: go, pattern: 'panic($A)'}")
    project.write(".reef/rules/README.md", "Not: [a pack")
    for path in ("a.ts", "a.test.ts", "web/b.tsx", "c.js"):
        project.write(path, "console.log(1, 2);\nalert(1);\n")
    project.write("d.kt", "fun main() {\n    add(1, 2)\n}\n")
    project.write("e.go", "package e\n\nfunc f() {\n\tpanic(1)\n}\n")
    project.write("top.py", "eval('1')\n")
    result = project.check(expect=1)
    assert places(result) == [
        ("no-log", "a.ts", 1),
        ("in-function", "app.py", 2),
        ("second", "d.kt", 2),
        ("no-panic", "e.go", 4),
        ("no-log", "web/b.tsx", 1),
        ("only-web", "web/b.tsx", 2),
    ]
    assert result.findings[1]["message"] == "EVAL of text"
    assert result.sources["rules"]["state"] == "fresh"


def test_patterns_that_are_parts_of_statements_are_taken(project):
    patterns = {
        "python": ["def $F($$$): $$$BODY", "def $F($$$)", "$K: $V", "from $M import $$$", "@$D"],
        "tsx": ["<img $$$ />", "class $A { $$$ }", "import { $$$ } from '$M'", "if ($A) $B"],
        "javascript": ["/\\(/.test($A)", "switch ($A) { $$$ }", "try { $$$ } catch ($E) {}"],
        "rust": ["$A.unwrap()", "match $A { $$$ }", "fn $F<'a>($$$) { $$$ }"],
        "java": ["System.out.println($$$)"],
        "php": ["eval($A)"],
    }
    rules = [
        f"id: {language}-{number}\nlanguage: {language}\npattern: |\n  {pattern}\n"
        for language, listed in patterns.items()
        for number, pattern in enumerate(listed)
    ]
    assert with_pack(project, "---\n".join(rules)).check(expect=1).findings


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encodings_and_line_ends_change_nothing(project, encoding):
    def seen():
        (finding,) = project.check(expect=1).findings
        return finding["identity"], finding["line"], finding["column"], finding["message"]

    with_pack(project)
    clean = seen()
    project.write(PACK, NO_EVAL.replace("\n", "\r\n").encode(encoding))
    project.write("app.py", APP.replace("\n", "\r\n").encode(encoding))
    assert seen() == clean
