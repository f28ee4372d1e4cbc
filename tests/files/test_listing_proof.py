"""A remembered listing is believed only while a new one would be the same."""

import os
import random
import shutil
import time

import pytest

from reef_lsp.engine import listing_cache
from reef_lsp.files import disk
from reef_lsp.files.listing import list_files
from reef_lsp.files.listing_proof import proof_of
from reef_lsp.store.store import Store

FILES = ("a.py", "src/b.py", "src/deep/c.py", "logs/x.log", "build/out.py", "gone/tracked.py")
NAMES = ("new.py", "x.log", "build", "b.py", "pyvenv.cfg", ".gitignore")


@pytest.fixture(autouse=True)
def _settles_quickly(monkeypatch):
    monkeypatch.setattr(disk, "SETTLED_NS", 20_000_000)


@pytest.fixture
def tree(project):
    for name in FILES:
        project.write(name, "x = 1\n")
    project.write(".gitignore", "*.log\nbuild/\n")
    project.commit()
    (project.root / "gone/tracked.py").unlink()
    (project.root / "empty/inside").mkdir(parents=True)
    if listed_with_proof(project.root)[1] is None:
        pytest.skip("this file system is not one whose folder times are relied on")
    return project


def listed_with_proof(root):
    time.sleep(0.03)
    started = time.time_ns()
    listing = list_files(root)
    return listing, proof_of(root, listing, started)


@pytest.mark.parametrize(
    "name", ["new.py", "src/deep/d.py", "empty/inside/e.py", "logs/f.py", "gone/tracked.py"]
)
def test_a_new_file_is_noticed_wherever_it_lands(tree, name):
    _, proof = listed_with_proof(tree.root)
    tree.write(name, "")
    assert not proof.holds(tree.root)


@pytest.mark.parametrize("name", [".gitignore", ".git/info/exclude", "../own-ignore"])
def test_a_change_to_the_ignore_rules_is_noticed(tree, name):
    (tree.root / name).touch()
    tree.git("config", "core.excludesFile", str(tree.root.parent / "own-ignore"))
    _, proof = listed_with_proof(tree.root)
    with (tree.root / name).open("a") as file:
        file.write("!*.log\n")
    assert not proof.holds(tree.root)


def test_adding_an_ignored_file_to_git_is_noticed(tree):
    _, proof = listed_with_proof(tree.root)
    tree.git("add", "--force", "build/out.py")
    assert not proof.holds(tree.root)


def test_a_tracked_file_that_comes_back_in_an_ignored_folder_is_noticed(tree):
    tree.git("add", "--force", "build/out.py")
    (tree.root / "build/out.py").unlink()
    _, proof = listed_with_proof(tree.root)
    tree.write("build/out.py", "")
    assert not proof.holds(tree.root)


def test_a_first_setting_of_the_worktree_is_noticed(tree):
    tree.git("config", "extensions.worktreeConfig", "true")
    _, proof = listed_with_proof(tree.root)
    tree.git("config", "--worktree", "core.excludesFile", os.devnull)
    assert not proof.holds(tree.root)


def test_a_new_repository_around_the_workspace_is_noticed(tree):
    _, proof = listed_with_proof(tree.root / "src/deep")
    tree.git("init", "src")
    assert not proof.holds(tree.root / "src/deep")


def test_saving_a_file_and_building_leave_it_standing(tree):
    _, proof = listed_with_proof(tree.root)
    disk.write_atomically(tree.root / "src/b.py", b"x = 2\n")
    tree.write("build/more.py", "")
    assert proof.holds(tree.root)


def test_there_is_none_with_a_repository_inside(tree):
    tree.git("init", "empty/inside")
    assert listed_with_proof(tree.root)[1] is None


def test_there_is_none_in_a_folder_that_an_outer_repository_ignores(tree):
    assert listed_with_proof(tree.root / "build")[1] is None


def test_the_remembered_listing_always_equals_a_new_one(tree, tmp_path, monkeypatch):
    monkeypatch.setattr(listing_cache, "_WORTH_KEEPING", 0)
    chance, store = random.Random(7), Store(tmp_path / "state")
    for _ in range(50):
        folders = [folder for folder, _, _ in os.walk(tree.root) if ".git" not in folder]
        place = tree.root / chance.choice(sorted(folders)) / chance.choice(NAMES)
        if place.is_dir():
            shutil.rmtree(place)
        elif place.exists() and chance.random() < 0.5:
            place.unlink()
        elif place.exists() or chance.random() < 0.7:
            place.write_text(chance.choice(["*.py\n", "*\n", "!*.log\n", "!build\n", ""]))
        else:
            place.mkdir()
        time.sleep(0.03)
        assert listing_cache.ListingCache(tree.root, store).listing(()) == list_files(tree.root)
    store.close()
