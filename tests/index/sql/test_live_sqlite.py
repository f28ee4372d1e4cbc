import contextlib
import sqlite3

import pytest

from reef_lsp.files.text import Text
from reef_lsp.index.sql.live import read_schema
from reef_lsp.index.sql.migrations import fold
from reef_lsp.model.errors import ReefError

SCRIPT = """
CREATE TABLE Authors (id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, [full name] TEXT,
    key, old INT);
CREATE TABLE `books` (
    id INTEGER NOT NULL, author INTEGER REFERENCES authors (ID), 'title' VARCHAR(80) COLLATE NOCASE,
    PRIMARY KEY (id)
) WITHOUT ROWID;
CREATE TRIGGER stamp AFTER INSERT ON books BEGIN
    UPDATE authors SET key = CASE WHEN 1 THEN 'a\\' END; DELETE FROM books WHERE 0;
END;
ALTER TABLE authors DROP COLUMN old;
ALTER TABLE AUTHORS RENAME TO Writers;
ALTER TABLE books ADD year INT NOT NULL DEFAULT 0;
CREATE UNIQUE INDEX titles ON Books (TITLE, year DESC);
ALTER TABLE books RENAME COLUMN title TO name;
"""


def build(file, script=SCRIPT):
    file.parent.mkdir(exist_ok=True)
    with contextlib.closing(sqlite3.connect(file)) as db:
        db.executescript(script)
    return file


def test_migrations_and_the_file_both_agree_with_sqlite_itself(tmp_path):
    file = build(tmp_path / "app.db")
    for schema in (fold({"schema.sql": Text(SCRIPT)}), read_schema(str(file), tmp_path)):
        assert not schema.problems
        writers, books = schema.tables
        assert (writers.name, books.name) == ("Writers", "books")
        with contextlib.closing(sqlite3.connect(file)) as db:
            for table in schema.tables:
                query = 'SELECT name, lower(type), NOT "notnull", pk FROM pragma_table_info(?)'
                columns = [(c.name, c.type, c.nullable, c.primary_key) for c in table.columns]
                assert columns == db.execute(query, [table.name]).fetchall()
        assert [(k.columns, k.table, k.references) for k in books.foreign_keys] == [
            (("author",), "Writers", ("id",))
        ]
        assert [(i.name, i.columns, i.unique) for i in books.indexes][1:] == [
            ("titles", ("name", "year"), True)
        ]


@pytest.mark.parametrize(
    ("place", "url"),
    [
        ("a b.db", "a b.db"),
        ("a b.db", "sqlite:///a b.db"),
        ("a b.db", "sqlite:a%20b.db?mode=rwc"),
        ("a.db", "sqlite+aiosqlite:///./a.db"),
        ("a.db", "sqlite:///{root}/a.db"),
        ("a.db", "sqlite://{root}/a.db"),
        ("prisma/dev.db", "file:./dev.db"),
    ],
)
def test_the_ways_to_name_a_file(tmp_path, place, url):
    build(tmp_path / place, "CREATE TABLE notes (id)")
    assert read_schema(url.format(root=tmp_path), tmp_path).tables[0].name == "notes"


def test_reading_leaves_the_folder_as_it_was(tmp_path):
    file = build(tmp_path / "app.db", "PRAGMA journal_mode = wal; CREATE TABLE notes (id)")
    before = file.read_bytes()
    assert read_schema("app.db", tmp_path).tables[0].origin is None
    assert list(tmp_path.iterdir()) == [file]
    assert file.read_bytes() == before


def test_a_running_applications_changes_are_seen(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "app.db")) as db:
        db.executescript("PRAGMA journal_mode = wal; CREATE TABLE notes (id)")
        assert len(read_schema("app.db", tmp_path).tables) == 1


def test_a_missing_file_is_not_made_and_another_kind_is_refused(tmp_path):
    with pytest.raises(ReefError, match="does not exist"):
        read_schema("sqlite:///app.db", tmp_path)
    assert not list(tmp_path.iterdir())
    (tmp_path / "app.db").write_text("plain words " * 50)
    with pytest.raises(ReefError, match="not a database"):
        read_schema("sqlite:///app.db", tmp_path)
