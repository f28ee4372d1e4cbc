"""The ledger: what it pins, and carrying on after an interruption."""

import random
import shutil
import signal
import subprocess
import time

import pytest

from reef_lsp.agents.fleet.folder import read_fleet, verify_fleet
from reef_lsp.agents.folder import read_run
from tests.agents.fleet.fleets import fleet, kinds, out, plan, step, verdicts, with_unused_imports
from tests.support.needs import KILL, posix_only
from tests.support.project import REEF, Project


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = with_unused_imports(Project(tmp_path_factory.mktemp("fleet")), "a.py", "b.py")
    return project, fleet(project, "Tidy \x1b[2J up", expect=0).out


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(out(finished[0]), tmp_path / "copy")


def test_the_ledger_verifies_and_replays_byte_for_byte(finished, copy):
    project, printed = finished
    assert {"plan", "contract", "route", "result", "acceptance", "done"} <= set(kinds(project))
    assert "Anchored: yes" in project.reef("verify", copy, expect=0).out
    assert project.reef("replay", copy, expect=0).out == printed
    assert "\x1b" not in printed
    assert "has finished" in fleet(project, expect=2).err


def swap(runs):
    (runs / "fix-a-py").rename(runs / "kept")
    (runs / "fix-b-py").rename(runs / "fix-a-py")
    (runs / "kept").rename(runs / "fix-b-py")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (swap, "was swapped"),
        (lambda runs: shutil.rmtree(runs / "fix-a-py"), "`fix-a-py` is missing"),
        (lambda runs: (runs / "fix-b-py/patch.diff").write_text(""), "`fix-b-py` does not verify"),
        (lambda runs: (runs / "fix-b-py/seal.json").unlink(), "unfinished"),
        (lambda runs: shutil.copytree(runs / "fix-a-py", runs / "more"), "added"),
        (lambda runs: (runs.parent / "ledger.jsonl").unlink(), "ledger.jsonl is missing"),
    ],
    ids=range(6),
)
def test_a_swapped_missing_or_edited_run_turns_it_red(finished, copy, change, said):
    change(copy / "runs")
    assert said in finished[0].reef("verify", copy, expect=1).out
    assert finished[0].reef("replay", copy, expect=1).out == ""


def test_one_changed_byte_anywhere_turns_it_red(copy, monkeypatch):
    monkeypatch.delenv("REEF_EVIDENCE_SECRET", raising=False)
    chance = random.Random(1)
    for file in sorted(file for file in copy.rglob("*") if file.is_file()) * 5:
        data = file.read_bytes()
        edited = bytearray(data)
        edited[chance.randrange(len(data))] ^= chance.randrange(1, 256)
        file.write_bytes(edited)
        verdict = verify_fleet(copy)
        assert not (verdict.ok or verdict.needs_secret), file
        file.write_bytes(data)
    assert verify_fleet(copy).ok


def test_a_keyed_fleet_needs_its_secret_even_if_a_file_is_named_like_it(project):
    secret = {"REEF_EVIDENCE_SECRET": "test"}
    fleet(with_unused_imports(project, "test_a.py"), env=secret, expect=0)
    project.reef("verify", out(project), env=secret, expect=0)
    project.reef("verify", out(project), expect=2)


def interrupted(project, how):
    """Its first subtask has ended, and its second is at work until `go` exists."""
    counter, started, go = (project.folder / name for name in ("count", "started", "go"))
    wait = f"touch {started}; for _ in $(seq 600); do test -e {go} && break; sleep 0.1; done"
    project.write("one", "0\n")
    steps = step("one", f"echo 1 >> one; echo >> {counter}"), step("two", f"{wait}; echo 2 > two")
    options = plan(project, *steps), "--jobs=1"
    command = [REEF, "fleet", "--out", out(project), *options]
    with subprocess.Popen(command, cwd=project.root, env=project.env) as process:
        try:
            while not started.exists():
                assert process.poll() is None
                time.sleep(0.02)
            assert "still running" in fleet(project, *options, expect=2).err
        finally:
            process.send_signal(how)
    go.touch()
    return options, counter


@posix_only("signals")
@pytest.mark.parametrize("how", [signal.SIGINT, KILL])
def test_an_interrupted_fleet_is_unfinished_and_resumes(project, how):
    options, counter = interrupted(project, how)
    assert verdicts(project) == {"one": "accepted", "two": "unfinished"}
    assert "unfinished" in project.reef("verify", out(project), expect=1).out
    assert "another task" in fleet(project, "Something else", expect=2).err
    with open(out(project) / "ledger.jsonl", "ab") as ledger:
        ledger.write(b'{"evidence":{"cont')
    if how == signal.SIGINT:
        project.reef("fleet", "--resume", "--apply", expect=0)
    else:
        fleet(project, *options, "--apply", expect=0)
    assert (project.read("one"), project.read("two")) == ("0\n1\n", "2\n")
    assert counter.read_text() == "\n"
    project.reef("verify", out(project), expect=0)
    assert "no unfinished fleet" in project.reef("fleet", "--resume", expect=2).err


@posix_only("signals")
def test_resuming_repeats_what_the_tree_has_outdated_and_only_at_home(project):
    interrupted(project, signal.SIGTERM)
    stranger = Project(project.folder / "stranger")
    assert "not started" in stranger.reef("fleet", "--resume", out(project), expect=2).err
    project.write("one", "edited\n")
    project.reef("fleet", "--resume", out(project), "--apply", expect=0)
    assert project.read("one") == "edited\n1\n"
    assert read_fleet(out(project)).subtasks[0].folder == "runs/one.2"
    project.reef("verify", out(project), expect=0)


@pytest.mark.parametrize("word", ["accepted", "passed", "source", "fix-a-py"])
def test_a_secret_that_is_one_of_reefs_own_words_garbles_no_record(project, word):
    secret = {"REEF_EVIDENCE_SECRET": word}
    fleet(with_unused_imports(project, "a.py"), env=secret, expect=0)
    assert verdicts(project) == {"fix-a-py": "accepted"}
    run = read_run(out(project) / "runs/fix-a-py")
    assert {each.result for each in run.criteria} == {"passed"}
    project.reef("audit-pack", out(project), "--out", project.folder / "pack", env=secret, expect=0)
