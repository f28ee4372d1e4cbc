import contextlib

import pytest

from tests.lsp.peer import Peer
from tests.lsp.samples import APP, RUFF, Todo


@pytest.fixture
def spawn(project):
    """Starts servers, which end with the test."""
    with contextlib.ExitStack() as stack:

        def spawn(**options):
            return stack.enter_context(
                contextlib.closing(Peer(project.root, project.env, **options))
            )

        yield spawn


@pytest.fixture
def app(project):
    """A project with one finding: S307 on the second line of app.py."""
    project.write("ruff.toml", RUFF)
    project.write("app.py", APP)
    return project


@pytest.fixture
def editor(app, spawn):
    """An editor that has app.py open, and shows its finding."""
    peer = spawn().initialize()
    peer.open("app.py")
    peer.shows("app.py", "S307")
    peer.settles("fresh", open=1)
    return peer


@pytest.fixture
def todo(project, tmp_path_factory):
    project.write("app.py", "x = 1  # TODO\n")
    analyzer = Todo(project, tmp_path_factory.mktemp("todo") / "control")
    yield analyzer
    analyzer.unset("hold")
