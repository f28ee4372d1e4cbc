"""Disks that are full, or that cannot be written to."""

import contextlib
import re
import shutil
import subprocess

import pytest

from reef_lsp.store.store import Store
from tests.faults.projects import Saved, answer, current, decisions, fill, function, state
from tests.faults.rigged import IS_LONG, rigged
from tests.support.needs import as_user
from tests.support.project import REEF, Project

PAGE = 4096
COMMANDS = {
    "check": ["check"],
    "ack": ["ack", "m2.py:2", "m2.py:7", "--reason", "In bulk"],
    "unack": ["unack", "m0.py:2", "m3.py:2"],
    "tidy": ["acks", "tidy"],
    "baseline": ["baseline"],
    "index": ["index"],
    "gc": ["gc", "--older-than=0"],
}


def prepare(project):
    """With work to do for each of the commands."""
    fill(project, files=1).write("m3.py", function("debt") + function("more_debt"))
    project.check("m3.py", expect=1)
    project.write("m0.py", "")
    project.reef("baseline", expect=0)
    fill(project, files=3).check(expect=1)
    project.ack("m0.py:2", "m1.py:2", "m1.py:7")
    (project.root / "m1.py").rename(project.root / "moved.py")
    project.write("late.py", "")  # a new file would leave every result stale
    project.check(expect=1)
    project.write("late.py", function("late"))
    return project


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", tmp_path]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:  # noqa: PLW1510
        pytest.skip("a tmpfs cannot be mounted here; the limit on file size stands in for it")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def all_or_nothing(project, name, attempts):
    """Each of `attempts` runs the command with too little room, or just enough."""
    saved, before = Saved(project), decisions(project)
    unchanged = current(project)
    saved.restore()
    code = project.reef(*COMMANDS[name]).code
    changed, codes = current(project), set()
    for attempt in attempts:
        saved.restore()
        result = attempt()
        said = result.out + result.err
        codes.add(result.code)
        if result.code == 2:
            assert re.search("No space left|disk is full|File too large|I/O error", said), said
            assert decisions(project) == before, said
        assert result.code in (code, 2), said
        assert project.reef("verify", expect=0).err == ""
        assert current(project) == (unchanged if result.code == 2 else changed), said
    assert codes == {code, 2}


@pytest.mark.parametrize("name", COMMANDS if IS_LONG else ["unack", "tidy"])
def test_on_a_full_disk_a_command_works_or_says_why_and_changes_nothing(small_disk, name):
    project, ballast = prepare(Project(small_disk)), small_disk / "ballast"

    def attempt(pages):
        # As with a server running, and the log empty, so that the commit itself needs room.
        with contextlib.closing(Store(state(project))) as store:
            store.compact()
            ballast.write_bytes(bytes(shutil.disk_usage(small_disk).free - pages * PAGE))
            result = project.reef(*COMMANDS[name])
            ballast.unlink()
        return result

    room = [*range(40), 200] if IS_LONG else [0, 2, 200]
    all_or_nothing(project, name, (lambda pages=pages: attempt(pages) for pages in room))


@pytest.mark.parametrize("name", COMMANDS if IS_LONG else ["check", "ack"])
def test_where_no_file_may_grow_a_command_works_or_says_why_and_changes_nothing(project, name):
    def attempt(size):
        with contextlib.closing(Store(state(project))) as store:
            store.compact()
            return rigged(project, *COMMANDS[name], largest_file=size)

    sizes = [*range(1000, 120_000, 6000), 10**6] if IS_LONG else [1000, 7000, 10**6]
    all_or_nothing(prepare(project), name, (lambda size=size: attempt(size) for size in sizes))


@contextlib.contextmanager
def read_only(project, folder):
    """Yields a way to run `reef` that even root cannot write with."""
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        yield lambda *arguments: project.run(*as_user(), REEF, *arguments)
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)


def test_a_read_only_checkout_can_be_checked_and_an_ack_is_refused_by_name(project):
    prepare(project)
    with read_only(project, project.root) as reef:
        checked = reef("check", "--format=json")
        chain, before = project.reef("evidence", "export").out, decisions(project)
        for name in ("ack", "unack"):
            refused = reef(*COMMANDS[name])
            assert refused.code == 2
            assert re.search(r"cannot change \.reef/.*Permission denied", refused.err)
    assert (project.reef("evidence", "export").out, decisions(project)) == (chain, before)
    assert (checked.code, answer(checked.findings)) == (1, answer(project.clone().check().findings))


@pytest.mark.parametrize("is_in_use", [False, True])
def test_a_read_only_home_is_named_and_no_ack_changes(project, is_in_use):
    before = decisions(prepare(project))
    with contextlib.closing(Store(state(project))) as store:
        store.chain.length() if is_in_use else store.close()
        with read_only(project, project.home) as reef:
            for name in COMMANDS if IS_LONG else ["check", "unack"]:
                refused = reef(*COMMANDS[name])
                assert (refused.code, "REEF_HOME" in refused.err) == (2, True), refused
    assert decisions(project) == before
    assert project.reef("verify", expect=0).err == ""
