"""Any change to any file survives: as patch.diff under `git apply`, and under `--apply`."""

import os
import random
import shutil
import sys

import pytest

from reef_lsp.agents import diff, patch, staging
from reef_lsp.agents.patch import EXECUTABLE, FILE, LINK, Change, Version
from reef_lsp.files.paths import from_os, to_os
from reef_lsp.model.errors import ReefError
from tests.agents.governed import FIX, govern, with_a_shell_call
from tests.support.needs import posix_only

ODD = ['q"\\x', "t\tn\nl", from_os("\udcff")] if sys.platform == "linux" else []
NAMES = ["a", "b c.txt", "é.py", *ODD, "d/e/f", "-g"]
PIECES = [b"x\n", b"y\r\n", b"z\r", b"\xef\xbb\xbf", b"caf\xe9\n", b"-- a\n", b"end", b"\n", b"\f"]


def tree(root):
    files = (f for f in root.rglob("*") if ".git" not in f.parts)
    return {from_os(str(f.relative_to(root))): v for f in files if (v := patch.version_at(f))}


def some_version(rng):
    text = b"".join(rng.choices(PIECES, k=rng.randrange(12)))
    binary = Version(b"\0" + rng.randbytes(rng.randrange(200)))
    plain = Version(text, rng.choice([FILE, EXECUTABLE]))
    return rng.choice([None, plain, plain, plain, binary, Version(b"b", LINK)])


def test_git_and_reef_apply_random_patches_alike(project):
    rng, other, state = random.Random(1), project.folder / "other", {}
    other.mkdir()
    for _ in range(40):
        changes = [Change(name, state.get(name), some_version(rng)) for name in NAMES]
        state = {change.path: change.after for change in changes if change.after}
        changes = [change for change in changes if change.before != change.after]
        applied = project.run("git", "apply", stdin=diff.unified(changes))
        assert applied.code == 0, applied.err
        patch.apply(other, changes)
        assert tree(project.root) == tree(other) == state


@pytest.mark.parametrize("attribute", ["text", "ident", "-diff", "working-tree-encoding=UTF-16"])
def test_no_setting_of_git_changes_a_patch(project, monkeypatch, attribute):
    project.git("config", "core.autocrlf", "true")
    monkeypatch.setenv("GIT_DIR", str(project.root / ".git"))
    monkeypatch.setenv("GIT_EXTERNAL_DIFF", "false")
    attributes = Change(".gitattributes", None, Version(f"* {attribute}\n".encode()))
    written = diff.unified([attributes, Change("é", None, Version(b"$Id: 1 $\r\n"))])
    assert written.startswith(b"diff --git a/.gitattributes b/.gitattributes\n")
    assert b'\ndiff --git "a/\\303\\251" "b/\\303\\251"\n' in written
    assert written.endswith(b"\n+$Id: 1 $\r\n")


def test_a_missing_git_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ReefError, match="git is not installed"):
        diff.unified([Change("a", None, Version(b"x"))])


@posix_only("permission bits")
def test_a_workers_changes_all_arrive(project):
    with_a_shell_call(project)
    project.write("app/jobs.py", project.read("app/jobs.py").replace("\n", "\r\n").encode())
    for path in ("gone/old.txt", "tool.sh", "was-file", "was-folder/inner"):
        project.write(path, path).chmod(0o600)
    script = rf"""
        {FIX}; rm -r gone was-*; chmod +x tool.sh; mkdir was-file; ln -s tool.sh link
        printf '\0\377' > was-file/new.bin; touch was-folder; cp -a . {project.folder}/wanted
    """
    clone = project.clone()
    run = govern(project, "--apply", script=script, expect=0)
    clone.git("apply", run.folder / "patch.diff")
    assert tree(project.root) == tree(clone.root) == tree(project.folder / "wanted")
    assert (project.root / "tool.sh").stat().st_mode & 0o777 == 0o700
    assert not (project.root / "gone").exists()


