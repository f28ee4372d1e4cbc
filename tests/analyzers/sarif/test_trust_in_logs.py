"""What a log is not believed to have covered, and results that it repeats."""

import hashlib
import json

import pytest

from tests.analyzers.sarif.logs import region, result, run
from tests.cli.formats.samples import ingest

A = result("a.go", region(2, 1, 4))


@pytest.fixture(autouse=True)
def files(project):
    project.settings("detect = false")
    project.write("a.go", "package a\nvar x = 1\n")
    project.write("b.go", "package a\n")
    project.commit()


def of_revision(revision, *results, **fields):
    return run(*results, versionControlProvenance=[{"revisionId": revision}], **fields)


def state(project):
    return project.check().sources["scanner"]["state"]


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("b.go", "package b\n", "stale"),
        ("new.go", "package a\n", "stale"),
        ("b.go", b"package a\r\n", "unverified"),
        ("README.md", "Words\n", "unverified"),
    ],
)
@pytest.mark.parametrize("is_committed", [True, False])
def test_a_log_of_another_revision(project, path, content, expected, is_committed):
    old = project.git("rev-parse", "HEAD").strip()
    project.write(path, content)
    if is_committed:
        project.commit()
    ingest(project, of_revision(old))
    assert state(project) == expected


def test_an_unknown_revision_resolves_nothing_but_what_a_hash_vouches_for(project):
    ingest(project, run(A))
    ingest(project, of_revision("1" * 40))
    assert "111111111111" in project.check("--require=scanner", expect=2).err
    assert [f["status"] for f in project.findings()] != ["resolved"]
    digests = {p: hashlib.sha256(project.read(p).encode()).hexdigest() for p in ("a.go", "b.go")}
    artifacts = [{"location": {"uri": p}, "hashes": {"sha-256": d}} for p, d in digests.items()]
    ingest(project, of_revision("1" * 40, artifacts=artifacts))
    project.check("--require=scanner", expect=0)


def test_an_unknown_level_is_an_error(project):
    ingest(project, run(A | {"level": "critical"}))
    project.check("--fail-on=error", expect=1)


@pytest.mark.parametrize(
    ("tool", "code"), [("golangci-lint", "typecheck"), ("mypy", "syntax"), ("clippy", "E0425")]
)
def test_a_compile_error_ends_the_whole_run(project, tool, code):
    ingest(project, run(A, tool=tool))
    project.ack("a.go:2")
    ingest(project, run(result("b.go", region(1), ruleId=code), tool=tool), expect=2)
    project.reef("acks", "tidy")
    assert [ack["state"] for ack in project.acks()] == ["holding"]
    assert [f["code"] for f in project.check(expect=2).findings] == [code]
    project.reef("ack", "b.go:1", "-m", "No", expect=2)
    ingest(project, run(A, tool=tool))
    project.check(expect=0)


def test_status_has_the_cause_of_a_later_run_of_the_same_tool(project):
    failed = [{"executionSuccessful": False, "exitCodeDescription": "Disk full"}]
    ingest(project, run(), run(invocations=failed), expect=2)
    assert "Disk full" in project.check(expect=2).sources["scanner"]["detail"]


@pytest.mark.parametrize("at_first", [1, 2, 3])
def test_an_ack_holds_however_often_its_result_is_repeated(project, at_first):
    assert "1 finding " in ingest(project, run(*[A] * at_first)).out
    assert len(project.findings()) == 1
    project.ack("a.go:2")
    for count in (1, 2, 3):
        ingest(project, run(*[A] * count))
        project.check(expect=0)
        assert [ack["state"] for ack in project.acks()] == ["holding"]
    project.write("a.go", "package a\nvar x = 1\nvar x = 1\n")
    ingest(project, run(A, A, *[result("a.go", region(3, 1, 4))] * 2))
    assert 3 in [f["line"] for f in project.check(expect=1).findings]


def test_what_reef_writes_has_locations_and_reads_back_the_same(project):
    elsewhere = result("https://example.invalid/x.js", region(3))
    ingest(project, run(A, result(), result("b.go"), elsewhere))
    project.ack("a.go:2")
    before = [(f["subjectId"], f["identity"], f["related"]) for f in project.findings()]
    written = project.reef("check", "--format=sarif", expect=1).out
    for each in json.loads(written)["runs"][0]["results"]:
        place = each["locations"][0]["physicalLocation"]
        assert place["region"]["startLine"] and ":" not in place["artifactLocation"]["uri"]
        assert "suppressions" in each
    project.reef("ingest", "-", stdin=written.encode(), expect=0)
    assert [(f["subjectId"], f["identity"], f["related"]) for f in project.findings()] == before


def test_a_log_that_reef_filtered_resolves_nothing(project):
    ingest(project, run(A, result("b.go", ruleId="R2")))
    written = project.reef("findings", "--code=R2", "--format=sarif", expect=0).out
    project.reef("ingest", "-", stdin=written.encode(), expect=2)
    assert [f["status"] for f in project.findings()] == ["open", "open"]
