"""What makes a result stale, what is run again, and what a run leaves behind."""

import os
import sys

import msgspec
import pytest

from reef_lsp.model.run import ANALYZED, FileOutcome
from tests.analyzers.tools import TOOLS, each, only, places, state, statuses
from tests.analyzers.wrapper import Wrapper
from tests.support.needs import need, posix_only


def contents(project):
    files = (f for f in project.root.rglob("*") if ".git" not in f.relative_to(project.root).parts)
    return {file: file.is_file() and file.read_bytes() for file in files}


@each(but=["tsc5", "basedpyright"])
def test_a_result_lasts_as_long_as_its_inputs(project, tool):
    wrapper = Wrapper(project, tool)
    tool.set_up(project, executable=wrapper.path)
    awkward = [tool.file(stem) for stem in ("-dash", "@at", "[id]", "sub dir/é{x,y}*")]
    for name in awkward:
        project.write(name, tool.flawed)
    if tool.name != "shellcheck":  # which cannot leave files out
        project.write(tool.file("skipped/x"), tool.flawed)
    project.write(".eslintcache", "{}")
    project.write("README.md", "")
    before = contents(project)

    found = project.check(expect=1).findings
    assert places(found) == sorted((name, tool.code) for name in [tool.file("a"), *awkward])
    assert contents(project) == before

    wrapper.calls()
    project.write("README.md", "no input of any analyzer\n")
    assert statuses(project, tool.code)[tool.file("a")] == "open"
    project.write(awkward[2], tool.clean)
    assert state(project, tool.name) == "stale"
    assert wrapper.calls() == []
    assert len(project.check(expect=1).findings) == len(awkward)
    assert statuses(project, tool.code)[awkward[2]] == "resolved"

    project.write(tool.config_file, tool.lenient)
    assert state(project, tool.name) == "stale"
    tool.configure(project)
    assert state(project, tool.name) == "fresh"
    wrapper.upgrade()
    assert state(project, tool.name) == "stale"

    project.write(tool.config_file, tool.lenient)
    assert project.check(expect=0).findings == []


@pytest.mark.parametrize(
    ("name", "user", "library", "before", "after"),
    [
        ("mypy", "from lib import v\nn: int = v\n", "lib.py", "v = 111\n", "v = 'a'\n"),
        ("pyright", "from lib import v\nn: int = v\n", "lib.py", "v = 111\n", "v = 'a'\n"),
        (
            "tsc",
            'import {v} from "./lib";\nexport const n: number = v;\n',
            "lib.ts",
            "export const v = 111;\n",
            "export const v = 'a';\n",
        ),
        ("shellcheck", '. ./lib.sh\necho "$v"\n', "lib.sh", "export v=1\n", "export w=1\n"),
    ],
)
@pytest.mark.parametrize("ignored", [False, True], ids=["tracked", "generated"])
def test_a_change_to_an_imported_file_is_seen(project, name, user, library, before, after, ignored):
    tool = TOOLS[name]
    tool.set_up(project)
    project.write(tool.file("a"), user)
    project.write(".gitignore", library if ignored else "")
    stat = project.write(library, before).stat()
    project.check(expect=0)

    # The same size and time, which mypy's cache takes for the same file.
    os.utime(project.write(library, after), ns=(stat.st_atime_ns, stat.st_mtime_ns))

    assert state(project, name) == "stale"
    assert [f["subjectId"] for f in project.check(expect=1).findings] == [tool.file("a")]


@pytest.mark.parametrize(
    ("name", "config", "other", "content"),
    [
        ("ruff", 'extend = "conf/base.toml"', "conf/base.toml", "line-length = 80\n"),
        (
            "eslint",
            'import base from "./conf/base.mjs";\nexport default base;\n',
            "conf/base.mjs",
            "export default [{}];\n",
        ),
        ("oxlint", '{"extends": ["./conf/base.json"]}', "conf/base.json", "{}"),
        ("biome", '{"extends": ["./conf/base.json"]}', "conf/base.json", "{}"),
        ("bandit", "[bandit]\nconfigfile = conf/b.yaml\n", "conf/b.yaml", "skips: [B101]\n"),
    ],
)
def test_a_configuration_that_another_includes_is_an_input(project, name, config, other, content):
    tool = TOOLS[name]
    tool.set_up(project)
    project.write(tool.config_file, config)
    project.write(other, content)
    assert project.check().sources[name]["state"] == "fresh"
    project.write(".gitignore", "conf/\n")  # so that it is not stale for being a source itself
    assert project.check().sources[name]["state"] == "fresh"

    project.write(other, content + "\n")

    assert state(project, name) == "stale"


def test_a_configuration_shared_as_a_workspace_package_is_an_input(project):
    TOOLS["eslint"].set_up(project)
    project.write(".gitignore", "node_modules\n")
    project.write("shared/package.json", '{"name": "house", "type": "module", "main": "i.js"}')
    project.write("shared/i.js", "export default [{}];\n")
    (project.root / "node_modules").mkdir()
    (project.root / "node_modules/house").symlink_to("../shared")
    project.write("eslint.config.mjs", 'import house from "house";\nexport default house;\n')
    project.check(expect=0)

    project.write("shared/i.js", TOOLS["eslint"].config)

    assert places(project.check(expect=1).findings) == [("a.js", "no-debugger")]


