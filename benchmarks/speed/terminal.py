"""The yardsticks, and the commands that are measured against them."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import tree_sitter
import tree_sitter_python
from corpus import EDITED
from ruff import find_ruff_bin

REEF = os.environ.get("REEF") or str(Path(sys.executable).with_name("reef"))
RUFF = str(find_ruff_bin())
ACKS = 3000
_SETTLING = 2.5  # seconds; as in git, a younger file is always read again

Timing = Callable[[], float]


def timed(*command: str | Path, cwd: Path, stdin: bytes = b"") -> float:
    started = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(f"{command} failed: {done.stderr.decode()}")
    return time.perf_counter() - started


def side_by_side(work: Timing, yardstick: Timing, rounds: int) -> tuple[float, float]:
    """The medians of both, taken in turns, so that a slow minute slows both."""
    pairs = [(work(), yardstick()) for _ in range(rounds)]
    return statistics.median(w for w, _ in pairs), statistics.median(y for _, y in pairs)


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.edited = root / "django" / EDITED
        self._home = root.with_name(root.name + "-home")
        self._edits = 0
        time.sleep(_SETTLING)

    def use(self, *, empty: bool = False) -> None:
        if empty:
            shutil.rmtree(self._home, ignore_errors=True)
        os.environ["REEF_HOME"] = str(self._home)

    def reef(self, *arguments: str | Path) -> float:
        self.use()
        return timed(REEF, *arguments, cwd=self.root)

    def cold(self, *arguments: str | Path) -> float:
        self.use(empty=True)
        return self.reef(*arguments)

    def after_an_edit(self, *arguments: str) -> float:
        self._edits += 1
        with self.edited.open("a", encoding="utf-8") as file:
            file.write(f"edit_{self._edits} = {self._edits}\n")
        return self.reef(*arguments)

    def findings(self, status: str = "open") -> list[str]:
        self.use()
        command = [REEF, "findings", "--format", "json", "--status", status]
        printed = subprocess.run(command, cwd=self.root, capture_output=True, check=True).stdout
        return [finding["findingId"] for finding in json.loads(printed)["findings"]]

    def ack_many(self) -> None:
        self.reef("ack", *self.findings()[:ACKS], "--reason", "Reviewed for the benchmark")
        if (held := len(self.findings("suppressed"))) != ACKS:
            raise SystemExit(f"{held} acks hold, not {ACKS}")
        time.sleep(_SETTLING)

    def log_of_all_rules(self) -> Path:
        log = self.root.with_name("all.sarif")
        options = ("--select", "ALL", "--no-cache", "--output-format", "sarif")
        timed(RUFF, "check", *options, "--output-file", log, cwd=self.root)
        return log

    def parse(self) -> float:
        sources = [file.read_bytes() for file in (self.root / "django").rglob("*.py")]
        parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language()))
        started = time.perf_counter()
        for source in sources:
            parser.parse(source)
        return time.perf_counter() - started

    def start(self) -> float:
        return timed(sys.executable, "-c", "import peewee, click", cwd=self.root)

    def lint(self) -> float:
        name = f"--stdin-filename={self.edited}"
        return timed(RUFF, "check", name, "-", cwd=self.root, stdin=self.edited.read_bytes())