@pytest.mark.parametrize("failing", range(1, 5))
def test_a_failure_half_way_leaves_the_tree_as_it_was(tmp_path, monkeypatch, failing):
    old, new = Version(b"old"), Version(b"new")
    patch.apply(tmp_path, [Change("a", None, old), Change("b", None, old)])
    before, calls, replace = sorted(tmp_path.rglob("*")), iter(range(1, 99)), os.replace

    def full_disk(source, destination):
        if next(calls) == failing:
            raise OSError(28, "No space left on device")
        replace(source, destination)

    monkeypatch.setattr(os, "replace", full_disk)
    with pytest.raises(ReefError, match="No space"):
        patch.apply(
            tmp_path, [Change("a", old, new), Change("b", old, None), Change("c/d", None, new)]
        )
    assert sorted(tmp_path.rglob("*")) == before
    assert tree(tmp_path) == {"a": old, "b": old}


@pytest.mark.parametrize("path", ["../out", ".git/hooks/x", "link/x", "there", "there/x"])
def test_a_patch_writes_only_new_files_of_the_tree(project, path):
    (project.root / "link").symlink_to(project.folder)
    project.write("there", "")
    with pytest.raises(ReefError, match="not applied"):
        patch.apply(project.root, [Change(path, None, Version(b"x"))])
    assert not (project.root / to_os(path)).exists() or path == "there"


KILLED = """
import itertools, os, pathlib, sys
from reef_lsp.agents.patch import Change, Version, apply
calls, replace = itertools.count(), os.replace
os.replace = lambda *paths: os._exit(9) if next(calls) == int(sys.argv[1]) else replace(*paths)
old, new = Version(b"import os"), Version(b"")
changes = [Change("a.py", old, new), Change("b/c.py", old, None), Change("b", None, new)]
apply(pathlib.Path.cwd(), [*changes, Change("d/e.py", None, new), Change("f.py", old, new)])
"""


def killed_at(project, rename):
    for path in ("a.py", "b/c.py", "f.py"):
        project.write(path, "import os")
    before = tree(project.root)
    assert project.run(sys.executable, "-c", KILLED, str(rename)).code == 9
    return before


@pytest.mark.parametrize("rename", [0, 1, 4, 6])
def test_a_patch_that_was_cut_off_is_undone(project, rename):
    before = killed_at(project, rename)
    assert "undone" in "".join(staging.recover(project.root))
    assert tree(project.root) == before
    assert not staging.recover(project.root)


def test_the_next_command_finishes_a_patch_whose_files_were_edited_since(project):
    killed_at(project, 3)
    project.write("a.py", "x = 1")
    assert "now applied" in project.check(expect=0).err
    wanted = {"a.py": Version(b"x = 1"), **dict.fromkeys(("b", "d/e.py", "f.py"), Version(b""))}
    assert tree(project.root) == wanted


def test_recovery_overwrites_nothing_and_believes_no_folder_that_was_copied(project, tmp_path):
    killed_at(project, 3)
    copy = shutil.copytree(project.root, tmp_path / "copy")
    for path in ("a.py", "f.py"):
        project.write(path, "x = 1")
    for root in (project.root, copy):
        before = tree(root)
        assert "half applied" in "".join(staging.recover(root))
        assert tree(root) == before


def test_files_that_cannot_be_put_back_are_kept(tmp_path, monkeypatch):
    patch.apply(tmp_path, [Change("a", None, Version(b"old"))])
    replace = os.replace

    def only_outwards(source, destination):
        if destination == tmp_path / "a":
            raise OSError(5, "Input/output error")
        replace(source, destination)

    monkeypatch.setattr(os, "replace", only_outwards)
    with pytest.raises(ReefError, match="half applied"):
        patch.apply(tmp_path, [Change("a", Version(b"old"), Version(b"new"))])
    assert [file.read_bytes() for file in tmp_path.glob("*/old/a")] == [b"old"]
