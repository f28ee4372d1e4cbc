"""A query's table comes from the definition of what it names, or is marked as a guess."""

import pytest

FILES = {
    "drizzle/0000.sql": """
        CREATE TABLE "Message" (id uuid); CREATE TABLE "Message_v2" (id uuid);
        CREATE FUNCTION purge() RETURNS void AS $$
        BEGIN IF true THEN DELETE FROM "Message" WHERE id IS NULL; END IF; END $$ LANGUAGE plpgsql;
        """,
    "lib/schema.ts": 'export const message = pgTable("Message_v2", { id: uuid("id") });\n',
    "lib/index.ts": 'export * from "./schema";\n',
    "lib/schema.prisma": 'model LineItem {\n  id Int\n  @@map("lines")\n}\n',
    "lib/q.ts": """
        import { message as m } from "./index";
        import { elsewhere } from "a-package";
        await db.select().from(m);
        await db.query.message.findMany();
        await db.select().from(elsewhere);
        await prisma.lineItem.findMany();
        await supabase.rpc("purge");
        await supabase.rpc("unknown");
        """,
    "py/models.py": "class Item(SQLModel, table=True):\n    id: int\n",
    "py/q.py": "from sqlmodel import select\nfrom . import models\ns.exec(select(models.Item))\n",
}


@pytest.fixture
def indexed(project, unindexed):
    for path, text in FILES.items():
        project.write(path, text)
    unindexed("project_index_refresh")
    return unindexed


def test_tables_are_resolved_and_follow_their_definitions(project, indexed):
    def uses(path):
        return indexed("file_facts", filePath=path, kind="db_usage")["facts"]

    assert [
        (v["operation"], v["table"], v["partial"]) for f in uses("lib") for v in [f["value"]]
    ] == [
        ("select", "Message_v2", False),
        ("select", "Message_v2", False),
        ("select", "elsewhere", True),
        ("select", "lines", False),
        ("delete", "Message", True),
        ("call", "unknown", True),
    ]
    tables = [name for name, _ in indexed.facts("db_table")]
    assert tables == ["Message", "Message_v2", "customers", "invoices", "item", "lines"]
    kinds = [fact["kind"] for fact in indexed("reef_inspect", subjectId="item")["facts"]]
    assert kinds == ["db_table", "db_usage"]

    [before] = uses("py")
    moved = '    __tablename__ = "things"\n    __table_args__ = {"schema": "shop"}\n'
    project.write("py/models.py", FILES["py/models.py"] + moved)
    assert uses("py")[0]["freshness"] == "stale"
    indexed("project_index_refresh")
    [after] = uses("py")
    assert (after["value"]["table"], after["factId"]) == ("shop.things", before["factId"])


def test_an_answer_names_the_frameworks_that_are_not_read(project, unindexed):
    project.write(
        "cats.ts", 'import "@nestjs/common";\nimport "typeorm";\nimport "typeorm-like";\n'
    )

    def index(kind):
        return unindexed("project_facts", kind=kind, freshnessPolicy="require_fresh")["index"]

    assert (
        index("route")["warning"]
        == "This may be incomplete: Reef does not read the routes of NestJS."
    )
    assert [each["name"] for each in index("db_table")["unreadFrameworks"]] == ["TypeORM"]
    project.write("schema.ts", "export const cats = pgTable(nameOf(cat), {});\n")
    assert "compute the table's name, as at schema.ts:1" in index("db_table")["warning"]
    assert index("symbol")["warning"] is None
