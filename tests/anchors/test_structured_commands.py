"""Acks in structured files, through the commands and a real repository."""

import json

import pytest

from tests.anchors.cases import Marked

WORKFLOW = """jobs:
  a:
    steps:
      - uses: «x/risky@v1»
  b:
    steps:
      - uses: actions/checkout@v4
"""
COMPONENT = """<template>
  <div «v-html="body"»></div>
</template>
<script setup>
const body = "<b>hi</b>"
const count = 1
</script>
"""
BUCKETS = '«resource "bucket" "a" {\n  acl = "public"\n}»\nresource "bucket" "b" {\n  size = 1\n}\n'
STAGES = "FROM a AS one\n«RUN curl x»\nFROM b AS two\nRUN make\n"


def status_after_scan(project, path, marked):
    file = Marked(path, marked)
    project.write(path, file.content)
    results = []
    for span in file.spans():
        region = {"startLine": span.line, "startColumn": span.column}
        region |= {"endLine": span.end_line, "endColumn": span.end_column}
        place = {"physicalLocation": {"artifactLocation": {"uri": path}, "region": region}}
        results.append({"ruleId": "R1", "message": {"text": "Risky"}, "locations": [place]})
    run = {"tool": {"driver": {"name": "scan"}}, "results": results}
    log = json.dumps({"version": "2.1.0", "runs": [run]})
    project.reef("ingest", "-", stdin=log.encode(), expect=0)
    return [one["status"] for one in project.findings() if one["status"] != "resolved"]


@pytest.mark.parametrize(
    ("path", "marked", "elsewhere", "reviewed"),
    [
        ("ci.yml", WORKFLOW, ("@v4", "@v5"), ("@v1", "@main")),
        ("A.vue", COMPONENT, ("= 1", "= 2"), ('"<b>hi</b>"', "location.hash")),
        ("main.tf", BUCKETS, ("= 1", "= 2"), ("public", "writable")),
        ("Dockerfile", STAGES, ("make", "ls"), ("curl x", "curl y")),
    ],
    ids=["workflow", "component", "terraform", "dockerfile"],
)
def test_only_what_was_reviewed_lapses_an_ack(project, path, marked, elsewhere, reviewed):
    assert status_after_scan(project, path, marked) == ["open"]
    project.ack("--source", "scan", "--scope", "function")
    project.commit()
    assert status_after_scan(project, path, marked.replace(*elsewhere)) == ["suppressed"]
    assert status_after_scan(project, path, marked.replace(*reviewed)) == ["open"]
    assert [ack["state"] for ack in project.acks()] == ["lapsed"]


def test_an_ack_follows_a_renamed_file_but_not_a_line_to_another_job(project):
    status_after_scan(project, "ci.yml", WORKFLOW)
    project.ack("--source", "scan")
    project.commit()
    project.git("mv", "ci.yml", "tests.yml")
    assert status_after_scan(project, "tests.yml", WORKFLOW) == ["suppressed"]
    assert status_after_scan(project, "tests.yml", WORKFLOW.replace(" a:", " c:")) == ["open"]


def test_of_two_equal_steps_the_other_does_not_inherit(project):
    step = "- uses: «x/risky@v1»\n  with: {to: %s}\n"
    status_after_scan(project, "ci.yml", step % "test" + step % "production")
    project.ack("ci.yml:1")
    assert status_after_scan(project, "ci.yml", step % "production") == ["open"]


def test_a_notebook_is_run_and_then_edited(project):
    def save(command, **ran):
        sources = [
            "%matplotlib inline\nimport subprocess",
            f"subprocess.run({command}, shell=True)",
        ]
        cell = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []} | ran
        cells = [cell | {"source": source.splitlines(True)} for source in sources]
        notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        project.write("n.ipynb", json.dumps(notebook, indent=1))

    project.write("ruff.toml", 'lint.select = ["S602"]\n')
    save("command")
    project.check(expect=1)
    project.ack("--code", "S602")
    output = {"name": "stdout", "output_type": "stream", "text": ["done"]}
    save("command", execution_count=1, outputs=[output])
    project.check(expect=0)
    save("input()")
    project.check(expect=1)
