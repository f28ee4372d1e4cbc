import os

import pytest

from reef_lsp.index.index import Index
from reef_lsp.model.errors import ReefError
from reef_lsp.store import facts as stored

FRESH = "fresh_indexed"
MONEY = {"filePath": "shop/money.py"}


def test_a_fact_has_its_source_and_the_hash_of_its_file(server):
    (fact,) = server("file_facts", kind="symbol", **MONEY)["facts"]
    (file,) = server("working_tree_overlay", files=["shop/money.py"])["files"]
    assert fact.pop("factId").startswith("fact_")
    assert fact.pop("indexedAt").endswith("Z")
    assert (
        fact.pop("value").items() >= {"name": "round_cents", "kind": "function", "line": 1}.items()
    )
    assert fact == {
        "subjectKind": "file",
        "subjectId": "shop/money.py",
        "kind": "symbol",
        "sourceTool": "tree-sitter",
        "fileHash": file["hash"],
        "freshness": FRESH,
    }


def test_a_fact_goes_stale_is_contradicted_and_comes_back(server, project):
    (before,) = server("file_facts", kind="symbol", **MONEY)["facts"]
    project.edit("shop/money.py", "round_cents", "floor_cents")
    for policy in ("prefer_fresh", "allow_stale", "prefer_fresh"):
        assert server.facts("symbol", policy=policy, **MONEY) == [("round_cents", "stale")]

    assert server.facts("symbol", policy="require_fresh", **MONEY) == [("floor_cents", FRESH)]
    assert server.facts("symbol", **MONEY) == [("floor_cents", FRESH)]
    both = [("floor_cents", FRESH), ("round_cents", "contradicted")]
    assert server.facts("symbol", policy="allow_stale", **MONEY) == both
    (item,) = server("evidence_confidence", factId=before["factId"])["items"]
    assert item["freshness"] == "contradicted"

    project.edit("shop/money.py", "floor_cents", "round_cents")
    project.reef("index", expect=0)
    both = [("floor_cents", "contradicted"), ("round_cents", FRESH)]
    assert server.facts("symbol", policy="allow_stale", **MONEY) == both
    assert server("evidence_confidence", id=before["factId"])["counts"] == {FRESH: 1}


def test_a_longer_body_contradicts_nothing(server, project):
    project.edit("shop/money.py", "    return", "    amount += 1\n    return")
    done = server("project_index_refresh")
    assert (done["refreshed"], done["contradicted"], done["dirty"]) == (1, 0, 0)


