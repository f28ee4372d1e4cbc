"""Where the project's own command passes, Reef does. Where it did not look, Reef says so."""

import sys

import pytest

from tests.analyzers.tools import TOOLS, each, only, places, statuses
from tests.analyzers.wrapper import Wrapper
from tests.support.project import Project


def detail(project, name, **options):
    return project.check(expect=2, **options).sources[name]["detail"]


def test_a_flow_file_is_checked_only_if_oxlint_can_parse_it(project):
    tool = TOOLS["oxlint"]
    tool.set_up(project)
    project.write("plain.js", "// @flow\nexport const a = 1;\n")
    project.check(expect=1)

    project.write("a.js", "// @flow\ndebugger;\nexport function f(x: ?string) { return x; }\n")

    assert "plain.js" not in (said := detail(project, "oxlint"))
    assert "a.js" in said
    assert statuses(project, tool.code) == {"a.js": "stale"}


@pytest.mark.parametrize(
    ("config", "comment", "keys", "variables"),
    [
        ("disable=SC1009,SC1072,SC1073\n", "", {}, {}),
        ("disable=SC1000-SC1999\n", "", {}, {}),
        ("", "# shellcheck disable=SC1009,SC1072,SC1073\n", {}, {}),
        ("", "", {"args": ["--include=SC2086"]}, {}),
        ("", "", {}, {"SHELLCHECK_OPTS": "-e 1009,1072,1073"}),
    ],
)
def test_a_broken_script_is_not_clean_with_parse_errors_off(
    project, config, comment, keys, variables
):
    TOOLS["shellcheck"].choose(project, **keys)
    project.env |= variables
    project.write(".shellcheckrc", config)
    project.write("fine.sh", f"#!/bin/sh\n{comment}echo fine\n")
    project.write("a.sh", f"#!/bin/sh\n{comment}rm $1\n")
    project.check(expect=1)

    project.write("a.sh", f'#!/bin/sh\n{comment}rm $1\necho "open\n')

    assert "fine.sh" not in (said := detail(project, "shellcheck"))
    assert "a.sh" in said
    assert statuses(project, "SC2086") == {"a.sh": "stale"}


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("ruff", "lint.select = []\n"),
        ("semgrep", "rules: []\n"),
        ("oxlint", '{"categories": {"correctness": "off"}}'),
        ("biome", '{"linter": {"rules": {"recommended": false}}}'),
        ("bandit", "[bandit]\ntests = B999\n"),
    ],
)
def test_a_source_without_rules_fails(project, name, config):
    tool = TOOLS[name]
    tool.set_up(project)
    project.check(expect=1)

    project.write(tool.config_file, config)

    assert "no rules" in detail(project, name).lower().replace("no tests", "no rules")
    assert statuses(project, tool.code) == {tool.file("a"): "stale"}


@pytest.mark.parametrize("emptied", ["", "# nothing yet\n", "rules: []\n"])
def test_an_emptied_pack_fails(project, emptied):
    project.settings("detect = false\n")
    project.write(".reef/rules/p.yml", emptied)
    project.write("a.py", "eval('1')\n")

    assert ".reef/rules/p.yml has no rules" in detail(project, "rules")


def test_semgrep_passes_over_a_large_file_that_no_rule_is_for(project):
    tool = TOOLS["semgrep"]
    tool.set_up(project)
    project.write("package-lock.json", '{"a": "' + "x" * 1_100_000 + '"}')

    assert places(project.check(expect=1).findings) == [("a.py", tool.code)]


def test_a_folders_name_is_no_complaint_of_pyrights(tmp_path):
    project = Project(tmp_path / "invalid config")
    TOOLS["pyright"].choose(project)
    project.write("pyproject.toml", '[tool.pyright]\nvenvPath = "."\nvenv = ".venv"\n')
    project.write("a.py", "x = 1\n")

    project.check(expect=0)


