import json

import pytest

from reef_lsp.index.search.words import parts_of, stem
from reef_lsp.model.errors import ReefError


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("parseHTTPHeaders", "parse http headers"),
        ("MAX_retry-count", "max retry count"),
        ("getURLsFor", "get urls for"),
        ("utf8Decode", "utf 8 decode"),
        ("größeÄndern", "grösse ändern"),
    ],
)
def test_identifiers_split_into_words(name, words):
    assert parts_of(name) == words.split()


def test_forms_of_a_word_share_a_stem_that_other_words_do_not():
    families = ["retry retries retried", "validate validation validator", "set sets", "settings"]
    stems = [{stem(word) for word in family.split()} for family in families]
    assert [len(each) for each in stems] == [1] * 4
    assert len(set.union(*stems)) == 4


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("where are access tokens refreshed?", "ui/session.ts"),
        ("sending reminders", "shop/billing.py"),
        ("round_cents", "shop/money.py"),
        ("roundcents", "shop/money.py"),
        ("who gets half a cent", "shop/money.py"),
        ("customers table", "migrations/001_init.sql"),
    ],
)
def test_scout_ranks_alike_before_and_after_indexing(unindexed, query, path):
    live = unindexed("reef_scout", query=query)["candidates"]
    assert (live[0]["subjectId"], live[0]["freshness"]) == (path, "live")
    assert all(candidate["why"] for candidate in live)
    assert unindexed("project_index_status")["indexed"] == 0
    stored = unindexed("reef_scout", query=query, freshnessPolicy="require_fresh")["candidates"]
    assert stored == [candidate | {"freshness": "fresh_indexed"} for candidate in live]


def test_words_that_left_a_file_no_longer_find_it(server, project):
    project.edit("shop/money.py", "Half", "Quarter")
    assert server.scout("quarter", freshnessPolicy="require_fresh") == ["shop/money.py"]
    assert server.scout("half") == []


def test_tests_come_second_and_focus_comes_first(server, project):
    for path in ("a/cache.py", "b/cache.py", "a/tests/cache.py"):
        project.write(path, "def evict(): pass\n")
    project.write("main.py", "import b.cache\n")
    assert server.scout("evict") == ["a/cache.py", "b/cache.py", "a/tests/cache.py"]
    assert server.scout("evict test")[0] == "a/tests/cache.py"
    first = server("reef_scout", query="evict", focusFiles=["main.py"])["candidates"][0]
    assert first["subjectId"] == "b/cache.py"
    assert "imported by main.py" in first["why"]


@pytest.mark.parametrize(
    "form", ['"{}', "{}*", "NEAR({}", "-{}", "zzz:{}", "{} AND", "^{}", "'); {} --", "{}\0", "%{}_"]
)
def test_search_syntax_is_only_text(server, form):
    assert server.scout(form.format("reminder")) == ["shop/billing.py"]
    assert server("cross_search", term=form.format("zzzz"))["matches"] == []


def test_queries_without_words_and_very_long_ones_get_an_answer(server):
    assert server.scout('*"()') == []
    assert server("cross_search", term="%")["matches"] == []
    assert server.scout("reminder " + " ".join(f"w{n}x" for n in range(50_000)))


def test_cross_search_finds_each_kind(server, project):
    project.write("shop/late.py", "print(invoices)\n")
    matches = server("cross_search", term="invoices", freshnessPolicy="require_fresh")["matches"]
    found = [(match["kind"], match["name"]) for match in matches]
    assert found[0] == ("db_table", "invoices")
    assert {("route", "/invoices"), ("symbol", "InvoiceMailer"), ("finding", "F821")} <= set(found)
    for term, name in {
        "token refresh": "refreshAccessToken",
        "ccessTok": "refreshAccessToken",
        "InvoiceMailer.send_reminder": "send_reminder",
        "GET /invoices": "/invoices",
        "f821": "F821",
    }.items():
        assert server("cross_search", term=term)["matches"][0]["name"] == name


