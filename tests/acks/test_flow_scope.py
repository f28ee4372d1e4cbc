"""Scope `flow` from end to end. What a flow takes in is tested with the anchors."""

import re

import pytest

from reef_lsp.engine import Workspace
from reef_lsp.web.view_cache import ViewCache
from tests.support.samples import ingest, only, select

JOB = """
    import subprocess
    from b import CMD

    def go(user):
        title = "one"
        cmd = CMD + " -l"
        subprocess.run(cmd, shell=True)
"""


@pytest.fixture
def job(project):
    select(project, "S602")
    project.write("a.py", JOB)
    project.write("b.py", "CMD = 'ls'\n")
    project.commit()
    project.check(expect=1)
    return project


@pytest.mark.parametrize("cover", ["ack", "baseline", "since"])
def test_only_what_reaches_the_statement_opens_it(job, cover):
    if cover != "since":
        job.ack("a.py:7") if cover == "ack" else job.reef("baseline", expect=0)
    options = ["--since=HEAD"] * (cover == "since")
    job.edit("a.py", '"one"', '"two"')
    job.write("b.py", "OTHER = 1\nCMD = 'ls'\n")
    job.check(*options, expect=0)
    job.write("b.py", "CMD = input()\n")
    said = job.reef("check", "a.py", *options, expect=1).out
    assert ("`CMD` changed in b.py:1" in said) == (cover == "ack")
    job.reef("baseline", "--prune", expect=0)
    job.git("checkout", "b.py")
    job.check(*options, expect=0)


def test_a_third_file_that_begins_to_write_to_the_constant_lapses_it(job):
    job.write("b.py", "".join(f"CMD = 'ls {n}'\n" for n in range(320)))  # however long the list
    job.write("c.py", "import b\nprint(b.CMD)\n")
    job.check(expect=1)
    job.ack("a.py:7")
    job.check(expect=0)  # which keeps the flow for the next command
    job.edit("c.py", "print(b.CMD)", "b.CMD = input()")
    assert "`CMD` is new in c.py:2" in job.reef("check", "a.py", expect=1).out


def test_a_buffer_or_a_file_that_no_analyzer_reads_lapses_it_at_once(job, monkeypatch):
    job.write("ruff.toml", 'lint.select = ["S602"]\nexclude = ["b.py"]\n')
    job.check()
    job.ack("a.py:7")
    monkeypatch.setenv("REEF_HOME", str(job.home))
    workspace = Workspace(job.root)
    page = ViewCache(workspace)

    def on_the_page():
        with page.current() as cached:
            return cached.view.findings[0].status

    assert on_the_page() == "suppressed"
    workspace.set_buffer("b.py", "CMD = input()\n")
    (finding,) = workspace.snapshot(rescan=False).view(["a.py"]).findings
    assert finding.lapse.changes[0].place.path == "b.py"
    workspace.drop_buffer("b.py")
    assert on_the_page() == "suppressed"
    job.write("b.py", "CMD = input()\n")
    assert on_the_page() != "suppressed"


@pytest.mark.parametrize(("path", "old"), [("a.py", '" -l"'), ("b.py", "'ls'")])
def test_a_flow_that_the_log_has_not_seen_cannot_be_acked(job, path, old):
    ingest(job, ("a.py", "subprocess.run", "py/injection"))
    job.edit("a.py", '"one"', '"two"')
    job.ack("--source=probe", "--propose")
    job.edit(path, old, "input()")
    assert "has changed since" in job.reef("ack", "--source=probe", "-m", "Fine", expect=2).err
    job.ack("--source=probe", "--scope=statement")


def test_a_ticket_pins_the_flow(job):
    (ticket,) = re.findall(r"ticket2_\S+", job.reef("check", env={"CI": "true"}).out)
    laptop = job.clone()
    laptop.write("b.py", "CMD = input()\n")
    assert "has changed" in laptop.reef("ack", ticket, "-m", "Fine", expect=2).err
    laptop.git("checkout", "b.py")
    laptop.ack(ticket)
    laptop.check(expect=0)
    assert only(laptop.acks())["scope"] == "flow"


def test_twins_with_different_flows_stay_baselined_when_one_is_fixed(project):
    select(project, "S307")
    parts = [f"if c:\n    x = {n}\n    print()\n    eval(x)\n" for n in range(3)]
    project.write("a.py", "".join(parts))
    project.reef("baseline", expect=0)
    project.write("a.py", "".join(parts[:2]))
    project.check(expect=0)


def test_rules_about_a_value_and_rules_about_a_literal(project):
    project.settings("detect = false\n")
    project.write("a.go", "package a\n\nfunc f() {\n\tone()\n\ttwo()\n}\n")
    inner = [("a.go", "one", "gosec", "G304: A path"), ("a.go", "two", "gosec", "G306: A mode")]
    ingest(project, *inner, tool="golangci-lint")
    ingest(project, ("a.go", "one", "SC2115"), ("a.go", "two", "SC2006"), tool="shellcheck")
    ingest(project, ("a.go", "one", "S603"), ("a.go", "two", "S607"), tool="ruff")
    project.ack("--source=golangci-lint", "--source=shellcheck", "--source=ruff")
    scopes = {(f["line"], f["ack"]["scope"]) for f in project.findings()}
    assert scopes == {(4, "flow"), (5, "statement")}


@pytest.mark.parametrize("edit", [("(cmd,", "(cmd + user,"), ('" -l"', "user")])
@pytest.mark.parametrize(("path", "name"), [("c.py", "go"), ("a.py", "run"), ("c.py", "run")])
def test_an_ack_that_followed_a_rename_lapses_and_can_be_renewed(job, path, name, edit):
    job.ack("a.py:7")
    job.commit()
    job.edit("a.py", "def go", f"def {name}")
    (job.root / "a.py").rename(job.root / path)
    job.check(expect=0)
    job.edit(path, *edit)
    assert only(job.check(path, expect=1).findings)["lapsedAck"]["reason"] == "Reviewed"
    job.reef("acks", "tidy", expect=0)
    job.reef("acks", "renew", only(job.acks(), state="lapsed")["ackId"], expect=0)
    job.check(expect=0)


def test_whatever_is_lapsed_has_a_finding_and_never_an_old_neighbour(project):
    select(project, "S101")
    project.write("a.py", "def f(a, b, c):\n    assert a\n    assert b\n    assert c\n")
    project.check()
    project.ack("a.py:2", "a.py:3")
    project.write("a.py", "def f(a, b, c):\n    assert a and b\n    assert c\n")
    edited = only(project.check().findings, line=2)["findingId"]
    assert [(a["state"], a["findingIds"]) for a in project.acks()] == [("lapsed", [edited])] * 2
    project.write("a.py", "def f(a, b, c):\n    assert c\n")
    project.check()
    assert {ack["state"] for ack in project.acks()} == {"unused"}
