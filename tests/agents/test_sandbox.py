import os
import socket
import subprocess
import sys
import textwrap
import time
import venv

import pytest

from reef_lsp.agents.sandbox import bubblewrap
from reef_lsp.model.errors import ReefError
from reef_lsp.system.process import ProcessError
from tests.support.needs import need

fcntl = pytest.importorskip("fcntl")

HOLD_A_LOCK = """
import fcntl, os, time
if os.fork() == 0:
    os.setsid()
    held = open("lock", "w")
    fcntl.flock(held, fcntl.LOCK_EX)
    open("started", "w").close()
time.sleep(120)
"""


@pytest.fixture
def copy(tmp_path, monkeypatch):
    need("bwrap")
    for name in ("home", "state/copy"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("REEF_HOME", str(tmp_path / "state"))
    return tmp_path / "state/copy"


def python(copy, code, timeout=60, **options):
    command = [sys.executable, "-c", textwrap.dedent(code)]
    return bubblewrap.run(command, copy, timeout=timeout, **options)


def eventually(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def is_free(lock):
    with open(lock) as opened:
        try:
            fcntl.flock(opened, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def test_only_writes_in_the_copy_last(copy, tmp_path):
    shown = tmp_path / "shown"
    shown.write_text("kept")
    (copy / "link").symlink_to(shown)
    (copy / ".git").mkdir()
    code = f"""
        import contextlib, os
        for path in ("made", "link", ".git/config", "../beside", {str(tmp_path / "new")!r}):
            with contextlib.suppress(OSError), open(path, "w") as file:
                file.write("changed")
        open(os.path.expanduser("~/note"), "w")
        print(open("link").read())
    """
    assert python(copy, code, readable=[shown]).stdout == b"kept\n"
    files = {str(file.relative_to(tmp_path)) for file in tmp_path.rglob("*") if file.is_file()}
    assert files == {"shown", "state/copy/link", "state/copy/made"}


@pytest.mark.parametrize("show_all", [False, True])
def test_the_home_and_reefs_state_are_hidden_even_inside_a_shown_folder(copy, tmp_path, show_all):
    files = [str(tmp_path / name) for name in ("home/secret", "state/key", "other")]
    for file in files:
        open(file, "w").close()
    code = f"import os; print([os.path.exists(file) for file in {files}])"
    done = python(copy, code, readable=[tmp_path] * show_all)
    assert done.stdout.decode().strip() == str([False, False, show_all])


def test_no_variable_is_inherited_unless_it_is_given(copy, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "inherited-value")
    code = "import os; print(os.environ, os.listdir(os.environ['HOME']))"
    out = python(copy, code, env={"REEF_TASK": "given-value"}).stdout
    assert b"given-value" in out
    assert b"inherited-value" not in out
    assert out.endswith(b" []\n")


def test_a_listener_on_this_machine_is_out_of_reach(copy):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = f"import socket; socket.create_connection({listener.getsockname()}, 5)"
        assert b"ConnectionRefusedError" in python(copy, code).stderr
        subprocess.run([sys.executable, "-c", code], check=True)


def test_git_runs_nothing_that_the_repository_names(copy):
    subprocess.run(["git", "init", "-q"], cwd=copy, check=True)
    subprocess.run(["git", "config", "core.fsmonitor", "touch ran; :"], cwd=copy, check=True)
    assert bubblewrap.run(["git", "status"], copy, timeout=60).code == 0
    assert not (copy / "ran").exists()
    subprocess.run(["git", "status"], cwd=copy, check=True, capture_output=True)
    assert (copy / "ran").exists()


def test_a_worker_in_the_home_folder_runs_with_its_own_environment(copy, tmp_path):
    home = tmp_path / "home"
    venv.create(home / "env", symlinks=True)
    next(home.glob("env/lib/*/site-packages")).joinpath("brain.py").write_text("WORD = 'hello'")
    (home / "secret").touch()
    (home / "prompt.txt").write_text("there")
    agent = home / "agent"
    agent.write_text(
        f"#!{home}/env/bin/python\nimport brain, os, sys\n"
        f"print(brain.WORD, open(sys.argv[1][9:]).read(), sorted(os.listdir({str(home)!r})))"
    )
    agent.chmod(0o755)
    (tmp_path / "alias").symlink_to(home)
    done = bubblewrap.run(
        [f"{tmp_path}/alias/agent", f"--prompt={home}/prompt.txt"], copy, timeout=60
    )
    assert done.stdout == b"hello there ['agent', 'env', 'prompt.txt']\n", done.stderr


def test_a_link_that_a_worker_made_does_not_show_what_it_leads_to(copy, tmp_path):
    secret = tmp_path / "home/secret"
    secret.write_text("private")
    (copy / "link").symlink_to(secret)
    assert bubblewrap.run(["cat", str(copy / "link")], copy, timeout=60).stdout == b""
    assert python(copy, "print(open('link').read())", readable=["link"]).stdout == b""
    (copy / "script").write_text(f"#!{secret}\n")
    (copy / "script").chmod(0o755)
    for program in ("./script", "./link"):
        assert str(secret) not in bubblewrap.wrapped([program], copy, {}, ())[0]


def test_a_time_out_ends_even_a_process_that_left_its_group(copy):
    with pytest.raises(ProcessError, match=r"python.* timed out"):
        for timeout in (1, 10):
            try:
                python(copy, HOLD_A_LOCK, timeout)
            except ProcessError:
                if (copy / "started").exists():
                    raise
    eventually(lambda: is_free(copy / "lock"))


def test_it_dies_with_reef(copy):
    code = (
        "import pathlib, sys; from reef_lsp.agents.sandbox import bubblewrap; "
        f"bubblewrap.run([sys.executable, '-c', {HOLD_A_LOCK!r}], pathlib.Path.cwd(), timeout=120)"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=copy) as reef:
        try:
            eventually((copy / "started").exists)
            assert not is_free(copy / "lock")
        finally:
            reef.kill()
    eventually(lambda: is_free(copy / "lock"))


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (None, "not found"),
        ("echo no namespaces >&2; exit 1", "no namespaces"),
        (":", "ran nothing"),
    ],
)
def test_it_refuses_where_bubblewrap_is_missing_or_broken(tmp_path, monkeypatch, script, said):
    if script:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", os.fspath(tmp_path))
    with pytest.raises(ReefError, match=said):
        bubblewrap.require()
