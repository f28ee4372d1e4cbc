"""What is published, and how it follows typing and the disk."""

import os
import subprocess

import pytest

from tests.lsp.peer import span
from tests.lsp.samples import APP, sarif
from tests.support.needs import linux_only
from tests.support.project import RUFF


def test_the_editor_and_the_terminal_agree(app, spawn):
    app.write("pkg/other.py", "import os\nimport sys\n")
    editor = spawn().initialize()
    shown = editor.shows("app.py", "S307") + editor.shows("pkg/other.py", "F401", "F401")
    editor.settles("fresh", open=3)
    assert {d["source"] for d in shown} == {"reef/ruff"}
    assert [(d["data"], d["range"], d["message"]) for d in shown] == [
        (
            {key: f[key] for key in ("findingId", "status", "freshness")},
            span(f["line"] - 1, f["column"] - 1, f["endLine"] - 1, f["endColumn"] - 1),
            f["message"],
        )
        for f in app.check().findings
    ]
    assert not (app.root / ".reef").exists()


def test_typing_is_checked_live_without_touching_the_store(app, editor):
    [before] = editor.shows("app.py", "S307")
    editor.type("app.py", "import os\n", span(0, 0))
    unused, moved = sorted(editor.shows("app.py", "F401", "S307"), key=lambda d: d["code"])
    assert unused["data"]["freshness"] == "live"
    assert moved["range"]["start"]["line"] == 2
    assert moved["data"]["findingId"] == before["data"]["findingId"]
    editor.settles("fresh", open=2)
    assert len(editor.tool("file_findings", filePath="app.py")["findings"]) == 2
    assert len(app.findings()) == 1

    editor.about("didClose", "app.py")
    del editor.versions["app.py"]
    editor.shows("app.py", "S307")


def test_each_version_gets_its_own_findings_however_fast_the_typing(editor):
    for lines in range(1, 41):
        editor.type("app.py", "\n" * lines + APP)
    editor.shows("app.py", "S307")
    for sent in editor.sent("textDocument/publishDiagnostics"):
        if "version" in sent:
            assert {d["range"]["start"]["line"] for d in sent["diagnostics"]} <= {sent["version"]}


def test_a_slow_check_of_older_text_is_ended_and_never_shown(app, spawn):
    started = app.folder / "started"
    app.script(
        "slow-ruff",
        f"""
        import subprocess, sys, time
        text = sys.stdin.buffer.read()
        if b"slow" in text:
            open({str(started)!r}, "w").close()
            time.sleep(600)
        sys.exit(subprocess.run([{RUFF!r}, *sys.argv[1:]], input=text).returncode)
        """,
    )
    app.settings('[analyzers.ruff]\nexecutable = "./slow-ruff"\n')
    app.reef("trust", expect=0)
    editor = spawn().initialize()
    editor.settles("fresh", open=1)
    editor.open("app.py")
    editor.type("app.py", "import slow\n", span(0, 0))
    editor.until(started.exists)
    assert editor.shows("app.py", "S307", status="stale")[0]["range"]["start"]["line"] == 2
    editor.type("app.py", "x = 1\n")
    editor.shows("app.py")
    assert "F401" not in str(editor.sent("textDocument/publishDiagnostics"))


def test_a_syntax_error_does_not_clear_the_findings(editor):
    editor.type("app.py", APP + "def (\n")
    editor.until(lambda: editor.published[editor.root / "app.py"]["version"] == 2)
    editor.hover("app.py", 0, 0)
    codes = {d["code"] for d in editor.published[editor.root / "app.py"]["diagnostics"]}
    assert codes == {"S307", "invalid-syntax"}


@pytest.mark.parametrize(("encoding", "start"), [("utf-8", 19), ("utf-16", 14), ("utf-32", 13)])
def test_columns_are_in_the_clients_encoding(app, spawn, encoding, start):
    line = 'x = "é中😀"; y=eval(x)'
    (app.root / "app.py").write_bytes(f"\ufeff{line}\r\n".encode())
    editor = spawn().initialize(encoding=encoding)
    assert editor.shows("app.py", "S307")[0]["range"] == span(0, start, 0, start + 7)
    editor.open("app.py", f"\f\r\n{line}\r\n")
    assert editor.shows("app.py", "S307")[0]["range"] == span(1, start, 1, start + 7)


@linux_only("file names that are not UTF-8")
def test_files_changed_moved_and_deleted_outside_the_editor(app, editor):
    app.write("pkg/new.py", "import os\n")
    editor.shows("pkg/new.py", "F401")
    (app.root / "pkg").rename(app.root / "lib")
    editor.shows("pkg/new.py")
    editor.shows("lib/new.py", "F401")
    app.write("lib/new.py", "eval('1')\n")
    editor.shows("lib/new.py", "S307")
    (app.root / "lib/new.py").unlink()
    editor.shows("lib/new.py")
    odd = os.fsdecode(b"caf\xe9.py")
    (app.root / odd).write_text("import os\n")
    editor.shows(odd, "F401")


