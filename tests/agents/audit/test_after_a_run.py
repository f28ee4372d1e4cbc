"""`reef verify` and `reef replay` on a run's folder, and on one of its logs."""

import json
import shutil

import pytest

from reef_lsp.agents.folder import read_run
from reef_lsp.agents.journal import Journal
from reef_lsp.agents.states import State
from tests.agents.governed import FIX, govern, with_a_shell_call
from tests.support.project import Project

SECRET = {"REEF_EVIDENCE_SECRET": "a long sécret"}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    project = with_a_shell_call(Project(tmp_path_factory.mktemp("run")))
    return project, govern(project, script=rf"printf '::error::é\033[2J\n'; {FIX}", expect=0)


def test_a_run_replays_byte_for_byte_anywhere(done, project):
    assert "Anchored: yes" in done[0].reef("verify", done[1].folder, expect=0).out
    assert "Anchored: no" in project.reef("verify", done[1].folder, expect=0).out
    assert project.reef("replay", done[1].folder, expect=0).out == done[1].result.out
    assert not project.home.exists()


@pytest.mark.parametrize("name", ["events.jsonl", "work.jsonl", "seal.json", "patch.diff"])
def test_a_run_that_lacks_a_file_is_not_replayed(done, tmp_path, name):
    copy = shutil.copytree(done[1].folder, tmp_path / "copy")
    (copy / name).unlink()
    done[0].reef("verify", copy, expect=1)
    assert done[0].reef("replay", copy, expect=1).out == ""


def test_a_run_that_was_written_anew_shows_against_the_workspaces_chain(done, tmp_path):
    with Journal(tmp_path / "other", read_run(done[1].folder).id, lambda _: None) as journal:
        journal.start("Another story", "autofix")
        journal.move(State.FAILED)
        journal.seal("rejected")
    assert "rewritten" in done[0].reef("verify", journal.folder, expect=1).out
    assert done[0].reef("replay", journal.folder, expect=1).out == ""
    done[0].reef("audit-pack", journal.folder, "--out", tmp_path / "pack", expect=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_one_log_verifies_by_itself_and_names_its_first_bad_link(done, tmp_path, encoding):
    lines = (done[1].folder / "events.jsonl").read_text(encoding="utf-8").splitlines()
    lines, file = [json.dumps(json.loads(line)) for line in lines], tmp_path / "log"
    file.write_bytes("\r\n".join(lines).encode(encoding))
    assert f"{len(lines)} records" in done[0].reef("verify", file, expect=0).out
    file.write_bytes("\n".join([*lines[:3], *lines[4:]]).encode(encoding))
    assert "link 3" in done[0].reef("verify", file, expect=1).out


def test_a_keyed_run_and_its_pack_need_their_secret(project):
    run, pack = govern(with_a_shell_call(project), script=FIX, env=SECRET), project.folder / "pack"
    project.reef("audit-pack", run.folder, "--out", pack, expect=2)
    project.reef("audit-pack", run.folder, "--out", pack, env=SECRET, expect=0)
    for words in (("verify", run.folder), ("audit-verify", pack)):
        project.reef(*words, env=SECRET, expect=0)
        project.reef(*words, env={"REEF_EVIDENCE_SECRET": "another"}, expect=1)
        assert "REEF_EVIDENCE_SECRET" in project.reef(*words, expect=2).err
    project.reef("verify", run.folder / "work.jsonl", expect=2)


@pytest.mark.parametrize("command", ["verify", "replay"])
def test_a_folder_without_a_run_is_no_answer(project, command):
    project.reef(command, "nowhere", expect=2)
    assert "neither" in project.reef(command, ".", expect=2).err
