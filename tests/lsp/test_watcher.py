import contextlib
import itertools
import os
import shutil
import sys

import pytest
import watchfiles

from reef_lsp.files.listing import list_files
from reef_lsp.files.watcher import Watcher
from tests.lsp.peer import until
from tests.support.needs import linux_only


class Observer:
    """Keeps what a reader would have found on disk at the watcher's last call."""

    def __init__(self, root):
        self.root = root
        self.seen = None
        self.warnings = []
        self._texts = itertools.count()
        self.watcher = Watcher(root, self._look, self.warnings.append)

    def _look(self):
        files = {}
        for folder, _, names in os.walk(self.root):
            for file in (os.path.join(folder, name) for name in names):
                with contextlib.suppress(OSError), open(file, "rb") as opened:
                    files[os.path.relpath(file, self.root).replace(os.sep, "/")] = opened.read()
        self.seen = files

    def notices_writes_to(self, path):
        """Three times, since the first two may be found by the survey that sets the watches."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        for text in (b"%d" % number for number in itertools.islice(self._texts, 3)):
            file.write_bytes(text)
            until(lambda text=text: self.seen.get(path) == text, lambda: path)
        return True


@pytest.fixture
def observe(project):
    project.write(".gitignore", "build/\n.reef/\n")
    project.write("src/app.py", "")
    observer = Observer(project.root)

    def observe():
        observer.watcher.start()
        until(lambda: observer.seen)
        return observer

    yield observe
    observer.watcher.stop()


@pytest.fixture
def watched(monkeypatch):
    """Every folder that has been watched."""
    folders, watch = set(), watchfiles.watch

    def spy(*paths, **options):
        folders.update(paths)
        return watch(*paths, **options)

    monkeypatch.setattr(watchfiles, "watch", spy)
    return folders


@linux_only("a watch for each folder")
def test_looks_below_a_folder_whose_own_files_are_all_ignored(project, observe, watched):
    project.write(".git/info/exclude", "*.log\n")
    for name in ("logs/a.log", "logs/deep/b.log", "build/out.py"):
        project.write(name, "")
    for name in ("logs/deep/empty", "build/empty"):
        (project.root / name).mkdir()
    observer = observe()
    until(lambda: watched)
    assert str(project.root / "logs/deep/empty") in watched
    assert str(project.root / "build/empty") not in watched
    assert observer.notices_writes_to("logs/deep/empty/new.py")


@pytest.mark.parametrize("as_a_tree", [False, True] if sys.platform == "linux" else [True])
def test_follows_new_moved_and_recreated_folders(project, observe, monkeypatch, as_a_tree):
    monkeypatch.setattr("reef_lsp.files.watcher._WATCHES_TREES", as_a_tree)
    observer = observe()
    assert observer.notices_writes_to("new/deep/a.py")
    (project.root / "new").rename(project.root / "moved")
    until(lambda: "moved/deep/a.py" in observer.seen)
    assert observer.notices_writes_to("moved/deep/a.py")
    shutil.rmtree(project.root / "moved")
    assert observer.notices_writes_to("moved/deep/a.py")


def test_sees_the_first_file_in_an_empty_tree(project, observe):
    (project.root / "a/b/c").mkdir(parents=True)
    observer = observe()
    assert observer.notices_writes_to("src/app.py")
    assert observer.notices_writes_to("a/b/c/first.py")


def test_sees_reef_folder_that_git_ignores(project, observe):
    assert observe().notices_writes_to(".reef/acks/one.json")
    assert list_files(project.root).paths == (".gitignore", "src/app.py")


@linux_only("a watch for each folder")
def test_keeps_out_of_ignored_folders_and_links(project, observe, watched):
    project.write("build/log.txt", "")
    project.write("build/deep/out.py", "")
    (project.root / "node_modules/left-pad").mkdir(parents=True)
    (project.root / "src/loop").symlink_to(project.root)
    assert observe().notices_writes_to("src/app.py")
    assert {os.path.relpath(folder, project.root) for folder in watched} == {".", "build", "src"}


@linux_only("file names that are not UTF-8")
def test_survives_names_that_are_not_utf8(observe):
    observer = observe()
    assert observer.notices_writes_to("src/app.py")
    assert observer.notices_writes_to(os.fsdecode(b"src/caf\xe9.py"))
    assert observer.notices_writes_to(os.fsdecode(b"caf\xe9/menu.py"))
    assert observer.notices_writes_to("src/app.py")
    assert observer.warnings == []


def test_polls_when_no_watches_are_left(observe, monkeypatch):
    def exhausted(*paths, **options):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", exhausted)
    observer = observe()
    assert observer.notices_writes_to("src/new.py")
    [warning] = observer.warnings
    assert "limit reached" in warning and "polls" in warning