def test_a_branch_switch_and_new_settings_need_no_restart(app, editor):
    app.commit()
    app.git("switch", "-c", "topic")
    app.write("topic.py", "import os\n")
    app.commit()
    editor.shows("topic.py", "F401")
    app.git("switch", "-")
    editor.shows("topic.py")
    app.write("ruff.toml", '[lint]\nselect = ["D103"]\n')
    editor.shows("app.py", "D103")


def test_an_open_file_that_leaves_takes_its_findings_along_unless_it_is_edited(app, editor):
    app.commit()
    app.git("switch", "-c", "topic")
    for path in ("clean.py", "edited.py"):
        app.write(path, "import os\n")
        editor.open(path)
    app.commit()
    editor.type("edited.py", "import sys\n")
    editor.settles("fresh", open=3)
    app.git("switch", "-")
    editor.shows("clean.py")
    editor.shows("edited.py", "F401")
    editor.settles("fresh", open=2)
    app.git("switch", "-")
    editor.shows("clean.py", "F401")

    (app.root / "app.py").unlink()
    editor.shows("app.py")
    editor.type("app.py", "eval('1')\n")
    editor.shows("app.py", "S307")


def test_thousands_of_changed_files_cost_a_few_runs(project, spawn, todo):
    project.reef("trust", expect=0)
    editor = spawn().initialize()
    editor.settles("fresh", open=1)
    for number in range(2000):
        project.write(f"pkg{number % 20}/m{number}.py", "x = 1\n")
    project.write("last.py", "y = 2  # TODO\n")
    assert "todo T1" in editor.hover("app.py", 0, 0)
    editor.shows("last.py", "T1")
    editor.settles("fresh", open=2)
    assert len(todo.runs) < 100


def test_stored_findings_come_first_and_follow_edits_as_stale(project, spawn, todo):
    project.reef("trust", expect=0)
    project.reef("check")
    project.write("app.py", "#\nx = 1  # TODO\n")
    todo.set("hold")
    editor = spawn().initialize()
    [stored] = editor.shows("app.py", "T1", status="stale")
    assert (stored["message"], stored["range"]["start"]["line"]) == ("[stale] left to do", 1)

    editor.until(lambda: len(todo.runs) == 2)
    editor.open("app.py")
    editor.type("app.py", "\n", span(0, 0))
    assert editor.shows("app.py", "T1", status="stale")[0]["range"]["start"]["line"] == 2

    # The slow answer is about the disk, and the buffer has moved on.
    todo.unset("hold")
    editor.settles("stale", stale=1)
    assert editor.shows("app.py", "T1", status="stale")
    assert all(sent["diagnostics"] for sent in editor.sent("textDocument/publishDiagnostics"))

    project.write("app.py", b"\n#\nx = 1  # TODO\n")
    editor.about("didSave", "app.py")
    editor.shows("app.py", "T1", status="open")
    editor.settles("fresh", open=1)


def test_imported_findings_are_shown_once_and_none_is_lost(app, editor, tmp_path_factory):
    def result(rule, uri=None, **region):
        place = {"artifactLocation": {"uri": uri}, "region": region}
        locations = [{"physicalLocation": place}] if uri else []
        return {"ruleId": rule, "message": {"text": "imported"}, "locations": locations}

    same = result("S307", "app.py", startLine=2, startColumn=12, endLine=2, endColumn=22)
    log = tmp_path_factory.mktemp("log") / "ruff.sarif"
    log.write_text(sarif("ruff", same, result("P1"), result("X1", "gone/lib.py", startLine=3)))
    app.reef("ingest", str(log))
    messages = {d["code"]: d["message"] for d in editor.shows(".", "P1", "X1")}
    assert "gone/lib.py" in messages["X1"]
    editor.type("app.py", APP + "\n")
    assert "imported" not in editor.shows("app.py", "S307")[0]["message"]
    listed = editor.request("reef/review")["items"]
    assert len([item for item in listed if item["state"] == "finding"]) == 2


def test_a_muted_source_is_not_published_but_still_counted(editor):
    editor.notify("workspace/didChangeConfiguration", {"settings": {"reef": {"mute": ["ruff"]}}})
    editor.shows("app.py")
    editor.until(lambda: editor.settles("fresh", open=1)["sources"][0]["muted"])
    assert "muted" in editor.hover("app.py", 1, 12)
    editor.notify("workspace/didChangeConfiguration", {"settings": {"reef": {"mute": []}}})
    editor.shows("app.py", "S307")
    editor.until(lambda: not editor.settles("fresh")["sources"][0]["muted"])


@linux_only("inotify")
def test_polling_takes_over_when_the_system_has_no_watches_left(app, spawn):
    # The limit is lowered only inside a user namespace of the server's own.
    script = 'echo 0 >/proc/sys/user/max_inotify_watches && exec "$@"'
    launcher = ["unshare", "--user", "--map-root-user", "sh", "-c", script, "sh"]
    if subprocess.run(["env", *launcher, "true"], capture_output=True, check=False).returncode:
        pytest.skip("this system has no user namespaces")
    editor = spawn(launcher=launcher).initialize()
    editor.until(lambda: editor.messages("polls for changes"))
    editor.settles("fresh", open=1)
    app.write("pkg/new.py", "import os\n")
    editor.shows("pkg/new.py", "F401")
