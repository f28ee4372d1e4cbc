"""ruff and mypy on one project without Reef: by hand, and through pre-commit."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import corpus
from terminal import RUFF, Project, timed

_MYPY = str(Path(sys.executable).with_name("mypy"))
_HOOKS = [
    {"id": "ruff", "entry": f"{RUFF} check --force-exclude", "require_serial": True},
    {"id": "mypy", "entry": _MYPY, "pass_filenames": False},
]


def configure(project: Project) -> None:
    hooks = [{"name": h["id"], "language": "system", "types": ["python"], **h} for h in _HOOKS]
    for name, text in {
        "mypy.ini": "[mypy]\nfiles = django\nignore_missing_imports = True\n",
        ".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "local", "hooks": hooks}]}),
        ".gitignore": ".mypy_cache/\n.ruff_cache/\n",
    }.items():
        (project.root / name).write_text(text, encoding="utf-8")
    corpus.commit(project.root)
    os.environ["PATH"] = os.pathsep.join([str(Path(_MYPY).parent), os.environ["PATH"]])
    os.environ["PRE_COMMIT_HOME"] = str(project.root.with_name("pre-commit"))


def forget(project: Project) -> None:
    for cache in (".mypy_cache", ".ruff_cache"):
        shutil.rmtree(project.root / cache, ignore_errors=True)
    project.use(empty=True)


def by_hand(project: Project) -> float:
    """Started together, which is the quickest way."""
    started = Project.clock()
    commands = ([RUFF, "check"], [_MYPY])
    running = [subprocess.Popen(c, cwd=project.root, stdout=subprocess.DEVNULL) for c in commands]
    for process in running:
        if process.wait() not in (0, 1):
            raise SystemExit(f"{process.args!r} failed")
    return Project.clock() - started


def pre_commit(project: Project) -> float:
    return timed(sys.executable, "-m", "pre_commit", "run", "--all-files", cwd=project.root)