def test_an_edit_that_keeps_size_and_time_is_seen_by_every_reader(server, project):
    readers = [
        ("file_facts", MONEY, "facts"),
        ("project_facts", {}, "facts"),
        ("reef_inspect", MONEY, "facts"),
        ("evidence_confidence", MONEY, "items"),
        ("reef_scout", {"query": "cents"}, "candidates"),
        ("cross_search", {"term": "cents"}, "matches"),
        ("context_packet", {"request": "cents"}, "files"),
    ]

    def labels():
        return [
            {
                r["freshness"]
                for r in server(name, **asked)[rows]
                if r["subjectId"] == "shop/money.py"
            }
            for name, asked, rows in readers
        ]

    assert labels() == [{FRESH}] * len(readers)
    file = project.root / "shop/money.py"
    was = file.stat()
    project.edit("shop/money.py", "cents", "pence")
    os.utime(file, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert labels() == [{"stale"}] * len(readers)
    assert "shop/money.py (stale)" in server("repo_map")["text"]


def test_a_deleted_files_facts_are_historical_before_and_after_a_refresh(server, project):
    (project.root / "shop/web.py").unlink()
    for _ in range(2):
        assert server.facts("route", "path") == [("/invoices", "historical")]
        assert "shop/web.py" not in server.scout("invoices")
        assert server("cross_search", term="/invoices")["matches"][0]["kind"] != "route"
        server("project_index_refresh")
    assert server.facts("route", "path", "require_fresh") == []
    named = server.facts("route", "path", "require_fresh", filePath="shop/web.py")
    assert named == [("/invoices", "historical")]

    project.write("shop/web.py", "")
    server("project_index_refresh")
    assert server.facts("route", "path", "allow_stale") == [("/invoices", "contradicted")]


def test_status_and_overlay_notice_changes_without_refreshing(server, project):
    project.write("shop/new.py", "x = 1\n")
    project.edit("shop/money.py", "int", "round")
    (project.root / "ui/app.ts").unlink()
    states = {"shop/money.py": "changed", "shop/new.py": "new", "ui/app.ts": "deleted"}
    files = {file["subjectId"]: file for file in server("working_tree_overlay")["files"]}
    assert {path: file["state"] for path, file in files.items()} == states
    assert (files["shop/new.py"]["size"], files["ui/app.ts"]["exists"]) == (6, False)
    assert files["shop/money.py"]["hash"] != files["shop/money.py"]["indexedHash"]
    status = server("project_index_status")
    assert (status["indexed"], status["dirty"], status["state"]) == (7, 3, "stale")
    assert {file["subjectId"]: file["state"] for file in status["files"]} == states

    assert server("project_index_refresh", files=["ui"])["removed"] == 1
    assert server("project_index_status")["dirty"] == 2
    assert server("project_index_status", freshnessPolicy="require_fresh")["dirty"] == 0
    assert server("project_index_refresh")["refreshed"] == 0
    assert server("project_index_refresh", mode="force")["refreshed"] == 7


def test_an_empty_answer_says_what_it_has_not_seen(unindexed, project):
    answer = unindexed("project_facts", kind="route")
    assert answer["facts"] == []
    assert (answer["index"]["state"], answer["index"]["neverIndexed"]) == ("never_indexed", 7)
    assert "reef index" in answer["index"]["warning"]

    project.write("shop/broken.py", "def (:\n")
    project.write("shop/zeros.txt", b"kept \0\0\0")
    (project.root / "shop/dangling.py").symlink_to("nowhere.py")
    (project.folder / "outside.py").write_text("def kept_outside(): pass\n")
    (project.root / "shop/link.py").symlink_to(project.folder / "outside.py")
    assert "shop/broken.py" in project.reef("index", expect=0).err
    index = unindexed("project_facts", kind="db_policy")["index"]
    skipped = [file["subjectId"] for file in index["skippedFiles"]]
    assert skipped == ["shop/broken.py", "shop/dangling.py", "shop/link.py", "shop/zeros.txt"]
    assert index["dirty"] == 0
    assert unindexed.scout("kept outside") == []
    assert unindexed("repo_map", freshnessPolicy="require_fresh")["index"]["skipped"] == 4
    assert unindexed("working_tree_overlay", files=["shop/link.py"])["files"][0]["hash"] is None
    assert unindexed("file_facts", **MONEY)["index"]["warning"] is None
    assert "no such file" in unindexed("file_facts", filePath="shop/mony.py")["index"]["warning"]


def test_a_file_that_cannot_be_read_any_more_contradicts_nothing(server, project):
    (project.root / "shop/money.py").unlink()
    (project.root / "shop/money.py").symlink_to("nowhere.py")
    assert server.facts("symbol", policy="require_fresh", **MONEY) == [("round_cents", "stale")]
    assert (
        server.workspace.store.attached(Index)
        .project(server.workspace.snapshot().tree)
        .files["shop/money.py"]
        .problem
    )


def test_a_buffer_gives_live_facts_that_never_reach_the_store(server, project):
    workspace = server.workspace
    workspace.set_buffer("shop/money.py", "def unsaved_idea(): pass\n")
    workspace.set_buffer("migrations/002_more.sql", "CREATE TABLE drafts (id integer);")
    for policy in ("prefer_fresh", "require_fresh"):
        assert server.facts("symbol", policy=policy, **MONEY) == [("unsaved_idea", "live")]
        assert ("drafts", "live") in server.facts("db_table", policy=policy)
    assert server.scout("unsaved idea") == ["shop/money.py"]
    assert server.scout("half") == []
    project_facts = workspace.store.attached(Index).project(workspace.snapshot().tree)
    assert project_facts.files["shop/money.py"].symbols[0].name == "unsaved_idea"
    server("project_index_refresh", mode="force")

    out = project.reef("tool", "project_facts", '{"freshnessPolicy": "allow_stale"}').out
    assert "round_cents" in out
    assert "unsaved_idea" not in out
    assert "drafts" not in out
    workspace.drop_buffer("shop/money.py")
    assert server.facts("symbol", **MONEY) == [("round_cents", FRESH)]


def test_old_facts_are_bounded_and_can_be_dropped(server, project, monkeypatch):
    def contradicted():
        facts = server.facts("symbol", policy="allow_stale")
        return [name for name, freshness in facts if freshness == "contradicted"]

    for number in range(10):
        project.write("a.py", f"def version_{number}(): pass\n")
        server("project_index_refresh")
    assert contradicted() == [f"version_{number}" for number in range(4, 9)]

    monkeypatch.setattr(stored, "OLD_VERSIONS", 2)
    project.write("shop/money.py", "")
    server("project_index_refresh")
    assert contradicted() == ["round_cents", "version_8"]
    assert server.workspace.store.facts.drop_old() == 2
    assert contradicted() == []


def test_imports_resolve_against_the_files_as_they_are_now(server, project):
    importers = server("reef_inspect", **MONEY)["importedBy"]
    places = [(each["subjectId"], each["line"], each["freshness"]) for each in importers]
    assert places == [("shop/billing.py", 1, FRESH), ("shop/web.py", 4, FRESH)]

    def resolved():
        return [paths for paths, _ in server.facts("imports", "resolved", filePath="ui/app.ts")]

    project.edit("ui/app.ts", "./session", "@/session")
    server("project_index_refresh")
    assert resolved() == [[]]
    project.write("tsconfig.json", '{"compilerOptions": {"paths": {"@/*": ["./lib/*"]}}}')
    assert resolved() == [[]]
    project.edit("tsconfig.json", "lib", "ui")
    assert resolved() == [["ui/session.ts"]]
    (project.root / "ui/session.ts").rename(project.root / "ui/session.tsx")
    assert resolved() == [["ui/session.tsx"]]


def test_inspect_and_confidence_cover_findings_and_runs(server, project):
    project.write("shop/money.py", "import os\n")
    assert server("reef_inspect", **MONEY)["runs"] == []
    answer = server("reef_inspect", subjectId="shop/money.py", freshnessPolicy="require_fresh")
    (finding,) = answer["findings"]
    assert [(run["name"], run["state"]) for run in answer["runs"]] == [("ruff", "fresh")]
    project.write("shop/money.py", "import os  # moved on\n")
    (item,) = server("evidence_confidence", findingId=finding["findingId"])["items"]
    assert (item["code"], item["freshness"]) == ("F401", "stale")


def test_pages_add_up(server):
    whole, pages, cursor = server("project_facts", limit=1000), [], "0"
    while cursor:
        page = server("project_facts", limit=7, cursor=cursor)
        pages, cursor = pages + page["facts"], page["nextCursor"]
    assert pages == whole["facts"]
    assert len({fact["factId"] for fact in pages}) == whole["total"] > 14


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_bom_and_crlf_change_no_fact(server, project, encoding):
    def known():
        facts = server("project_facts", freshnessPolicy="require_fresh")["facts"]
        return [fact["factId"] for fact in facts], server("reef_scout", query="invoices")[
            "candidates"
        ]

    before = known()
    for path in ("shop/web.py", "migrations/001_init.sql"):
        project.write(path, project.read(path).replace("\n", "\r\n").encode(encoding))
    assert known() == before


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("file_facts", {"filePath": "../x.py"}, "outside the workspace"),
        ("working_tree_overlay", {"files": ["/"]}, "outside the workspace"),
        ("repo_map", {"focusFiles": ["../.."]}, "outside the workspace"),
        ("project_facts", {"kind": "routes"}, "route"),
        ("reef_inspect", {}, "filePath"),
        ("evidence_confidence", {"id": "fact_0"}, "no fact or finding"),
        ("reef_scout", {"query": " "}, "`query` is empty"),
        ("context_packet", {"request": "x", "budgetTokens": 0}, "budgetTokens"),
    ],
)
def test_bad_arguments_are_explained(unindexed, tool, arguments, said):
    with pytest.raises(ReefError, match=said):
        unindexed(tool, **arguments)
