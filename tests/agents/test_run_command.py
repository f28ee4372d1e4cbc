"""`reef run` as a user meets it: options, contracts, workers, and applying."""

import json
import shlex
import sys

import pytest

from reef_lsp.agents.folder import timeline, verify_run
from reef_lsp.agents.secrets import Secrets
from reef_lsp.agents.transcript import Transcript
from reef_lsp.settings.workers import WorkerSettings
from tests.agents.governed import FIX, contents, govern, shell, with_a_shell_call
from tests.support.needs import need, posix_only


@pytest.fixture
def jobs(project):
    return with_a_shell_call(project)


def test_the_timeline_is_what_was_printed(jobs):
    script = rf"printf 'caf\303\251 \377 \033[2J ##[error]\n::warning::x\n'; {FIX}"
    run = govern(jobs, "--apply", script=script, expect=0)
    assert run.result.out == "".join(f"{line}\n" for line in timeline(run.folder))
    assert "\x1b" not in run.result.out
    assert verify_run(run.folder).ok
    states = [event.content["state"] for event in run.events("work")]
    assert states == ["proposed", "ready", "claimed", "in_progress", "done"]
    assert verify_run(run.folder).seal.digest in jobs.reef("evidence", "export").out
    jobs.check(expect=0)


def test_without_apply_nothing_is_touched(jobs):
    jobs.commit()
    before = contents(jobs.root)
    run = govern(jobs, script=f"{FIX}; git commit -qam Fix; git branch other", expect=0)
    assert contents(jobs.root) == before
    assert f"reef apply {run.folder}" in run.result.err
    jobs.clone().reef("apply", run.folder, expect=1)
    jobs.reef("apply", run.folder, expect=0)
    assert "changed meanwhile" in jobs.reef("apply", run.folder, expect=1).err
    jobs.check(expect=0)


def test_the_worker_gets_the_task_and_the_findings_but_not_the_secret(jobs):
    env = {"REEF_EVIDENCE_SECRET": "chain-secret-1", "AGENT_API_KEY": "agent-key-12345"}
    script = f"""
        echo "$REEF_TASK/$REEF_EVIDENCE_SECRET/$AGENT_API_KEY"
        echo "$REEF_HOME"
        cp $REEF_FINDINGS_FILE {jobs.folder}/given.json
        echo $AGENT_API_KEY > key.txt
    """
    run = govern(jobs, script=script, env=env, expect=1)
    assert run.output[0] == "Fix it//[AGENT_API_KEY]"
    assert run.output[1] != str(jobs.home)
    given = json.loads((jobs.folder / "given.json").read_text())["findings"]
    assert [each["findingId"] for each in given] == [jobs.findings()[0]["findingId"]]
    assert "AGENT_API_KEY" in run.failed["patch"]
    recorded = b"".join(contents(run.folder).values()).decode()
    assert not any(value in recorded for value in env.values())
    assert verify_run(run.folder, env["REEF_EVIDENCE_SECRET"]).ok


def test_file_effects_are_recorded_as_digests(jobs):
    def digest():
        return jobs.run("sha256sum", "app/jobs.py").out[:64]

    before = digest()
    (event,) = govern(jobs, "--apply", script=FIX, expect=0).events("file")
    assert (event.content["before"], event.content["after"]) == (before, digest())


def test_a_worker_that_fails_or_takes_too_long_is_not_accepted(jobs):
    assert govern(jobs, "--apply", script=f"{FIX}; exit 3", expect=1).verdict == "failed"
    assert govern(jobs, script='rm -r "$PWD"', expect=1).verdict == "failed"
    run = govern(jobs, "--timeout", "3", script="echo one; printf two >&2; sleep 60", expect=1)
    assert "sh timed out" in run.result.out
    assert run.output == ["one", "two"]
    assert verify_run(run.folder).ok
    jobs.check(expect=1)


def test_long_output_is_cut(jobs):
    run = govern(jobs, script=f"seq 300000; {FIX}", expect=0)
    assert run.output[-1] == "300000"
    assert run.output[499:502] == ["500", "(299,450 lines left out)", "299951"]


