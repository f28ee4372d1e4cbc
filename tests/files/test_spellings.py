"""Paths as Windows and macOS spell them."""

import contextlib
import os
import re
import unicodedata
from pathlib import Path

import pytest

from reef_lsp.files import disk, names
from reef_lsp.files.listing import list_files
from reef_lsp.files.paths import find_root, relative_to, workspace_paths_of
from reef_lsp.files.tree import FileTree
from tests.lsp.peer import Peer
from tests.support.needs import linux_only

COMPOSED = "caf\u00e9.py"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)


@pytest.mark.parametrize(
    ("uri", "on_windows", "elsewhere"),
    [
        ("file:///c%3A/My%20App/a.py", r"C:\My App\a.py", "/c:/My App/a.py"),
        ("file:///C:/app/../a.py", r"C:\a.py", "/C:/a.py"),
        ("FILE://localhost/c|/a.py", r"C:\a.py", "/c|/a.py"),
        ("file://c:/a.py", r"C:\a.py", None),
        ("file:///c:", "C:\\", "/c:"),
        ("file:///c%3A%5Cx86%5Ca.py", r"C:\x86\a.py", r"/c:\x86\a.py"),
        ("file://wsl%24/Debian/a.py", r"\\wsl$\Debian\a.py", None),
        ("file:////server/share/a.py", r"\\server\share\a.py", "//server/share/a.py"),
        ("file://%3F/UNC/server/share/a.py", r"\\server\share\a.py", None),
        ("file://%3F/c:/a.py", r"C:\a.py", None),
        ("file:/home/caf%C3%A9.py", None, f"/home/{COMPOSED}"),
        ("file:///c:/a%00.py", None, None),
        ("untitled:Untitled-1", None, None),
    ],
)
def test_a_uri_names_a_file(uri, on_windows, elsewhere):
    assert names.file_in_uri(uri, "win32") == on_windows
    assert names.file_in_uri(uri, "darwin") == elsewhere


def test_a_name_becomes_the_same_workspace_path_on_each_system():
    assert names.plain(r"\\?\c:\app\.\a.py", "win32") == r"C:\app\a.py"
    assert names.plain(r"\\?\UNC\server\share\a.py", "win32") == r"\\server\share\a.py"
    assert names.from_os(names.to_os(r"src\x86\a.py", "win32"), "win32") == "src/x86/a.py"
    assert names.from_os(DECOMPOSED, "darwin") == COMPOSED
    assert names.from_os(DECOMPOSED, "linux") == DECOMPOSED  # which may be another file there
    assert names.folded(f"SRC/{DECOMPOSED.upper()}") == names.folded(f"src/{COMPOSED}")


def test_windows_cannot_have_every_name_that_a_commit_can():
    bad = [
        r"nul",
        r"src/AUX.py",
        r"com1/a.py",
        r"C:a.py",
        r"a.py:x",
        r"..\a.py",
        r".git./config",
        r"GIT~1/config",
        r"a?.py",
    ]
    good = ["null.py", "src/console.py", "com10.py", ".github/a b.yml", "[id].tsx", COMPOSED]
    assert [name for name in bad + good if names.can_exist(name, "win32")] == good
    assert all(names.can_exist(name, "linux") for name in bad)


@pytest.fixture
def loose(project, monkeypatch):
    """On a disk that tells spellings apart, calls that do not stand in for one that does not."""
    listdir, lexists = os.listdir, os.path.lexists

    def stored(path):
        found = Path(Path(path).anchor)
        for name in Path(path).parts[1:]:
            entries = listdir(found) if found.is_dir() else []
            found /= next((e for e in entries if names.folded(e) == names.folded(name)), name)
        return found

    if not lexists(project.root / ".GIT"):
        monkeypatch.setattr(os, "listdir", lambda path: listdir(stored(path)))
        monkeypatch.setattr(os.path, "lexists", lambda path: lexists(stored(path)))
    return project


