import contextlib
import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from reef_lsp.imports.resolver import Resolver
from reef_lsp.index import extract as extraction
from reef_lsp.index import extracting, workers
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.home import state_folder

RELEASE = Path(__file__).resolve().parents[2] / "fixtures/stored/0.1.0"


def sql(project, statement):
    (file,) = project.home.glob("workspaces/*/reef.db")
    with contextlib.closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(statement).fetchall()


def test_a_store_from_before_the_index_gains_one_and_loses_nothing(project, monkeypatch):
    monkeypatch.setenv("REEF_HOME", str(project.home))
    shutil.copytree(RELEASE / "project", project.root, dirs_exist_ok=True)
    shutil.copytree(RELEASE / "state", state_folder(project.root))
    assert sql(project, "PRAGMA user_version") == [(1,)]
    findings = {id_ for (id_,) in sql(project, "SELECT id FROM finding")}
    assert project.reef("index", "--format=json", expect=0).json["indexed"] == 3
    assert {finding["findingId"] for finding in project.findings(status="all")} == findings
    (found,) = project.reef("tool", "reef_scout", '{"query": "subprocess"}').json["candidates"]
    assert (found["subjectId"], found["freshness"]) == ("app/jobs.py", "fresh_indexed")


def test_one_changed_file_is_all_that_a_refresh_reads_or_writes(server, project, monkeypatch):
    others = "SELECT * FROM indexed WHERE path != 'shop/money.py'"
    before, read, extract = sql(project, others), [], extraction.extract
    monkeypatch.setattr(extraction, "extract", lambda *a: read.append(a[0]) or extract(*a))
    monkeypatch.delattr(extracting, "fold")
    monkeypatch.delattr(Resolver, "resolve")
    project.edit("shop/money.py", "round_cents", "floor_cents")
    server("project_index_refresh")
    assert read == ["shop/money.py"]
    assert sql(project, others) == before


def test_processes_refresh_at_once(unindexed, project):
    for number in range(60):
        project.write(f"many/m{number}.py", f"def job_{number}(): pass\n")

    def work(number):
        project.write(f"many/m{number}.py", f"def task_{number}(): pass\n")
        project.reef("index", "--force", expect=0)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert unindexed("project_index_status")["dirty"] == 0
    assert unindexed("reef_scout", query="task")["total"] == 4
    for table in ("indexed", "facts", "words"):
        assert sql(project, f"SELECT count(*) FROM {table}") == [(67,)]


def test_other_processes_read_files_as_this_one_does(server, project, monkeypatch):
    stored = "SELECT path, digest, facts, body FROM indexed JOIN facts USING (id)"
    stored += " JOIN words ON words.rowid = id ORDER BY path"
    project.write("msgspec.py", "raise SystemExit('a file of the project was imported')\n")
    server("project_index_refresh")
    before, read, extract = sql(project, stored), [], extraction.extract
    monkeypatch.setattr(extraction, "extract", lambda *a: read.append(a[0]) or extract(*a))
    monkeypatch.setattr(workers, "cores", lambda: 2)
    monkeypatch.setattr(workers, "_BYTES_PER_PROCESS", 1)
    assert server("project_index_refresh", mode="force")["refreshed"] == len(before)
    assert sql(project, stored) == before
    assert 0 < len(read) <= len(before) / 2

    ask = workers._ask_worker

    def after_an_edit(root, paths):
        project.write(paths[0], "def meanwhile(): pass\n")
        return ask(root, paths)

    monkeypatch.setattr(workers, "_ask_worker", after_an_edit)
    assert server("project_index_refresh", mode="force")["refreshed"] == len(before) - 1
    monkeypatch.setenv("PYTHONHOME", str(project.root))
    with pytest.raises(ReefError, match="read files for the index exited with 1"):
        server("project_index_refresh", mode="force")


def test_a_slow_refresh_does_not_undo_a_newer_one(server, project, monkeypatch):
    extract_all = extracting.extract_all

    def overtaken(tree, paths):
        files = extract_all(tree, paths)
        project.write("shop/money.py", "def newer(): pass\n")
        project.reef("index", expect=0)
        return files

    project.write("shop/money.py", "def older(): pass\n")
    monkeypatch.setattr(extracting, "extract_all", overtaken)
    server("project_index_refresh")
    assert server.facts("symbol", filePath="shop/money.py") == [("newer", "fresh_indexed")]


def test_facts_from_another_release_are_dirty(server, project):
    sql(project, "UPDATE indexed SET version = 'other' WHERE path = 'shop/money.py'")
    facts = project.reef("tool", "file_facts", json.dumps({"filePath": "shop/money.py"})).json
    assert {fact["freshness"] for fact in facts["facts"]} == {"stale"}
    assert "1 read" in project.reef("index", expect=0).out


def test_damaged_facts_are_an_error_that_force_mends(server, project):
    sql(project, "UPDATE facts SET facts = x'c1'")
    assert "reef index --force" in project.reef("tool", "project_facts", expect=2).err
    project.reef("index", "--force", expect=0)
    assert server.facts("route", "path") == [("/invoices", "fresh_indexed")]
