"""Detection, executables and monorepos."""

import os
import sys

import pytest

from tests.analyzers.tools import TOOLS, each, only, places, statuses
from tests.analyzers.wrapper import Wrapper
from tests.support.needs import need


def sources(project, **options):
    return project.reef("status", "--format=json", expect=0, **options).sources


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("pyproject.toml", "[tool.mypy]\n", "mypy"),
        ("pyproject.toml", b"\xef\xbb\xbf[[ tool . mypy.overrides ]]\r\n", "mypy"),
        ("svc/setup.cfg", "[mypy]\n", "mypy"),
        ("pyproject.toml", "[tool.basedpyright]\n", "basedpyright"),
        ("pyproject.toml", "[tool.bandit]\n", "bandit"),
        (".semgrep/a.yml", "rules: []\n", "semgrep"),
        ("svc/.semgrep/deep/a.yml", "rules: []\n", "semgrep"),
        (".shellcheckrc", "", "shellcheck"),
        ("web/eslint.config.ts", "", "eslint"),
        ("package.json", '{"eslintConfig": {}}', "eslint"),
        ("tsconfig.json", "{}", "tsc"),
        ("biome.jsonc", "{}", "biome"),
        (".oxlintrc.json", "{}", "oxlint"),
        ("pyproject.toml", '# [tool.mypy]\n[tool.mypy-baseline]\ndeps = ["mypy"]\n', None),
        (".github/workflows/semgrep.yml", "", None),
        ("package.json", "{}", None),
    ],
)
def test_an_analyzer_is_detected_from_its_configuration(project, path, content, expected):
    project.write(path, content)

    found = sources(project)

    assert list(found) == ([expected] if expected else [])
    assert not expected or f"found {path.partition('.semgrep/')[0]}" in found[expected]["detail"]


def test_pyright_and_its_fork_are_told_apart_by_what_is_installed(project):
    need("pyright")
    project.write("pyrightconfig.json", "{}")
    assert list(sources(project)) == ["pyright"]

    project.settings("[analyzers.basedpyright]\n")
    assert list(sources(project)) == ["basedpyright"]

    project.settings("")
    project.script(".venv/bin/basedpyright", "")
    assert list(sources(project)) == ["basedpyright"]


def test_a_detected_analyzer_that_is_not_installed_fails_the_check(project):
    project.write("biome.json", "{}")
    project.write("a.js", "debugger;\n")
    bare = project.folder / "bare"
    bare.mkdir()
    (bare / "git").symlink_to(need("git"))

    result = project.reef("check", env={"PATH": str(bare)}, expect=2)

    assert "`biome` was not found" in result.err
    assert "`enabled = false` under [analyzers.biome]" in result.err


@each(but=["tsc5", "basedpyright"])
def test_each_package_runs_in_its_folder_with_its_own_executable(project, tool):
    only(project, tool.name)
    project.write(".gitignore", ".venv\nnode_modules\n")
    scripts = ".venv/bin" if tool.suffix == ".py" else "node_modules/.bin"
    outer = Wrapper(project, tool, f"{scripts}/{tool.name}")
    inner = Wrapper(project, tool, f"svc/{scripts}/{tool.name}")
    project.write(tool.config_file, tool.lenient)
    tool.configure(project, "svc")
    if tool.name == "biome":
        project.edit("svc/biome.json", "{", '{"root": false, ')
    for folder in (".", "svc"):
        project.write(f"{folder}/{tool.file('a')}", tool.flawed)

    assert places(project.check(expect=1).findings) == [(f"svc/{tool.file('a')}", tool.code)]
    assert {call["cwd"] for call in outer.calls()} == {str(project.root)}
    assert {call["cwd"] for call in inner.calls()} == {str(project.root / "svc")}


@each("oxlint", "tsc")
def test_one_package_can_fail_while_another_is_checked(project, tool):
    tool.choose(project)
    for folder in ("good", "bad"):
        tool.configure(project, folder)
        project.write(tool.file(f"{folder}/a"), tool.flawed)
    project.check(expect=1)

    project.write(f"bad/{tool.config_file}", tool.invalid)
    for folder in ("good", "bad"):
        project.write(tool.file(f"{folder}/a"), tool.clean)

    assert "in bad/" in project.check(expect=2).sources[tool.name]["detail"]
    assert statuses(project, tool.code) == {
        tool.file("good/a"): "resolved",
        tool.file("bad/a"): "stale",
    }


def test_an_error_in_a_file_that_packages_import_is_reported_once(project):
    tool = TOOLS["tsc"]
    tool.choose(project)
    project.write("shared/s.ts", tool.flawed)
    for folder in ("one", "two"):
        tool.configure(project, folder)
        project.write(f"{folder}/a.ts", 'export {f} from "../shared/s";\n')

    assert places(project.check(expect=1).findings) == [("shared/s.ts", tool.code)]


