"""Each line that refers to the symbol ends in a comment: the kind, the function, and any doubt."""

import re
from pathlib import Path

import pytest

from reef_lsp.model.errors import ReefError
from tests.index.conftest import Server

CASES = (Path(__file__).parents[2] / "fixtures/facts/references.cases").read_text("utf-8")
MARK = re.compile(r"(?:#|//) ((?:call|import|read|write)\b.*)")


@pytest.fixture
def server(project, monkeypatch):
    monkeypatch.setenv("REEF_HOME", str(project.home))
    return Server(project)


def shown(answer):
    return sorted(
        (r["subjectId"], r["line"], " ".join(filter(None, words)))
        for r in answer["references"]
        for words in [(r["kind"], r["function"], "uncertain" * r["uncertain"])]
    )


@pytest.mark.parametrize("case", CASES.split("=== ")[1:], ids=lambda case: case.partition("\n")[0])
def test_case(project, server, case):
    title, *files = re.split(r"(?m)^--- ", case)
    symbol, path = title.partition(":")[0].split()
    expected = []
    for name, _, text in (file.partition("\n") for file in files):
        (project.root / name).parent.mkdir(exist_ok=True)
        (project.root / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        lines = enumerate(text.splitlines(), 1)
        expected += [(name, at, mark[1]) for at, line in lines if (mark := MARK.search(line))]
    assert shown(server("find_references", symbol=symbol, filePath=path)) == sorted(expected)


def test_an_answer_is_of_the_files_as_they_are_and_says_what_it_is_about(project, server):
    project.write("a.py", "def parse(): ...\n")
    project.write("c.py", "def parse(): ...\n")
    project.write("b.py", "import os\n")
    server("project_index_refresh")
    project.write("b.py", "from a import parse\nparse()\nos.getcwd()\n")
    both = server("find_references", symbol="parse")
    assert "2 definitions" in both["note"]
    assert [each["definition"] for each in both["references"]] == ["a.py:1", "a.py:1"]
    for asked in ({"symbol": "a.parse"}, {"symbol": "parse", "filePath": "b.py"}):
        assert [d["subjectId"] for d in server("find_references", **asked)["definitions"]] == [
            "a.py"
        ]
    assert shown(server("find_references", symbol="getcwd")) == [("b.py", 3, "call uncertain")]
    with pytest.raises(ReefError, match="does not define `getcwd`"):
        server("find_references", symbol="getcwd", filePath="a.py")


def test_a_symbol_is_inspected_with_its_routes_and_tables(project, server):
    project.write("db.py", 'def rows(c):\n    c.execute("SELECT * FROM orders")\n    rows(c)\n')
    project.write("far.py", 'def other(c):\n    c.execute("SELECT * FROM users")\n')
    project.write("service.py", "import db\ndef listing(c):\n    return db.rows(c)\n")
    project.write(
        "web.py",
        """
        from flask import Flask
        from service import listing
        app = Flask(__name__)
        @app.get("/orders")
        def orders(): return listing(1)
        @app.get("/other")
        def other(): ...
        """,
    )
    project.write("q.ts", 'export const wipe = () => knex("carts").del();\n')
    project.write(
        "app.ts",
        'import { wipe } from "./q";\nconst app = express();\n'
        'app.post("/wipe", (req) => wipe());\n',
    )
    for asked in ({"symbol": "listing"}, {"subjectId": "listing"}):
        answer = server("reef_inspect", **asked)
        assert [(r["path"], *r["through"]) for r in answer["routes"]] == [
            ("/orders", "orders", "listing")
        ]
        assert [(t["table"], *t["through"]) for t in answer["tables"]] == [
            ("orders", "listing", "rows")
        ]
    answer = server("reef_inspect", symbol="wipe")
    assert (answer["routes"][0]["path"], answer["tables"][0]["table"]) == ("/wipe", "carts")
