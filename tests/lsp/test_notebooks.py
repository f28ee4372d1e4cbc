"""Findings, fixes and acks in a notebook's cells."""

import pytest

from tests.lsp.notebook import OpenNotebook, saved
from tests.lsp.peer import span

SOURCES = "# Title", "x = 1\nimport os\nimport sys", '%time x\nprint("😀", eval("x"))\n'


def edits_by_cell(action):
    return {c["textDocument"]["uri"]: c["edits"] for c in action["edit"]["documentChanges"]}


@pytest.fixture
def editor(app, spawn):
    app.write("n.ipynb", saved(*SOURCES))
    editor = spawn().initialize()
    assert editor.capabilities["notebookDocumentSync"]["save"]
    editor.shows("n.ipynb", "F401", "F401", "S307")
    return editor


def test_findings_and_fixes_stand_in_their_cells(app, editor):
    notebook = OpenNotebook(editor, "n.ipynb", *SOURCES)
    _, imports, call = notebook.cells
    [found] = notebook.shows(call, "S307")
    assert (found["range"], found["data"]["freshness"]) == (span(1, 12, 1, 21), "fresh_indexed")
    editor.shows("n.ipynb")
    assert "S307" in editor.hover(call, 1, 13) and editor.hover(imports, 1, 13) is None
    assert edits_by_cell(editor.action(imports, 1, "Fix F401")) == {
        imports: [{"range": span(1, 0, 2, 0), "newText": ""}]
    }
    assert [a for a in editor.actions(call, 1) if "F401" in a["title"]] == []

    new = notebook.insert(1, "import re\r\ny = 2")
    notebook.type(call, "\n\n", span(0, 0))
    notebook.shows(new, "F401")
    editor.until(lambda: notebook.shows(call, "S307")[0]["range"] == span(3, 12, 3, 21))
    [own] = editor.actions(imports, 0, only=["source.fixAll"])
    assert edits_by_cell(own) == {imports: [{"range": span(1, 0, 2, 10), "newText": ""}]}
    [every] = editor.actions(imports, 0, only=["notebook.source.fixAll"])
    assert list(edits_by_cell(every)) == [new, imports]

    notebook.delete(new)
    notebook.shows(new)
    notebook.about("didClose")
    notebook.shows(call)
    editor.shows("n.ipynb", "F401", "F401", "S307")


def test_an_ack_in_an_unsaved_cell_holds_in_a_check_and_the_reverse(app, editor):
    app.ack("--code", "F401")
    notebook = OpenNotebook(editor, "n.ipynb", *SOURCES)
    _, imports, call = notebook.cells
    notebook.type(call, "y = eval('é')")
    editor.run(editor.action(call, 0, "Acknowledge S307"), "Ours")
    notebook.shows(call)
    notebook.shows(imports)

    for in_lines in (False, True):
        app.write("n.ipynb", saved(*SOURCES[:2], "y = eval('é')", in_lines=in_lines))
        app.check("n.ipynb", expect=0)
    notebook.about("didSave")
    notebook.type(call, "y = eval('e')")
    assert "Its reason was: Ours" in notebook.shows(call, "S307")[0]["message"]

    notebook.type(call, "y = eval('é')")
    editor.settles("fresh", suppressed=3)
    (app.root / "n.ipynb").unlink()
    editor.settles("fresh", suppressed=0)
