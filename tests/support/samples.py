"""Small projects and logs that many tests start from."""

import json

from reef_lsp import evidence

JOBS = """
    import subprocess


    def rotate():
        cmd = "ls"
        done = subprocess.run(cmd, shell=True)
        return done.returncode


    def parse(text):
        limit = 10
        text = text[:limit]
        assert text, "empty"
        return text
"""


def select(project, rules="S101,S602,S307,F401,F821"):
    project.write("ruff.toml", f"lint.select = {json.dumps(rules.split(','))}\n")


def with_jobs(project):
    """One S602 on line 6 and one S101 on line 13, checked once."""
    select(project)
    project.write("app/jobs.py", JOBS)
    assert [f["code"] for f in project.check(expect=1).findings] == ["S602", "S101"]


def statuses(project, *arguments):
    """Each current finding's status by `path:line`, after a check."""
    assert project.check(*arguments).code in (0, 1)
    rows = [f for f in project.findings() if f["status"] != "resolved"]
    return {f"{f['subjectId']}:{f['line']}": f["status"] for f in rows}


def only(rows, **fields):
    (row,) = [row for row in rows if all(row[key] == value for key, value in fields.items())]
    return row


def ingest(project, *results, tool="probe", version="1.0", category=None, expect=0, **rule):
    """Each result is `(path, flagged text[, rule[, message]])`, at the text's first occurrence."""
    rows = []
    for path, flagged, *rest in results:
        code, message = (*rest, *("R1", "Flagged")[len(rest) :])
        before = project.read(path).partition(flagged)[0].split("\n")
        line, column = len(before), len(before[-1]) + 1
        region = {"startLine": line, "startColumn": column, "endColumn": column + len(flagged)}
        location = {"physicalLocation": {"artifactLocation": {"uri": path}, "region": region}}
        rows.append({"ruleId": code, "message": {"text": message}, "locations": [location]})
    rules = [{"id": code, **rule} for code in {row["ruleId"] for row in rows}]
    run = {"tool": {"driver": {"name": tool, "version": version, "rules": rules}}, "results": rows}
    if category:
        run["automationDetails"] = {"id": f"{category}/"}
    log = json.dumps({"version": "2.1.0", "runs": [run]}).encode()
    return project.reef("ingest", "-", stdin=log, expect=expect)


def resealed(file, *, at=None, **changes):
    """Edit an ack and give it the right digests again, as any program could."""
    wire = json.loads(file.read_text())
    record = evidence.create_record(
        "ack",
        subject=[evidence.Ref(**ref) for ref in wire["subject"]],
        actor=evidence.Ref(**wire["actor"]),
        content=wire["content"] | changes,
        provenance=evidence.Provenance("reef", at or wire["provenance"]["at"]),
    )
    file.write_text(json.dumps(record.to_wire()))
