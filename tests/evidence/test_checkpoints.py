"""What a consistent chain cannot show by itself: a cut tail, a rewrite, a deleted store."""

import contextlib
import json
import shutil
import sqlite3
import subprocess
import sys

import pytest

from reef_lsp import evidence
from tests.support.needs import need
from tests.support.samples import ingest, with_jobs

APPEND = """
import sys
from pathlib import Path
from reef_lsp import evidence
from reef_lsp.engine.recording import record_of
from reef_lsp.engine.workspace import Workspace

chain = Workspace(Path.cwd()).store.chain
for number in range(int(sys.argv[1])):
    chain.append([record_of("trust", evidence.Ref("workspace", "."), {"number": number})])
    print(flush=True)
"""


@pytest.fixture
def acked(project):
    """A chain of a run and an ack."""
    with_jobs(project)
    project.ack("app/jobs.py:6")
    return project


def store(project):
    (file,) = project.home.glob("workspaces/*/reef.db")
    return file


def kept(project):
    (file,) = project.home.glob("checkpoints/*/latest.json")
    return file


def sql(project, statement, *values):
    with contextlib.closing(sqlite3.connect(store(project))) as connection, connection:
        return connection.execute(statement, values).fetchall()


def cut(project):
    sql(project, "DELETE FROM chain WHERE sequence = 1")


def rewrite(project):
    ((first,),) = sql(project, "SELECT link FROM chain WHERE sequence = 0")
    first = json.loads(first)
    record = evidence.create_record(
        "ack", subject=[], content="Another story", provenance=evidence.Provenance("reef", "now")
    )
    link = evidence.link_after(evidence.Link(0, "", "", first["hash"]), record)
    wires = map(evidence.canonical, (record.to_wire(), link.to_wire()))
    sql(project, "UPDATE chain SET record = ?, link = ? WHERE sequence = 1", *wires)


def delete(project):
    shutil.rmtree(store(project).parent)


def appending(project, count):
    command = [sys.executable, "-c", APPEND, str(count)]
    return subprocess.Popen(command, cwd=project.root, env=project.env, stdout=subprocess.PIPE)


def test_consistent_anchored_and_signed_are_reported_apart(acked):
    consistent, anchored, signed, _ = acked.reef("verify", expect=0).out.splitlines()
    assert "consistent: 2 records" in consistent
    assert anchored.startswith("Anchored: yes")
    assert signed.startswith("Signed: no")


@pytest.mark.parametrize(
    ("change", "sign"), [(cut, "cut off"), (rewrite, "rewritten"), (delete, "deleted")]
)
def test_a_changed_history_shows_and_later_work_does_not_hide_it(acked, change, sign):
    change(acked)
    assert sign in acked.reef("verify", expect=1).out
    for _ in range(3):
        acked.reef("trust", expect=0)
    assert "reef evidence restart" in acked.reef("verify", expect=1).out
    acked.reef("evidence", "checkpoint", expect=2)


def test_starting_over_after_damage_stays_on_record(acked):
    assert "nothing" in acked.reef("evidence", "restart", "--reason=x", expect=2).err
    sql(acked, "PRAGMA wal_checkpoint(TRUNCATE)")
    store(acked).write_bytes(b"garbage" * 1000)
    acked.check(expect=1)
    acked.reef("verify", expect=1)
    acked.reef("evidence", "restart", "--reason= ", expect=2)
    acked.reef("evidence", "restart", "--reason=The disk was full", expect=0)
    assert "The disk was full" in acked.reef("verify", expect=0).out
    record = acked.reef("evidence", "export").json["evidence"][-1]
    assert (record["kind"], record["content"]["checkpoint"]["length"]) == ("restart", 2)


def test_starting_over_cannot_bless_an_edited_chain(acked):
    sql(acked, "DELETE FROM chain WHERE sequence = 0")
    assert "aside" in acked.reef("evidence", "restart", "--reason=x", expect=2).err


def test_an_unreadable_checkpoint_is_reported_and_not_replaced(acked):
    kept(acked).write_text("{")
    acked.reef("trust", expect=0)
    assert "cannot be read" in acked.reef("verify", expect=1).out


def test_work_goes_on_where_no_checkpoint_can_be_written(project):
    project.home.mkdir()
    (project.home / "checkpoints").write_text("a file is in the way")
    with_jobs(project)
    assert "Anchored: no" in project.reef("verify", expect=0).out


