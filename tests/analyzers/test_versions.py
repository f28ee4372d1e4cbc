"""Older releases of the analyzers, which projects still pin."""

from dataclasses import replace

import pytest

from tests.analyzers.tools import TOOLS, places, statuses
from tests.support.needs import need

OLD_BIOME = '{"files": {"ignore": ["skipped"]}}'
ESLINTRC = '{"root": true, "ignorePatterns": ["skipped"], "rules": {"no-debugger": 2}}'
FLAT = TOOLS["eslint"].config


def old(program, **changes):
    return replace(TOOLS[program.rpartition("-")[0]], program=program, **changes)


ESLINT_8 = old("eslint-8.57.1", config_file=".eslintrc.json", config=ESLINTRC, clean="f();\n")
OLD = [
    old("ruff-0.1.0", config='exclude = ["skipped"]\nselect = ["F401"]\n'),
    old("mypy-1.11.2"),
    old("mypy-1.18.2"),
    old("pyright-1.1.330", config='{"exclude": ["skipped"]}'),
    old("basedpyright-1.23.1"),
    old("bandit-1.7.5"),
    old("semgrep-1.100.0"),
    old("shellcheck-0.9.0"),
    ESLINT_8,
    old("eslint-9.17.0"),
    old("tsc-4.2.4"),
    old("biome-1.9.4", config=OLD_BIOME),
    old("biome-2.1.4"),
    old("biome-2.4.4"),
    old("oxlint-0.15.3", ignore_file=(".eslintignore", "skipped\n")),
    old("oxlint-1.10.0"),
]


def each(*tools):
    return pytest.mark.parametrize("tool", tools, ids=lambda tool: tool.program or tool.name)


@each(*OLD)
def test_it_finds_leaves_out_and_names_a_syntax_error(project, tool):
    tool.set_up(project)
    (project.folder / "config").mkdir()  # an older semgrep insists on it
    project.write(tool.file("b"), tool.clean)
    if tool.name != "shellcheck":
        project.write(tool.file("skipped/x"), tool.flawed)

    result = project.check(expect=1)
    assert places(result.findings) == [(tool.file("a"), tool.code)]
    assert result.sources[tool.name]["version"] == tool.program.rpartition("-")[2]
    assert result.findings[0]["line"] == 1

    project.write(tool.file("a"), tool.broken)
    findings = project.check().findings
    assert {f["subjectId"] for f in findings if "unchecked" in f["tags"]} == {tool.file("a")}
    assert statuses(project, tool.code) == {tool.file("a"): "stale"}


def test_a_version_that_is_too_old_is_told_which_is_needed(project):
    old("mypy-1.10.1").set_up(project)

    assert "version 1.10.1, and Reef needs 1.11 or later" in project.reef("check", expect=2).err


@each(old("mypy-1.11.2"), old("mypy-1.18.2"), TOOLS["mypy"])
def test_an_unused_section_is_no_failure(project, tool):
    tool.set_up(project)
    project.write("a.py", tool.clean)
    project.write("mypy.ini", "[mypy]\nwarn_unused_configs = true\n[mypy-gone]\nignore_errors = 1")

    project.check(expect=0)


@each(old("biome-1.9.4"), old("biome-2.1.4"), old("biome-2.3.11"), old("biome-2.4.4"))
def test_an_older_biome_has_right_columns_and_offers_no_fix(project, tool):
    tool.choose(project)
    project.write("biome.json", "{}")
    project.write("a.js", '\ufefff("é😀");\r\nf("é😀"); let x = 1; f(x);\r\n'.encode())

    [finding] = project.check(expect=1).findings

    assert [finding[key] for key in ("line", "column", "endColumn")] == [2, 10, 13]
    assert finding["url"] == "https://biomejs.dev/linter/rules/use-const"
    assert not finding.get("fixes")


def test_an_eslintrc_lints_only_javascript_and_its_overrides(project):
    ESLINT_8.set_up(project)
    project.edit(".eslintrc.json", "{", '{"overrides": [{"files": ["*.jsx"]}], ')
    for name in ("b.jsx", "c.mjs"):
        project.write(name, "debugger;\n")
    project.write("d.ts", "const x: number = 1;\n")
    project.write("package.json", '{"name": "x"}')

    assert [f["subjectId"] for f in project.check(expect=1).findings] == ["a.js", "b.jsx"]


def test_the_roots_eslintignore_holds_under_a_nested_configuration(project):
    ESLINT_8.set_up(project)
    project.write(".eslintignore", "dist/\n")
    for folder in ("web", "skipped"):
        project.write(f"{folder}/.eslintrc.json", '{"root": true, "rules": {"no-debugger": 2}}')
        project.write(f"{folder}/a.js", "debugger;\n")
    project.write("web/dist/a.js", "debugger;\n")

    assert [f["subjectId"] for f in project.check(expect=1).findings] == ["a.js", "web/a.js"]


@each(old("eslint-9.17.0"), TOOLS["eslint"])
def test_a_folder_that_the_root_ignores_stays_ignored(project, tool):
    tool.set_up(project)
    project.write("skipped/broken/eslint.config.mjs", 'import "absent";\n')
    for folder in ("web", "skipped", "skipped/broken/src"):
        project.write(f"{folder}/a.js", "debugger;\n")
    for folder in ("web", "skipped"):
        project.write(f"{folder}/eslint.config.mjs", FLAT)

    assert [f["subjectId"] for f in project.check(expect=1).findings] == ["a.js", "web/a.js"]


def test_a_root_that_ignores_an_ending_does_not_silence_a_package(project):
    TOOLS["eslint"].choose(project)
    project.write("eslint.config.mjs", 'export default [{ignores: ["**/*.js"]}];\n')
    project.write("web/eslint.config.mjs", FLAT)
    project.write("web/a.js", "debugger;\n")

    assert places(project.check(expect=1).findings) == [("web/a.js", "no-debugger")]


def test_a_bulk_suppression_that_is_no_longer_needed_is_no_failure(project):
    TOOLS["eslint"].set_up(project)
    project.run(need("eslint"), "--suppress-all", ".")
    project.check(expect=0)

    project.write("a.js", "f();\n")
    project.check(expect=0)
    project.write("c.js", "debugger;\n")

    assert places(project.check(expect=1).findings) == [("c.js", "no-debugger")]


@each(old("oxlint-1.10.0"), TOOLS["oxlint"])
def test_oxlint_leaves_out_what_it_would_in_a_run_on_the_folder(project, tool):
    tool.set_up(project)
    project.write(".oxlintrc.json", '{"extends": ["./base.json"], "ignorePatterns": ["skipped"]}')
    project.write("base.json", "{}")
    project.write(".eslintignore", "old/\n")
    for name in ("old/a.js", "skipped/a.js", "a.min.js", "b.ts"):
        project.write(name, tool.flawed)
    project.write("c.vue", f"<script>\n{tool.flawed}</script>\n")
    project.write("d.astro", f"---\n{tool.flawed}---\n")

    found = [finding["subjectId"] for finding in project.check(expect=1).findings]

    assert found == ["a.js", "b.ts", "c.vue", "d.astro"]
