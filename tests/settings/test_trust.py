import pytest

from reef_lsp.engine.workspace import Workspace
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
