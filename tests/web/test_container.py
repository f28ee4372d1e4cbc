"""The container's files, as far as they can be checked without building the image."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.needs import need

ROOT = Path(__file__).resolve().parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text(encoding="utf-8")


def compose(project, **env):
    command = need("docker-compose"), "--file", ROOT / "compose.yaml", "config", "--format=json"
    return project.run(*command, env={"REEF_PROJECT": str(project.root), **env})


def test_compose_publishes_on_loopback_only_and_not_as_root(project):
    result = compose(project, REEF_DAEMON_TOKEN="secret")
    assert result.code == 0, result.err
    (service,) = result.json["services"].values()
    command = json.loads(re.search(r"^CMD (.*)", DOCKERFILE, re.MULTILINE)[1])
    assert [(it["host_ip"], str(it["target"])) for it in service["ports"]] == [
        ("127.0.0.1", command[1])
    ]
    assert service["user"] == "1000:1000"
    assert f"\nUSER {service['user']}\n" in DOCKERFILE
    mounts = {volume["target"]: volume["source"] for volume in service["volumes"]}
    assert mounts[re.search(r"^WORKDIR (.*)", DOCKERFILE, re.MULTILINE)[1]] == str(project.root)


def test_compose_refuses_to_start_without_a_token(project):
    result = compose(project)
    assert result.code != 0
    assert "REEF_DAEMON_TOKEN" in result.err


@pytest.mark.skipif(
    not os.environ.get("REEF_TEST_INSTALL"),
    reason="needs a package index: set REEF_TEST_INSTALL=1",
)
def test_what_the_image_copies_makes_a_wheel_with_the_page(tmp_path):
    copied = " ".join(re.findall(r"^COPY (?!--)(.*) \S+$", DOCKERFILE, re.MULTILINE)).split()
    let_in = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert sorted(copied) == sorted(let_in)
    for name in copied:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    subprocess.run([sys.executable, "-m", "build", "--wheel", tmp_path], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if name.startswith("reef_lsp/web/page/")}
    assert packed == {
        file.relative_to(ROOT).as_posix() for file in ROOT.glob("reef_lsp/web/page/*")
    }
    assert "reef_lsp/web/page/index.html" in packed
