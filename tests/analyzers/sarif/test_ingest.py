"""`reef ingest` and `reef forget`, from the command line to the store and back."""

import hashlib
import json
from pathlib import Path

import pytest

from tests.analyzers.sarif.logs import log, region, result, run

SAMPLES = Path(__file__).parents[4] / "shared" / "data" / "sarif"
A, B = result("a.py", region(1, 1, 8)), result("lib/b.py", region(1, 1, 8))
UNSUCCESSFUL = [{"executionSuccessful": False}]


@pytest.fixture(autouse=True)
def files(project):
    project.settings("detect = false")
    project.write("a.py", "eval(a)\n")
    project.write("lib/b.py", "eval(b)\n")


def ingest(project, *logs, options=(), expect=0):
    files = [project.folder / f"{number}.sarif" for number in range(len(logs))]
    for file, data in zip(files, logs, strict=True):
        file.write_bytes(data if isinstance(data, bytes) else log(data))
    return project.reef("ingest", *files, *options, expect=expect)


def standing(project, *keys):
    rows = project.reef("findings", "--format=json", expect=0).findings
    return [tuple(row[key] for key in keys) if keys else row["subjectId"] for row in rows]


def test_a_log_replaces_its_own_tool_and_category_only(project):
    def in_category(name, *results):
        return run(*results, automationDetails={"id": name})

    ingest(project, in_category("web/1", A), in_category("api/1", B), run(A, tool="Other"))
    ingest(project, in_category("web/2"))
    assert standing(project, "sourceTool", "category") == [("other", ""), ("scanner", "api")]
    assert "1 finding" in project.reef("forget", "Scanner", expect=0).out
    assert list(project.check(expect=1).sources) == ["other"]
    assert "other" in project.reef("forget", "othre", expect=2).err


def test_one_languages_codeql_log_never_resolves_anothers(project):
    ingest(project, run(A | {"ruleId": "py/eval"}, tool="CodeQL", rules=[{"id": "py/eval"}]))
    ingest(project, run(tool="CodeQL", rules=[{"id": "js/eval"}]))
    assert standing(project) == ["a.py"]


def test_logs_given_together_add_up_and_a_path_limits_what_is_replaced(project):
    ingest(project, run(A), run(A, B), run(result()))
    assert standing(project) == [".", "a.py", "lib/b.py"]
    project.reef("ingest", "-", "--path=.", cwd="lib", stdin=log(run()), expect=0)
    assert standing(project) == [".", "a.py"]
    ingest(project, run(B))
    assert standing(project) == ["lib/b.py"]


@pytest.mark.parametrize(
    "logs",
    [[run(invocations=UNSUCCESSFUL)], [run(), run(invocations=UNSUCCESSFUL)], [run(), log()]],
    ids=["unsuccessful", "one shard unsuccessful", "one shard empty"],
)
def test_an_incomplete_log_resolves_nothing_until_a_good_one_comes(project, logs):
    ingest(project, run(A))
    assert "resolves nothing" in ingest(project, *logs, expect=2).err
    answer = project.check(expect=2)
    assert (len(answer.findings), answer.sources["scanner"]["state"]) == (1, "failed")
    ingest(project, run())
    project.check(expect=0)


def test_one_unsuccessful_run_keeps_its_whole_log_from_resolving(project):
    ingest(project, run(A))
    ingest(project, log(run(), run(tool="Other", invocations=UNSUCCESSFUL)), expect=2)
    assert standing(project) == ["a.py"]


def test_a_path_that_is_not_there_gets_a_warning(project):
    result = project.reef("ingest", "-", "--path=lbi", stdin=log(run()), expect=0)
    assert "there is no lbi here" in result.err


def test_an_invalid_or_empty_log_changes_nothing(project):
    ingest(project, run(A))
    before = project.findings(), project.reef("evidence", "export").out
    assert "no runs" in ingest(project, log(), expect=2).err
    assert "line" in ingest(project, run(), log(run())[:-20], expect=2).err
    assert "$.runs[0].results[0]" in ingest(project, run(), run({"message": 1}), expect=2).err
    assert "absent.sarif" in project.reef("ingest", "absent.sarif", expect=2).err
    assert (project.findings(), project.reef("evidence", "export").out) == before


def test_placeholder_fingerprints_merge_nothing(project):
    project.write("a.py", "eval(a)\neval(a)\n")
    same = {"fingerprints": {"matchBasedId/v1": "requires login"}}
    ingest(project, run(A | same, result("a.py", region(2, 1, 8)) | same, B | same))
    project.ack("a.py:2")
    assert standing(project, "subjectId", "line") == [("a.py", 1), ("lib/b.py", 1)]


@pytest.mark.parametrize(
    ("fields", "column"),
    [({}, 15), ({"columnKind": "unicodeCodePoints"}, 14), ({"tool": "Bandit"}, 20)],
)
def test_columns_count_code_points(project, fields, column):
    project.write("a.py", "x = 'é中😀' or eval(a)\n")
    ingest(project, run(result("a.py", region(1, column, column + 7)), **fields))
    assert standing(project, "column", "endColumn") == [(14, 21)]


