import pytest

from reef_lsp.engine.workspace import Workspace
from reef_lsp.tools import registry

FILES = {
    "shop/__init__.py": "",
    "shop/money.py": '''
        def round_cents(amount):
            """Half a cent goes to the customer."""
            return int(amount)
        ''',
    "shop/billing.py": """
        from shop.money import round_cents


        class InvoiceMailer:
            def send_reminder(self, invoice):
                return round_cents(invoice.total)
        """,
    "shop/web.py": """
        from flask import Flask

        from .billing import InvoiceMailer
        from .money import round_cents

        app = Flask(__name__)


        @app.get("/invoices")
        def listing(db):
            return db.execute("SELECT id FROM invoices WHERE paid = 0")
        """,
    "ui/session.ts": "export function refreshAccessToken() {}\n",
    "ui/app.ts": 'import { refreshAccessToken } from "./session";\nrefreshAccessToken();\n',
    "migrations/001_init.sql": """
        CREATE TABLE customers (id integer PRIMARY KEY);
        CREATE TABLE invoices (id integer PRIMARY KEY, customer integer REFERENCES customers (id));
        """,
}


class Server:
    """One long-lived workspace, as a server has, so that whatever it remembers is put to use."""

    def __init__(self, project):
        self.workspace = Workspace(project.root, consent=True)

    def __call__(self, name, **arguments):
        return registry.call(self.workspace, name, arguments)

    def facts(self, kind, key="name", policy="prefer_fresh", **arguments):
        """Each fact's `key`, with its freshness."""
        tool = "file_facts" if "filePath" in arguments else "project_facts"
        facts = self(tool, kind=kind, freshnessPolicy=policy, **arguments)["facts"]
        return sorted((fact["value"][key], fact["freshness"]) for fact in facts)

    def scout(self, query, **arguments):
        return [c["subjectId"] for c in self("reef_scout", query=query, **arguments)["candidates"]]


@pytest.fixture
def unindexed(project, monkeypatch):
    monkeypatch.setenv("REEF_HOME", str(project.home))
    for name in ("REEF_DATABASE_URL", "DATABASE_URL"):
        monkeypatch.delenv(name, raising=False)
    for path, text in FILES.items():
        project.write(path, text)
    return Server(project)


@pytest.fixture
def server(unindexed):
    unindexed("project_index_refresh")
    return unindexed