def test_a_newly_installed_plugin_makes_results_stale(project):
    TOOLS["eslint"].set_up(project)
    project.write(".gitignore", "node_modules\n")
    project.check(expect=1)

    project.write("node_modules/eslint-plugin-x/index.js", "")

    assert state(project, "eslint") == "stale"


def test_rules_that_look_into_other_files_make_every_file_an_input(project):
    TOOLS["oxlint"].set_up(project)
    project.write(
        ".oxlintrc.json", '{"plugins": ["import"], "rules": {"import/no-cycle": "error"}}'
    )
    project.write("a.js", 'import "./b.js";\nexport const a = 1;\n')
    project.write("b.js", "export const b = 1;\n")
    project.check(expect=0)

    project.write("b.js", 'import "./a.js";\nexport const b = 1;\n')

    assert {f["subjectId"] for f in project.check(expect=1).findings} == {"a.js", "b.js"}


def test_rules_in_a_named_folder_are_inputs(project):
    tool = TOOLS["semgrep"]
    tool.choose(project, args=["--config", "rules"])
    project.write("rules/python/a.yml", tool.config)
    project.write("a.py", tool.flawed)
    assert places(project.check(expect=1).findings) == [("a.py", "no-repr")]

    project.write("rules/python/a.yml", tool.lenient)

    assert statuses(project, "no-repr") == {"a.py": "stale"}


def test_the_settings_can_name_further_inputs(project):
    only(project, "ruff", inputs=["policy/*.md"])
    project.write("a.py", "print(1)\n")
    project.write("policy/names.md", "")
    project.check(expect=0)

    project.write("policy/names.md", "x\n")

    assert state(project, "ruff") == "stale"


@pytest.mark.parametrize(
    ("path", "content", "per_file", "across_files"),
    [
        ("b.py", "x = 2\n", "open", "stale"),
        ("README.md", "Other words\n", "open", "open"),
        ("logo.png", "other bytes", "open", "open"),
        ("ignored/server.log", "a line\n", "open", "open"),
        ("ignored/made.py", "x = 2\n", "open", "stale"),
        ("ignored/new.py", "", "stale", "stale"),
        ("ignored/base.cfg", "x\n", "stale", "stale"),
        ("names.txt", "x\n", "stale", "stale"),
        ("new.md", "", "stale", "stale"),
        ("b.py", None, "stale", "stale"),
    ],
)
def test_what_makes_another_files_result_stale(project, path, content, per_file, across_files):
    project.settings(
        'detect = false\n[analyzers.ruff]\nargs = ["--select=F401"]\n[analyzers.shellcheck]\n'
    )
    project.write(".gitignore", "ignored/\n")
    project.write("a.py", "import os\n")
    project.write("a.sh", "#!/bin/sh\necho $1\n")
    for name in (
        "b.py",
        "README.md",
        "logo.png",
        "names.txt",
        "ignored/made.py",
        "ignored/base.cfg",
    ):
        project.write(name, "")
    need("shellcheck")
    project.check(expect=1)

    if content is None:
        (project.root / path).unlink()
    else:
        project.write(path, content)

    found = {finding["subjectId"]: finding["status"] for finding in project.findings()}
    assert found == {"a.py": per_file, "a.sh": across_files}


@posix_only("permission bits")
def test_a_file_that_becomes_executable_is_stale(project):
    only(project, "ruff", args=["--select=EXE002"])
    file = project.write("a.py", "print(1)\n")
    project.check(expect=0)

    file.chmod(0o755)

    assert state(project, "ruff") == "stale"


def test_mypys_cache_does_not_hide_a_reinstalled_dependency(project):
    TOOLS["mypy"].set_up(project)
    project.write(".gitignore", ".venv\n")
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    packages = next(project.root.glob(".venv/lib/*/site-packages"))
    project.write(packages / "dep/py.typed", "")
    stat = project.write(packages / "dep/__init__.py", "def f(x: int) -> None: ...\n").stat()
    project.write("a.py", "from dep import f\nf(1)\n")
    project.check(expect=0)

    # The same size and time, as from a wheel that is built reproducibly.
    file = project.write(packages / "dep/__init__.py", "def f(x: str) -> None: ...\n")
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))

    assert places(project.check(expect=1).findings) == [("a.py", "arg-type")]


@pytest.mark.parametrize("ignored", ["state/\n", ""])
@each("ruff", "mypy")
def test_reefs_own_state_inside_the_workspace_is_no_input(project, tool, ignored):
    tool.set_up(project)
    project.write(".gitignore", ignored)
    project.env["REEF_HOME"] = str(project.root / "state")

    project.check(expect=1)

    assert state(project, tool.name) == "fresh"


def test_a_store_that_notes_dependencies_can_be_read():
    stored = msgspec.msgpack.encode({"outcome": "analyzed", "dependencies": ["os"]})

    assert msgspec.msgpack.decode(stored, type=FileOutcome) == ANALYZED