def test_a_log_reads_the_same_however_it_was_saved(project):
    text = log(run(A | {"message": {"text": "é 😀"}})).decode()
    with_schema = json.dumps({"$schema": "urn:odd", **json.loads(text)}, ensure_ascii=False)
    seen = []
    for data in (text.encode(), text.encode("utf-8-sig"), with_schema.encode("utf-16")):
        ingest(project, data)
        seen.append(standing(project, "findingId", "message", "identity"))
    assert seen[0] and seen == [seen[0]] * 3


def test_results_without_a_file_are_kept_and_can_be_acked(project):
    (project.folder / "outside.py").write_text("secret = 1\n")
    assert "external" in ingest(project, run(result(), result("../outside.py", region(1)))).err
    kinds = standing(project, "subjectKind", "subjectId", "snippet")
    assert kinds == [("project", ".", ""), ("external", "../outside.py", "")]
    assert "not in this workspace" in project.reef("check", expect=1).out
    project.ack("--source=scanner")
    project.check(expect=0)


def test_a_log_from_another_root_asks_when_it_is_ambiguous(project):
    project.write("b.py", "eval(b)\n")
    elsewhere = run(result("file:///lib/b.py", region(1)) | {"ruleId": "R2"})
    ingest(project, run(result("file:///C:/work/lib/b.py"), result("file:///C:/work/a.py")))
    assert standing(project) == ["a.py", "lib/b.py"]
    project.write("src/b.py", "eval(b)\n")
    assert "--strip-prefix" in ingest(project, run(result("/src/b.py")), expect=2).err
    ingest(project, elsewhere, options=["--strip-prefix=/lib"])
    assert standing(project) == ["b.py"]


def test_imported_and_local_results_share_acks_and_never_resolve_each_other(project):
    project.settings('detect = false\n[analyzers.ruff]\nargs = ["--select", "S307"]')
    own = project.run("ruff", "check", "--no-cache", "--select=S307", "--output-format=sarif").out
    ingest(project, own.encode())
    project.ack("a.py:1")
    assert [f["subjectId"] for f in project.check().findings] == ["lib/b.py"] * 2
    project.edit(".reef/config.toml", "S307", "F401")
    assert [f["origin"] for f in project.check().findings] == ["imported"]
    project.edit(".reef/config.toml", "F401", "S307")
    project.check()
    ingest(project, run(tool="ruff"))
    assert standing(project, "origin", "subjectId") == [("local", "lib/b.py")]


def test_only_an_accepted_suppression_counts(project):
    def suppressed(found, status):
        return found | {"suppressions": [{"status": status, "justification": "Tested"}]}

    ingest(project, run(suppressed(A, "accepted"), suppressed(B, "underReview")))
    (held,) = project.findings(status="suppressed")
    assert (held["ack"]["kind"], held["ack"]["reason"]) == ("inline", "Tested")
    assert standing(project) == ["lib/b.py"]
    project.write("a.py", "eval(z)\n")
    assert standing(project, "status") == [("stale",), ("open",)]


def test_hashes_and_snippets_decide_freshness(project):
    def hashed(content):
        hashes = {"sha-256": hashlib.sha256(content).hexdigest()}
        return [{"location": {"uri": "a.py"}, "hashes": hashes}]

    ingest(
        project,
        run(A, tool="1", artifacts=hashed(b"eval(a)\r\n")),
        run(A, tool="2", artifacts=hashed(b"other\n")),
        run(result("a.py", region(1, 1, 8, "eval(a)")), tool="3"),
        run(result("a.py", region(1, 1, 8, "exec(z)")), tool="4"),
        run(A, tool="5"),
    )
    labels = [label for _, label in sorted(standing(project, "sourceTool", "freshness"))]
    assert labels == ["fresh_indexed", "stale", "fresh_indexed", "stale", "unknown"]
    project.check("--require=1", "--require=3", "--require=5", expect=1)
    for source in "24":
        assert "is stale" in project.check(f"--require={source}", expect=2).err


def test_a_stale_import_says_the_way_out_and_fails_a_requirement(project):
    assert "no results" in project.check("--require=scanner", expect=2).err
    ingest(project, run(A))
    project.write("a.py", b"\neval(a)\n")
    answer = project.check(expect=1)
    assert [(f["status"], f["line"]) for f in answer.findings] == [("stale", 2)]
    assert "Ingest a new log" in answer.err and "reef forget scanner" in answer.err
    ingest(project, run())
    project.check("--require=scanner", expect=0)
    project.write("new.py", "eval(c)\n")
    project.check("--require=scanner", expect=2)


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the third-party logs are not in ../shared/data")
def test_every_sample_log(project):
    expected = json.loads((SAMPLES / "expected.json").read_bytes())
    for number, (name, facts) in enumerate(expected.items()):
        project.env["REEF_HOME"] = str(project.home / str(number))
        is_incomplete = name in ("logs/execution-error.sarif", "logs/null-runs.sarif")
        project.reef("ingest", SAMPLES / name, expect=2 if is_incomplete else 0)
        assert len(project.findings()) == facts["findings"], name
