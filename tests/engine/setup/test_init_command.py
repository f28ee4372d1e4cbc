"""`reef init` from start to end."""

import os
import subprocess

import pytest

from tests.support.needs import need
from tests.support.project import REEF

HOOKS = """
    repos:
      # Ours
      - repo: local
        hooks:
          - id: lint
            name: lint
            entry: ruff check --fix
            language: system
            exclude: ^old/
"""


@pytest.fixture
def team(project):
    project.write("ruff.toml", 'lint.select = ["F"]\n')
    project.write("a.py", "import os\nimport readline  # noqa: F401 - for its side effect\n")
    project.write("old/b.py", "def (\n")
    project.write("main.go", "package main\n")
    project.write(".pre-commit-config.yaml", HOOKS)
    project.commit()
    return project


def test_yes_gets_to_green_and_writes_only_its_folder(team):
    said = team.reef("init", "--yes", expect=0).out
    assert "Nothing checks Go" in said
    assert "keep ruff from 1 file" in said
    assert team.git("status", "--porcelain") == "?? .reef/\n"
    assert len(team.ack_files()) == 1
    team.clone().reef("check", expect=0)


def test_a_second_run_hides_nothing_new(team):
    team.reef("init", "--yes", expect=0)
    team.commit()
    team.write("new.py", "import sys\n")
    team.reef("init", "--yes", expect=0)
    assert team.git("status", "--porcelain") == "?? new.py\n"
    team.reef("check", expect=1)


def test_without_a_terminal_nothing_is_asked_or_decided(team):
    assert "reef baseline" in team.reef("init", stdin=b"y\n" * 9, expect=0).out
    assert team.git("status", "--porcelain", "-uall") == "?? .reef/config.toml\n"


def test_a_source_that_fails_stops_it_before_the_baseline(team):
    team.write("ruff.toml", "nonsense = 1\n")
    assert "not complete" in team.reef("init", "--yes", expect=2).out
    assert not (team.root / ".reef/baseline").exists()


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
def test_a_person_can_accept_every_offer(team):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\n" * 5)
    options = {"cwd": team.root, "env": team.env, "stdin": terminal, "timeout": 300}
    subprocess.run([REEF, "init"], check=True, **options)
    os.close(keyboard)
    os.close(terminal)
    hooks = team.read(".pre-commit-config.yaml")
    assert ("# Ours" in hooks, "reef fix" in hooks, "--fix" in hooks) == (True, True, False)
    assert team.run(need("pre-commit"), "validate-config", ".pre-commit-config.yaml").code == 0
    assert "vars.REEF_URL" in team.read(".github/workflows/reef.yml")
    team.commit()
    assert "Left to do" not in team.reef("init", expect=0).out
    assert team.git("status", "--porcelain") == ""


def test_a_check_says_when_pre_commit_pins_another_version(project):
    project.write("a.py", "x = 1\n")
    pin = "repos:\n- {repo: x/ruff-pre-commit, rev: v0.15.20, hooks: [{id: ruff}]}\n"
    project.write(".pre-commit-config.yaml", pin)
    for _ in range(2):
        assert "pins 0.15.20" in project.reef("check", expect=0).err
    version = project.check().sources["ruff"]["version"]
    project.edit(".pre-commit-config.yaml", "0.15.20", version)
    assert "pins" not in project.reef("check", expect=0).err


def test_only_test_data_is_excluded_for_not_parsing(project):
    for path in ("tests/fixtures/[bad].py", "app.py"):
        project.write(path, "def (\n")
    project.write("tests/fixtures/latin.py", b"x = '\xe9'\n")
    assert "cannot read the test data" in project.reef("init", "--yes", expect=0).out
    assert {finding["subjectId"] for finding in project.check(expect=1).findings} == {"app.py"}
