"""Reef's main job on a scratch copy of fixtures/demo: check, ack, refactor, lapse.

Each step's exit code is checked, so this exits 0 only if Reef did what the text says.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from environment import ROOT, prepare

DEMO = ROOT / "fixtures" / "demo"


class Tour:
    def __init__(self, scratch: Path) -> None:
        self._python = prepare()
        self.root = Path(shutil.copytree(DEMO, scratch / "demo"))
        self._env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") and k != "CI"}
        self._env |= {"REEF_HOME": str(scratch / "home"), "GIT_CONFIG_GLOBAL": os.devnull}
        self.git("init")
        self.git("config", "user.name", "You")
        self.git("config", "user.email", "you@example.invalid")

    def say(self, text: str) -> None:
        print(f"\n# {text}", flush=True)

    def reef(self, *arguments: str, expect: int) -> None:
        print(f"$ reef {shlex.join(arguments)}", flush=True)
        command = [self._python, "-m", "reef_lsp", *arguments]
        code = subprocess.run(command, cwd=self.root, env=self._env, check=False).returncode
        if code != expect:
            sys.exit(f"error: that exited with {code}, and should have with {expect}")

    def git(self, *arguments: str) -> None:
        command = ["git", *arguments]
        subprocess.run(command, cwd=self.root, env=self._env, check=True, capture_output=True)

    def edit(self, path: str, old: str, new: str) -> None:
        file = self.root / path
        file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


def main(tour: Tour) -> None:
    tour.say("Ruff has something to say about this project.")
    tour.reef("check", expect=1)

    tour.say("You read the code, find it safe, and record why.")
    tour.reef("ack", "app/jobs.py:8", "--reason", "The command is a constant", expect=0)
    tour.git("add", "--all")
    tour.git("commit", "--message", "Review the shell call")
    tour.reef("check", expect=0)

    tour.say("The file is moved, the function renamed and the call reformatted. The ack follows.")
    tour.git("mv", "app/jobs.py", "app/nightly.py")
    tour.edit("app/nightly.py", "def rotate_logs", "def rotate")
    tour.edit("app/nightly.py", "shell=True, check", "shell = True,\n        check")
    tour.reef("check", expect=0)

    tour.say("The command now takes input. The flagged line is the same, but the ack lapses.")
    constant, built = '"logrotate /etc/app/rotate.conf', '"logrotate " + input() + "'
    tour.edit("app/nightly.py", constant, built)
    tour.reef("check", expect=1)

    tour.say("Undo revives it.")
    tour.edit("app/nightly.py", built, constant)
    tour.reef("check", expect=0)

    tour.say("Every run and the ack are on a hash chain.")
    tour.reef("verify", expect=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="reef-demo-", ignore_cleanup_errors=True) as folder:
        main(Tour(Path(folder)))
