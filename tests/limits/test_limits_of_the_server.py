"""Under a cap on memory, the server answers for an extreme file, and goes on with the others."""

from tests.limits import extremes
from tests.limits.extremes import scanned
from tests.lsp.peer import span


def published(editor, path):
    """For the latest version, once they are no longer stale."""

    def arrived():
        last = editor.published.get(editor.root / path, {})
        shown = last.get("diagnostics", [])
        is_stale = any(each["message"].startswith("[stale]") for each in shown)
        return last.get("version") == editor.versions[path] and not is_stale and shown

    return editor.until(arrived)


def assert_serves_another_file(editor):
    editor.type("app.py", "print(1)\n")
    editor.shows("app.py")
    editor.type("app.py", "eval(input())\n")
    editor.shows("app.py", "S307")


def test_typing_in_extreme_files(project, capped_editor):
    editor = capped_editor()
    editor.open("app.py")
    for path, content, count in (
        ("bundle.py", extremes.PYTHON_BUNDLE, 2000),
        ("indented.py", extremes.INDENTED, 600),
        ("deep.py", extremes.BRACKETS["deep.py"], 1),
    ):
        project.write(path, "")
        editor.open(path, content)
        editor.type(path, "\n", span(0, 0))
        assert_serves_another_file(editor)
        assert len(published(editor, path)) == count
        assert 0 < len(editor.actions(path, 1)) < 200


def test_a_buffer_past_a_limit_is_not_shown_as_clean(project, capped_editor):
    project.write("big.py", "")
    editor = capped_editor()
    editor.open("app.py")
    editor.open("big.py")
    for content in (extremes.TOO_LARGE, extremes.TOO_LONG):
        editor.type("big.py", content)
        (shown,) = published(editor, "big.py")
        assert (shown["code"], "limit" in shown["message"]) == ("unchecked", True)
        assert "big.py" in editor.settles("failed")["sources"][0]["detail"]
        assert_serves_another_file(editor)

    editor.type("big.py", "eval(a)\n")
    editor.shows("big.py", "S307")
    editor.settles("fresh")


def test_a_saved_file_past_a_limit_is_not_shown_as_clean(project, capped_editor):
    project.write("big.py", extremes.TOO_LONG.encode())
    editor = capped_editor()
    editor.open("app.py")
    assert "big.py" in editor.settles("failed")["sources"][0]["detail"]
    editor.open("big.py")
    assert [each["code"] for each in published(editor, "big.py")] == ["unchecked"]
    assert_serves_another_file(editor)


def test_imported_findings_in_extreme_files(project, capped, capped_editor):
    files = {
        "bundle.js": extremes.LARGE_BUNDLE,
        "noise.rs": extremes.NONSENSE,
        "arrows.rs": extremes.AMBIGUOUS["arrows.rs"],
        "deep.rb": extremes.BRACKETS["deep.rb"],
    }
    capped("ingest", scanned(project, files)[0], expect=0)
    editor = capped_editor()
    editor.open("app.py")
    for path, content in files.items():
        editor.open(path)
        editor.type(path, "\n", span(0, 0))
        assert_serves_another_file(editor)
        shown = editor.shows(path, *["R1"] * content.count("eval(a)"), status="stale")
        units = len(content[: content.rindex("eval(a)")].encode("utf-16-le")) // 2
        assert max(each["range"]["start"]["character"] for each in shown) == units
