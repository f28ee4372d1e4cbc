"""Real VS Code (code-server in Chromium), with the packaged extension. It is started only once."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lsp.peer import until
from tests.support.needs import need
from tests.support.project import REEF, RUFF

CLIENT = Path(__file__).parents[2] / "vscode-client"
SETTINGS = {
    "chat.disableAIFeatures": True,
    "files.autoSave": "off",
    "files.exclude": {".venv": True, ".vscode": True, "node_modules": True},
    "editor.minimap.enabled": False,
    "git.enabled": False,
    "telemetry.telemetryLevel": "off",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
    "go.alternateTools": {"dlv": "mine", "gopls": "~/it's $(here)/gopls"},
}
QUIET = ("telemetry", "update-check", "workspace-trust", "getting-started-override", "proxy")
# All that is on the editor's PATH, so that it has no Python and no Reef.
TOOLS = ("bash", "clangd", "dirname", "env", "git", "grep", "node", "readlink", "sh", "uname")
RIVAL = "added/test.rival-1.0.0"


def link(name, target):
    name.parent.mkdir(parents=True, exist_ok=True)
    name.symlink_to(target)


def echo(file, word):
    """A program that prints a word, and then its arguments."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.unlink(missing_ok=True)
    file.write_text(f'#!/bin/sh\necho {word} "$@"\n')
    file.chmod(0o755)


@pytest.fixture
def address(home, env):
    """Of a code-server that has the extension, and one that stands in for others."""
    code_server, package = need("code-server"), CLIENT / "reef.vsix"
    if not package.exists():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("the extension is not built: run `npm run vsix` in vscode-client/")
    (home / "data/User").mkdir(parents=True)
    (home / "data/User/settings.json").write_text(json.dumps(SETTINGS))
    shutil.copytree(CLIENT / "test/rival", home / RIVAL)
    link(home / RIVAL / "node_modules", CLIENT / "node_modules")
    link(home / RIVAL / "bundled/libs/bin/ruff", RUFF)
    echo(home / RIVAL / "server/rust-analyzer", "bundled")
    link(home / "it's $(here)/gopls", need("gopls"))
    for tool in TOOLS:
        link(home / "tools" / tool, need(tool))
    command = [code_server, "--user-data-dir", home / "data", "--extensions-dir", home / "added"]
    env = env | {"EXTENSIONS_GALLERY": "{}", "PATH": str(home / "tools"), "PIP_COMPILE": "false"}
    env["VSCODE_CLI"] = "1"  # or it takes PATH from a login shell
    subprocess.run([*command, "--install-extension", package], env=env, check=True, timeout=180)
    command += ["--bind-addr", "127.0.0.1:0", "--auth", "none", *(f"--disable-{q}" for q in QUIET)]
    log = home / "log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=env, stdout=output, start_new_session=True) as server,
    ):
        try:
            yield until(lambda: re.search(r"http://127\S+/", log.read_text()), log.read_text)[0]
        finally:
            os.killpg(server.pid, signal.SIGKILL)


@pytest.fixture
def scene(project, home, address):
    """What vscode-client/test/drive.mjs works with."""
    project.git("commit", "--allow-empty", "--message", "Start")
    project.git("worktree", "add", worktree := project.folder / "other")
    (worktree / "sub").mkdir()
    (worktree / ".venv/bin").mkdir(parents=True)
    (worktree / ".venv/bin/ruff").write_text(f'#!/bin/sh\nexec {RUFF} "$@"\n')  # it needs trust
    (worktree / ".venv/bin/ruff").chmod(0o755)
    link(project.root / "node_modules/.bin/biome", CLIENT / "node_modules/.bin/biome")
    project.write(".git/info/exclude", ".venv\nnode_modules\n")
    project.write("main.c", "int main(void) { return 1 / 0; }\n")
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [cell | {"source": code} for code in ("total = 1", "print(total)\nimport json\n")]
    metadata = {"language_info": {"name": "python"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    (home / "study.ipynb").write_text(json.dumps(notebook, indent=1))
    workspace = {
        "folders": [{"path": str(project.root)}],
        "settings": {"reef.path": "nowhere/reef"},
    }
    (home / "shop.code-workspace").write_text(json.dumps(workspace))
    return {
        "address": address,
        "patience": 180_000,  # milliseconds for any one thing to show
        "chromium": need("chromium"),
        "workspace": home / "shop.code-workspace",
        "notebook": home / "study.ipynb",
        "userSettings": home / "data/User/settings.json",
        "tools": home / "tools",
        "folder": project.root,
        "worktree": worktree,
        "reef": REEF,
        # Installing needs a package index.
        "python": os.environ.get("REEF_TEST_INSTALL") and os.path.realpath(sys.executable),
        "picture": os.environ.get("REEF_SCREENSHOT"),
    }


def test_install_ack_trust_wrap_and_unwrap(project, home, env, scene):
    drive = [need("node"), CLIENT / "test/drive.mjs", json.dumps(scene, default=str)]
    subprocess.run(drive, env=env, check=True, timeout=900)

    assert [finding["message"] for finding in project.check().findings] == [
        "`sys` imported but unused"
    ]
    assert sorted((ack["reason"], ack["state"]) for ack in project.acks()) == [
        ("Imported for its effect", "holding"),
        ("It is meant to trap", "unchecked"),
        ("The folder comes from our own settings", "holding"),
    ]
    assert json.loads(scene["userSettings"].read_text()) == SETTINGS | {"reef.showAcks": True}
    assert json.loads(project.read(".vscode/settings.json")) == {}
    the_scripts_outlive_everything(project, home)


def the_scripts_outlive_everything(project, home):
    def call(program, *arguments):
        [script] = home.glob(f".local/share/reef/vscode/*/{program}")
        env = {"HOME": str(home), "PATH": str(home / "tools")}
        return project.run(script, *arguments, env=env).out.strip()

    assert call("ruff", "--version") == project.run(RUFF, "--version").out.strip()
    assert "clangd version" in call("clangd", "--log=error", "--version")
    assert "Main" in json.loads(call("gopls", "version", "-json"))
    assert call("biome", "__where_am_i").startswith(str(home))  # Biome's extension runs that

    # Reef's extension is uninstalled, and the other one is updated.
    shutil.rmtree(home / "data/User/globalStorage")
    (home / "tools/reef").unlink(missing_ok=True)
    (home / RIVAL).rename(home / "added/test.rival-1.1.0-linux-x64")
    assert call("rust-analyzer") == "bundled"

    echo(project.root / ".venv/bin/ruff", "own")
    echo(home / "tools/reef", "reef")
    wrap = "reef wrap --source {} --actions-on-request -- ".format
    assert call("ruff", "server") == wrap("ruff") + ".venv/bin/ruff server"
    assert call("ruff", "check", "a  b") == "own check a  b"
    assert call("gopls", "-rpc.trace").startswith(wrap("gopls"))
    assert call("biome", "lsp-proxy").startswith(wrap("biome"))
    assert call("rust-analyzer").startswith(wrap("rust-analyzer"))
