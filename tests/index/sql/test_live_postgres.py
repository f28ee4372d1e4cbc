import socket
import threading
import traceback
from pathlib import Path

import msgspec
import pytest

from reef_lsp.files.text import Text
from reef_lsp.index.sql.live import read_schema, url_from_environment
from reef_lsp.index.sql.migrations import fold
from reef_lsp.index.sql.postgres_connection import read_only
from reef_lsp.model.errors import ReefError

MIGRATIONS = Path(__file__).parents[3] / "fixtures/migrations/postgres"
STEPS = ["1_accounts.sql", "2_security.sql", "10_changes.sql"]


def comparable(value):
    """Less the origins, and less a policy's expressions, which PostgreSQL rewrites."""
    if isinstance(value, dict):
        return {
            key: bool(part) if key in ("using", "check") else comparable(part)
            for key, part in value.items()
            if not key.endswith("origin")
        }
    return [comparable(part) for part in value] if isinstance(value, tuple | list) else value


def refusal(url):
    with pytest.raises(ReefError) as caught:
        read_schema(url, Path())
    assert "s3cr3t" not in "".join(traceback.format_exception(caught.value.with_traceback(None)))
    assert "127.0.0.1" not in str(caught.value)
    return caught.value.cause


def test_folding_migrations_equals_reading_the_database_that_they_built(postgres):
    files = {}
    for step in STEPS:
        sql = (MIGRATIONS / step).read_text()
        postgres.run(sql)
        files[f"migrations/{step}"] = Text(sql)
        folded, live = (
            comparable(msgspec.to_builtins(schema))
            for schema in (fold(files), read_schema(postgres.url, Path()))
        )
        assert len(live["tables"]) >= 6
        for ours, theirs in zip(folded["tables"], live["tables"], strict=True):
            assert ours == theirs, step
        assert folded == live, step


def test_a_user_with_no_rights_on_the_tables_can_read_the_schema(postgres):
    postgres.run("CREATE TABLE notes (id int); CREATE USER guest PASSWORD 'guest'")
    url = f"postgresql+asyncpg://guest:guest@127.0.0.1:{postgres.port}/{postgres.name}?schema=x"
    assert [table.name for table in read_schema(url, Path()).tables] == ["notes"]


def test_the_session_cannot_write(postgres):
    location = postgres.url.removeprefix("postgresql:")
    with pytest.raises(ReefError, match="25006"), read_only(location) as query:
        query("CREATE TABLE public.intruder (id int)")
    assert read_schema(postgres.url, Path()).tables == ()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("%40ss", "", "refused the user or the password"),
        (":s3cr3t%2Fp%40ss", "", "asks for a password"),
        ("/test", "/s3cr3t", "no such database"),
        ("%2F", "/", "malformed"),
        ("%2F", "#", "malformed"),
    ],
)
def test_a_refusal_names_its_cause_and_none_of_the_url(postgres, monkeypatch, old, new, cause):
    monkeypatch.delenv("PGPASSWORD", raising=False)
    assert cause in refusal(postgres.url.replace(old, new))


@pytest.mark.parametrize("mode", ["require", "verify-full"])
def test_encryption_that_was_asked_for_is_not_dropped(postgres, mode):
    assert "encrypted" in refusal(f"{postgres.url}?sslmode={mode}")


def test_a_port_that_is_closed_silent_or_speaks_something_else():
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        url = f"postgres://u:s3cr3t@127.0.0.1:{server.getsockname()[1]}/db?connect_timeout=1"
        assert "nothing listens" in refusal(url)
        server.listen()

        def answer():
            with server.accept()[0] as client:
                client.recv(8)
                client.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

        thread = threading.Thread(target=answer)
        thread.start()
        assert "not PostgreSQL" in refusal(url)
        thread.join()
        assert "in time" in refusal(url)


@pytest.mark.parametrize("url", ["mysql://u:s3cr3t@db/x", "host=db password=s3cr3t"])
def test_another_kind_of_url_is_refused(url):
    assert "neither PostgreSQL nor SQLite" in refusal(url)


def test_reefs_own_variable_wins(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "general")
    monkeypatch.setenv("REEF_DATABASE_URL", "own")
    assert url_from_environment() == "own"
    monkeypatch.setenv("REEF_DATABASE_URL", " ")
    assert url_from_environment() == "general"


def test_the_tool_keeps_the_schema_and_nothing_of_the_url(postgres, project):
    postgres.run("CREATE TABLE notes (id int)")
    project.reef("tool", "db_reef_refresh", expect=0, env={"REEF_DATABASE_URL": postgres.url})
    facts = project.reef("tool", "project_facts", '{"kind": "db_table"}', expect=0).json["facts"]
    assert [fact["value"]["name"] for fact in facts] == ["notes"]
    kept = b"".join(file.read_bytes() for file in project.home.rglob("*") if file.is_file())
    assert b"notes" in kept
    assert b"s3cr3t" not in kept
