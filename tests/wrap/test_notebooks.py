"""The real `ruff server` on a notebook's cells."""

import pytest

from tests.lsp.notebook import OpenNotebook, saved
from tests.support.project import RUFF
from tests.wrap.editor import edits_in

SOURCES = "import os\nimport re", "a = 1\nprint('😀', eval(a))", "a = 2\nprint('😀', eval(a))\n"


@pytest.fixture
def editor(project, wrap):
    project.write("ruff.toml", '[lint]\nselect = ["F401", "S307"]\n')
    project.write("n.ipynb", saved("# Title", *SOURCES))
    return wrap(RUFF, "server").start()


def test_an_ack_holds_for_one_of_two_twins_here_and_in_a_check(project, editor, puppet):
    notebook = OpenNotebook(editor, "n.ipynb", *SOURCES)
    _, first, twin = notebook.cells
    [said] = notebook.shows(twin, "S307")
    action = editor.action(twin, 1, "Acknowledge S307…")
    assert action["diagnostics"] == [said]
    editor.run(action, "Ours")
    notebook.shows(twin)
    notebook.shows(first, "S307")
    [left] = (each for each in project.check().findings if "eval" in each["message"])
    assert "cell 3" in left["message"]

    # A server may report on some cells only.
    other = puppet("--source", "ruff")
    OpenNotebook(other, "n.ipynb", *SOURCES)
    assert other.push(first, said) == [said]
    assert other.push(twin, said) == []

    notebook.type(twin, "a = 2\nprint('😀', eval(a + 1))\n")
    assert "Its reason was: Ours" in notebook.shows(twin, "S307")[0]["message"]


def test_an_ack_from_a_terminal_holds_and_fix_all_spares_it(project, editor):
    notebook = OpenNotebook(editor, "n.ipynb", *SOURCES)
    imports = notebook.cells[0]
    notebook.shows(imports, "F401", "F401")

    def edits(kind):
        return edits_in(editor.actions(imports, 0, only=[kind])[0]["edit"])

    assert edits("notebook.source.fixAll")
    project.ack(f"n.ipynb:{project.check().findings[0]['line']}")
    assert "`re`" in notebook.shows(imports, "F401")[0]["message"]
    assert "`re`" in editor.pull(imports)["items"][0]["message"]
    assert edits("notebook.source.fixAll") == []


def test_every_cell_of_a_long_notebook_gets_its_own(project, editor):
    sources = [f"eval(a{number})" for number in range(30)]
    project.write("n.ipynb", saved(*sources))
    project.ack(f"n.ipynb:{project.check().findings[-1]['line']}")
    notebook = OpenNotebook(editor, "n.ipynb", *sources)
    for cell in notebook.cells[:-1]:
        notebook.shows(cell, "S307")
    notebook.shows(notebook.cells[-1])
    notebook.type(notebook.cells[0], "pass")
    notebook.shows(notebook.cells[0])