@pytest.mark.parametrize(
    "files",
    ["", "files = .", "files = a.py, tests", "files = a.py, other", "files = *.py, */data/**/*.py"],
)
def test_exclude_keeps_mypy_out_of_a_folder(project, files):
    tool = TOOLS["mypy"]
    tool.set_up(project)
    project.write("mypy.ini", f"[mypy]\nexclude = skipped/\n{files}\n")
    project.edit(".reef/config.toml", "detect", 'exclude = ["tests/data/", "other/**"]\ndetect')
    for name in ("tests/__init__", "tests/data/one-1.0/setup", "tests/data/two-2.0/setup"):
        project.write(f"{name}.py", "")
    project.write("other/b.py", tool.broken)
    project.write("tests/data/broken.py", tool.broken)
    project.write("tests/skipped/x.py", tool.broken)

    assert places(project.check(expect=1).findings) == [("a.py", tool.code)]


@each("tsc", "tsc5", "pyright")
def test_a_broken_file_in_an_excluded_folder_stops_no_type_checker(project, tool):
    tool.set_up(project)
    project.edit(".reef/config.toml", "detect", 'exclude = ["data/"]\ndetect')
    project.write(tool.file("data/broken"), tool.broken)
    project.write("data/globals.d.ts", "declare const made: number;\n")
    project.write("b.ts", "export const n: number = made;\n")

    assert places(project.check(expect=1).findings) == [(tool.file("a"), tool.code)]


def test_equal_results_are_one_finding(project):
    project.write("a.txt", "x\n")
    project.script("lint", "print('a.txt:1: twice\\na.txt:1: twice\\na.txt:1: other')")
    pattern = r"(?P<path>.+?):(?P<line>\d+): (?P<message>.+)"
    only(project, "own", command=["./lint"], format="lines", pattern=pattern)

    assert sorted(f["message"] for f in project.check(expect=1).findings) == ["other", "twice"]


@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX"])
def test_ruff_comes_from_the_activated_environment(project, variable):
    tool = TOOLS["ruff"]
    tool.configure(project)
    project.write("a.py", tool.flawed)
    project.write(".gitignore", ".venv\n")
    idle, active = (Wrapper(project, tool, f"{env}/bin/ruff") for env in (".venv", "../env"))
    project.env[variable] = str(project.folder / "env")

    project.check(expect=1)

    assert active.calls()
    assert not idle.calls()


@each("mypy", "pyright")
def test_a_type_checker_sees_the_activated_environment(project, tool):
    only(project, tool.name)
    tool.configure(project)
    project.run(sys.executable, "-m", "venv", "--without-pip", "../env")
    packages = next(project.folder.glob("env/lib/*/site-packages"))
    project.write(packages / "library/__init__.py", "")
    project.write(packages / "library/py.typed", "")
    project.write("a.py", "import library\n")
    project.check(expect=1)

    project.check(expect=0, env={"VIRTUAL_ENV": str(project.folder / "env")})


def test_mypy_checks_syntax_that_is_newer_than_its_own_python(project):
    tool = TOOLS["mypy"]
    tool.set_up(project)
    project.write("mypy.ini", "[mypy]\npython_version = 3.14\n")
    project.write("b.py", "type Pair[T = int] = tuple[T, T]\ntext = t'{Pair}'\n")

    assert places(project.check(expect=1).findings) == [("a.py", tool.code)]


@each("semgrep", "shellcheck")
def test_a_file_in_utf16_is_not_taken_as_clean(project, tool):
    tool.set_up(project)
    project.write(tool.file("wide"), tool.flawed.encode("utf-16"))

    assert tool.file("wide") in detail(project, tool.name)


def test_a_folder_with_all_of_shellchecks_rules_off_is_not_checked(project):
    tool = TOOLS["shellcheck"]
    tool.set_up(project)
    project.write("vendor/.shellcheckrc", "disable=all\n")
    project.write("vendor/b.sh", tool.broken)
    assert places(project.check(expect=1).findings) == [("a.sh", tool.code)]

    project.write(".shellcheckrc", "disable=all\n")

    project.check(expect=2)


def test_ruffs_args_may_repeat_what_reef_passes(project):
    only(project, "ruff", args=["--no-cache", "--force-exclude", "--ignore-noqa", "--select=F401"])
    project.write("a.py", "import os  # noqa\n")

    assert places(project.check(expect=1).findings) == [("a.py", "F401")]
