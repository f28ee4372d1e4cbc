import contextlib
import shutil
import sys

import pytest

from tests.lsp.peer import Peer
from tests.support.needs import need
from tests.support.project import REEF


def _capped():
    """600 MB of memory, and so much CPU that only a stall uses it up."""
    if sys.platform != "linux":
        pytest.skip("only Linux counts every allocation against the cap")
    return [need("prlimit"), f"--data={600 << 20}", "--cpu=60", "--core=0"]


@pytest.fixture
def capped(project):
    """Runs `reef` under the caps."""

    def capped(*arguments, expect):
        result = project.run(*_capped(), REEF, *arguments)
        assert "Traceback" not in result.err, result.err
        assert result.code == expect, f"{result.code}\n{result.out[:2000]}\n{result.err}"
        return result

    project.write("ruff.toml", 'lint.select = ["S307"]\n')
    project.write("app.py", "def f(text):\n    return eval(text)\n")
    yield capped
    shutil.rmtree(project.folder)  # the files are large


@pytest.fixture
def capped_editor(project, capped):
    """Starts a language server under the caps."""
    with contextlib.ExitStack() as stack:
        yield lambda: stack.enter_context(
            contextlib.closing(Peer(project.root, project.env, _capped()))
        ).initialize()
