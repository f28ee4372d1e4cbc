"""Reef as users get it: installed outside the checkout, with no compiler."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

pytestmark = pytest.mark.skipif(
    not os.environ.get("REEF_TEST_INSTALL"), reason="needs a package index: set REEF_TEST_INSTALL=1"
)


def wheel(folder):
    build = [sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def first_diagnostics(server, root):
    def send(method, params, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        server.stdin.flush()

    send("initialize", {"processId": None, "rootUri": root.as_uri(), "capabilities": {}}, id=1)
    while header := server.stdout.readline():
        while server.stdout.readline().strip():
            pass
        message = json.loads(server.stdout.read(int(header.split()[1])))
        if "result" in message:
            send("initialized", {})
        if diagnostics := message.get("params", {}).get("diagnostics"):
            return diagnostics
    return []


@pytest.mark.parametrize("origin", [wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_an_installed_reef_checks_and_serves(project, origin):
    environment = project.folder / "environment"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    install = ["install", "--only-binary=:all:", "--no-compile", origin(project.folder / "dist")]
    subprocess.run([environment / "bin/pip", *install], check=True, cwd=project.folder)
    reef, env = environment / "bin/reef", {"PATH": os.defpath}

    project.write("a.py", "import os\n")
    result = project.run(reef, "check", "--format=json", env=env)
    assert (result.code, [f["code"] for f in result.findings]) == (1, ["F401"])

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [reef, "lsp"], cwd=project.root, env=project.env | env, **pipes
    ) as server:
        assert [d["code"] for d in first_diagnostics(server, project.root)] == ["F401"]
