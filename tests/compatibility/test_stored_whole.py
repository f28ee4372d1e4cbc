"""What a release stored opens whole in every later one. Never make these fixtures again."""

import json

import pytest

from tests.compatibility.stored import RELEASES, STORED, answers, machine_paths_in, restore
from tests.support.needs import need

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.parent.name)


@pytest.fixture
def restored(project, monkeypatch, release):
    need("ssh-keygen")
    restore(release, project, monkeypatch)
    return project


def test_there_is_something_to_open_and_it_names_no_machine():
    assert RELEASES
    assert machine_paths_in(STORED) == set()


@each_release
def test_everything_reads_as_it_did(restored, release):
    assert answers(restored, release) == json.loads((release / "answers.json").read_bytes())
    assert "Anchored: yes" in restored.reef("verify", expect=0).out


@each_release
def test_each_kind_of_ack_still_holds_and_the_proposal_can_be_approved(restored):
    before = {f["findingId"] for f in restored.findings()}
    restored.check(expect=1)
    assert {f["findingId"] for f in restored.findings()} == before
    acks = {ack["reason"]: ack for ack in restored.acks()}
    proposal = acks.pop("proposed")
    assert proposal["state"] == "proposed"
    assert {ack["state"] for ack in acks.values()} == {"holding"}
    assert acks.keys() >= {"statement", "function", "expiring", "signed", "by an agent"}
    assert sum(ack["imported"] for ack in acks.values()) == 1

    restored.reef("acks", "approve", proposal["ackId"], expect=0)

    shown = restored.check(expect=1).findings
    assert [f["subjectId"] for f in shown] == ["app/spare.py", "deploy.yml"]
    restored.reef("verify", expect=0)


@each_release
def test_signatures_still_count(restored):
    restored.settings("[policy]\nrequire-signatures = true\n")
    restored.check(expect=1)
    held = [f["ack"] for f in restored.findings(status="suppressed")]
    assert [ack["kind"] for ack in held] == ["baseline", "review"]
    assert held[1]["reason"] == "signed"


@each_release
def test_folders_exports_and_packs_verify(restored, release):
    for name in ("run", "fleet"):
        said = restored.reef("verify", release / name, expect=0).out
        assert "Its verdict was: accepted" in said
        assert "Anchored: yes" in said
    kept = ("--checkpoint", release / "checkpoint.json")
    assert "Signed: yes" in restored.reef("verify", release / "export.json", *kept, expect=0).out
    restored.reef("audit-verify", release / "pack", expect=0)


@each_release
def test_an_upgrade_leaves_what_is_signed_as_it_is(restored):
    restored.check(expect=1)
    restored.reef("acks", "tidy", expect=0)
    restored.reef("baseline", "--prune", expect=0)
    restored.settings("[policy]\nrequire-signatures = true\n")
    restored.check(expect=1)
    held = [f["ack"] for f in restored.findings(status="suppressed")]
    assert [ack["kind"] for ack in held] == ["baseline", "review"]
