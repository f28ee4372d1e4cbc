import codecs
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reef_lsp.files.text import Text
from reef_lsp.index.sql.migrations import fold, is_migration
from reef_lsp.model.report import Span

MIGRATIONS = Path(__file__).parents[3] / "fixtures/migrations/postgres"
EVERYTHING = "".join(
    (MIGRATIONS / step).read_text()
    for step in ("1_accounts.sql", "2_security.sql", "10_changes.sql")
)


def folded(files):
    files = {"schema.sql": files} if isinstance(files, str) else files
    return fold({path: Text(sql) for path, sql in files.items() if is_migration(path)})


def columns(schema):
    return {table.name: [column.name for column in table.columns] for table in schema.tables}


@pytest.mark.parametrize(
    "paths",
    [
        ("migrations/1_a.sql", "migrations/2_b.sql", "migrations/10_c.sql"),
        ("db/migration/V1__z.sql", "db/migration/V1_1__y.sql", "db/migration/V1.10__x.sql"),
        ("flyway/V2__a.sql", "flyway/V10__b.sql", "flyway/R__a.sql"),
        tuple(f"prisma/migrations/2024010{day}_x/migration.sql" for day in (1, 2, 3)),
        tuple(f"supabase/migrations/2024010{day}000000_x.sql" for day in (1, 2, 3)),
        ("sql/001_a.up.sql", "sql/002_a.up.sql", "sql/003_a.UP.SQL"),
        ("schema.sql", "migrations/1/up.sql", "migrations/2/up.sql"),
        ("db/schema.sql", "db/alterations.sql", "db/policies.sql"),
    ],
)
def test_layouts_are_applied_in_their_order(paths):
    steps = ["create table a (x int)", "alter table a rename to b", "alter table b add y int"]
    assert columns(folded(dict(zip(paths[::-1], steps[::-1], strict=True)))) == {"b": ["x", "y"]}


@pytest.mark.parametrize(
    "path",
    [
        "migrations/1_a.down.sql",
        "migrations/1_a/down.sql",
        "migrations/1_a.rollback.sql",
        "db/migration/U1__a.sql",
        "sqitch/revert/1_a.sql",
        "supabase/seed.sql",
        "supabase/tests/policies.sql",
        "reports/monthly.sql",
        "migrations/0001_initial.py",
    ],
)
def test_files_that_do_not_build_the_schema(path):
    assert not is_migration(path)


@pytest.mark.parametrize("name", ["3_add_countdown", "4_add_rollback", "5_scale_down"])
def test_a_migration_is_not_a_down_migration_for_its_last_word(name):
    files = {f"migrations/{name}.sql": "create table a (x int)"}
    assert columns(folded(files)) == {"a": ["x"]}


def test_a_down_migration_is_known_by_its_twin():
    files = {"migrations/1_a_up.sql": "create table a (x int)", "migrations/1_a_down.sql": "drop"}
    files |= {"migrations/2_b.sql": "create table b (x int)", "migrations/2_b_down.sql": "drop"}
    schema = folded(files)
    assert (list(columns(schema)), schema.problems) == (["a", "b"], {})


@pytest.mark.parametrize(
    ("up", "down"),
    [
        ("-- migrate:up transaction:false", "-- migrate:down"),
        ("-- +goose Up\n-- +goose StatementBegin", "-- +goose Down"),
        ("-- +migrate Up", "-- +migrate Down"),
        ("-- Up Migration", "-- Down Migration"),
    ],
)
def test_the_down_part_of_a_file_is_skipped(up, down):
    schema = folded({"migrations/1.sql": f"{up}\ncreate table a (x int);\n{down}\ndrop table a;"})
    assert columns(schema) == {"a": ["x"]}


def test_a_dump_beside_its_migrations_adds_nothing():
    files = {
        "db/migrations/1.sql": "create table a (x int); alter table a rename to b;",
        "db/migrations/2.sql": "alter table b add y int",
        "db/schema.sql": "\\restrict abc\ncreate table public.b (x int, y int);\n"
        "COPY public.b (x, y) FROM stdin;\nit's\t2\n\\.\n",
    }
    schema = folded(files)
    assert (len(schema.tables), columns(schema), schema.problems) == (1, {"b": ["x", "y"]}, {})


def test_two_services_keep_their_tables_of_one_name():
    sql = "create table if not exists users ({0} int); alter table users add z int"
    schema = folded({f"{name}/migrations/1.sql": sql.format(name) for name in "ab"})
    assert [[c.name for c in table.columns] for table in schema.tables] == [["a", "z"], ["b", "z"]]


