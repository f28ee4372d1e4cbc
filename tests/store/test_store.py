import contextlib
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from reef_lsp.store import schema
from reef_lsp.store.store import Store
from tests.support.samples import with_jobs

RELEASED = Path(__file__).parents[2] / "fixtures/stored/0.1.0/everything/state/reef.db"


def database(project):
    (file,) = project.home.glob("workspaces/*/reef.db")
    return file


def sql(file, statement):
    with contextlib.closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(statement).fetchall()


def damage(project):
    sql(database(project), "PRAGMA wal_checkpoint(TRUNCATE)")
    database(project).write_bytes(b"garbage" * 1000)


def test_an_older_store_is_migrated_whole_or_not_at_all(project, monkeypatch):
    with_jobs(project)
    file = database(project)

    def add_column(db):
        db.execute_sql("ALTER TABLE flagged ADD COLUMN note TEXT")

    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, add_column, lambda db: 1 / 0])
    with pytest.raises(ZeroDivisionError):
        Store(file.parent)
    assert len(project.findings()) == 2

    schema.MIGRATIONS.pop()
    assert Store(file.parent).chain.length() == 1
    assert sql(file, "PRAGMA user_version") == [(schema.current_version(),)]
    assert sql(file, "SELECT note FROM flagged") == [(None,)]


def test_a_store_from_a_newer_reef_is_refused_and_left_alone(project):
    with_jobs(project)
    sql(database(project), "PRAGMA user_version = 999")
    before = database(project).read_bytes()
    assert "newer Reef" in project.check(expect=2).err
    assert database(project).read_bytes() == before


def test_a_new_store_has_the_released_tables_and_needs_no_migration(tmp_path, monkeypatch):
    def layout(file):
        listed = sql(file, "SELECT type, name FROM sqlite_master")
        # Of a column, the name and the type. Of an index, the name of the column.
        return {
            name: [c[1:3] for c in sql(file, f"PRAGMA {kind}_info({name})")]
            for kind, name in listed
        }

    monkeypatch.setattr(schema, "MIGRATIONS", [lambda db: 1 / 0])
    Store(tmp_path / "new").close()
    assert sql(tmp_path / "new/reef.db", "PRAGMA user_version") == [(3,)]
    monkeypatch.undo()
    (tmp_path / "old").mkdir()
    shutil.copy(RELEASED, tmp_path / "old")
    Store(tmp_path / "old").close()
    assert layout(tmp_path / "new/reef.db") == layout(tmp_path / "old/reef.db")


@pytest.mark.parametrize("version", [-1, 0x7F000002, 0x4102])
def test_an_impossible_version_number_is_damage(project, version):
    with_jobs(project)
    project.ack("--source=ruff")
    sql(database(project), f"PRAGMA user_version = {version}")
    said = project.check(expect=0).err
    assert "damaged" in said
    assert "newer Reef" not in said


def test_a_damaged_store_is_moved_aside_and_the_acks_still_hold(project):
    with_jobs(project)
    project.ack("--source=ruff")
    damage(project)
    assert "damaged" in project.check(expect=0).err
    (aside,) = database(project).parent.glob("reef.db.damaged-*")
    assert aside.read_bytes().startswith(b"garbage")
    damage(project)
    project.reef("verify", expect=1)


def test_an_unreadable_row_counts_as_damage(project):
    with_jobs(project)
    sql(database(project), "UPDATE flagged SET entries = 'x'")
    assert "damaged" in project.check(expect=2).err
    assert len(project.check(expect=1).findings) == 2


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE chain SET record = replace(CAST(record AS TEXT), 'Reviewed', 'Approved')",
        "DELETE FROM chain WHERE sequence = 0",
        "DELETE FROM chain WHERE sequence = 2",
        "DELETE FROM chain",
    ],
)
def test_an_edited_chain_fails_to_verify(project, edit):
    with_jobs(project)
    project.ack("app/jobs.py:6")
    project.write("new.py", "")
    project.check()
    project.reef("verify", expect=0)
    sql(database(project), edit)
    assert "broken" in project.reef("verify", expect=1).out


def test_an_unusable_home_names_the_setting(project):
    project.write("a.py", "")
    project.home.write_text("a file is in the way")
    assert "REEF_HOME" in project.check(expect=2).err


def test_processes_share_one_store_without_forking_its_chain(project):
    for number in range(4):
        project.write(f"m{number}.py", "import os\n")

    def work(number):
        project.check()
        project.ack(f"m{number}.py:1")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert [f["status"] for f in project.findings()] == ["suppressed"] * 4
    project.reef("verify", expect=0)
