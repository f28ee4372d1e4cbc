"""The yardsticks, and the commands that are measured against them."""

import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import corpus
import tree_sitter
import tree_sitter_python
from ruff import find_ruff_bin

REEF = os.environ.get("REEF") or str(Path(sys.executable).with_name("reef"))
RUFF = str(find_ruff_bin())
_SETTLING = 2.5  # seconds; as in git, a younger file is always read again

Timing = Callable[[], float]


def processor_time() -> float:
    """Of this process, and of all that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(
    *command: str | Path, cwd: Path, stdin: bytes = b"", clock: Timing | None = None
) -> float:
    clock = clock or Project.clock
    started = clock()
    done = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, check=False)
    # Python also ends with 1 when it crashes.
    if done.returncode not in (0, 1) or b"Traceback" in done.stderr:
        raise SystemExit(f"{command[:3]} failed: {done.stderr.decode()}")
    return clock() - started


def in_turns(timings: Sequence[Timing], rounds: int) -> list[float]:
    """The median of each. They take turns, so that a slow minute slows them all."""
    taken = [[timing() for timing in timings] for _ in range(rounds)]
    return [statistics.median(times) for times in zip(*taken, strict=True)]


def side_by_side(work: Timing, yardstick: Timing, rounds: int) -> tuple[float, float]:
    first, second = in_turns([work, yardstick], rounds)
    return first, second


class Project:
    """A checkout, the Reef that works on it, and its store."""

    clock: Timing = time.perf_counter

    def __init__(self, root: Path, reef: str = REEF, home: Path | None = None) -> None:
        self.root = root
        self.edited = root / "django" / corpus.EDITED
        self._reef = reef
        self._home = home or root.with_name(root.name + "-home")
        self._edits = 0
        time.sleep(_SETTLING)

    def use(self, *, empty: bool = False) -> None:
        if empty:
            shutil.rmtree(self._home, ignore_errors=True)
        os.environ["REEF_HOME"] = str(self._home)

    def reef(self, *arguments: str | Path) -> float:
        self.use()
        return timed(self._reef, *arguments, cwd=self.root)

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
        command = [self._reef, "findings", "--format", "json", "--status", status]
        printed = subprocess.run(command, cwd=self.root, capture_output=True, check=True).stdout
        return [finding["findingId"] for finding in json.loads(printed)["findings"]]

    def expect(self, count: int, status: str) -> None:
        """A figure counts only if the work was done."""
        if (found := len(self.findings(status))) != count:
            raise SystemExit(f"{found} findings are {status}, not {count}")

    def ack(self, ids: Sequence[str]) -> None:
        self.reef("ack", *ids, "--reason", "Reviewed for the benchmark")
        self.expect(len(ids), "suppressed")
        time.sleep(_SETTLING)

    def store_megabytes(self) -> float:
        return sum(file.stat().st_size for file in self._home.rglob("*") if file.is_file()) / 1e6

    def log_of_all_rules(self) -> Path:
        log = self.root.with_name("all.sarif")
        options = ("--select", "ALL", "--no-cache", "--output-format", "sarif")
        timed(RUFF, "check", *options, "--output-file", log, cwd=self.root)
        return log

    def parse(self) -> float:
        sources = [file.read_bytes() for file in (self.root / "django").rglob("*.py")]
        parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language()))
        started = Project.clock()
        for source in sources:
            parser.parse(source)
        return Project.clock() - started

    def ruff_and_start(self) -> float:
        start = timed(sys.executable, "-c", "import peewee, click", cwd=self.root)
        return start + timed(RUFF, "check", "--no-cache", cwd=self.root)

    def lint(self) -> float:
        """Always in wall time, as what is measured in a server is."""
        name, text = f"--stdin-filename={self.edited}", self.edited.read_bytes()
        return timed(RUFF, "check", name, "-", cwd=self.root, stdin=text, clock=time.perf_counter)


class Bench:
    """What a part of the benchmark is given."""

    def __init__(self, cache: Path, scratch: Path, other: str | None, rounds: int | None) -> None:
        self.cache, self._scratch, self._rounds = cache, scratch, rounds
        self.reefs = [REEF, other] if other else [REEF]

    def checkout(self, repository: Path, reef: str = REEF) -> Project:
        folder = self._scratch / f"project{len(os.listdir(self._scratch))}"
        return Project(corpus.clone(repository, folder), reef)

    def django(self, copies: int = 1, reef: str = REEF) -> Project:
        return self.checkout(corpus.django(self.cache, copies), reef)

    def django_for_each_reef(self) -> list[Project]:
        return [self.django(reef=reef) for reef in self.reefs]

    def rounds(self, usual: int) -> int:
        return self._rounds or usual
