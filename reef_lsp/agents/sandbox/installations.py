"""What must be readable for a program to start: its file, its interpreter and their libraries."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from reef_lsp.system import programs

# Never a whole prefix: `~/.local` is one, and also holds the user's state and keyrings.
_OF_A_PREFIX = ("bin", "lib", "lib64", "libexec", "pyvenv.cfg")
_OF_A_VERSION_MANAGER = ("shims", "bin", "libexec", "versions", "version", "plugins", "pyenv.d")
_MAX_LINKS = 40


def locate(program: str, folder: Path, search_path: str | None) -> Path | None:
    """As the system would find it for a process that starts in `folder`."""
    if os.path.dirname(program):
        file = programs.which(str(folder / program)) or folder / program
        return Path(file) if os.path.isfile(file) else None
    folders = [str(folder / each) for each in (search_path or os.defpath).split(os.pathsep)]
    found = programs.which(program, os.pathsep.join(folders))
    return Path(found) if found else None


def links_to(path: Path) -> list[tuple[Path, str]]:
    """Each symbolic link that is passed on the way to `path`, and what it says."""
    links: list[tuple[Path, str]] = []
    here, ahead = Path(path.anchor), list(path.parts[1:])
    while ahead and len(links) < _MAX_LINKS:
        part = ahead.pop(0)
        step = here.parent if part == ".." else here / part
        if os.path.islink(step):
            links.append((step, os.readlink(step)))
            ahead[:0] = Path(links[-1][1]).parts
        else:
            here = step
    return links


def needed_by(program: Path, search_path: str | None) -> set[Path]:
    needed: set[Path] = set()
    seen: set[Path] = set()
    waiting = [program]
    while waiting:
        file = waiting.pop()
        if file in seen or not os.path.isfile(file):
            continue
        seen.add(file)
        real = Path(os.path.realpath(file))
        needed |= {file, real}
        for alias in (*(link for link, _ in links_to(file)), real):
            if os.path.isfile(alias):
                needed.update(_installation(alias))
        waiting += [it for it in _interpreters(file, search_path) if os.access(it, os.X_OK)]
    return needed


def _installation(file: Path) -> Iterator[Path]:
    prefix = file.parent.parent
    if "node_modules" in file.parts:
        yield Path(*file.parts[: file.parts.index("node_modules") + 1])
    elif file.parent.name == "shims":
        yield from (prefix / part for part in _OF_A_VERSION_MANAGER)
    elif file.parent.name == "bin" and os.path.isdir(prefix / "lib"):
        yield from (prefix / part for part in _OF_A_PREFIX)


def _interpreters(file: Path, search_path: str | None) -> Iterator[Path]:
    # A virtual environment made with copies has no link to its Python.
    if home := re.search(r"^home\s*=\s*(/.+)$", _start(file.parent.parent / "pyvenv.cfg"), re.M):
        yield from (Path(home[1].strip(), name) for name in ("python3", "python"))
    line = _start(file).partition("\n")[0]
    if not line.startswith("#!") or not (words := line[2:].split()):
        return
    yield Path("/", words[0])
    if os.path.basename(words[0]) == "env":
        names = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
        if names and (found := locate(names[0], file.parent, search_path)):
            yield found
    else:
        yield file.with_name("python")  # pip's launcher for a long path is a shell script


def _start(file: Path) -> str:
    if not os.path.isfile(file):
        return ""
    try:
        with open(file, "rb") as opened:
            return os.fsdecode(opened.read(1024).partition(b"\0")[0])
    except OSError:
        return ""
