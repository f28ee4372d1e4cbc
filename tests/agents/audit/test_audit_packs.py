"""Packs: what they hold, and that every byte of them is pinned."""

import json
import random
import shutil

import pytest

from reef_lsp.agents.audit import manifest
from reef_lsp.agents.audit.checking import check_pack
from reef_lsp.agents.audit.contents import Broken
from tests.agents.fleet.fleets import fleet, out, with_unused_imports
from tests.support.project import Project
from tests.support.samples import only, with_jobs


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    project = with_unused_imports(Project(tmp_path_factory.mktemp("pack")), "a.py", "b.py")
    project.check()
    project.ack("b.py:1", reason="Imported for its effect")
    printed = fleet(project, "--apply", expect=0).out
    project.reef("audit-pack", out(project), "--out", project.folder / "pack", expect=0)
    return project, printed


@pytest.fixture
def pack(packed, tmp_path, monkeypatch):
    monkeypatch.delenv("REEF_EVIDENCE_SECRET", raising=False)
    return shutil.copytree(packed[0].folder / "pack", tmp_path / "pack")


def read(file):
    return json.loads(file.read_bytes())


def history(project, *options, name="pack"):
    project.reef("audit-pack", "--out", project.folder / name, *options, expect=0)
    project.reef("audit-verify", project.folder / name, expect=0)
    return read(project.folder / name / "history.json")["evidence"]


def test_a_pack_has_the_replay_the_acks_and_a_map_of_real_records(packed, pack, project):
    project.reef("audit-verify", pack, expect=0)
    assert not project.home.exists()
    assert (pack / "replay.txt").read_text() == packed[1]
    assert read(pack / "acks.json")["acks"][0]["reason"] == "Imported for its effect"
    controls = read(pack / "control-map.json")
    assert "not a certification" in controls["disclaimer"]
    rows = controls["controls"]
    assert {row["framework"] for row in rows} == {"SOC 2", "ISO 42001", "EU AI Act"}
    assert all((row["status"] == "no evidence") == (not row["evidence"]) for row in rows)
    assert only(rows, control="CC6.8")["status"] == "no evidence"
    assert only(rows, control="Article 14")["evidence"][0]["kind"] == "applied"
    for cited in (cited for row in rows for cited in row["evidence"]):
        assert cited["id"] in (pack / cited["file"]).read_text()


def test_a_denial_is_evidence(project):
    project.reef("say-no-demo", "--out", "demo", expect=0)
    project.reef("audit-pack", "demo", "--out", "pack", expect=0)
    assert only(read(project.root / "pack/control-map.json")["controls"], control="CC6.8")["total"]


def test_one_changed_byte_in_any_file_turns_it_red(pack):
    chance, files = random.Random(1), sorted(file for file in pack.rglob("*") if file.is_file())
    for file in [*files * 3, *[pack / "manifest.json"] * 400]:
        data = file.read_bytes()
        at = chance.randrange(len(data))
        other = chance.choice([byte for byte in b" \t\n2aA\xff" if byte != data[at]])
        file.write_bytes(data[:at] + bytes([other]) + data[at + 1 :])
        with pytest.raises(Broken):
            check_pack(pack)
        file.write_bytes(data)
    check_pack(pack)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda pack: (pack / "workspace/.note").touch(), "workspace/.note was added"),
        (lambda pack: (pack / "link").symlink_to("fleet"), "link was added"),
        (lambda pack: (pack / "acks.json").unlink(), "acks.json is missing"),
        (lambda pack: (pack / "manifest.json").unlink(), "manifest.json"),
    ],
    ids=range(4),
)
def test_an_added_or_missing_file_turns_it_red(packed, pack, change, said):
    change(pack)
    assert said in packed[0].reef("audit-verify", pack, expect=1).out


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("workspace/chain.json", "for its effect", "by mistake"),
        ("fleet/runs/fix-a-py/events.jsonl", "accepted", "rejected"),
        ("replay.txt", "accepted", "rejected"),
        ("control-map.json", "ev_", "ev_0"),
    ],
)
def test_a_new_manifest_does_not_cover_for_edited_evidence(pack, name, old, new):
    (pack / name).write_text((pack / name).read_text().replace(old, new, 1))
    (pack / "manifest.json").unlink()
    manifest.write_manifest(pack, "fleet", None)
    with pytest.raises(Broken):
        check_pack(pack)


