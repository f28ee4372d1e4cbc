"""ruff, mypy and eslint on one project: through Reef, and started in parallel by hand."""

import shutil
import subprocess
import time

from terminal import RUFF, Project

_FILES = {
    "mypy.ini": "[mypy]\nfiles = django\nignore_missing_imports = True\n",
    "eslint.config.mjs": (
        'export default [{ignores: ["**/vendor/", "**/templates/"]},'
        ' {rules: {"no-unused-vars": "error", eqeqeq: "error"}}];\n'
    ),
    ".gitignore": ".mypy_cache/\n.ruff_cache/\n",
}


def configure(project: Project) -> None:
    for name, text in _FILES.items():
        (project.root / name).write_text(text, encoding="utf-8")


def by_hand(project: Project, *, cold: bool) -> float:
    for cache in (".mypy_cache", ".ruff_cache") if cold else ():
        shutil.rmtree(project.root / cache, ignore_errors=True)
    started = time.perf_counter()
    commands = ([RUFF, "check"], ["mypy"], ["eslint"])
    running = [subprocess.Popen(c, cwd=project.root, stdout=subprocess.DEVNULL) for c in commands]
    for process in running:
        if process.wait() not in (0, 1):
            raise SystemExit(f"{process.args!r} failed")
    return time.perf_counter() - started
