"""Stores that are damaged, deleted or upgraded, also under a process that has them open."""

import contextlib
import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.errors import ReefError
from tests.faults.projects import Saved, answer, decisions, fill, function, state
from tests.faults.rigged import IS_LONG, rigged
from tests.support.needs import posix_only

PAGE = 4096


def sql(project, statement, *values):
    with contextlib.closing(sqlite3.connect(state(project) / "reef.db")) as db, db:
        return db.execute(statement, values).fetchall()


@pytest.fixture
def acked(project, monkeypatch):
    monkeypatch.setenv("REEF_HOME", str(project.home))
    fill(project).check(expect=1)
    project.ack("m0.py:2", "m1.py:7")
    return project


def overwrite(project, offset, data):
    with open(state(project) / "reef.db", "r+b") as file:
        file.seek(offset)
        file.write(data)


def test_no_bad_page_and_no_cut_gives_a_wrong_answer_or_a_dead_end(acked):
    acked.reef("index", expect=0)
    acked.write("m3.py", function("changed"))
    sql(acked, "PRAGMA wal_checkpoint(TRUNCATE)")
    file, saved, before = state(acked) / "reef.db", Saved(acked), decisions(acked)
    whole, chance = file.read_bytes(), random.Random(1)
    right = answer(acked.check().findings)
    faults = [
        (kind, start)
        for start in range(0, len(whole), PAGE)
        for kind in ("zeros", "noise", "torn", "cut")
    ]
    for kind, start in faults if IS_LONG else chance.sample(faults, 6):
        saved.restore()
        if kind == "cut":
            file.write_bytes(whole[: start + chance.choice([0, 100])])
        elif kind == "torn":
            overwrite(acked, start + PAGE - 512, chance.randbytes(512))
        else:
            overwrite(acked, start, bytes(PAGE) if kind == "zeros" else chance.randbytes(PAGE))
        for command, code in (["check", "--format=json"], 1), (["index"], 0):
            result = acked.reef(*command)
            was_moved = any(file.parent.glob("reef.db.damaged-*"))
            if result.code == 2:
                assert "damaged" in result.err, (kind, start, result.err)
                acked.reef(*command, expect=code)
            elif code == 1:
                assert answer(result.findings) == right, (kind, start)
                assert was_moved == ("damaged" in result.err), (kind, start)
        assert (answer(acked.check().findings), decisions(acked)) == (right, before), (kind, start)


def test_a_remembered_listing_with_one_wrong_byte_is_not_believed(acked):
    acked.write("late.py", function("late"))
    for _ in range(2):
        right = answer(rigged(acked, "check", "--format=json", remembering=1).findings)
    for (value,) in sql(acked, "SELECT value FROM cache WHERE name = 'listing'"):
        wrong = value.replace(b"late.py", b"late.pz", 1)
        sql(acked, "UPDATE cache SET value = ? WHERE name = 'listing'", wrong)
    assert answer(rigged(acked, "check", "--format=json", remembering=1).findings) == right


@posix_only("way to move a file that is open")
@pytest.mark.parametrize("fate", ["damaged", "deleted"])
def test_a_long_lived_workspace_follows_a_store_that_was_replaced(acked, fate):
    workspace = Workspace(acked.root, consent=True)
    workspace.run().view()
    if fate == "deleted":
        shutil.rmtree(acked.home)
    else:
        sql(acked, "UPDATE flagged SET entries = 'x'")
        assert "damaged" in acked.check(expect=2).err
    with ThreadPoolExecutor(1) as other_thread:
        assert len(other_thread.submit(workspace.run).result().view().findings) == 12
    (made,) = workspace.ack(["m2.py:2"], "After the change")
    assert made.id.removeprefix("ack_") in acked.reef("evidence", "export").out
    assert len(list(state(acked).glob("reef.db.damaged-*[0-9]"))) == (fate == "damaged")


@posix_only("way to move a file that is open")
def test_a_store_that_two_processes_find_damaged_is_moved_aside_once(acked):
    sql(acked, "UPDATE flagged SET entries = 'x'")
    slow = Workspace(acked.root, consent=True)
    with pytest.raises(ReefError, match="damaged"), slow.store.reading():
        slow.store.chain.length()
        acked.check(expect=2)
        acked.check(expect=1)
        slow.snapshot().view()
    assert len(acked.findings()) == 12
    assert len(list(state(acked).glob("reef.db.damaged-*[0-9]"))) == 1


def test_a_running_server_stops_writing_to_a_store_that_a_newer_reef_has_upgraded(acked):
    workspace = Workspace(acked.root, consent=True)
    before = decisions(acked), workspace.store.chain.length()
    sql(acked, "PRAGMA user_version = 999")
    acked.write("late.py", function("late"))
    for work in (workspace.run, workspace.snapshot, lambda: workspace.ack(["m2.py:2"], "Late")):
        with pytest.raises(ReefError, match="newer Reef"):
            work()
    assert (decisions(acked), *sql(acked, "SELECT COUNT(*) FROM chain")[0]) == before
