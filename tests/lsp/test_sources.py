"""Failed and untrusted analyzers, and broken settings: told once, and never called fresh."""

from tests.lsp.samples import APP, sarif


def test_nothing_of_an_untrusted_project_runs_until_it_is_trusted(project, spawn, todo):
    editor = spawn().initialize()
    editor.open("app.py")
    [source] = editor.settles("untrusted")["sources"]
    assert (source["name"], source["state"]) == ("todo", "untrusted")
    project.write("other.py", "")
    editor.about("didSave", "app.py")
    assert not editor.command("reef.verify", editor.uri("app.py"))["current"]
    assert len(editor.messages("reef trust")) == 1
    editor.command("reef.recheck")
    assert todo.runs == []

    editor.command("reef.trust")
    editor.shows("app.py", "T1")
    editor.settles("fresh")


def test_trust_given_in_a_terminal_is_noticed(project, spawn, todo):
    editor = spawn().initialize(capabilities={"experimental": {"reefAsksForTrust": True}})
    assert editor.settles("untrusted")["workspaces"][0]["untrusted"] == ["todo"]
    assert not editor.messages("trust")
    project.reef("trust", expect=0)
    editor.shows("app.py", "T1")


def test_the_bundled_ruff_stands_in_for_an_untrusted_one_and_says_so(app, spawn):
    app.write(".gitignore", ".venv\n")
    app.script(".venv/bin/ruff", "open('ran', 'w')")
    editor = spawn().initialize()
    editor.shows("app.py", "S307")
    editor.settles("untrusted", open=1)
    assert len(editor.messages("Reef runs its own ruff")) == 1
    assert not (app.root / "ran").exists()


def test_an_unusable_home_is_named(app, spawn):
    app.env["REEF_HOME"] = str(app.root / "app.py")
    editor = spawn().initialize()
    editor.open("app.py")
    assert "REEF_HOME" in editor.shows("app.py", "unchecked")[0]["message"]
    editor.settles("failed")


def test_a_crash_is_told_once_and_the_findings_stand(project, spawn, todo):
    project.reef("trust", expect=0)
    editor = spawn().initialize()
    editor.settles("fresh", open=1)
    todo.set("crash")
    for edit in (1, 2):
        project.write("app.py", "#\n" * edit + "x = 1  # TODO\n")
        editor.until(lambda edit=edit: len(todo.runs) > edit)
        editor.settles("failed", stale=1)
    editor.shows("app.py", "T1", status="stale")
    assert len(editor.messages("out of cheese")) == 1

    todo.unset("crash")
    assert editor.command("reef.recheck", editor.uri("app.py"))["state"] == "fresh"
    editor.shows("app.py", "T1", status="open")


def test_a_missing_analyzer_runs_once_it_is_installed(project, spawn):
    project.write(".gitignore", ".venv\n")  # so no event tells of it
    project.write("app.py", "x = 1\n")
    project.settings(
        'detect = false\n[analyzers.late]\ncommand = ["late-lint"]\nfiles = ["*.py"]\n'
    )
    project.reef("trust", expect=0)
    editor = spawn().initialize()
    assert "was not found" in editor.settles("failed")["sources"][0]["detail"]
    project.script(".venv/bin/late-lint", f"print({sarif('late')!r})")
    editor.settles("fresh")


def test_broken_settings_are_shown_and_mending_them_recovers(app, editor):
    app.write(".reef/config.toml", "detcet = true\n")
    status = editor.settles("failed")
    assert "detcet" in status["problems"][0]
    assert {source["state"] for source in status["sources"]} == {"failed"}
    editor.type("app.py", APP + "\n")
    editor.shows("app.py", "unchecked", "S307", status="stale")
    assert len(editor.messages("Did you mean `detect`?")) == 1
    app.write(".reef/config.toml", "detect = true\n")
    editor.shows("app.py", "S307")
    editor.settles("fresh")


def test_a_project_with_no_analyzer_is_not_called_fresh(project, spawn):
    project.write("notes.txt", "hello\n")
    editor = spawn().initialize()
    editor.settles("never_run")
    assert "no analyzer" in editor.command("reef.verify", editor.uri("notes.txt"))["message"]


def test_a_file_that_no_analyzer_reads_is_not_called_current(app, editor):
    app.write("notes.txt", "hello\n")
    assert not editor.command("reef.verify", editor.uri("notes.txt"))["current"]
