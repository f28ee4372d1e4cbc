import json

import pytest

from tests.support.samples import with_jobs


def call(project, name, expect=0, **arguments):
    result = project.reef("tool", name, json.dumps(arguments), expect=expect)
    return result.err if expect else result.json


def test_findings_are_paged(project):
    with_jobs(project)
    first = call(project, "file_findings", filePath="app/jobs.py", limit=1)
    second = call(project, "project_findings", limit=1, cursor=first["nextCursor"])
    assert (first["total"], second["nextCursor"]) == (2, None)
    assert first["findings"] + second["findings"] == project.findings()


def test_the_freshness_policy_decides_whether_anything_runs(project):
    project.write("a.py", "import os\n")
    assert call(project, "verification_state")["status"] == "unknown"
    assert call(project, "diagnostic_refresh")["sources"][0]["state"] == "fresh"
    assert call(project, "verification_state", files=["a.py"])["status"] == "fresh"
    assert call(project, "verification_state", files=["other.txt"])["status"] == "unknown"
    project.write("a.py", "")
    assert call(project, "verification_state")["status"] == "stale"
    assert call(project, "project_findings")["findings"][0]["freshness"] == "stale"
    assert call(project, "project_findings", freshnessPolicy="require_fresh")["findings"] == []
    everything = call(project, "project_findings", status="all", freshnessPolicy="allow_stale")
    assert everything["findings"][0]["freshness"] == "contradicted"


def test_acks_through_tools(project):
    with_jobs(project)
    ids = [f["identity"]["matchBasedId"] for f in project.findings()]
    call(project, "finding_ack_batch", expect=2, fingerprints=[*ids, "unknown"], reason="x")
    call(project, "finding_ack", fingerprint=ids[0], reason="Constant")
    (ack,) = call(project, "finding_acks_report")["acks"]
    assert (ack["state"], ack["reason"]) == ("holding", "Constant")


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("file_finding", {}, "Did you mean `file_findings`"),
        ("file_findings", {}, "filePath"),
        ("file_findings", {"filePath": "../x.py"}, "outside the workspace"),
        ("project_findings", {"stat": "open"}, "unknown field `stat`"),
        ("project_findings", {"cursor": "x"}, "cursor"),
    ],
)
def test_bad_calls_name_their_fault(project, name, arguments, message):
    assert message in call(project, name, expect=2, **arguments)
