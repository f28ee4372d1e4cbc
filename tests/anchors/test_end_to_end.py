"""The main cases again, as a user meets it: ingest, ack, edit, ingest."""

import json
import subprocess

import pytest

from reef_lsp.engine.sources.importing import SarifFile
from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.ack import Scope
from tests.anchors.cases import CASES, COPY

EDITS = ("reformatting", "renaming", "moving", "changing", "copying")
MAIN = [case for case in CASES if case.title in EDITS or case.group in ("kinds", "scopes")]
HOLDS = {Scope.STATEMENT: ("same", "holds", "guarded"), Scope.FUNCTION: ("same", "holds")}
# The anchors of these are unchanged, and an ack watches more than its anchor.
WATCHED_TOO = {
    ("kinds: another clause", Scope.FUNCTION),  # its flow has the whole statement
    ("kinds: another imported name", Scope.FUNCTION),
    ("kinds: no other imported name", Scope.FUNCTION),
    ("kinds: one new entry in a long list", Scope.FUNCTION),
    ("kinds: new entries at both levels", Scope.FUNCTION),
    ("kotlin: copying", Scope.FUNCTION),  # the copy mentions the same property
    ("kinds: any code in the file", Scope.STATEMENT),  # a finding at 1:1 reviews line 1
}


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("REEF_HOME", str(tmp_path / "home"))
    root = tmp_path / "project"
    subprocess.run(["git", "init", "--quiet", root], check=True)
    with (root / ".git" / "config").open("a") as config:
        config.write("[user]\nname = Ada\nemail = ada@example.com\n")
    return Workspace(root)


def result(path, span, message):
    region = {"startLine": span.line, "startColumn": span.column}
    region |= {"endLine": span.end_line, "endColumn": span.end_column}
    location = {"physicalLocation": {"artifactLocation": {"uri": path}, "region": region}}
    return {"ruleId": "R1", "message": {"text": message}, "locations": [location]}


def ingest(workspace, file):
    path = workspace.root / file.path
    path.parent.mkdir(exist_ok=True)
    path.write_text(file.content, "utf-8")
    results = [result(file.path, span, "original") for span in file.spans()]
    results += [result(file.path, span, "copy") for span in file.spans(COPY)]
    run = {"tool": {"driver": {"name": "lint"}}, "columnKind": "unicodeCodePoints"}
    log = {"version": "2.1.0", "runs": [run | {"results": results}]}
    workspace.ingest([SarifFile("lint.sarif", json.dumps(log).encode())])
    return workspace.snapshot().view().findings


@pytest.mark.parametrize("scope", list(HOLDS))  # `function` includes `flow`
@pytest.mark.parametrize("case", MAIN, ids=lambda case: case.name)
def test_an_ack_holds_or_lapses(workspace, case, scope):
    (finding,) = ingest(workspace, case.before)
    workspace.ack([finding.id], "reviewed", scope=scope)
    (workspace.root / case.before.path).unlink()

    statuses = {one.report.message: one.status for one in ingest(workspace, case.after)}

    holds = case.verdict in HOLDS[scope] and (case.name, scope) not in WATCHED_TOO
    expected = {"original": "suppressed" if holds else "open"}
    assert statuses == expected | ({"copy": "open"} if case.after.spans(COPY) else {})