def test_a_packet_has_the_files_around_the_task_and_what_bears_on_them(server, project):
    project.write("shop/AGENTS.md", "Count in cents.\n")
    project.edit("shop/billing.py", "\n", "\nimport os\n")
    packet = server("context_packet", request="fix the reminder", freshnessPolicy="require_fresh")
    first, *others = packet["files"]
    assert first["subjectId"] == "shop/billing.py"
    assert "def send_reminder" in first["excerpt"]["text"]
    assert {file["subjectId"]: file["why"] for file in others} == {
        "shop/money.py": "imported by shop/billing.py",
        "shop/web.py": "imports shop/billing.py",
    }
    assert ("shop/billing.py", "F401") in [
        (f["subjectId"], f["code"]) for f in packet["activeFindings"]
    ]
    assert [each["text"] for each in packet["instructions"]] == ["Count in cents."]
    assert not packet["truncated"]
    focused = server("context_packet", request="fix the reminder", focusFiles=["ui/app.ts"])
    assert focused["files"][0]["subjectId"] == "ui/app.ts"


def test_a_map_starts_with_what_is_imported_most_or_with_the_focus(unindexed):
    assert unindexed("repo_map")["text"].startswith("shop/money.py\n  1: def round_cents(amount)\n")
    lines = unindexed("repo_map", focusFiles=["ui/app.ts"])["text"].splitlines()
    assert [line for line in lines if line[0] != " "][:2] == ["ui/app.ts", "ui/session.ts"]


def test_whole_answers_keep_to_their_budget_and_use_it(server, project):
    project.write("AGENTS.md", 'Größe "zählt".\n' * 2000)
    for number in range(40):
        jobs = "".join(f"def größe_job_{n}(a, b):\n    return é\n" for n in range(20))
        project.write(f"jobs/größe{number}.py", f"import os, jobs.größe{number // 2}\n{jobs}")
    server("project_index_refresh")
    server("diagnostic_refresh")
    for tokens in (*range(25, 330, 7), 1000, 4000):
        packet = server("context_packet", request="job", budgetTokens=tokens)
        outline = server("repo_map", tokenBudget=tokens)
        for answer in (packet, outline):
            assert tokens * 2 < len(json.dumps(answer)) <= tokens * 4, tokens
        assert packet["truncated"]
        assert outline["text"]
        assert packet["files"] or tokens < 80
    assert packet["activeFindings"]
    assert packet["instructions"][0]["truncated"]

    shown, cursor = [], "0"
    while cursor:
        page = server("repo_map", tokenBudget=200, cursor=cursor)
        shown += [line for line in page["text"].splitlines() if line[0] != " "]
        cursor = page["nextCursor"]
    assert len(shown) == len(set(shown)) == page["total"]


def test_a_packet_looks_at_the_files_once_and_shows_a_route_with_its_handler(server, monkeypatch):
    looks, take = [], server.workspace.snapshot
    monkeypatch.setattr(server.workspace, "snapshot", lambda: looks.append(1) or take())
    packet = server("context_packet", request="/invoices", focusFiles=["shop/web.py"])
    assert "def listing(db):" in packet["files"][0]["excerpt"]["text"]
    assert len(looks) == 1


def test_an_absurd_budget_is_a_bad_argument(server):
    with pytest.raises(ReefError, match="tokenBudget"):
        server("repo_map", tokenBudget=10**30, limit=10**30)
    with pytest.raises(ReefError, match="budgetTokens"):
        server("context_packet", request="invoices", budgetTokens=10**400)


def test_a_search_judges_only_the_findings_that_fit_but_speaks_for_every_file(server, project):
    project.write("shop/old.py", "import os\n")
    server("diagnostic_refresh")
    project.write("shop/money.py", "x = 1\n")
    answer = server("cross_search", term="F401")
    assert "shop/old.py" in [match["subjectId"] for match in answer["matches"]]
    assert {each["name"]: each["state"] for each in answer["sources"]}["ruff"] == "stale"