def test_output_is_on_the_log_while_the_worker_runs(jobs):
    log = f"{jobs.folder}/run-*/events.jsonl"
    wait = f"echo thinking; until grep -q 'output  *thinkin[g]' {log}; do sleep 0.05; done"
    govern(jobs, "--timeout", "60", script=f"{wait}; {FIX}", expect=0)


def test_a_secret_stays_out_wherever_the_output_is_split_or_cut(monkeypatch):
    monkeypatch.setenv("AGENT_TOKEN", "QZ/19-" * 40)
    for start in range(0, 240, 7):
        said = []
        output = Transcript(lambda _, line, *__, said=said: said.append(line), Secrets(), live=1)
        data = b"." * start + b"QZ/19-" * 40 * 30 + b"\nnext " + b"QZ%2F19-" * 40
        for at in range(0, len(data), 97):
            output.sinks[0](data[at : at + 97])
        output.end()
        assert said[1] == "next [AGENT_TOKEN]"
        assert "Q" not in said[0]


def test_one_set_of_secrets_serves_records_and_models(monkeypatch):
    values = {"ODD": "sesame-1234", "GH_TOKEN": "gh-12345678", "DB_PASSWORD": "postgres"}
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    secrets, text = Secrets(worker=WorkerSettings(api_key_env="ODD")), " ".join(values.values())
    assert secrets.hidden(text) == "[ODD] [GH_TOKEN] [DB_PASSWORD]"
    assert secrets.withheld(text) == "[key withheld] [key withheld] postgres"


@pytest.mark.parametrize(
    ("file", "typed", "cwd"),
    [
        ("../fix.sh", "../fix.sh", "."),
        ("../fix.sh", "../../fix.sh", "app"),
        ("app/fix.sh", "fix.sh", "app"),
        ("local/fix.sh", "../local/fix.sh", "app"),
    ],
)
def test_a_script_is_found_from_where_the_user_is(jobs, file, typed, cwd):
    jobs.write(".gitignore", "local/\n")
    jobs.write(file, FIX)
    govern(jobs, "--worker-command", f"sh {typed}", cwd=cwd, expect=0)


def test_an_argument_does_not_lead_back_to_an_ignored_file(jobs):
    jobs.write(".gitignore", "local.py\n")
    jobs.write("local.py", "x = 1\n")
    govern(jobs, "--worker-command", "sed -i s/1/2/ local.py", expect=1)
    assert jobs.read("local.py") == "x = 1\n"


@pytest.mark.parametrize("script", [None, FIX])
def test_without_targets_or_commands_nothing_was_checked(jobs, script):
    run = govern(jobs, "--apply", script=script, code=None, expect=1)
    assert run.verdict == "unverified"
    assert "--finding" in run.result.out
    jobs.check(expect=1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--finding", "find_0000"], "no finding matches"),
        (["--code", "S60"], "S602"),
        (["--worker", "autofx"], "`autofix`"),
        (["--worker-command", "no-such-agent"], "not found"),
        (["--worker-command", "echo 'a"], "quotation"),
        (["--worker-command", "true && true"], "without a shell"),
        (["--worker-command", ""], "empty"),
        (["--worker", "autofix", "--worker-command", "true"], "Give one"),
        (["--contract", "missing.toml"], "cannot read"),
        (["--out", "app"], "not an empty folder"),
    ],
)
def test_a_bad_request_starts_nothing(jobs, options, cause):
    run = govern(jobs, *options, code=None, expect=2)
    assert cause in run.result.err
    assert not run.folder.exists()


@posix_only("/bin/sh")
def test_a_typed_path_starts_where_the_user_is_and_out_may_be_in_the_workspace(jobs):
    jobs.write("app/fix.sh", f"#!/bin/sh\n{FIX}\ntest ! -e app/proof\n").chmod(0o755)
    options = "--finding", "jobs.py:9", "--worker-command", "./fix.sh", "--out", "proof", "--apply"
    jobs.reef("run", "Fix it", *options, cwd="app", expect=0)
    assert verify_run(jobs.root / "app/proof").ok


