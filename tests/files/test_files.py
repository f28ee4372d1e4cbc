import os
import shutil
import threading
import time

import pytest

from reef_lsp.files import unlisted
from reef_lsp.files.listing import list_files
from reef_lsp.files.paths import find_root, from_os, to_os
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree, Overlay
from reef_lsp.files.watcher import Watcher
from tests.support.needs import posix_only


def test_listing_follows_gits_ignore_rules_with_and_without_git(project):
    project.write(".gitignore", "*.log\n!keep.log\nbuild/\n/top.txt\n!build/no.py\n")
    project.write("sub/.gitignore", "!again.log\nlocal*\n")
    kept = ["a.py", "keep.log", "sub/again.log", "sub/top.txt"]
    for path in [
        *kept,
        "x.log",
        "build/no.py",
        "top.txt",
        "sub/local.py",
        ".reef/x",
        "vendor/v.py",
    ]:
        project.write(path, "")
    for path in ("env/pyvenv.cfg", "env/lib/x.py", "web/node_modules/x/index.js"):
        project.write(path, "")
    expected = tuple(sorted([*kept, ".gitignore", "sub/.gitignore"]))
    assert list_files(project.root, ["vendor/**"]).paths == expected
    shutil.rmtree(project.root / ".git")
    assert list_files(project.root, ["vendor/**"]).paths == expected


def test_listing_skips_other_checkouts_and_deleted_files(project):
    project.write("gone.py", "")
    project.commit()
    (project.root / "gone.py").unlink()
    project.write("nested/a.py", "")
    project.git("-C", "nested", "init")
    assert list_files(project.root).paths == ()
    project.write("gone.py/inner.py", "")
    assert list_files(project.root).paths == ("gone.py/inner.py",)


def test_a_workspace_that_an_outer_repository_ignores_is_still_listed(project):
    project.write(".gitignore", "scratch/\n")
    project.write("scratch/a.py", "")
    assert list_files(project.root / "scratch").paths == ("a.py",)


@posix_only("scripts that git can start by themselves")
def test_listing_does_not_run_gits_file_monitor(project):
    ran = project.folder / "ran"
    monitor = project.script("monitor", f"open({str(ran)!r}, 'w')")
    project.commit()
    project.git("config", "core.fsmonitor", str(monitor))
    assert list_files(project.root).paths == ("monitor",)
    assert not ran.exists()
    project.git("status")
    assert ran.exists()


def test_the_root_is_the_nearest_reef_folder_else_the_git_root(project):
    deep = project.write("a/b/c.py", "").parent
    assert find_root(deep) == project.root
    (project.root / "a/.reef").mkdir()
    assert find_root(deep) == project.root / "a"


@pytest.mark.parametrize(
    "name", [b"a.py", b"\xff.py", rb"\xff.py", rb"\x5c", b"\\\xff", "é".encode()]
)
@posix_only("bytes or backslashes in a file's name")
def test_any_file_name_round_trips_as_valid_unicode(name):
    path = from_os(os.fsdecode(name))
    assert os.fsencode(to_os(path.encode().decode())) == name


def test_a_snapshot_never_gives_content_that_its_digest_is_not_of(project):
    project.write("a.py", "one")
    tree = FileTree(project.root, list_files(project.root))
    assert tree.digest("a.py")
    project.write("a.py", "two")
    assert tree.text("a.py") is None
    assert not tree.is_unchanged("a.py")


def test_a_buffer_only_counts_as_unsaved_if_its_text_differs(project):
    project.write("a.py", b"\xef\xbb\xbfone\r\n")
    below = FileTree(project.root, list_files(project.root))
    overlay = Overlay(below, {"a.py": Text("one\n"), "new.py": Text("two\n")})
    assert list(overlay.buffers) == ["new.py"]
    assert overlay.digest("a.py") == below.digest("a.py")
    assert "new.py" in overlay
    assert "new.py" not in below


def test_the_watcher_sees_an_edit_of_the_repositorys_own_ignore_rules(project):
    project.write("a.py", "")
    project.write(".git/info/exclude", "a.py\n")
    changed = threading.Event()
    watcher = Watcher(project.root, changed.set, print)
    watcher.start()
    try:
        for rules in ("", "a.py\n", ""):  # the first may be found as the watches are set
            changed.clear()
            project.write(".git/info/exclude", rules)
            assert changed.wait(20)
            time.sleep(0.3)
    finally:
        watcher.stop()


def test_the_code_in_a_large_ignored_folder_is_still_seen(project, monkeypatch):
    project.write(".gitignore", "made/\n")
    for name in ("a.png", "b.png", "c.png", "deep/api.py"):
        project.write(f"made/{name}", "")
    monkeypatch.setattr(unlisted, "_BULK", 3)
    assert FileTree(project.root, list_files(project.root)).unlisted == ["made/deep/api.py"]
