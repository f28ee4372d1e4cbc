"""Django's package as a git repository, once and ten times over, and the servers to compare."""

import re
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path

DJANGO = "django==5.2"
EDITED = "db/models/query.py"
_GIT_SETTINGS = {"user.name": "Bench", "user.email": "b@example.com", "gc.auto": "0"}


def _quietly(*command: str | Path, cwd: Path) -> None:
    subprocess.run(command, cwd=cwd, check=True, capture_output=True)


def kept(folder: Path, fill: Callable[[], None]) -> Path:
    """Fills the folder, unless an earlier run has."""
    done = folder.with_suffix(".done")
    if not done.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        fill()
        done.touch()
    return folder


def package(cache: Path) -> Path:
    def fill() -> None:
        _quietly(sys.executable, "-m", "pip", "download", "--no-deps", DJANGO, cwd=cache / "wheel")
        with zipfile.ZipFile(next((cache / "wheel").glob("*.whl"))) as wheel:
            wheel.extractall(cache / "wheel")

    return kept(cache / "wheel", fill) / "django"


def django(cache: Path, copies: int) -> Path:
    """The first copy is Django as it is. In each other, `self` and `django` have other names."""
    folder = cache / f"django-x{copies}"

    def fill() -> None:
        shutil.copytree(package(cache), folder / "django")
        for number in range(1, copies):
            copy = shutil.copytree(package(cache), folder / f"django{number}")
            for file in copy.rglob("*.py"):
                renamed = re.sub(rb"\b(self|django)\b", rb"\g<1>%d" % number, file.read_bytes())
                file.write_bytes(renamed + b"# copy %d\n" % number)
        commit(folder)

    return kept(folder, fill)


def commit(folder: Path) -> None:
    _quietly("git", "init", cwd=folder)
    for key, value in _GIT_SETTINGS.items():
        _quietly("git", "config", key, value, cwd=folder)
    _quietly("git", "add", ".", cwd=folder)
    _quietly("git", "commit", "-m", "Add everything", cwd=folder)


def clone(repository: Path, folder: Path) -> Path:
    settings = [f"--config={key}={value}" for key, value in _GIT_SETTINGS.items()]
    _quietly("git", "clone", *settings, repository, folder, cwd=repository)
    return folder
