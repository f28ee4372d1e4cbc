"""Splitting, routing, dependencies and the combined patch."""

import json

import pytest

from reef_lsp.agents.fleet.folder import read_fleet
from reef_lsp.agents.fleet.plan import plan_from
from reef_lsp.agents.fleet.runner import FleetRequest, run_fleet
from reef_lsp.agents.workers import catalog
from reef_lsp.engine.workspace import Workspace
from tests.agents.fleet.fleets import (
    BOTH,
    NO_SHELL,
    UNUSED,
    fleet,
    out,
    plan,
    step,
    verdicts,
    with_unused_imports,
)
from tests.agents.governed import shell
from tests.support.needs import posix_only
from tests.support.samples import ingest

LINES = "".join(f"line {number}\n" for number in range(1, 10))


def test_open_findings_are_split_by_file_and_the_tree_is_untouched(project):
    with_unused_imports(project, "a.py", "A.py", "sub/é b.py", "acked.py").check()
    project.ack("acked.py:1")
    fleet(project, expect=0, cwd="sub")
    assert verdicts(project) == dict.fromkeys(
        ["fix-a-py", "fix-a-py_2", "fix-sub-b-py"], "accepted"
    )
    assert project.read("a.py") == UNUSED
    project.git("apply", out(project) / "patch.diff")
    project.check(expect=0)
    assert project.read("acked.py") == UNUSED


def test_files_share_a_subtask_beyond_the_limit(project):
    with_unused_imports(project, "a.py", "b.py", "c.py")
    fleet(project, "--max-subtasks=2", "--apply", expect=0)
    assert [each.files for each in read_fleet(out(project)).subtasks] == [
        ("a.py", "b.py"),
        ("c.py",),
    ]
    project.check(expect=0)


@posix_only("/bin/sh")
def test_what_has_no_safe_fix_goes_to_the_configured_worker_after_autofix(project):
    with_unused_imports(project).write("jobs.py", BOTH)
    script = f"! grep -q 'import os' jobs.py; grep -q '\"line\":5' $REEF_FINDINGS_FILE; {NO_SHELL}"
    project.write("fix.sh", script)
    project.settings('agents.worker = "sh"\nworkers.sh.command = ["sh", "-e", "fix.sh"]')
    fleet(project, "--apply", expect=0)
    assert [each.worker for each in read_fleet(out(project)).subtasks] == ["autofix", "sh"]
    project.check(expect=0)


def test_findings_that_nobody_can_take_are_named_and_the_rest_is_applied(project):
    with_unused_imports(project).write("jobs.py", BOTH)
    ingest(project, ("jobs.py", "go"))
    assert "no other worker is configured" in fleet(project, "--apply", expect=1).out
    expected = {"fix-jobs-py": "accepted", "no-safe-fix": "unrouted", "imported": "unrouted"}
    assert verdicts(project) == expected
    assert "import os" not in project.read("jobs.py")


@pytest.mark.parametrize(
    ("script", "verdict"),
    [("exit 3", "failed"), ("sed -i '$s/$/  # noqa/' jobs.py", "rejected")],
)
def test_a_bad_worker_does_not_stop_the_rest(project, script, verdict):
    with_unused_imports(project).write("jobs.py", BOTH)
    fleet(project, "--worker-command", shell(script), "--apply", expect=1)
    assert verdicts(project) == {"fix-jobs-py": "accepted", "work-jobs-py": verdict}
    assert project.read("jobs.py") == BOTH.removeprefix("import os\n")
    project.reef("verify", out(project), expect=0)


def test_a_worker_that_crashes_in_reefs_own_process_does_not_stop_the_rest(project, monkeypatch):
    class Crashing:
        name = "crashing"

        def work(self, assignment):
            raise KeyError("choices")

    monkeypatch.setenv("REEF_HOME", str(project.home))
    monkeypatch.setattr(catalog, "command_worker", lambda *_: Crashing())
    with_unused_imports(project, "a.py")
    steps = plan_from({"subtasks": [step("a", "true"), {"id": "b", "codes": ["F401"]}]}, "plan")
    request = FleetRequest(plan=steps, out=out(project), jobs=1)
    assert not run_fleet(Workspace(project.root, consent=True), request, print).has_answer
    assert verdicts(project) == {"a": "failed", "b": "accepted"}


def test_a_clean_tree_needs_no_fleet_but_a_failed_analyzer_is_no_answer(project):
    assert "no analyzer" in fleet(project, expect=2).err
    project.write("a.py", "print(1)\n")
    project.write("ruff.toml", "nonsense")
    fleet(project, expect=2)
    assert not out(project).exists()
    project.write("ruff.toml", "")
    assert "no finding is open" in fleet(project, "--apply", expect=0).out