@each("tsc", "tsc5")
def test_the_projects_that_a_tsconfig_refers_to_are_checked(project, tool):
    tool.set_up(project)
    project.write("tsconfig.app.json", tool.config)
    project.write("tsconfig.json", '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}')

    assert places(project.check(expect=1).findings) == [("a.ts", tool.code)]


@each("mypy", "pyright")
def test_a_type_checker_sees_the_projects_environment(project, tool):
    tool.set_up(project)
    project.write(".gitignore", ".venv\n")
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    packages = os.path.relpath(next(project.root.glob(".venv/lib/*/site-packages")), project.root)
    project.write("a.py", "import library\n")
    project.check(expect=1)

    project.write(f"{packages}/library/__init__.py", "")
    project.write(f"{packages}/library/py.typed", "")

    assert project.check(expect=0).findings == []


def test_mypy_keeps_to_the_files_that_its_configuration_names(project):
    tool = TOOLS["mypy"]
    tool.set_up(project)
    project.write("mypy.ini", "[mypy]\nfiles = src\n")
    project.write("src/b.py", tool.flawed)

    assert places(project.check(expect=1).findings) == [("src/b.py", tool.code)]


def test_mypy_is_not_stopped_by_a_copy_in_an_ignored_folder(project):
    tool = TOOLS["mypy"]
    tool.set_up(project)
    project.write(".gitignore", "build/\n")
    project.write("build/a.py", tool.flawed)

    assert places(project.check(expect=1).findings) == [("a.py", tool.code)]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("pyproject.toml", '[tool.bandit]\nskips = ["B101"]\n'),
        ("bandit.yaml", "skips: [B101]\n"),
        (".bandit", "skips: [B101]\n"),
        ("setup.cfg", "[bandit]\nskips = B101\n"),
    ],
)
def test_bandit_is_given_the_configuration_that_was_found(project, path, content):
    TOOLS["bandit"].choose(project)
    project.write(path, content)
    project.write("a.py", "assert eval(input())\n")

    assert places(project.check(expect=1).findings) == [("a.py", "B307")]


def test_bandit_keeps_to_the_targets_of_its_ini_file(project):
    tool = TOOLS["bandit"]
    tool.set_up(project)
    project.write(".bandit", "[bandit]\nrecursive = true\ntargets = src\n")
    project.write("src/b.py", tool.flawed)

    assert places(project.check(expect=1).findings) == [("src/b.py", tool.code)]


def test_shellcheck_knows_a_script_by_its_first_line(project):
    TOOLS["shellcheck"].choose(project)
    project.write("bin/deploy", "#!/usr/bin/env bash\necho $1\n")
    project.write("bin/other", "#!/usr/bin/env fish\necho $1\n")

    assert places(project.check(expect=1).findings) == [("bin/deploy", "SC2086")]


def test_a_script_that_mypys_configuration_names_is_not_lost(project):
    tool = TOOLS["mypy"]
    tool.set_up(project)
    project.write("mypy.ini", "[mypy]\nfiles = bin/deploy, a.py\n")
    project.write("a.py", tool.clean)
    project.write("bin/deploy", tool.clean)
    project.check(expect=0)

    project.write("bin/deploy", tool.flawed)

    [finding] = project.check(expect=1).findings
    assert finding["message"].startswith("bin/deploy:1: ")


def test_an_error_in_an_installed_library_is_external(project):
    tool = TOOLS["tsc"]
    tool.set_up(project)
    project.edit("tsconfig.json", '"skipLibCheck": true', '"skipLibCheck": false')
    project.write(".gitignore", "node_modules\n")
    project.write("node_modules/lib/index.d.ts", "export const x: Missing;\n")
    project.write("a.ts", 'export {x} from "lib";\n')

    [finding] = project.check(expect=1).findings

    assert (finding["subjectKind"], finding["code"]) == ("external", "TS2304")


@each("ruff", "mypy", "bandit", "shellcheck", "eslint", "tsc", "biome", "oxlint")
def test_a_link_to_a_file_does_not_fail_the_check(project, tool):
    tool.set_up(project)
    project.check(expect=1)
    long_name = tool.file("folder/" * 20 + "long_name_" * 10)
    project.write(long_name, tool.flawed)

    (project.root / tool.file("link")).symlink_to(tool.file("a"))

    flagged = {f["subjectId"] for f in project.check(expect=1).findings}
    assert flagged - {tool.file("link")} == {tool.file("a"), long_name}