def test_several_writers_and_a_kill_raise_no_false_alarm(acked):
    with appending(acked, 10**6) as one, appending(acked, 10**6) as two:
        try:
            for _ in range(4):
                one.stdout.readline(), two.stdout.readline()
                acked.reef("verify", expect=0)
        finally:
            one.kill(), two.kill()
    acked.reef("verify", expect=0)
    acked.reef("trust", expect=0)
    ((length,),) = sql(acked, "SELECT COUNT(*) FROM chain")
    assert json.loads(kept(acked).read_text())["length"] == length


@pytest.mark.parametrize("change", [cut, rewrite])
def test_a_checkpoint_kept_elsewhere_outlives_the_home(acked, change):
    file, export = acked.folder / "checkpoint.json", acked.folder / "export.json"
    file.write_text(acked.reef("evidence", "checkpoint", expect=0).out, encoding="utf-16")
    export.write_text(acked.reef("evidence", "export").out)
    assert "Anchored: yes" in acked.reef("verify", export, "--checkpoint", file, expect=0).out
    change(acked)
    kept(acked).unlink()
    acked.reef("trust", expect=0)
    acked.reef("verify", expect=0)
    acked.reef("verify", "--checkpoint", file, expect=1)
    export.write_text(acked.reef("evidence", "export").out)
    acked.reef("verify", export, "--checkpoint", file, expect=1)


def test_a_signed_checkpoint_counts_only_for_an_allowed_signer(acked):
    key, file = acked.folder / "key", acked.folder / "checkpoint.json"
    acked.run(need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key)
    acked.git("config", "user.signingkey", str(key))
    signed = acked.reef("evidence", "checkpoint", "--sign", expect=0).json
    file.write_text(json.dumps(signed))
    assert "Signed: not checked" in acked.reef("verify", "--checkpoint", file, expect=0).out

    allowed = "reviewer@example.invalid " + key.with_suffix(".pub").read_text()
    signers = acked.write(".reef/allowed_signers", allowed)
    assert "Signed: yes" in acked.reef("verify", "--checkpoint", file, expect=0).out
    file.write_text(json.dumps(signed | {"at": "2001-01-01T00:00:00Z"}))
    assert "Signed: no" in acked.reef("verify", "--checkpoint", file, expect=1).out
    file.write_text(json.dumps(signed | {"signature": None}))
    acked.reef("verify", "--checkpoint", file, "--signers", signers, expect=1)


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [(None, 2, "cannot read"), ("[]", 1, "not a checkpoint"), ('{"format": 2}', 1, "newer Reef")],
)
def test_a_bad_checkpoint_file_is_named(acked, text, code, said):
    if text:
        acked.write("checkpoint.json", text)
    result = acked.reef("verify", "--checkpoint=checkpoint.json", expect=code)
    assert said in result.out + result.err


def test_the_chain_holds_every_kind_of_decision(acked):
    ingest(acked, ("app/jobs.py", "limit"))
    acked.reef("unack", "app/jobs.py:6", expect=0)
    acked.reef("baseline", expect=0)
    acked.reef("trust", expect=0)
    kinds = [record["kind"] for record in acked.reef("evidence", "export").json["evidence"]]
    assert kinds == ["run", "ack", "ingest", "revocation", "run", "baseline", "trust"]


def test_an_export_is_keyed_with_the_secret_that_will_verify_it(acked):
    secret, export = {"REEF_EVIDENCE_SECRET": "of the team"}, acked.folder / "export.json"
    checkpoint = acked.folder / "checkpoint.json"
    checkpoint.write_text(acked.reef("evidence", "checkpoint").out)
    acked.reef("trust", expect=0)
    keyed = acked.reef("evidence", "export", env=secret, expect=0)
    ids = [record["id"] for record in acked.reef("evidence", "export").json["evidence"]]
    assert [record["id"] for record in keyed.json["evidence"]] == ids
    export.write_text(keyed.out)
    acked.reef("verify", export, "--checkpoint", checkpoint, env=secret, expect=0)
    acked.reef("verify", export, expect=2)
    cut(acked)
    assert acked.reef("evidence", "export", env=secret, expect=2).out == ""
