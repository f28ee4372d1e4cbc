import gc

from reef_lsp.engine import CheckRequest, Workspace
from reef_lsp.model.ack import Scope

CODE = """\
from names import NAME
class Job:
    def run(self, words=lambda: 1):
        if words:
            return eval(NAME)
"""


def test_what_a_server_does_leaves_nothing_for_the_collector(project, monkeypatch):
    """It would come late, since it cannot see the size of a syntax tree."""
    monkeypatch.setenv("REEF_HOME", str(project.home))
    project.write("ruff.toml", '[lint]\nselect = ["S307"]\n')
    project.write("names.py", 'NAME = "1"\n')
    project.write("a.py", CODE)
    workspace = Workspace(project.root)
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        workspace.run()
        workspace.ack(["a.py:5"], "A constant", scope=Scope.FLOW)
        for text in (f"{CODE}x = 1\n", f"{CODE}x = (\n", CODE.replace("if", "if not")):
            workspace.set_buffer("a.py", text)
            workspace.run_buffer("a.py")
            assert workspace.snapshot().check_result(CheckRequest()).view.findings
        gc.collect()
        kinds = {type(each) for each in gc.garbage}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert {kind for kind in kinds if kind.__module__.startswith("reef_lsp.")} == set()
