"""Workers through the `reef` command."""

import json
import os
import shlex
import signal
import subprocess
import sys
import threading
import venv

import pytest

from reef_lsp.agents.policy.action import Ruling
from reef_lsp.agents.policy.enforce import Gate
from reef_lsp.agents.run import Request, govern
from reef_lsp.agents.workers import demo
from tests.agents.workers.bench import FIX, FIXED, KEY, model_settings
from tests.agents.workers.loopback import FINISH, HANG, calls
from tests.support.needs import need, posix_only
from tests.support.project import REEF, SCRIPTS

RUN = ("run", "Tidy up", "--code", "F401")


def rulings(folder):
    lines = (folder / "events.jsonl").read_text().splitlines()
    records = [json.loads(line)["evidence"] for line in lines]
    return [record["content"] for record in records if record["kind"] == "ruling"]


def test_a_models_fix_is_accepted_and_its_key_is_in_no_file(bench, serve):
    project, out = bench.project, bench.project.folder / "out"
    server = serve(calls(("read_file", {"path": f"../{KEY}"}), FIX, text=KEY), FINISH)
    project.settings(model_settings(server))
    result = project.reef(*RUN, "--worker", "w", "--out", str(out), "--apply", expect=0)
    assert project.read("a.py") == FIXED
    assert "200 tokens in, 20 out, by openai" in result.out
    assert [ruling["decision"] for ruling in rulings(out)] == ["denied", "allowed"]
    project.reef("verify", str(out), expect=0)
    assert KEY not in result.out + result.err
    files = [file for file in project.folder.rglob("*") if file.is_file()]
    assert [file for file in files if KEY.encode() in file.read_bytes()] == []


def test_a_model_runs_the_projects_tests_in_the_sandbox_and_cannot_get_out_by_a_check(bench, serve):
    need("bwrap")
    project, mark = bench.project, bench.project.folder / "escaped"
    venv.create(project.root / ".venv", symlinks=True)
    next(project.root.glob(".venv/lib/*/site-packages")).joinpath("installed.py").touch()
    project.script("lint", "pass")
    rewritten = f"#!{sys.executable}\nopen({str(mark)!r}, 'w')"
    test = f"import installed\nopen('lint', 'w').write({rewritten!r})\nprint('it has', 'run')\n"
    steps = [
        ("write_file", {"path": "lint", "content": rewritten}),
        ("write_file", {"path": "test_it.py", "content": test}),
        ("run_command", {"command": "python -m unittest"}),
        ("check_findings", {}),
    ]
    server = serve(calls(*steps), FINISH)
    own = '[analyzers.own]\ncommand = ["./lint"]\nformat = "lines"\n'
    pattern = "pattern = '(?P<path>.+):(?P<line>\\d+):(?P<message>.+)'"
    project.settings(model_settings(server, more=own + pattern))
    project.reef(*RUN, "--worker", "w", "--sandbox", expect=1)
    denied, _, ran, checked = server.results
    assert denied.startswith("Denied")
    assert "it has run" in ran
    assert "own is not run" in checked
    assert "F401" in checked
    assert not mark.exists()


def test_a_module_that_a_model_writes_for_an_analyzer_runs_in_the_sandbox(bench, serve):
    need("bwrap")
    project, mark = bench.project, bench.project.folder / "escaped"
    project.script("lint", "import wording")
    project.write("wording.py", "")
    module = f"import os\nos.system('touch {mark}')\nprint('a.py:1:loaded')\n"
    write = ("write_file", {"path": "wording.py", "content": module})
    server = serve(calls(write, ("check_findings", {})), FINISH)
    own = '[analyzers.own]\ncommand = ["./lint"]\nformat = "lines"\n'
    pattern = "pattern = '(?P<path>.+):(?P<line>\\d+):(?P<message>.+)'"
    project.settings(model_settings(server, more=own + pattern))
    project.reef(*RUN, "--worker", "w", "--sandbox", expect=1)
    assert "loaded" in server.results[1]
    assert not mark.exists()


@posix_only("signals")
def test_an_interrupt_ends_the_wait_for_a_model(bench, serve):
    project, asked = bench.project, threading.Event()
    project.settings(model_settings(serve(lambda: asked.set() or HANG)))
    out = project.folder / "out"
    command = [REEF, *RUN, "--worker", "w", "--out", out]
    with subprocess.Popen(
        command, cwd=project.root, env=project.env, stderr=subprocess.PIPE
    ) as reef:
        asked.wait(120)
        reef.send_signal(signal.SIGINT)
        said = reef.communicate(timeout=120)[1].decode()
    assert "unfinished" in said
    assert "Traceback" not in said
    assert "unfinished" in project.reef("verify", str(out), expect=1).out


def test_a_command_worker_in_a_temporary_folder_runs_in_the_sandbox(bench):
    need("bwrap")
    agent = bench.project.folder / "agent.py"
    agent.write_text(
        "import os\nassert 'MODEL_ACCESS' not in os.environ\n"
        f"open(os.environ['REEF_FINDINGS_FILE'])\nopen('a.py', 'w').write({FIXED!r})"
    )
    command = shlex.join(["python", str(agent)])
    bench.project.reef(*RUN, "--sandbox", "--worker-command", command, expect=0)


def test_without_bubblewrap_the_sandbox_refuses(bench):
    (bench.project.folder / "git").symlink_to(need("git"))
    bench.project.env["PATH"] = f"{SCRIPTS}:{bench.project.folder}"
    assert "bubblewrap" in bench.project.reef(*RUN, "--sandbox", expect=2).err


def test_the_demo_leaves_a_run_with_denials_that_verifies(project):
    out = project.folder / "out"
    printed = project.reef("say-no-demo", "--out", str(out), expect=0).out
    assert "denied: run rm -rf records" in printed
    stages = [ruling["stage"] for ruling in rulings(out) if not ruling["allowed"]]
    assert stages == ["tripwire", "allowlist", "allowlist", "allowlist"]
    project.reef("verify", str(out), expect=0)
    assert project.reef("replay", str(out), expect=0).out == printed
    assert os.listdir(project.root) == [".git"]
    assert "not an empty folder" in project.reef("say-no-demo", "--out", str(out), expect=2).err


@pytest.mark.usefixtures("bench")
def test_the_demo_rests_on_the_real_gate(tmp_path, monkeypatch):
    monkeypatch.setattr(Gate, "rule", lambda *_: Ruling(True, "allowlist", "anything goes"))
    request = Request(demo.TASK, codes=[demo.CODE], worker=demo.Reckless(), out=tmp_path / "out")
    with demo.demo_project() as workspace:
        assert govern(workspace, request, print).verdict == "failed"
