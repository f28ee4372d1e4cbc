"""Real VS Code (code-server in Chromium), with the packaged extension."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tests.lsp.peer import until
from tests.support.needs import need
from tests.support.project import REEF

CLIENT = Path(__file__).parents[2] / "vscode-client"
SETTINGS = {
    "chat.disableAIFeatures": True,
    "files.autoSave": "off",
    "files.exclude": {".venv": True, ".vscode": True},
    "editor.minimap.enabled": False,
    "git.enabled": False,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}
QUIET = ("telemetry", "update-check", "workspace-trust", "getting-started-override", "proxy")


@pytest.fixture
def address(home, env):
    """Of a code-server that has the extension."""
    code_server, package = need("code-server"), CLIENT / "reef.vsix"
    if not package.exists():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("the extension is not built: run `npm ci && npm run package` in vscode-client/")
    (home / "data/User").mkdir(parents=True)
    (home / "data/User/settings.json").write_text(json.dumps(SETTINGS))
    shutil.copytree(CLIENT / "test/rival", home / "added/test.rival-1.0.0")
    command = [code_server, "--user-data-dir", home / "data", "--extensions-dir", home / "added"]
    env = env | {"EXTENSIONS_GALLERY": "{}"}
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


def test_find_the_server_then_ack_lapse_and_renew(project, env, address):
    project.write(".vscode/settings.json", '{"reef.path": "nowhere/reef"}')
    (project.root / ".venv/bin").mkdir(parents=True)
    (project.root / ".venv/bin/reef").symlink_to(REEF)
    project.write(".git/info/exclude", ".venv\n")
    script = [need("node"), CLIENT / "test/drive.mjs", need("chromium"), address, project.root]
    picture = os.environ.get("REEF_SCREENSHOT", "")
    subprocess.run([*script, picture], env=env, check=True, timeout=400)
    [ack] = project.acks()
    assert (ack["reason"], ack["state"]) == ("The folder comes from our own settings", "holding")
    assert project.check().findings == []
