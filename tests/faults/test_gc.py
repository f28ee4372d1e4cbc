"""`reef gc`."""

import os
import shutil
import subprocess
import tempfile

import pytest

from reef_lsp.system.scratch import scratch_folder
from tests.agents.governed import contents
from tests.faults.projects import current, decisions, fill, function, state
from tests.faults.rigged import rigged
from tests.support.project import Project


def resolved(project):
    return len(project.findings(status="resolved"))


def old_facts(project):
    tool = ("tool", "project_facts", '{"freshnessPolicy": "allow_stale"}')
    return [f for f in project.reef(*tool).json["facts"] if f["freshness"] != "fresh_indexed"]


def aged(path):
    os.utime(path, (0, 0))
    return path


def neighbour(project, folder):
    """Another workspace with the same home, and the folder of its state."""
    other, known = Project(folder), set(project.home.glob("workspaces/*"))
    other.env["REEF_HOME"] = str(project.home)
    fill(other, files=1).check(expect=1)
    (own,) = set(project.home.glob("workspaces/*")) - known
    return other, own


def test_it_drops_old_history_and_gives_the_space_back_but_keeps_every_proof(project):
    fill(project, files=2).write("many.py", "".join(function(f"g{n}") for n in range(150)))
    project.check(expect=1)
    project.reef("index", expect=0)
    project.ack("m0.py:2")
    project.write("many.py", "")
    rigged(project, "check", days_ahead=-31, expect=1)
    project.write("m1.py", "")
    project.reef("index", expect=0)
    before = current(project), decisions(project), project.reef("evidence", "export").out

    assert "Would drop 150 resolved findings, 2 old" in project.reef("gc", "--dry-run").out
    assert (resolved(project), bool(old_facts(project))) == (153, True)
    size = sum(file.stat().st_size for file in state(project).glob("reef.db*"))
    assert "Dropped 150 resolved findings, 2 old" in project.reef("gc", expect=0).out
    assert sum(file.stat().st_size for file in state(project).glob("reef.db*")) < size / 2
    assert (resolved(project), old_facts(project)) == (3, [])
    project.reef("gc", "--older-than=0", expect=0)
    assert resolved(project) == 0

    exported = project.reef("evidence", "export").out  # before the check, which adds a record
    assert (current(project), decisions(project), exported) == before
    assert "Anchored: yes" in project.reef("verify", expect=0).out
    assert project.reef("tool", "reef_scout", '{"query": "f0_1"}').json["candidates"]


def test_it_removes_only_left_overs_that_are_its_own_and_that_nobody_uses(project, monkeypatch):
    fill(project, files=1).check(expect=1)
    project.ack("m0.py:2")
    home, temporary = state(project), project.folder / "tmp"
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    litter = [
        aged(project.write(".reef/acks/.ack_1.json.0123abcd.tmp", "{")),
        aged(project.write(home / "drafts/S307-1.reef-ack", "")),
        aged(project.write(temporary / "reef-scratch-killed/log", "").parent),
    ]
    precious = [
        aged(project.ack_files()[0]),
        aged(project.write(".reef/acks/.notes.tmp", "")),
        project.write(".reef/acks/.ack_2.json.0123abcd.tmp", "{"),
        project.write(home / "drafts/S307-2.reef-ack", ""),
        aged(project.write(home / "runs/run_1/.seal.json.0123abcd.tmp", "")),
        aged(project.write(home / "reef.db.damaged-1", "")),
        aged(project.write(temporary / "reef-projects/mine.py", "").parent),
    ]
    with scratch_folder() as in_use:
        precious.append(aged(in_use))
        assert project.reef("gc", "--dry-run", expect=0).out.count("Left over:") == len(litter)
        assert all(path.exists() for path in litter)
        project.reef("gc", expect=0)
        assert [path for path in litter + precious if path.exists()] == precious


def test_the_store_of_a_gone_workspace_is_named_and_deleted_only_on_request(project):
    (_, alive), (gone, store) = (neighbour(project, project.folder / name) for name in "ab")
    run = project.write(store / "runs/run_1/seal.json", "{}")
    shutil.rmtree(gone.folder)
    before = contents(store)
    assert f"{gone.root} is gone. `reef gc --gone-workspaces`" in project.reef("gc", expect=0).out
    assert "Would delete" in project.reef("gc", "--gone-workspaces", "--dry-run", expect=0).out
    assert contents(store) == before

    project.reef("gc", "--gone-workspaces", expect=0)
    assert (list(store.glob("reef.db*")), run.exists()) == ([], True)
    assert (alive / "reef.db").exists()
    assert "gone" not in project.reef("gc", expect=0).out.replace(str(project.folder), "")
    again = Project(gone.folder)
    again.env["REEF_HOME"] = str(project.home)
    again.reef("verify", expect=0)


@pytest.mark.parametrize("doubt", ["no record", "bad record", "other folder", "unmounted"])
def test_a_store_in_doubt_is_kept(project, doubt):
    place = project.folder / "disk"
    place.mkdir()
    if doubt == "unmounted" and project.run("mount", "-t", "tmpfs", "tmpfs", place).code:
        pytest.skip("a tmpfs cannot be mounted here")
    try:
        _, store = neighbour(project, place)
    finally:
        if doubt == "unmounted":
            subprocess.run(["umount", place], check=True)
    if doubt == "other folder":  # which is also what a bind mount leaves
        place.rename(project.folder / "away")
        place.mkdir()
    elif doubt != "unmounted":
        shutil.rmtree(place)
        record = store / "workspace.json"
        record.unlink() if doubt == "no record" else record.write_text('{"format": 2}')
    assert f"In doubt, so kept: {store}" in project.reef("gc", "--gone-workspaces", expect=0).out
    assert (store / "reef.db").exists()


def test_a_workspace_that_only_another_branch_has_keeps_its_chain(project):
    fill(project, files=1).commit()
    project.git("switch", "-c", "topic")
    project.write("service/.reef/config.toml", "")
    project.write("service/a.py", "import os\n")
    project.commit()
    project.reef("-C", "service", "check", expect=1)
    (store,) = project.home.glob("workspaces/service-*")
    project.git("switch", "main")
    assert f"In doubt, so kept: {store}" in project.reef("gc", "--gone-workspaces", expect=0).out
    assert (store / "reef.db").exists()
