"""Set Reef up on real repositories, and compare it with their own tools. See README.md."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

Place = tuple[str, int]

PYTHON_FAULTS = 'import os\n\nplanted: int = "text"\n'
TYPESCRIPT_FAULTS = "export const planted: number = 'text'\ndebugger\n"
# Every tool is asked for lines that start with `PATH:LINE` or `PATH(LINE`.
PLACE = re.compile(r"^\s*(?!\d)([\w./-]+\.\w+)[:(](\d+)(?![\d:]*: note:)", re.MULTILINE)


class Repository(NamedTuple):
    name: str
    commit: str
    prepare: list[str]  # what a contributor does after cloning; `{tools}` is outside the clone
    tools: dict[str, str]  # each source, as the project itself runs it
    planted: dict[str, str]  # files with faults, also where the project does not look


PIP_FILES = "git ls-files -co --exclude-standard '*.py' '*.pyi' | grep -v src/pip/_vendor/"
REPOSITORIES = [
    Repository(
        "pypa/pip",
        "6d309205789d368b2749d93fd6193d584811efd5",
        [
            "{python} -m venv --without-pip {tools}",
            "{python} -m pip --python {tools}/bin/python install ruff==0.16.1 mypy==2.3.0 "
            "keyring==24.2.0 nox==2024.03.02 pytest types-docutils==0.20.0.3 typing-extensions "
            "types-setuptools==68.2.0.0 types-freezegun==1.1.10 types-pyyaml==6.0.12.12",
        ],
        {
            "ruff": "{tools}/bin/ruff check --no-cache --force-exclude --output-format=concise "
            f"$({PIP_FILES})",
            "mypy": "{tools}/bin/mypy --cache-dir={tools}/cache --no-warn-unused-ignores "
            f"$({PIP_FILES} | grep -v tests/data)",
        },
        dict.fromkeys(
            ["src/pip/_internal/planted.py", "src/pip/_vendor/planted.py", "tests/data/planted.py"],
            PYTHON_FAULTS,
        ),
    ),
    Repository(
        "pallets/click",
        "2c8cd3ac958a7eb316d67f2d316c27086c4c0369",
        [
            "{python} -m venv --without-pip .venv",
            "{python} -m pip --python .venv/bin/python install ruff==0.15.9 mypy==1.20.0 "
            "pyright==1.1.408 pytest==9.0.2 --editable .",
        ],
        {
            "ruff": ".venv/bin/ruff check --no-cache --no-fix --output-format=concise",
            "mypy": ".venv/bin/mypy --cache-dir={tools}/cache --no-pretty",
            "pyright": ".venv/bin/pyright --pythonpath .venv/bin/python",
        },
        dict.fromkeys(
            ["src/click/planted.py", "tests/planted.py", "examples/planted.py"], PYTHON_FAULTS
        ),
    ),
    Repository(
        "pmndrs/zustand",
        "f094eebe9bd3b4b0d77b997f69ab1d273f69a877",
        ["npm install --legacy-peer-deps --no-package-lock --ignore-scripts"],
        {
            "eslint": "node_modules/.bin/eslint . --format=json",
            "tsc": "node_modules/.bin/tsc --noEmit --pretty false",
        },
        dict.fromkeys(["src/planted.ts", "examples/starter/src/planted.ts"], TYPESCRIPT_FAULTS),
    ),
]


class Clone:
    def __init__(self, scratch: Path) -> None:
        self.root = scratch / "clone"
        self.root.mkdir(parents=True)
        self._words = {"python": sys.executable, "tools": str(scratch / "tools")}
        self._env = {"REEF_HOME": str(scratch / "home"), **os.environ, "NO_COLOR": "1"}
        self._env.pop("VIRTUAL_ENV", None)

    def run(self, command: str, ok: tuple[int, ...] = (0,)) -> str:
        line = command.format_map({key: shlex.quote(word) for key, word in self._words.items()})
        done = subprocess.run(
            ["sh", "-c", line], cwd=self.root, env=self._env, capture_output=True, check=False
        )
        if done.returncode not in ok:
            said = (done.stdout + done.stderr).decode(errors="replace")[-3000:]
            sys.exit(f"`{line}` exited with {done.returncode}:\n{said}")
        return done.stdout.decode(errors="replace").replace(f"{self.root}/", "")


def places_in(output: str) -> set[Place]:
    if output.startswith("["):
        return {(f["filePath"], m["line"]) for f in json.loads(output) for m in f["messages"]}
    return {(path, int(line)) for path, line in PLACE.findall(output)}


def measure(repository: Repository, clone: Clone, base: str) -> bool:
    address = shlex.quote(f"{base}/{repository.name}")
    clone.run(f"git init -q && git fetch -q --depth=1 {address} {repository.commit}")
    clone.run("git checkout -q FETCH_HEAD && git config user.name Bench")
    clone.run("git config user.email bench@example.invalid")
    for command in repository.prepare:
        clone.run(command)
    before = clone.run("git status --porcelain")
    clone.run("reef init --yes && reef baseline && reef check")
    is_tidy = clone.run("git status --porcelain -- . ':!.reef'") == before
    for path, text in repository.planted.items():
        (clone.root / path).write_text(text, encoding="utf-8")
    clone.run("reef check", ok=(1,))
    rows = json.loads(clone.run("reef findings --status=open --status=suppressed --format=json"))
    agrees = is_tidy and {row["sourceTool"] for row in rows["findings"]} == set(repository.tools)
    for source, command in repository.tools.items():
        theirs = places_in(clone.run(command, ok=(1, 2)))
        ours = {(r["subjectId"], r["line"]) for r in rows["findings"] if r["sourceTool"] == source}
        counts = " | ".join(str(len(each)) for each in (theirs, theirs - ours, ours - theirs))
        print(f"| {repository.name} | {source} | {counts} |", flush=True)
        for path, line in sorted(theirs ^ ours):
            print(f"{source} differs at {path}:{line}", file=sys.stderr)
        agrees &= ours == theirs
    return agrees


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="such as pypa/pip; default: all")
    parser.add_argument("--base", default="https://github.com", help="or a mirror's address")
    options = parser.parse_args()
    chosen = [each for each in REPOSITORIES if each.name in options.names or not options.names]
    print("| Repository | Source | Lines that the tool flags | Missed by Reef | Only by Reef |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="adoption-") as scratch:
        folder = Path(scratch).resolve()
        results = [measure(each, Clone(folder / each.name), options.base) for each in chosen]
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
