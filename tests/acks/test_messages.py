"""Where the code does not identify the problem, the message does."""

import json

import pytest

LOCK = '# generated\n[[package]]\nname = "alpha"\nversion = "1.0"\n'
TRIVY = "Package: alpha\nInstalled Version: 1.0\nVulnerability CVE-2099-3\nFixed Version: 1.2"
OSV = "Package 'alpha@1.0' is vulnerable to 'CVE-2099-3'."
GRYPE = "A high vulnerability in python package: alpha, version 1.0 was found at: /poetry.lock"
PLAIN = "alpha 1.0 is affected by a slow regex. Upgrade to alpha==2.0"
START = {"startLine": 1, "startColumn": 1, "endColumn": 1}


def log(project, path, region, *messages, rule="R1", tool="scan"):
    where = {"artifactLocation": {"uri": path}} | ({"region": region} if region else {})
    common = {"ruleId": rule, "locations": [{"physicalLocation": where}]}
    results = [common | {"message": {"text": message}} for message in messages]
    rules = [{"id": rule, "properties": {"tags": ["security"] * rule.startswith("CVE")}}]
    run = {"tool": {"driver": {"name": tool, "rules": rules}}, "results": results}
    project.reef("ingest", "-", stdin=json.dumps({"version": "2.1.0", "runs": [run]}).encode())


def left_open(project, *arguments, **options):
    log(project, *arguments, **options)
    return [finding["message"] for finding in project.check().findings]


def test_the_advisory_package_and_version_decide(project):
    project.write("poetry.lock", LOCK)
    log(project, "poetry.lock", START, TRIVY, rule="CVE-2099-3")
    project.ack("--source=scan")
    project.write("poetry.lock", LOCK + '[[package]]\nname = "beta"\nversion = "1.0"\n')
    places = [START, None, {"startLine": 2, "endLine": 4}, {"startLine": 1}]
    for region, message in zip(
        places, [TRIVY.replace("1.2", "1.3"), OSV, GRYPE, PLAIN], strict=True
    ):
        others = [message.replace("alpha", "beta"), message.replace("1.0", "1.1")]
        found = left_open(project, "poetry.lock", region, message, *others, rule="CVE-2099-3")
        assert sorted(found) == sorted(others)


@pytest.mark.parametrize(
    ("path", "region", "old", "new"),
    [
        ("requirements.txt", START, "CVE-2099-1: slow regex", "CVE-2099-2: code execution"),
        ("requirements.txt", {"startLine": 1}, "A slow regex", "Code execution"),
        ("package.json", START, "2 vulnerabilities", "3 vulnerabilities"),
        ("deps.txt", None, "foo is LGPL", "bar is AGPL"),
        ("deps.txt", START, "foo is LGPL", "bar is AGPL"),
    ],
)
def test_another_problem_in_the_same_place_is_open(project, path, region, old, new):
    project.write(path, "foo==1.0\n")
    log(project, path, region, old)
    project.ack("--source=scan")
    assert left_open(project, path, region, old) == []
    assert left_open(project, path, region, new) == [new]
    assert project.acks()[0]["cause"] == "finding changed"


def test_a_finding_at_the_very_start_reviews_line_1_and_follows_it(project):
    project.write("Dockerfile", "FROM ours:latest\n")
    log(project, "Dockerfile", START, "Pin it")
    project.ack("--source=scan")
    project.write("Dockerfile", "# Ours\nFROM ours:latest\n")
    assert [f["status"] for f in project.findings()] == ["suppressed"]
    assert left_open(project, "Dockerfile", START | {"startLine": 2}, "Pin it") == []
    project.write("Dockerfile", "FROM stranger:latest\n")
    assert left_open(project, "Dockerfile", START, "Pin it") == ["Pin it"]


def test_a_type_error_with_other_numbers_is_open_but_not_one_with_other_lines(project):
    def found(message):
        return left_open(project, "a.ts", {"startLine": 2}, message, tool="pyrefly")

    project.write("a.ts", "let a;\nf();\n")
    found("Expected 1 arguments, but got 0, as line 3 says")
    project.ack("--source=pyrefly")
    assert not found("Wanted 1 arguments, got 0, as line 7 says")
    assert found("Expected 3 arguments, but got 0, as line 3 says")
