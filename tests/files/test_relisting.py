"""A listing or a tree that is used again must be the one that a fresh look would give."""

import contextlib
import shutil
import time

import msgspec
import pytest

from reef_lsp.engine import Workspace
from reef_lsp.files import disk, relisting
from reef_lsp.files.listing import list_files
from reef_lsp.files.unlisted import unlisted_files
from tests.support.needs import posix_only

pytestmark = posix_only("cache of the listing")


@pytest.fixture
def settle(monkeypatch):
    monkeypatch.setattr(disk, "SETTLED_NS", 20_000_000)
    monkeypatch.setattr(relisting, "_is_reliable", lambda root: True)
    return lambda: time.sleep(0.03)


def changes(project):
    """Each is made after the last has been proven, and changes what a listing says."""
    root, write, git = project.root, project.write, project.git
    rules = project.folder / "rules"
    (root / "empty/deep").mkdir(parents=True)
    write("made/kept.py", "")
    write("src/a.py", "")
    write("vendor/v.py", "")
    project.commit()
    write(".gitignore", "made/\n*.pyc\n")
    write("cache/a.pyc", "")
    yield
    yield write("empty/deep/new.py", "")
    yield write("cache/b.py", "")
    yield write("src/a.pyc", "")
    yield write("vendor/w.py", "")
    yield write(".gitignore", "made/\n")
    yield write(".git/info/exclude", "cache/\n")
    rules.write_text("new.py\n")
    yield git("config", "core.excludesFile", str(rules))
    yield rules.write_text("")
    yield git("add", "--force", "cache/b.py")
    yield shutil.rmtree(root / "made")
    yield write("made/kept.py", "")
    yield git("update-index", "--skip-worktree", "src/a.py"), (root / "src/a.py").unlink()
    yield write("env/lib/site.py", "")
    yield write("env/pyvenv.cfg", "")
    yield write("inner/i.py", "")
    yield git("-C", "inner", "init")
    yield (root / "inner/.git/HEAD").rename(root / "inner/.git/GONE")
    (root / "inner/.git/GONE").rename(root / "inner/.git/HEAD")
    author = ("-c", "user.name=A", "-c", "user.email=a@example.com")
    git("-C", "inner", *author, "commit", "--allow-empty", "--message=First")
    write(".gitmodules", '[submodule "inner"]\npath = inner\n')
    yield git("add", "inner")
    yield write("inner/j.py", "")
    yield write("inner/.git/info/exclude", "j.py\n")
    yield write(".gitmodules", '[submodule "inner"]\npath = other\n')
    yield (root / "empty").rename(root / "moved")


def test_a_listing_is_used_again_only_while_git_would_give_it(project, settle):
    kept, earlier = [], None
    lister = relisting.Lister(project.root, keep=kept.append)
    for step, _ in enumerate(changes(project)):
        right = list_files(project.root, ["vendor/"])
        now = right, unlisted_files(project.root, right)
        assert now != earlier, step
        if step % 2:  # as in the next process
            last = msgspec.msgpack.decode(msgspec.msgpack.encode(kept[-1]), type=type(kept[-1]))
            lister = relisting.Lister(project.root, last, kept.append)
        for _ in range(4):
            listing, strays = lister.look(["vendor/"])
            assert (listing, unlisted_files(project.root, listing, strays)) == now, step
            settle()
        assert strays is not None, step
        earlier = now


def test_a_first_ack_and_a_save_by_renaming_leave_the_proof(project, settle):
    project.write("a.py", "")
    settle()
    lister = relisting.Lister(project.root)
    lister.look([])
    proven = lister.look([])
    project.write(".reef/acks/first.json", "")
    project.write("a.py.tmp", "x = 1\n").replace(project.root / "a.py")
    assert lister.look([]) == proven == (list_files(project.root), {".git": True})


def test_rules_that_change_before_there_is_a_proof_are_noticed(project, settle):
    project.write("a.py", "")
    project.write(".gitignore", "")
    for rules, paths in (("a.py\n", (".gitignore",)), ("", (".gitignore", "a.py"))):
        settle()
        lister = relisting.Lister(project.root)
        assert lister.look([])[0].paths != paths
        project.write(".gitignore", rules)
        assert lister.look([])[0].paths == paths


def test_a_tree_is_used_again_until_something_that_it_saw_changes(project, settle):
    project.write("app.py", "import os\n")
    project.write(".gitignore", "made/\n")
    project.write("made/rules.toml", "")
    with contextlib.closing(Workspace(project.root, state=project.folder / "state")) as workspace:
        for change in (
            lambda: project.write("app.py", "import re\n"),
            lambda: project.write("made/rules.toml", "a = 1\n"),
            lambda: project.write("made/more.toml", ""),
            lambda: project.write("ruff.toml", ""),
        ):
            settle()
            before = workspace.run()
            project.write(".reef/acks/note.txt", "")
            settle()
            workspace.snapshot()
            assert workspace.snapshot().disk is before.disk
            assert [status.state for status in workspace.snapshot().statuses()] == ["fresh"]
            change()
            assert [status.state for status in workspace.snapshot().statuses()] == ["stale"]