def test_origins_and_policies_are_as_written():
    [table] = folded(
        "/* é😀 */ create table notes (\n  body text\n);\n"
        "alter table notes enable row level security;\n"
        "create policy mine on notes for update to b, a using (auth.uid() = -- me\n  owner);"
    ).tables
    assert table.origin.span == Span(1, 10, 1, 28)
    assert table.columns[0].origin.span == Span(2, 3, 2, 7)
    assert table.row_security_origin.span == Span(4, 1, 4, 44)
    [policy] = table.policies
    assert (policy.command, policy.roles) == ("UPDATE", ("a", "b"))
    assert policy.using == "auth.uid() = owner"


def test_mysql():
    schema = folded("""
        /*!40101 SET NAMES utf8mb4 */; # it's a dump
        CREATE TABLE `Users` (
          `id` int(11) unsigned NOT NULL AUTO_INCREMENT,
          `mail` varchar(200) CHARACTER SET utf8mb4 COMMENT 'it\\'s unique',
          2fa enum('on','off'), old int,
          PRIMARY KEY (`id`), UNIQUE KEY `mails` (`mail`(20)), KEY both_ (old, 2fa)
        ) ENGINE=InnoDB;
        CREATE TABLE posts (id int, author int,
          CONSTRAINT by_ FOREIGN KEY (author) REFERENCES Users (id));
        DELIMITER $$
        CREATE DEFINER=`root`@`%` PROCEDURE wipe(IN n INT) BEGIN
          IF n THEN SELECT 1; END IF; DROP TABLE posts;
        END$$
        DELIMITER ;
        ALTER TABLE Users CHANGE mail email text NOT NULL, ADD age int AFTER id, DROP old;
        ALTER TABLE posts MODIFY id bigint FIRST, ADD INDEX (author), ENGINE=MyISAM;
        RENAME TABLE Users TO People;
    """)
    people, posts = schema.tables
    assert not schema.problems
    assert [(c.name, c.type, c.nullable) for c in people.columns] == [
        ("id", "int(11) unsigned", False),
        ("age", "int", True),
        ("email", "text", False),
        ("2fa", "enum('on','off')", True),
    ]
    assert [index.columns for index in people.indexes] == [("id",), ("2fa",), ("email",)]
    assert (posts.columns[0].type, posts.foreign_keys[0].table) == ("bigint", "People")
    assert [(f.name, f.arguments) for f in schema.functions] == [("wipe", "n int")]


@pytest.mark.parametrize(
    "bad",
    [
        "create table broken (id int;",
        "create tabel secret (id int);",
        "create table broken;",
        "this is not sql;",
        "alter table a frobnicate;",
        "insert into a values ('secret);",
        "create function f() returns int as $$ select 1;",
        "create policy p on a for everything;",
        "do $$ begin execute format('drop table %I', x); end $f$;",
    ],
)
def test_an_unreadable_statement_is_named_and_the_rest_is_kept(bad):
    schema = folded(f"create table a (x int);\n{bad}\ncreate table b (y int);")
    assert columns(schema) == {"a": ["x"], "b": ["y"]}
    assert schema.problems["schema.sql"].startswith("line 2: ")
    assert "secret" not in schema.problems["schema.sql"]


@pytest.mark.parametrize(
    "sql",
    [
        "do $$ declare t text; begin foreach t in array array['a'] loop"
        " execute format('alter table %I enable row level security', t); end loop; end $$",
        "create function secure(t text) returns void language plpgsql as $$ begin"
        " execute 'alter table ' || t || ' enable row level security'; end $$; select secure('a')",
    ],
)
def test_security_that_is_set_as_a_script_runs_is_marked_unread(sql):
    schema = folded(f"create table a (x int); create table b (x int); {sql}")
    assert [table.security_unread for table in schema.tables] == [True, False]
    assert not schema.problems


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + EVERYTHING.encode(),
        EVERYTHING.replace("\n", "\r\n").encode(),
        EVERYTHING.replace("\n", "\r").encode(),
        EVERYTHING.encode("utf-16"),
    ],
    ids=["bom", "crlf", "cr", "utf-16"],
)
def test_encodings_and_line_ends_change_nothing(data):
    assert fold({"schema.sql": Text.decode(data)}) == folded(EVERYTHING)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 10_000), st.sampled_from(["", *"(),;'\"$`.", "begin"]))))
def test_damage_never_loses_an_earlier_file(edits):
    words = EVERYTHING.split(" ")
    for place, word in edits:
        words[place % len(words)] = word
    files = {"migrations/1.sql": "create table kept (x int)", "migrations/2.sql": " ".join(words)}
    schema = folded(files)
    assert columns(schema)["kept"] == ["x"]
    assert "migrations/1.sql" not in schema.problems


def test_sqlglot_is_loaded_only_when_needed_and_says_nothing():
    program = """
import sys
from reef_lsp.index.sql import live, migrations
from reef_lsp.files.text import Text
migrations.fold({})
assert not {"sqlglot", "pg8000"} & set(sys.modules)
assert migrations.fold({"schema.sql": Text(sys.stdin.read() + "what is 'this")}).tables
"""
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, input=EVERYTHING, text=True, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
