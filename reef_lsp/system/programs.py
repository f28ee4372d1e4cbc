"""Find a program, and say how to start it so that its arguments stay text.

Left to itself, Windows looks in the current folder first, which is the project's. And it hands a
batch file's arguments to cmd.exe, which takes `a&b.js` for two commands.
"""

import errno
import ntpath
import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

WINDOWS = sys.platform == "win32"
_BATCH = (".bat", ".cmd")
_STARTABLE = (".com", ".exe", *_BATCH)  # the rest of PATHEXT takes a shell
_LONGEST, _LONGEST_IN_CMD = 32_766, 8_191
# How npm's, pnpm's and yarn's shims end, if all that they do is hand a script to node.
_NODE_SHIM = re.compile(
    r'(?:SET "_prog=node".*"%_prog%"|\n *node) +"%(?:dp0%|~dp0)\\([^"%]+)" %\*\s*\)?\s*\Z',
    re.DOTALL,
)
_NODE_PATH = re.compile(r'@SET "?NODE_PATH=([^"\r\n]+)')
_PLAIN = re.compile(r"[\w@+:./\\-]+")
_UNQUOTABLE = re.compile(r'["%!\r\n]')


def which(name: str, path: str | Path | None = None) -> str | None:
    """As `shutil.which`. A name with a folder in it is not searched for."""
    if not WINDOWS:
        return shutil.which(name, path=path)
    folders = str(os.environ.get("PATH", "") if path is None else path).split(os.pathsep)
    places = [f for f in (folder.strip('"') for folder in folders) if os.path.isabs(f)]
    names = windows_names(name, os.environ.get("PATHEXT", ""))
    files = (os.path.join(p, n) for p in ([""] if os.path.dirname(name) else places) for n in names)
    return next(map(os.path.normpath, filter(os.path.isfile, files)), None)


def windows_names(name: str, pathext: str) -> list[str]:
    """Never the bare name: npm puts a script for Unix shells there."""
    if name.lower().endswith(_STARTABLE):
        return [name]
    endings = [ending for ending in pathext.lower().split(";") if ending in _STARTABLE]
    return [name + ending for ending in endings or _STARTABLE]


def is_program(file: str | Path) -> bool:
    """On Windows, `os.access` says so of every file."""
    if WINDOWS:
        return str(file).lower().endswith(_STARTABLE) and os.path.isfile(file)
    return os.access(file, os.X_OK)


def behind(program: str) -> str:
    """The script that a shim starts, as a link to it would on other systems. Else the program."""
    shim = _shim(program)
    return shim[0] if shim else program


def room_for_files(program: str) -> int:
    """How many bytes of names one command line takes, with some left for options."""
    if not WINDOWS:
        return 100_000
    return 6_500 if program.lower().endswith(_BATCH) and not _shim(program) else 30_000


def launchable(
    command: Sequence[str], env: Mapping[str, str], cwd: Path | None = None
) -> tuple[Sequence[str] | str, Mapping[str, str]]:
    """The command and the environment to give to `Popen`. Raises OSError."""
    if not WINDOWS:
        return command, env
    name, *arguments = command
    program = _found(os.path.join(cwd or "", name) if os.path.dirname(name) else name, env)
    if program.lower().endswith(_BATCH):
        if not (shim := _shim(program)):
            system = os.environ.get("SYSTEMROOT", r"C:\Windows")
            return batch_line(rf"{system}\System32\cmd.exe", [program, *arguments]), env
        script, modules = shim
        if modules:
            env = {**env, "NODE_PATH": ";".join(filter(None, [modules, env.get("NODE_PATH")]))}
        folder = os.path.dirname(program)
        program = which("node", folder) or _found("node", env)
        arguments.insert(0, script)
    return _fitting(command_line([program, *arguments]), _LONGEST), env


def node_shim(file: str, text: str) -> tuple[str, str] | None:
    """The script that a batch file hands to node, and what it puts on NODE_PATH."""
    if not (found := _NODE_SHIM.search(text)):
        return None
    folder, modules = ntpath.dirname(file), _NODE_PATH.search(text)
    script = ntpath.normpath(ntpath.join(folder, found[1]))
    return script, modules[1].replace("%~dp0", f"{folder}\\") if modules else ""


def command_line(command: Sequence[str]) -> str:
    """With more quotes than `subprocess` puts: there, a tool takes a bare `[id].py` for a glob."""

    def quoted(word: str) -> str:
        escaped = re.sub(r'(\\*)"', r'\1\1\\"', word)
        return '"' + re.sub(r"\\+\Z", r"\g<0>\g<0>", escaped) + '"'

    return " ".join(word if _PLAIN.fullmatch(word) else quoted(word) for word in command)


def batch_line(shell: str, command: Sequence[str]) -> str:
    """Raises OSError for a word that no quoting keeps from cmd.exe."""
    for word in command:
        if found := _UNQUOTABLE.search(word):
            cause = f"it is a batch file, and cmd.exe would act on the {found[0]!r} in {word!r}"
            raise OSError(errno.EINVAL, cause)
    return _fitting(f'"{shell}" /d /v:off /s /c "{command_line(command)}"', _LONGEST_IN_CMD)


def _fitting(line: str, longest: int) -> str:
    if len(line.encode("utf-16-le", "surrogatepass")) // 2 > longest:
        raise OSError(errno.E2BIG, f"its command line is over the limit of {longest:,} characters")
    return line


def _found(name: str, env: Mapping[str, str]) -> str:
    if program := which(name, env.get("PATH")):
        return os.path.abspath(program)
    cause = "Windows starts only .exe, .com, .bat and .cmd files"
    is_other_kind = os.path.dirname(name) and os.path.isfile(name)
    raise FileNotFoundError(errno.ENOENT, cause if is_other_kind else os.strerror(errno.ENOENT))


def _shim(program: str) -> tuple[str, str] | None:
    if not program.lower().endswith(_BATCH):
        return None
    try:
        return node_shim(program, Path(program).read_text("utf-8"))
    except (OSError, UnicodeError):
        return None