def test_any_spelling_that_the_disk_takes_gives_the_one_that_git_lists(loose):
    for path in ("Src/App.py", "lib/a.py", COMPOSED):
        loose.write(path, "x = 1\n")
    loose.git("add", "--all")
    root, shouted = loose.root, loose.folder / "PROJECT"
    assert str(find_root(shouted / "LIB")) == str(root)
    assert workspace_paths_of(root, shouted / "LIB") == ["lib"]
    assert relative_to(root, shouted / "LIB/New.py") == "lib/New.py"
    assert relative_to(root, root / "CAF\u00c9.py") == COMPOSED

    tree = FileTree(root, list_files(root))
    (root / "Src").rename(root / "moved").rename(root / "src")  # of which git says nothing there
    loose.write("src/new.py", "")
    assert relative_to(root, root / "SRC/app.py") == tree.as_listed("src/app.py") == "Src/App.py"
    assert "src/new.py" in tree.unlisted and "src/App.py" not in tree.unlisted
    assert relative_to(root, root / "SRC/NEW.py") == "src/new.py"
    assert sorted(workspace_paths_of(root, root / "Src")) == ["Src", "src"]


@linux_only("disks that tell all spellings apart by default")
def test_files_that_the_disk_tells_apart_stay_apart(project):
    for path in ("a.py", "A.py", COMPOSED):
        project.write(path, "")
    tree = FileTree(project.root, list_files(project.root))
    for path in ("a.py", "A.py", "a.PY", DECOMPOSED):
        assert relative_to(project.root, project.root / path) == tree.as_listed(path) == path


def test_without_a_change_time_a_file_is_read_each_time(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "change_time", lambda file, status: disk.UNKNOWN)
    file, cache, digests = tmp_path / "a.py", disk.DigestCache(), set()
    for content in (b"old", b"new"):
        file.write_bytes(content)
        os.utime(file, (1e9, 1e9))
        digests.add(cache.digest("a.py", str(file))[1])
    assert len(digests) == 2


def test_acks_and_the_baseline_hold_in_a_clone_with_crlf(project):
    project.settings("[analyzers.ruff]\nargs = ['--select=S602,F401']\n")
    project.write("old.py", "import os\n")
    project.reef("baseline", expect=0)
    project.write("run.py", 'import subprocess\n\nc = """a\nb"""\nsubprocess.run(c, shell=True)\n')
    project.check(expect=1)
    project.ack("run.py:5")
    clone = project.clone("--config", "core.autocrlf=true")
    for file in (clone.root / "run.py", *clone.ack_files(), *clone.baseline_files()):
        assert b"\r\n" in file.read_bytes()
    clone.check(expect=0)
    assert [each["status"] for each in clone.findings()] == ["suppressed"] * 2
    clone.check("--staged-acks", expect=0)
    clone.check("--since=HEAD", expect=0)
    clone.reef("acks", "tidy", expect=0)
    assert clone.git("status", "--porcelain") == ""


def test_analyzers_check_a_folder_that_git_spells_otherwise(project):
    if not os.path.exists(project.root / ".GIT"):
        pytest.skip("this disk tells letter case apart")
    project.write("mypy.ini", "[mypy]\n")
    project.write("Src/[id].py", "import os\n\nx: int = ''\n")
    project.write("Src/i.py", "")  # which that name matches as a glob
    project.commit()
    (project.root / "Src").rename(project.root / "moved").rename(project.root / "src")
    found = {
        (each["sourceTool"], each["subjectId"]) for each in project.check("SRC", expect=1).findings
    }
    assert found == {("mypy", "Src/[id].py"), ("ruff", "Src/[id].py")}


def test_the_server_answers_in_the_editors_spelling(project):
    project.write("app/a.py", "import os\n")
    root = project.root.as_uri()
    # As VS Code writes a drive; and in another letter case, where the disk takes that.
    root = re.sub(r"///(\w):", lambda drive: f"///{drive[1].lower()}%3A", root)
    is_loose = os.path.exists(project.root / ".GIT")
    uri = f"{root.removesuffix('project')}PROJECT/APP/A.py" if is_loose else f"{root}/app/a.py"
    with contextlib.closing(Peer(project.root, project.env)) as editor:
        editor.initialize(workspaceFolders=[{"uri": root, "name": "project"}])
        editor.open(uri, "import os\n\nprint(unsaved)\n")

        def codes():
            sent = editor.sent("textDocument/publishDiagnostics")
            return {d["code"] for each in sent if each["uri"] == uri for d in each["diagnostics"]}

        editor.until(lambda: codes() == {"F401", "F821"})
