"""The analyzers' own fixes."""

from tests.lsp.peer import span


def edits_of(action):
    [change] = action["edit"]["documentChanges"]
    return change["textDocument"]["version"], change["edits"]


def test_a_fix_is_for_the_text_on_screen(editor):
    editor.type("app.py", "import os\r\n")
    editor.type("app.py", "# 😀\r\n", span(0, 0))
    fix = editor.action("app.py", 1, "Fix F401")
    assert fix["isPreferred"]
    assert edits_of(fix) == (3, [{"range": span(1, 0, 2, 0), "newText": ""}])
    editor.type("app.py", "import os\nos.getcwd()\n")
    assert editor.actions("app.py", 0, only=["quickfix"]) == []


def test_fix_all_leaves_acked_findings_alone(editor):
    editor.type("app.py", "import os\n\nimport sys\n\nfrom json import dump, load\n")
    found = {d["message"].split("`")[1]: d for d in editor.shows("app.py", *["F401"] * 4)}
    for name in ("os", "json.dump"):
        editor.command("reef.ack", found[name]["data"]["findingId"], "imported for its effect")
    [action] = editor.actions("app.py", 0, only=["source.fixAll"])
    assert edits_of(action)[1] == [
        {"range": span(2, 0, 3, 0), "newText": ""},
        {"range": span(4, 0, 5, 0), "newText": "from json import dump\n"},
    ]
    assert not [a for a in editor.actions("app.py", 0) if a["title"].startswith("Fix")]


def test_a_quick_fix_leaves_an_acked_name_alone(editor):
    editor.type("app.py", "from json import dump, load\n")
    first, _ = editor.shows("app.py", "F401", "F401")
    editor.command("reef.ack", first["data"]["findingId"], "imported for others")
    # Ruff's own fix for `load` would remove the acked `dump` too.
    [fix] = [a for a in editor.actions("app.py", 0) if a["title"].startswith("Fix")]
    assert edits_of(fix)[1] == [{"range": span(0, 21, 0, 27), "newText": ""}]


def test_fix_all_goes_on_until_nothing_is_left(editor):
    editor.type("app.py", "import os\nimport sys\nx = 1\n")
    [action] = editor.actions("app.py", 0, only=["source.fixAll"])
    assert edits_of(action)[1] == [{"range": span(0, 0, 2, 0), "newText": ""}]
    editor.type("app.py", "if x:\r\n    import os, re\r\n    import sys; import json")
    [action] = editor.actions("app.py", 0, only=["source.fixAll"])
    assert "".join(edit["newText"] for edit in edits_of(action)[1]).split() == ["pass"]