def test_a_worker_from_the_settings(jobs):
    jobs.settings(f"[workers.agent]\ncommand = {json.dumps(shlex.split(shell(FIX)))}\n")
    assert govern(jobs, "--worker", "agent", expect=0).files == ["app/jobs.py"]


CONTRACTS = {
    "c.toml": b'allowed-paths = ["app/**"]\r\ncommands = ["grep -q split app/jobs.py"]\r\n',
    "c.json": '{"allowed-paths": ["./app"], "commands": [["grep", "split", "app/jobs.py"]]}'.encode(
        "utf-16"
    ),
}


@pytest.mark.parametrize("name", CONTRACTS)
def test_a_contract_adds_paths_and_commands(jobs, name):
    jobs.write(name, CONTRACTS[name])
    govern(jobs, "--contract", name, script=FIX, code=None, expect=0)
    run = govern(jobs, "--contract", name, script=f"sed -i 's/, shell=True//' app/*; rm {name}")
    assert set(run.failed) == {"paths", "command"}


def test_a_contracts_command_sees_only_what_the_patch_holds(jobs):
    jobs.write(".gitignore", "*.ok\n")
    jobs.write("c.toml", 'commands = ["test -e tests.ok"]')
    assert "command" in govern(jobs, "--contract", "c.toml", script=f"{FIX}; touch tests.ok").failed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('allowed_paths = ["app"]', "Did you mean `allowed-paths`"),
        ("allowed-paths = []", "empty"),
        ('commands = "pytest"', "bad value"),
        ("commands = [[]]", "empty"),
        ('{"commands": ["false"], "commands": []}', "twice"),
        ("commands = [", "not valid TOML"),
    ],
)
def test_a_bad_contract_is_refused(jobs, text, cause):
    jobs.write("c.toml", text)
    assert cause in govern(jobs, "--contract", "c.toml", expect=2).result.err


def test_apply_refuses_all_if_one_file_changed_meanwhile(jobs):
    jobs.write("notes.txt", "one\n")
    script = f"{FIX}; echo two >> notes.txt; echo mine >> {jobs.root}/notes.txt"
    run = govern(jobs, "--apply", script=script, expect=1)
    assert "notes.txt changed meanwhile" in run.result.err
    assert jobs.read("notes.txt") == "one\nmine\n"
    assert "shell=True" in jobs.read("app/jobs.py")


def test_in_the_sandbox_a_worker_writes_only_in_its_copy(jobs):
    need("bwrap")
    jobs.write("c.toml", f'commands = [["{sys.executable}", "-c", "import app.jobs"]]')
    script = f"grep -q S602 $REEF_FINDINGS_FILE; {FIX}; touch {jobs.root}/escaped || true"
    govern(jobs, "--sandbox", "--contract", "c.toml", script=script, expect=0)
    assert not (jobs.root / "escaped").exists()


def test_a_rejection_goes_back_to_the_worker_until_it_is_mended(jobs):
    script = f"""
        test $REEF_ATTEMPT = 1 && exec sed -i 's/subprocess.run(.*/subprocess.PIPE/' app/jobs.py
        echo "$REEF_TASK" | grep 'code kept: app/jobs.py:9'
        grep -q PIPE $REEF_REJECTED_PATCH; {FIX}
    """
    run = govern(jobs, "--attempts", "3", "--apply", script=script, expect=0)
    assert [event.content["number"] for event in run.events("attempt")] == [2]
    assert not run.failed and "split()" in jobs.read("app/jobs.py")


def test_a_task_without_targets_has_to_pass_the_projects_tests(jobs):
    jobs.settings('[agents]\ntest-command = "test -e done"\n')
    script = "test $REEF_ATTEMPT = 1 && touch other || touch done"
    run = govern(jobs, "--attempts", "2", script=script, code=None, expect=0)
    assert run.events("attempt")[0].content["reason"].startswith("the command `test -e done`")
    assert run.files == ["done"]
