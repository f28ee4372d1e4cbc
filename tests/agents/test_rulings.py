"""The gate only rules here: no test in this file runs what it asks for."""

import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reef_lsp.agents.policy.action import Call, Look, Run, Unknown, Write
from reef_lsp.agents.policy.bounds import Bounds
from reef_lsp.agents.policy.enforce import Denied, Gate, Unrecorded
from reef_lsp.settings.reading import parse

OWN = """
[agents.allow.make]
command = ["make", "test"]
options = ["-j=", "--report=PATH"]
paths = false
[agents.allow.rm]
options = ["-r"]
[workers.remote]
url = "http://127.0.0.1:1"
allow-tools = ["fix"]
[workers.local]
kind = "tool"
command = ["server"]
allow-tools = ["fix"]
"""


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rulings").resolve()
    for file in ("copy/src/a.py", "copy/.git/config", "copy/.env", "copy-2/b", "outside/b"):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).touch()
    links = {
        "out": "../outside",
        "repo": ".git",
        "same": "src/a.py",
        "dangling": "../outside/new",
        "loop": "loop",
        "plain": ".env",
    }
    for name, target in links.items():
        (folder / "copy" / name).symlink_to(target)
    return folder / "copy"


def gate(copy, text=OWN, record=lambda *_: None, **options):
    return Gate(Bounds(copy), parse(text.encode()), record, **options)


def run(line):
    return Run(tuple(shlex.split(line)))


@pytest.mark.parametrize(
    "line",
    [
        "ls -la src",
        "cat same",
        "head -n 5 src/a.py",
        "git diff -U3 --stat HEAD -- src",
        "git log -n5 --oneline",
        "ruff check --fix --select=F,E src/a.py",
        "make test -j2 --report=out.xml",
    ],
)
def test_allowed_commands(copy, line):
    assert gate(copy).rule(run(line)).allowed


@pytest.mark.parametrize(
    ("line", "stage", "why"),
    [
        ("rm -r src", "tripwire", "recursively"),  # although the settings allow it
        ("/bin/RM -fr src", "tripwire", "recursively"),
        ("sudo --version", "tripwire", "rights"),
        ("curl --version", "tripwire", "network"),
        ("bash -lc true", "tripwire", "shell"),
        ("git push", "tripwire", "publishes"),
        ("cat src/a.py > b", "tripwire", "shell"),
        ("git show HEAD:.env", "tripwire", "credentials"),
        ("touch a", "allowlist", "`touch` is not"),
        ("./ls", "allowlist", "`./ls` is not"),
        ("git -c core.pager=true log", "allowlist", "`git -c` is not"),
        ("git diff --output=a", "allowlist", "--output"),
        ("git diff --ext-diff", "allowlist", "--ext-diff"),
        ("git diff --no-ind src src", "allowlist", "--no-ind"),
        ("git diff -U ../outside/b src/a.py", "allowlist", "outside"),
        ("git diff -U --output=a", "allowlist", "--output"),
        ("git log -n", "allowlist", "a value"),
        ("ls -lR", "allowlist", "-lR"),
        ("cat -- ../outside/b", "allowlist", "outside"),
        ("cat out/b", "allowlist", "outside"),
        ("cat repo/config", "allowlist", ".git"),
        ("cat plain", "allowlist", "credentials"),
        ("ruff check @src/a.py", "allowlist", "a path"),
        ("ruff check --config=a src/a.py", "allowlist", "--config"),
        ("ruff check --add-noqa src/a.py", "allowlist", "--add-noqa"),
        ("ruff check --fix src", "allowlist", "files"),
        ("ruff format", "allowlist", "files"),
        ("pytest", "allowlist", "sandbox"),
        ("make test src", "allowlist", "may not be given"),
        ("make test --report=out/x", "allowlist", "outside"),
        ("make test --report .reef/x", "allowlist", ".reef"),
        ("make", "allowlist", "is not on"),
        ("", "allowlist", "not a command"),
    ],
)
def test_denied_commands(copy, line, stage, why):
    ruling = gate(copy).rule(run(line))
    assert (ruling.allowed, ruling.stage) == (False, stage)
    assert why in ruling.reason


def test_the_projects_code_runs_only_in_the_sandbox_and_its_options_still_count(copy):
    sandboxed = gate(copy, sandbox=True)
    assert sandboxed.rule(run("pytest -q src/a.py::test_it")).allowed
    assert not sandboxed.rule(run("pytest -p plugin")).allowed
    assert not sandboxed.rule(run("pytest out/b::test_it")).allowed


@pytest.mark.parametrize(
    "path",
    [
        *("../outside/b", "../copy-2/b", "out/new", "dangling", "src/../..", "~/a", "a\0"),
        *(".git/config", "src/.GIT/hooks/x", "repo/config", ".env", "loop/../out/b"),
    ],
)
def test_paths_are_judged_by_where_they_lead(copy, path):
    assert not gate(copy).rule(Look("read", path)).allowed
    assert not gate(copy).rule(Write(path)).allowed


def test_the_teams_decisions_can_be_read_and_not_written(copy):
    assert gate(copy).rule(Look("read", ".reef/config.toml")).allowed
    assert not gate(copy).rule(Write(".reef/acks/new.json")).allowed
    assert gate(copy).rule(Write(".env.example")).allowed


@pytest.mark.parametrize("path", [".venv/bin/git", "venv/a.pth", "web/node_modules/.bin/ls"])
def test_installed_programs_cannot_be_replaced(copy, path):
    assert "installed" in gate(copy).rule(Write(path)).reason


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(["..", ".", "src", "out", "repo", "copy", "loop", "b"]), min_size=1)
)
def test_no_allowed_path_is_outside(copy, parts):
    path = "/".join(parts)
    if gate(copy).rule(Write(path)).allowed:
        real = gate(copy).bounds.writable(path).resolve()
        assert copy in real.parents
        assert ".git" not in real.parts


def test_tools_are_allowed_by_server_and_name(copy):
    both = gate(copy, servers=("remote", "local"))
    assert both.rule(Call("remote", "fix")).allowed
    assert not both.rule(Call("remote", "fix2")).allowed
    assert not gate(copy).rule(Call("remote", "fix")).allowed
    assert "allow-stdio" in both.rule(Call("local", "fix")).reason
    enabled = gate(copy, f"[agents]\nallow-stdio = true\n{OWN}", servers=("local",))
    assert enabled.rule(Call("local", "fix")).allowed
    assert not both.rule(Unknown("anything")).allowed


def test_a_fault_in_the_gate_is_a_recorded_denial(copy):
    records = []
    faulty = Gate(Bounds(copy, lambda path: 1 / 0), parse(b""), lambda *r: records.append(r))
    with pytest.raises(Denied, match="ZeroDivisionError"):
        faulty.admit(Write("src/a.py"))
    [(kind, _, content)] = records
    assert (kind, content["decision"], content["stage"]) == ("ruling", "denied", "error")


def test_an_action_whose_ruling_cannot_be_recorded_is_denied(copy):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    with pytest.raises(Unrecorded, match="No space"):
        gate(copy, record=full_disk).admit(Look("read", "src/a.py"))
