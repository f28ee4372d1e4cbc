"""A fleet of `autofix` workers over a real package's ruff findings. See README.md."""

import argparse
import ast
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

# The corpus is the survival benchmark's.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "survival"))

import corpus
from tools import BenchError, run, write

SETTINGS = 'target-version = "py311"\nlint.select = ["F", "I", "UP", "C4", "PIE", "RET", "SIM"]\n'


def ruff(root: Path) -> tuple[int, int]:
    """How many findings ruff reports by itself, and how many of them have a safe fix."""
    words = "check", "--no-cache", "--exit-zero", "--output-format=json"
    rows = json.loads(run([sys.executable, "-m", "ruff", *words], root))
    fixes = [row["fix"] for row in rows if row["fix"]]
    return len(rows), sum(fix["applicability"] == "safe" for fix in fixes)


def reef(root: Path, *arguments: object, codes: tuple[int, ...] = (0,)) -> str:
    command = [os.environ.get("REEF", "reef"), *map(str, arguments)]
    env = os.environ | {"REEF_HOME": str(root.parent / "home")}
    done = subprocess.run(command, cwd=root, env=env, capture_output=True, check=False)
    if done.returncode not in codes:
        said = (done.stdout[-1000:] + done.stderr).decode()
        raise BenchError(f"`reef {arguments[0]}` exited {done.returncode}: {said}")
    return done.stdout.decode()


def measure(root: Path, jobs: int) -> None:
    folder, pack = root.parent / "fleet", root.parent / "pack"
    print("before: {} findings, {} with a safe fix".format(*ruff(root)))
    start, used = time.perf_counter(), os.times()
    printed = reef(root, "fleet", f"--jobs={jobs}", "--out", folder, "--apply", codes=(0, 1))
    cpu = sum(os.times()[2:4]) - sum(used[2:4])
    print(f"fleet: {time.perf_counter() - start:.0f} s, {cpu:.0f} s of processor time")
    lines = (folder / "ledger.jsonl").read_bytes().splitlines()
    records = [json.loads(line)["evidence"] for line in lines]
    rulings = [record["content"] for record in records if record["kind"] == "acceptance"]
    print("subtasks:", dict(Counter(each["verdict"] for each in rulings if "subtask" in each)))
    for each in rulings:
        if each["verdict"] != "accepted" or "subtask" not in each:
            print(" ", each["summary"])
    print("after: {} findings, {} with a safe fix".format(*ruff(root)))
    for file in root.rglob("*.py"):
        ast.parse(file.read_bytes(), file)

    print(reef(root, "verify", folder), end="")
    if reef(root, "replay", folder) != printed:
        raise BenchError("the replay differs from what the fleet printed")
    reef(root, "audit-pack", folder, "--out", pack)
    reef(root, "audit-verify", pack)
    next(folder.glob("runs/*/patch.diff")).write_text("edited")
    print("with one patch edited:", reef(root, "verify", folder, codes=(1,)), end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", nargs="?", default="rich:13.9.4", metavar="NAME:VERSION")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    name, _, version = options.package.partition(":")
    try:
        files = corpus.load([corpus.Package(name, version, version)], corpus.default_cache())
        print(f"{name} {version}: {len(files)} files")
        with tempfile.TemporaryDirectory(prefix="fleet-") as scratch:
            root = Path(scratch, "project")
            write(files | {"ruff.toml": SETTINGS, ".reef/config.toml": ""}, root)
            measure(root, options.jobs)
    except BenchError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
