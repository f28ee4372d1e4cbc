"""A scratch project with real git and its own state, driven through the real `reef` command."""

import json
import os
import subprocess
import sys
import sysconfig
import textwrap
from dataclasses import dataclass
from pathlib import Path

from tests.support.forking import run_reef

SCRIPTS = Path(sysconfig.get_path("scripts"))
_ENDING = ".exe" if sys.platform == "win32" else ""
REEF = str(SCRIPTS / f"reef{_ENDING}")
RUFF = str(SCRIPTS / f"ruff{_ENDING}")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def findings(self):
        return self.json["findings"]

    @property
    def sources(self):
        return {source["name"]: source for source in self.json["sources"]}


class Project:
    def __init__(self, folder, *, git=True):
        self.folder = Path(folder).resolve()
        self.root = self.folder / "project"
        self.home = self.folder / "home"
        self.root.mkdir(parents=True)
        foreign = ("GIT_", "REEF_", "RUFF_", "FORCE_COLOR", "PYTHONUTF8", "SSH_AUTH_SOCK")
        foreign += ("VIRTUAL_ENV", "CONDA_PREFIX")  # Reef takes that for the project's environment
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(foreign) and k != "CI"}
        self.env |= {
            "REEF_HOME": str(self.home),
            "REEF_DEBUG": "1",
            "XDG_CONFIG_HOME": str(self.folder / "config"),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "PATH": os.pathsep.join([str(SCRIPTS), os.environ["PATH"]]),
        }
        if git:
            self.git("init", "--initial-branch=main")
            self._name_the_reviewer()

    def write(self, path, content):
        """Text is dedented and written as UTF-8 with LF; bytes are written as they are."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).removeprefix("\n").encode()
        file.write_bytes(content)
        return file

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def edit(self, path, old, new):
        text = self.read(path)
        assert old in text
        self.write(path, text.replace(old, new, 1).encode())

    def settings(self, text):
        self.write(".reef/config.toml", text)

    def script(self, path, body):
        """An executable Python script."""
        file = self.write(path, f"#!{sys.executable}\n{textwrap.dedent(body)}")
        file.chmod(0o755)
        if sys.platform == "win32":  # where Reef finds this by the script's name
            self.write(f"{path}.cmd", f'@"{sys.executable}" "%~dp0{file.name}" %*\r\n'.encode())
        return file

    def run(self, *command, cwd=".", stdin=b"", env=None):
        done = subprocess.run(
            [os.fspath(word) for word in command],
            cwd=self.root / cwd,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            timeout=300,
            check=False,
        )
        out, err = (data.decode(errors="replace") for data in (done.stdout, done.stderr))
        return Result(done.returncode, out, err)

    def reef(self, *arguments, expect=None, cwd=".", stdin=b"", env=None):
        is_read_at_start = any(name.startswith(("PYTHON", "LC_", "LANG")) for name in env or ())
        if is_read_at_start or not hasattr(os, "fork"):
            result = self.run(REEF, *arguments, cwd=cwd, stdin=stdin, env=env)
        else:
            code, *streams = run_reef(arguments, self.root / cwd, self.env | (env or {}), stdin)
            result = Result(code, *(data.decode(errors="replace") for data in streams))
        assert "Traceback" not in result.err, result.err
        assert expect is None or result.code == expect, f"{result.code}\n{result.out}\n{result.err}"
        return result

    def check(self, *arguments, **options):
        return self.reef("check", "--format", "json", *arguments, **options)

    def findings(self, *arguments, status="all"):
        return self.reef(
            "findings", "--format=json", f"--status={status}", *arguments, expect=0
        ).findings

    def ack(self, *targets, reason="Reviewed"):
        return self.reef("ack", *targets, "--reason", reason, expect=0)

    def acks(self):
        return self.reef("acks", "--format", "json", expect=0).json["acks"]

    def ack_files(self):
        return sorted((self.root / ".reef/acks").glob("*.json"))

    def baseline_files(self):
        return sorted((self.root / ".reef/baseline/entries").glob("*.jsonl"))

    def baseline_lines(self):
        """One for each entry."""
        lines = (line for file in self.baseline_files() for line in file.read_text().splitlines())
        return [line for line in lines if line.startswith(("[", '{"was"'))]

    def git(self, *arguments):
        result = self.run("git", *arguments)
        assert result.code == 0, result.out + result.err
        return result.out

    def commit(self, message="Change"):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)

    def clone(self, *options, name="clone"):
        """Commit, then make a shallow clone with an empty store, as another machine would."""
        self.commit()
        other = Project(self.folder / name, git=False)
        other.git("clone", "--depth=1", *options, self.root.as_uri(), ".")
        other._name_the_reviewer()
        return other

    def _name_the_reviewer(self):
        self.git("config", "user.name", "Reviewer")
        self.git("config", "user.email", "reviewer@example.invalid")