def test_subtasks_run_at_the_same_time_each_in_its_own_copy(project):
    def meeting(own, other):
        wait = f"for _ in $(seq 600); do test -e {project.folder}/{other} && break; sleep 0.1; done"
        there = f"test -e {project.folder}/{other}; test ! -e {other}"
        return step(own, f"echo 1 > {own}; touch {project.folder}/{own}; {wait}; {there}")

    fleet(project, plan(project, meeting("a", "b"), meeting("b", "a")), "--jobs=2", expect=0)


def test_a_subtask_starts_from_the_accepted_patches_that_it_waited_for(project):
    steps = [
        step("third", "echo 3 >> log", **{"depends-on": ["second"], "after": ["broken"]}),
        step("second", "echo 2 >> log", **{"depends-on": ["first"]}),
        step("first", "echo 1 > log"),
        step("broken", "echo 0 > log", check="false"),
        step("never", "echo 4 > other", **{"depends-on": ["broken"]}),
    ]
    fleet(project, plan(project, *steps), "--apply", expect=1)
    assert project.read("log") == "1\n2\n3\n"
    assert (verdicts(project)["broken"], verdicts(project)["never"]) == ("rejected", "skipped")


def test_a_subtask_whose_findings_an_earlier_one_resolved_is_unneeded(project):
    with_unused_imports(project, "a.py")
    steps = {"id": "a", "codes": ["F401"]}, {"id": "b", "paths": ["*.py"], "depends-on": ["a"]}
    fleet(project, plan(project, *steps), expect=0)
    assert verdicts(project) == {"a": "accepted", "b": "unneeded"}


def test_patches_share_a_file_but_a_conflict_is_reported_and_left_out(project):
    project.write("notes", LINES)
    steps = [
        step("top", "sed -i 's/line 1/top/' notes"),
        step("bottom", "sed -i 's/line 9/bottom/' notes"),
        step("rival", "sed -i 's/line 1/rival/' notes; echo 1 > more"),
        step("heir", "echo 2 >> more", **{"depends-on": ["rival"]}),
        step("torn", "echo 3 > torn", **{"depends-on": ["top", "rival"]}),
    ]
    assert "conflicts with top" in fleet(project, plan(project, *steps), "--apply", expect=1).out
    assert list(verdicts(project).values()) == [*["accepted"] * 2, *["conflict"] * 2, "skipped"]
    assert project.read("notes") == LINES.replace("line 1", "top").replace("line 9", "bottom")
    assert not (project.root / "more").exists()


def test_patches_that_pass_alone_and_fail_together_are_not_applied(project):
    text = "import os\n\nprint(os.sep)\nprint(1)\nprint(2)\nprint(os.name)\n"
    with_unused_imports(project).write("a.py", text)
    steps = step("one", "sed -i /os.sep/d a.py"), step("two", "sed -i /os.name/d a.py")
    assert "new: ruff F401" in fleet(project, plan(project, *steps), "--apply", expect=1).out
    assert set(verdicts(project).values()) == {"accepted"}
    assert (read_fleet(out(project)).verdict, project.read("a.py")) == ("rejected", text)


def test_the_plans_own_contract_is_for_the_combined_patch(project):
    steps = step("a", "echo 1 > a"), step("b", "echo 1 > b")
    fleet(project, plan(project, *steps, contract={"commands": ["cat a b"]}), expect=0)
    strict = plan(project, *steps, contract={"allowed-paths": ["a"]})
    assert "b is not an allowed path" in project.reef("fleet", strict, expect=1).out


def test_nothing_is_applied_over_a_file_that_changed_meanwhile(project):
    project.write("notes", "old\n")
    steps = step("a", f"echo new > notes; echo mine > {project.root}/notes"), step("b", "touch b")
    assert "changed meanwhile" in fleet(project, plan(project, *steps), "--apply", expect=1).err
    assert project.read("notes") == "mine\n"
    assert not (project.root / "b").exists()


def test_an_incomplete_log_is_not_taken_for_nothing_to_do(project):
    run = {"tool": {"driver": {"name": "lint"}}, "invocations": [{"executionSuccessful": False}]}
    log = {"version": "2.1.0", "runs": [run | {"results": []}]}
    project.write("a.py", "print(1)\n")
    project.reef("ingest", "-", stdin=json.dumps(log).encode(), expect=2)
    assert "incomplete" in fleet(project, expect=2).err
