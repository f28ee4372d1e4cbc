import hashlib
import re

import pytest

from reef_lsp.engine.workspace import Workspace
from reef_lsp.settings import trust
from reef_lsp.settings.reading import parse
from tests.support.project import RUFF


@pytest.fixture
def server(project, monkeypatch):
    """Refreshes as a server does, without anybody's consent, and returns the sources."""
    monkeypatch.setenv("REEF_HOME", str(project.home))
    project.write("a.py", "import os\n")

    def refresh():
        workspace = Workspace(project.root)
        workspace.run()
        return {status.name: status for status in workspace.snapshot().view().sources}

    return refresh


def spy(project, path, then):
    ran = project.folder / "ran"
    project.script(path, f"import os, sys\nopen({str(ran)!r}, 'w')\n{then}")
    return ran


def test_a_command_runs_only_while_it_is_the_one_that_was_trusted(project, server):
    log = '{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "own"}}, "results": []}]}'
    ran = spy(project, "lint", f"print({log!r})")
    project.settings('[analyzers.own]\ncommand = ["./lint"]\n')
    assert server()["own"].state == "untrusted"
    assert not ran.exists()

    assert "./lint" in project.reef("trust", expect=0).out
    assert server()["own"].state == "fresh"
    ran.unlink()
    project.settings('[analyzers.own]\ncommand = ["./lint", "--more"]\n')
    assert server()["own"].state == "untrusted"

    project.reef("trust", expect=0)
    project.reef("trust", "--revoke", expect=0)
    assert server()["own"].state == "untrusted"
    assert not ran.exists()
    project.check()
    assert ran.exists()


def test_the_bundled_ruff_stands_in_for_the_projects_and_stores_nothing(project, server):
    ran = spy(project, ".venv/bin/ruff", f"os.execv({RUFF!r}, sys.argv)")
    ruff = server()["ruff"]
    assert (ruff.state, ruff.stand_in) == ("fresh", True)
    assert "not trusted" in ruff.detail
    assert not ran.exists()
    assert project.findings() == []


@pytest.mark.parametrize(
    "line",
    [
        "refused-args = []",
        'stdin = ["ruff", "--version"]',
        'environment = { LD_PRELOAD = "./x.so" }',
        'version-args = ["clean"]',
        'format = "mypy"',
        'config-files = ["x"]',
        'fix.command = ["ruff", "clean"]',
        'comments.ignore-args = ["--fix"]',
    ],
)
def test_a_key_that_can_change_what_is_run_needs_trust(project, server, line):
    project.settings("[analyzers.ruff]\n")
    project.reef("trust", expect=0)

    project.settings(f"[analyzers.ruff]\n{line}\n")

    assert server()["ruff"].state == "untrusted"
    assert re.match(r"[\w-]+", line)[0] in project.reef("trust", expect=0).out
    assert server()["ruff"].state != "untrusted"


def test_a_stored_grant_is_still_good():
    table = """
        [analyzers.own]
        command = ["./lint", "{files}"]
        args = ["-q"]
        executable = "./other"
        enabled = true
        timeout = 5
        inputs = ["x"]
        format = "lines"
        pattern = "(?P<path>.+)"
        columns = "bytes"
        files = ["*.py"]
        ok-exit-codes = [0]
    """
    shown = b'{"own": ["./other", "./lint", "{files}", "-q"]}'

    assert trust.terms(parse(table.encode())) == hashlib.sha256(shown).hexdigest()


def test_an_activated_environments_ruff_needs_trust(project, server, monkeypatch):
    ran = spy(project, "../env/bin/ruff", f"os.execv({RUFF!r}, sys.argv)")
    monkeypatch.setenv("VIRTUAL_ENV", str(project.folder / "env"))

    assert server()["ruff"].stand_in
    assert not ran.exists()