def test_the_id_tells_another_pack_and_a_newer_format_is_refused(packed, pack, monkeypatch):
    project = packed[0]
    project.reef("audit-verify", pack, "--id", read(pack / "manifest.json")["id"], expect=0)
    project.reef("audit-verify", pack, "--id", "ev_other", expect=1)
    monkeypatch.setattr(manifest, "FORMAT", 2)
    manifest.write_manifest(pack, "fleet", None)
    assert "newer Reef" in project.reef("audit-verify", pack, expect=2).err


def test_what_does_not_verify_is_not_packed(packed, project):
    copy = shutil.copytree(out(packed[0]), project.folder / "copy")
    assert "seal" in project.reef("audit-pack", copy, "--out", copy / "pack", expect=2).err
    (copy / "patch.diff").write_text("")
    project.reef("audit-pack", copy, "--out=pack", expect=1)
    project.write("export.json", "{}")
    project.reef("audit-pack", "--export=export.json", "--out=pack", expect=1)
    project.write(".reef/acks/ack_1.json", "<<<<<<< HEAD")
    project.reef("audit-pack", "--out=pack", expect=1)
    assert {file.name for file in project.root.iterdir()} == {".git", ".reef", "export.json"}


def test_since_has_the_teams_decisions_in_a_fresh_clone(project):
    with_jobs(project)
    project.commit()
    project.git("tag", "start")
    project.git("switch", "--create", "side")
    project.ack("app/jobs.py:6", reason="A constant command")
    project.commit("Ack")
    project.reef("unack", "app/jobs.py:6", expect=0)
    project.commit("Take it back")
    project.git("switch", "main")
    project.reef("baseline", expect=0)
    project.write(".reef/evidence/ci.json", project.reef("evidence", "export").out)
    project.commit("Baseline")
    project.git("merge", "--no-commit", "--no-ff", "side")
    project.settings('[policy]\nmax-days = 9\n[workers.w]\ncommand = ["agent", "--key=hunter2"]')
    project.commit("Merge")

    clone = project.clone()
    clone.git("fetch", "--depth=1", "origin", "tag", "start")
    assert "unshallow" in clone.reef("audit-pack", "--since=start", "--out=pack", expect=2).err
    clone.git("fetch", "--unshallow")
    clone.write(".reef/allowed_signers", "someone ssh-ed25519 AAAA\n")
    records = history(clone, "--since=start")
    found = {
        (record["kind"], record["content"]["message"]): record["content"] for record in records
    }
    assert len(records) == len(found) == 5
    assert found["ack", "Ack"]["reason"] == "A constant command"
    assert found["revocation", "Take it back"]["code"] == "S602"
    assert [row["code"] for row in found["baseline", "Baseline"]["added"]] == ["S101", "S602"]
    assert found["policy", "Merge"]["changes"] == [
        {"key": "policy.max-days", "from": None, "to": "9"},
        {"key": "workers.w.command"},
    ]
    assert found["policy", None]["added"] == ["someone ssh-ed25519 AAAA"]
    assert (clone.folder / "pack/exports/1-ci.json").is_file()


def test_since_works_in_a_workspace_below_the_repositorys_root(project):
    project.write("part/.reef/config.toml", "detect = true")
    project.commit()
    project.write("part/.reef/config.toml", "detect = false")
    project.write(".reef/config.toml", "exclude = []")
    project.commit()
    project.reef("audit-pack", "--since=nowhere", "--out=pack", expect=2)
    project.reef("audit-pack", "--since=HEAD~", "--out=pack", cwd="part", expect=0)
    (record,) = read(project.root / "part/pack/history.json")["evidence"]
    assert record["content"]["changes"] == [{"key": "detect", "from": "true", "to": "false"}]
