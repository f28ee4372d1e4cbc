import contextlib
import sqlite3

from reef_lsp.index.index import Index

FRESH = "fresh_indexed"


def test_every_kind_comes_from_the_migration_that_made_it(server, project):
    project.write(
        "migrations/002_rls.sql",
        """
        CREATE INDEX by_customer ON invoices (customer);
        ALTER TABLE invoices ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON invoices FOR SELECT USING (customer = 1);
        CREATE FUNCTION total() RETURNS integer AS $$ SELECT 1 $$ LANGUAGE sql;
        """,
    )
    counts = server("db_reef_refresh")
    assert [counts[name] for name in ("tables", "policies", "functions", "usages")] == [2, 1, 1, 1]
    assert counts["database"] is None
    facts = server("file_facts", filePath="migrations/002_rls.sql")["facts"]
    lines = {fact["kind"]: fact["value"]["line"] for fact in facts}
    assert lines == {"db_index": 1, "db_rls": 2, "db_policy": 3, "db_function": 4}
    assert server.facts("db_foreign_key", "referencesTable") == [("customers", FRESH)]
    about = {
        (f["kind"], f["subjectId"]) for f in server("reef_inspect", subjectId="invoices")["facts"]
    }
    assert {("db_usage", "shop/web.py"), ("db_table", "migrations/001_init.sql")} <= about


def test_a_later_migration_makes_earlier_facts_stale_and_then_contradicts_them(server, project):
    first = {"filePath": "migrations/001_init.sql"}
    project.write("migrations/002_drop.sql", "DROP TABLE invoices;")
    assert server.facts("db_table", **first) == [("customers", "stale"), ("invoices", "stale")]
    assert "migrations have changed" in server("file_facts", **first)["index"]["warning"]
    assert server.facts("db_table", policy="require_fresh", **first) == [("customers", FRESH)]
    assert ("invoices", "contradicted") in server.facts("db_table", policy="allow_stale")

    (project.root / first["filePath"]).unlink()
    for _ in range(2):
        assert server.facts("db_table") == [("customers", "historical")]
        server("project_index_refresh")


def test_a_live_database_is_kept_apart_and_is_only_live_when_just_read(
    server, project, monkeypatch
):
    file = project.folder / "private-name.db"

    def execute(statement):
        with contextlib.closing(sqlite3.connect(file)) as connection:
            connection.executescript(statement)

    execute("CREATE TABLE shop (id INTEGER)")
    monkeypatch.setenv("REEF_DATABASE_URL", f"sqlite:///{file}")
    live = {"source": "database"}
    assert server.facts("db_table", policy="require_fresh", **live) == []
    counts = server("db_reef_refresh")
    assert (counts["migrations"]["tables"], counts["database"]["tables"]) == (2, 1)
    assert server.facts("db_table", **live) == [("shop", "unknown")]
    assert server.facts("db_table", filePath="shop") == []
    schema = server.workspace.store.attached(Index).project(server.workspace.snapshot().tree).schema
    assert {table.name for table in schema.tables} == {"customers", "invoices"}

    execute("ALTER TABLE shop RENAME TO store")
    assert server.facts("db_table", policy="require_fresh", **live) == [("store", "live")]
    both = [("shop", "contradicted"), ("store", "unknown")]
    assert server.facts("db_table", policy="allow_stale", **live) == both

    file.unlink()
    answer = server("project_facts", kind="db_table", freshnessPolicy="require_fresh", **live)
    assert [fact["freshness"] for fact in answer["facts"]] == ["unknown"]
    assert "not read again" in answer["index"]["warning"]
    kept = [each.read_bytes() for each in project.home.rglob("*") if each.is_file()]
    assert kept
    assert not any(b"private-name" in data for data in kept)


def test_sql_that_is_put_together_as_it_runs_is_a_gap(server, project):
    loop = "DO $$ BEGIN EXECUTE format('CREATE TABLE %I (id int)', 'made'); END $$;"
    project.write("migrations/002_loop.sql", loop)
    index = server("project_facts", kind="db_table", freshnessPolicy="require_fresh")["index"]
    assert [each["subjectId"] for each in index["skippedFiles"]] == ["migrations/002_loop.sql"]
    assert "incomplete" in index["warning"]
