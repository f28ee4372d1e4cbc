"""Ack files as people, formatters and merges leave them."""

import json

import pytest

from tests.support.samples import ingest, only, resealed, select, with_jobs


@pytest.fixture
def file(project):
    """The ack of S101, beside one of S602."""
    with_jobs(project)
    project.ack("app/jobs.py:13")
    (file,) = project.ack_files()
    project.ack("app/jobs.py:6")
    return file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_reformatted_file_still_verifies(project, file, encoding):
    text = json.dumps(json.loads(file.read_text()), indent="\t", sort_keys=True)
    file.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    project.check(expect=0)
    project.reef("verify", expect=0)


def link_outside(file):
    outside = file.parents[3] / "outside.json"
    file.rename(outside)
    file.symlink_to(outside)


DAMAGE = {
    "changed": lambda f: f.write_text(f.read_text().replace("Reviewed", "Approved")),
    "conflict markers": lambda f: f.write_text(
        f"<<<<<<< HEAD\n{f.read_text()}=======\n>>>>>>> b\n"
    ),
    "not valid JSON": lambda f: f.write_bytes(b""),
    "malformed": lambda f: f.write_text("[]"),
    "nested": lambda f: f.write_text("[" * 300 + "]" * 300),
    "newer Reef": lambda f: resealed(f, format=3, novelty=True),
    "Larger than the limit": lambda f: f.write_text(f.read_text() + " " * 100_000),
    "path points outside": lambda f: resealed(f, path="../elsewhere/jobs.py"),
    "link that points outside": link_outside,
    "no reason": lambda f: resealed(f, reason=" "),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_file_holds_nothing_is_named_and_spoils_no_other(project, file, cause):
    DAMAGE[cause](file)
    result = project.check(expect=1)
    assert [f["code"] for f in result.findings] == ["S101"]
    assert file.name in result.err
    assert cause in result.err
    assert file.name in project.reef("verify", expect=1).out
    assert sorted(ack["state"] for ack in project.acks()) == ["holding", "invalid"]
    project.reef("acks", "tidy", expect=0)
    assert file.exists()


def test_an_ack_moved_to_a_subfolder_holds_nothing_and_is_named(project, file):
    (file.parent / "team/old").mkdir(parents=True)
    moved = file.rename(file.parent / "team/old" / file.name)
    result = project.check(expect=1)
    assert f"team/old/{file.name} holds nothing: it is not directly in .reef/acks/" in result.err
    moved.rename(file)
    assert project.check(expect=0).err == ""


def test_an_expired_ack_says_when_and_is_renewed_in_one_step(project, file):
    resealed(file, at="2020-01-01T00:00:00Z", expires="2020-01-31")
    lapsed = only(project.check(expect=1).findings)["lapsedAck"]
    assert (lapsed["cause"], lapsed["expires"]) == ("expired", "2020-01-31")
    assert "expired on 2020-01-31" in project.reef("check").out
    assert "Left 1 open" in project.reef("baseline", expect=0).out
    project.reef("acks", "tidy", expect=0)
    project.reef("acks", "renew", only(project.acks(), state="expired")["ackId"], expect=0)
    project.check(expect=0)
    renewed = only(project.acks(), code="S101")
    assert renewed["expires"] > renewed["at"]


def test_an_ack_holds_through_its_last_day(project):
    with_jobs(project)
    project.ack("--source=ruff", "--expires=0d")
    ack = project.acks()[0]
    assert ack["expires"] == ack["at"][:10]
    project.check(expect=0)


def test_neither_ack_files_nor_the_chain_hold_source_text_or_messages(project):
    select(project, "S105")
    project.write("a.py", 'db_password = "hunter2"\n')
    project.write("b.js", 'app.get("/hunter2", () => { login("hunter2"); });\n')
    project.write(".env", "KEY=hunter2\n")
    project.check()
    ingest(project, ("b.js", "login", "R1", "Found hunter2"), (".env", "KEY", "R2", "hunter2"))
    project.ack("--code=S105", "--code=R1")
    project.reef("baseline", expect=0)
    stored = [file.read_text() for file in (project.root / ".reef").rglob("*.json*")]
    assert len(stored) == 4
    for text in [*stored, project.reef("evidence", "export").out]:
        assert "hunter2" not in text
        assert "db_password" not in text


def test_a_failed_write_leaves_no_ack_and_no_record(project):
    with_jobs(project)
    project.write(".reef/acks", "in the way")
    assert (
        "cannot change .reef/acks/" in project.reef("ack", "--source=ruff", "-m", "x", expect=2).err
    )
    assert "consistent: 1 record," in project.reef("verify").out
