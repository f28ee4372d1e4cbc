import pytest

from tests.editors.terminal import Terminal
from tests.support.needs import need

JOBS = """\
import subprocess


def archive(folder):
    command = f"tar czf backup.tgz {folder}"
    subprocess.run(command, shell=True)
"""


@pytest.fixture
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture
def env(project, home):
    """A user with no settings of their own, and one finding in jobs.py."""
    project.write("ruff.toml", '[lint]\nselect = ["F401", "S602"]\n')
    project.write("jobs.py", JOBS)
    inherited = {k: v for k, v in project.env.items() if not k.startswith(("XDG_", "TMUX"))}
    return inherited | {"HOME": str(home), "LANG": "C.UTF-8", "LC_ALL": "C.UTF-8"}


@pytest.fixture
def terminal(project, env):
    terminal = Terminal(need("tmux"), project.root, env)
    yield terminal
    terminal.close()
