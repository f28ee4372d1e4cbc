import json

from tests.support.project import RUFF
from tests.support.samples import only, statuses, with_jobs


def test_check_prints_what_ruff_prints_with_code_frames(project):
    project.write("pkg/a.py", "import os\nx = 'é😀' + '%s' % missing\n")
    project.write("dist/skipped.py", "import os\n")
    own = json.loads(project.run(RUFF, "check", "--no-cache", "--output-format=json").out)
    findings = project.check(expect=1).findings
    assert len(own) >= 3
    assert [(f["code"], f["line"], f["column"], f["message"]) for f in findings] == [
        (r["code"], r["location"]["row"], r["location"]["column"], r["message"]) for r in own
    ]
    text = project.reef("check", expect=1).out
    assert "pkg/a.py:1:8: F401" in text
    assert "  1 | import os\n    |        ^^\n" in text


def test_a_check_writes_nothing_into_the_project(project):
    project.write("ruff.toml", "fix = true\n")
    project.write("a.py", "import os\n")
    project.commit()
    project.check(expect=1)
    assert project.git("status", "--porcelain", "--ignored") == ""


def test_an_ack_holds_here_and_in_a_fresh_clone(project):
    with_jobs(project)
    project.ack("app/jobs.py:6", "app/jobs.py:13:S101", reason="Trusted input")
    assert len(project.ack_files()) == 2
    assert "\n2 acked, 0 baselined.\n" in project.reef("check", expect=0).out
    clone = project.clone()
    assert clone.check(expect=0).findings == []
    here, there = (only(p.findings(), code="S602") for p in (project, clone))
    assert there["ack"] == here["ack"]
    assert there["identity"] == here["identity"]
    assert here["ack"]["reason"] == "Trusted input"
    assert here["ack"]["by"] == "Reviewer <reviewer@example.invalid>"
    assert (here["ack"]["kind"], here["ack"]["scope"]) == ("review", "flow")


def test_an_ack_survives_formatting_lapses_on_a_change_and_revives_on_undo(project):
    with_jobs(project)
    project.ack("app/jobs.py:13")
    project.commit()
    (ack,) = project.acks()
    project.edit("app/jobs.py", "    limit = 10\n", "    # Why\n    limit = 10\n    print(limit)\n")
    project.run(RUFF, "format", "--no-cache", "--config=format.quote-style='single'")
    assert statuses(project)["app/jobs.py:15"] == "suppressed"

    project.edit("app/jobs.py", "assert text,", "assert text.strip(),")
    finding = only(project.check(expect=1).findings, code="S101")
    assert (finding["status"], finding["ack"]) == ("open", None)
    assert finding["lapsedAck"]["ackId"] == ack["ackId"]
    assert finding["lapsedAck"]["cause"] == "code changed"
    assert '-    assert text, "empty"' in finding["lapsedAck"]["change"]
    assert f"Ack {ack['ackId']} lapsed" in project.reef("check").out

    project.edit("app/jobs.py", "assert text.strip(),", "assert text,")
    assert statuses(project)["app/jobs.py:15"] == "suppressed"


def test_unack_opens_the_finding_again(project):
    with_jobs(project)
    finding = only(project.findings(), code="S101")
    for target in (finding["findingId"][:12], finding["identity"]["matchBasedId"], None):
        project.ack(target or finding["findingId"])
        project.reef("unack", target or project.acks()[0]["ackId"], expect=0)
        assert project.ack_files() == []
    assert only(project.findings(), code="S101")["status"] == "open"
    assert "no ack" in project.reef("unack", finding["findingId"], expect=2).err


def test_the_chain_records_runs_acks_and_revocations(project):
    with_jobs(project)
    project.ack("app/jobs.py:13")
    ack = json.loads(project.ack_files()[0].read_text())
    project.reef("unack", "app/jobs.py:13", expect=0)
    assert "consistent: 3 records" in project.reef("verify", expect=0).out
    export = project.reef("evidence", "export", expect=0)
    assert [record["kind"] for record in export.json["evidence"]] == ["run", "ack", "revocation"]
    assert export.json["evidence"][1] == ack

    file = project.folder / "chain.json"
    file.write_text(export.out)
    project.reef("verify", file, expect=0)
    file.write_text(export.out.replace("Reviewed", "Approved"))
    assert "broken" in project.reef("verify", file, expect=1).out
    project.reef("verify", "nowhere.json", expect=2)


def test_commands_work_from_a_subfolder_and_with_dash_c(project):
    with_jobs(project)
    assert project.reef("check", "jobs.py", cwd="app", expect=1).out.startswith("jobs.py:6:")
    project.reef("ack", "jobs.py:6", "--reason=Fine", cwd="app", expect=0)
    found = project.reef("-C", project.root / "app", "check", "--format=json", cwd="..").findings
    assert [(f["subjectId"], f["code"]) for f in found] == [("app/jobs.py", "S101")]


def test_everything_works_without_git(project):
    (project.root / ".git").rename(project.folder / "away")
    project.write(".gitignore", "generated/\n")
    project.write("generated/x.py", "import os\n")
    project.write("a.py", "import os\n")
    no_git = {"PATH": str(project.folder / "empty")}
    assert [f["subjectId"] for f in project.check(env=no_git, expect=1).findings] == ["a.py"]
    project.reef("ack", "a.py:1", "--reason=Re-exported", env=no_git, expect=0)
    project.check(env=no_git, expect=0)


def test_bulk_selection_and_fail_on(project):
    with_jobs(project)
    project.check("--fail-on=error", expect=0)
    project.check("--fail-on=warn", expect=1)
    project.ack("--source=ruff", "--code=S101")
    assert [f["code"] for f in project.check().findings] == ["S602"]
    assert "no open finding" in project.reef("ack", "--code=S101", "--reason=x", expect=2).err


def test_a_reader_that_leaves_early_does_not_change_the_exit_code(project):
    project.write("a.py", "".join(f"x = missing{n}\n" for n in range(2000)))
    result = project.run("bash", "-c", 'reef check | head -1; echo "${PIPESTATUS[0]}"')
    assert (result.out.splitlines()[-1], result.err) == ("1", "")


def test_the_cli_imports_neither_pygls_nor_a_parser_when_nothing_changed(project):
    with_jobs(project)
    project.ack("app/jobs.py:13")
    imports = project.check(env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    assert "peewee" in imports
    assert not [name for name in ("pygls", "lsprotocol", "tree_sitter") if name in imports]
