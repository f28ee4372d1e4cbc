"""What the index costs on Django, beside a bare parse of it. See README.md."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tree_sitter
import tree_sitter_python
from run import fetch

from reef_lsp.engine.workspace import Workspace
from reef_lsp.tools import registry

_FILE = "db/models/query.py"
_QUERIES = {
    "file_facts": {"filePath": _FILE},
    "project_facts": {"kind": "symbol"},
    "reef_inspect": {"filePath": _FILE},
    "reef_scout": {"query": "where is the session cookie set on the response"},
    "cross_search": {"term": "session key"},
    "context_packet": {"request": "change how CSRF tokens rotate"},
    "repo_map": {},
}


def cpu_time() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def report(name: str, work: Callable[[], object], rounds: int = 3) -> None:
    """The best round."""
    walls, cpus = [], []
    for _ in range(rounds):
        wall, cpu = time.perf_counter(), cpu_time()
        work()
        walls.append(time.perf_counter() - wall)
        cpus.append(cpu_time() - cpu)
    print(f"{name:28}{min(walls) * 1000:8,.0f}{min(cpus) * 1000:8,.0f}")


def measure(root: Path, home: Path) -> None:
    os.environ["REEF_HOME"] = str(home)
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language()))
    sources = [file.read_bytes() for file in root.rglob("*.py")]

    def index(prepare: Callable[[], object]) -> None:
        prepare()
        command = (sys.executable, "-m", "reef_lsp", "index")
        subprocess.run(command, cwd=root, check=True, capture_output=True)

    def edit() -> None:
        with open(root / "core/signing.py", "a", encoding="utf-8") as file:
            file.write("MORE = 1\n")

    print(f"{'milliseconds':28}{'wall':>8}{'CPU':>8}")
    report("bare parse, one thread", lambda: all(map(parser.parse, sources)))
    report("reef index, cold", partial(index, partial(shutil.rmtree, home, ignore_errors=True)))
    report("reef index, one file edited", partial(index, edit))
    workspace = Workspace(root)
    report("a server's look at the files", workspace.scene, rounds=20)
    for name, arguments in _QUERIES.items():
        report(name, partial(registry.call, workspace, name, arguments), rounds=20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder for the packages")
    django = fetch(parser.parse_args().cache.resolve(), "django")
    with tempfile.TemporaryDirectory() as folder:
        root = shutil.copytree(django, Path(folder, "django"))
        for arguments in (("init", "--quiet"), ("add", "--all")):
            subprocess.run(("git", *arguments), cwd=root, check=True)
        measure(root, Path(folder, "home"))


if __name__ == "__main__":
    main()
