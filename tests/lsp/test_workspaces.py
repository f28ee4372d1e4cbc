"""Several roots, no root, and the ways in which clients spell a file."""

import pytest

from tests.lsp.peer import Refused
from tests.lsp.samples import APP, RUFF


@pytest.fixture
def elsewhere(tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    (folder / "ruff.toml").write_text(RUFF)
    (folder / "app.py").write_text(APP)
    return folder


def change_folders(editor, added=(), removed=()):
    event = {
        name: [{"uri": folder.as_uri(), "name": folder.name} for folder in folders]
        for name, folders in {"added": added, "removed": removed}.items()
    }
    editor.notify("workspace/didChangeWorkspaceFolders", {"event": event})


def test_each_root_keeps_its_own_findings_and_acks(app, editor, elsewhere):
    change_folders(editor, added=[elsewhere])
    editor.shows(elsewhere / "app.py", "S307")
    assert len(editor.settles("fresh", open=2)["sources"]) == 2
    editor.run(editor.action(elsewhere / "app.py", 1, "Acknowledge"), "fine")
    editor.shows(elsewhere / "app.py")
    editor.shows("app.py", "S307")
    assert (elsewhere / ".reef/acks").is_dir() and not (app.root / ".reef").exists()
    with pytest.raises(Refused, match="each is trusted by itself"):
        editor.command("reef.trust")

    (elsewhere / "new.py").write_text("import os\n")
    editor.shows(elsewhere / "new.py", "F401")
    change_folders(editor, removed=[elsewhere])
    editor.shows(elsewhere / "new.py")
    editor.settles("fresh", open=1, suppressed=0)


def test_a_nested_workspace_answers_for_its_own_files(app, editor):
    app.write("inner/.reef/config.toml", "")
    app.write("inner/lib.py", APP)
    editor.open("inner/lib.py")
    editor.run(editor.action("inner/lib.py", 1, "Acknowledge"), "fine")
    editor.shows("inner/lib.py")
    editor.settles("fresh", open=1, suppressed=1)
    assert list(app.root.glob("inner/.reef/acks/*.json"))


def test_a_single_file_with_no_folder(spawn, elsewhere):
    (elsewhere / "neighbour.py").write_text("import os\n")
    editor = spawn().initialize(folders=[])
    file = elsewhere / "app.py"
    editor.open(file)
    editor.shows(file, "S307")
    editor.settles("fresh", open=1)
    editor.run(editor.action(file, 1, "Acknowledge"), "fine")
    editor.shows(file)
    assert elsewhere / "neighbour.py" not in editor.published


def test_a_file_that_has_never_been_saved(editor):
    editor.open("unborn.py", "import os\n")
    editor.shows("unborn.py", "F401")


def test_uris_are_given_back_as_the_client_spells_them(app, spawn, tmp_path_factory):
    link = tmp_path_factory.mktemp("links") / "my project"
    link.symlink_to(app.root)
    app.write("é+[1].py", "import os\n")
    editor = spawn().initialize(folders=[], rootUri=f"{link.as_uri()}/")
    editor.shows(link / "é+[1].py", "F401")

    spelling = f"{link.as_uri()}/%c3%a9+[1].py"
    editor.open(spelling, APP)
    editor.shows(link / "é+[1].py", "S307")
    last = {p["uri"]: p["diagnostics"] for p in editor.sent("textDocument/publishDiagnostics")}
    assert last[spelling] and not last[(link / "é+[1].py").as_uri()]
    assert all(uri.startswith(link.as_uri()) for uri in last)
