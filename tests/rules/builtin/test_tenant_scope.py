import pytest

RULE = "auth/missing-tenant-scope"
TABLES = """
create table orders (id int primary key, tenant_id int, user_id int, total int);
create table countries (code text, account_id int);
"""
POLICY = """
alter table orders enable row level security;
create policy own on orders using (tenant_id = current_tenant());
"""


def test_sql_in_python(flags):
    source = """
        db.execute("SELECT * FROM orders WHERE tenant_id = %s", [tenant])
        db.execute("SELECT * FROM orders WHERE id = %s", [id])  # HERE
        db.execute("SELECT tenant_id, total FROM public.Orders")  # HERE
        db.execute("UPDATE orders SET total = 0 WHERE id = ? AND tenant_id = ?", ids)
        db.execute("DELETE FROM orders")  # HERE
        db.execute("INSERT INTO orders (tenant_id, total) VALUES (?, ?)", row)
        db.execute("INSERT INTO orders (total) VALUES (?)", row)  # HERE
        db.execute("INSERT INTO orders VALUES (?, ?, ?, ?)", row)
        db.execute("SELECT * FROM orders WHERE user_id = ?", [me])
        db.execute(f"SELECT * FROM orders WHERE {conditions}")
        db.execute("SELECT * FROM countries")
    """
    everything = 'db.execute("DELETE FROM orders")'
    files = {"schema.sql": TABLES, "app.py": source}
    messages = flags(RULE, files | {"tests/test_app.py": everything, "seed.py": everything})
    assert messages[0] == (
        "This select on `orders` does not filter on its tenant column `tenant_id`, "
        "unlike 3 of the 11 queries on that table"
    )


def test_builders(flags):
    source = """
        await supabase.from("orders").select("*").eq("tenant_id", tenant);
        await supabase.from("orders").select("*").eq("id", id); // HERE
        await knex("orders").where({ tenantId }).first();
        await prisma.order.findMany({ where: { tenantId } });
        await prisma.order.findMany({ where: { total: 0 } }); // HERE
        let query = supabase.from("orders").select("*");
        query = query.eq("tenant_id", tenant);
    """
    flags(RULE, {"schema.sql": TABLES, "app.ts": source})


def test_policies_scope_only_the_queries_that_they_bind(flags):
    client = 'await supabase.from("orders").select("*");'
    owner = 'await pool.query("SELECT * FROM orders");'
    [message] = flags(RULE, {"schema.sql": TABLES + POLICY, "a.ts": f"{client}\n{owner} // HERE"})
    assert "not forced" in message
    forced = TABLES + POLICY + "alter table orders force row level security"
    flags(RULE, {"schema.sql": forced, "a.ts": owner})
    toothless = TABLES + POLICY.replace("tenant_id = current_tenant()", "true")
    flags(RULE, {"schema.sql": toothless, "a.ts": f"{client} // HERE"})


@pytest.mark.parametrize(("others", "mark"), [(2, "# HERE"), (1, "")])
def test_without_migrations_other_queries_show_the_column(flags, others, mark):
    scoped = 'db.execute("SELECT * FROM notes WHERE org_id = ?")\n' * others
    flags(RULE, {"app.py": f'{scoped}db.execute("SELECT * FROM notes")  {mark}'})


def test_a_vaguer_column_counts_where_most_tables_have_it(flags):
    schema = "create table notes (team_id int); create table files (team_id int);"
    flags(RULE, {"schema.sql": schema, "a.py": 'db.execute("SELECT * FROM notes")  # HERE'})


def test_the_list_of_tenants_is_no_tenant_table(flags):
    schema = "create table companies (company_id int primary key);"
    flags(RULE, {"schema.sql": schema, "a.py": 'db.execute("SELECT * FROM companies")'})


def test_the_queries_that_find_out_who_is_asking(flags):
    source = """
        db.execute("SELECT * FROM users WHERE email = ?")
        db.execute("SELECT * FROM users WHERE reset_token = ?")
        db.execute("SELECT * FROM customers WHERE email = ?")  # HERE
    """
    schema = "create table users (org_id int); create table customers (org_id int);"
    flags(RULE, {"schema.sql": schema, "a.py": source})


def test_where_scoping_is_not_the_habit_one_finding_stands_for_all(project):
    project.write("schema.sql", TABLES + "create table notes (tenant_id int);")
    project.write("orders.py", 'db.execute("SELECT * FROM orders")\n' * 10)
    scoped = 'db.execute("SELECT * FROM notes WHERE tenant_id = ?")\n'
    project.write("notes.py", scoped * 3 + 'db.execute("SELECT * FROM notes")\n')
    project.settings("detect = false\n[analyzers.rules]\n")
    assert [(f["subjectId"], f["code"]) for f in project.check(expect=1).findings] == [
        ("notes.py", RULE),
        ("orders.py", "auth/tenant-scope-unchecked"),
    ]
    project.settings('detect = false\n[analyzers.rules]\n[rules]\nenable = ["auth/unscoped-*"]')
    assert [f["code"] for f in project.check().findings].count("auth/unscoped-query") == 10


def test_each_service_is_held_to_its_own_table(flags):
    query = 'db.execute("SELECT * FROM orders")'
    files = {"a/migrations/1.sql": TABLES, "a/app.py": f"{query}  # HERE", "b/app.py": query}
    flags(RULE, files | {"b/migrations/1.sql": "create table orders (id int)"})


def test_policies_excuse_no_whole_table_that_other_queries_scope_by_hand(flags):
    source = """
        await supabase.from("orders").select("*").eq("tenant_id", tenant);
        await supabase.from("orders").delete().eq("tenant_id", tenant);
        await supabase.from("orders").select("*").eq("id", id);
        await supabase.from("orders").select("*"); // HERE
    """
    [message] = flags(RULE, {"schema.sql": TABLES + POLICY, "a.ts": source})
    assert "service key" in message
