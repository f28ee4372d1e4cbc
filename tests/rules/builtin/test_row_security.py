RULES = "db/"
SECURED = """
create table notes (id int);
alter table notes enable row level security;
create policy own on notes using (id = 1);
"""


def test_a_project_that_does_not_use_it_is_left_alone(flags):
    flags(RULES, {"migrations/1.sql": "create table notes (id int);"})


def test_off_beside_tables_that_have_it_on(flags):
    rest = """
        create table files (id int); -- HERE
        create table schema_migrations (version int);
        create table jobs.queue (id int);
    """
    assert flags(RULES, {"migrations/1.sql": SECURED, "migrations/2.sql": rest}) == [
        "`files` has row-level security off, unlike 1 of the 3 tables in its schema"
    ]


def test_supabase_needs_it_from_the_first_table(flags):
    sql = "create table notes (id int); -- HERE\ncreate table private.keys (id int);"
    assert "Supabase" in flags(RULES, {"supabase/migrations/1_a.sql": sql})[0]
    client = "import { createClient } from '@supabase/supabase-js';"
    flags(RULES, {"schema.sql": sql, "db.ts": client})
    elsewhere = f"{client}\nawait prisma.note.findMany();"
    flags(RULES, {"schema.sql": sql.replace("HERE", ""), "db.ts": elsewhere})


def test_the_last_migration_decides(flags):
    create, *secure = SECURED.strip().splitlines()
    flags(RULES, {"migrations/1.sql": create, "migrations/2.sql": "\n".join(secure)})
    off = "alter table notes disable row level security; -- HERE"
    [message] = flags(RULES, {"migrations/1.sql": SECURED, "migrations/2.sql": off})
    assert "its policies do nothing" in message


def test_on_without_a_policy(flags):
    sql = SECURED.replace("security;", "security; -- HERE") + "drop policy own on notes;"
    assert "no policy" in flags(RULES, {"schema.sql": sql})[0]


def test_a_loop_is_named_as_unchecked_and_not_as_off(flags):
    loop = """
        create table files (id int);
        do $$ declare t text; begin
          for t in select tablename from pg_tables loop
            execute format('alter table %I enable row level security', t); -- HERE
          end loop;
        end $$;
    """
    [message] = flags(RULES, {"schema.sql": SECURED + loop})
    assert message.endswith("has not checked the row-level security of `files`")
