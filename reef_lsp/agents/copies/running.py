"""Run a command of the user's own in a copy: a worker's, or a contract's."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from reef_lsp.agents.copies import environments
from reef_lsp.agents.secrets import Secrets
from reef_lsp.agents.worker import Note
from reef_lsp.engine.workspace import Workspace
from reef_lsp.evidence.log import SECRET_VARIABLE
from reef_lsp.gate import environment, process, sandbox
from reef_lsp.model.errors import counted

_KEPT_BYTES = 64 * 1024
_KEPT_LINES = 50
_WITHHELD = (SECRET_VARIABLE, "REEF_DAEMON_TOKEN", "OLDPWD")
_GIT_PLACES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"),
    *("GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_PREFIX", "GIT_CONFIG"),
)


def run_in(
    copy: Workspace,
    words: Sequence[str],
    *,
    timeout: float,
    is_sandboxed: bool,
    env: Mapping[str, str] | None = None,
    passed_on: tuple[str, ...] = (),
    readable: Sequence[Path] = (),
) -> process.Completed:
    """Of a long output, only the end is kept."""
    real, own = copy.scanner.tools_root, dict(env or {})
    inherited = environment.named(("PATH", *passed_on)) if is_sandboxed else os.environ
    variables = {
        name: _redirected(value, real, copy.root)
        for name, value in inherited.items()
        if name not in (*_WITHHELD, *_GIT_PLACES)
    }
    if is_sandboxed:
        shown = [*readable, *(real / name for name in environments.NAMES)]
        variables |= own | {"REEF_HOME": "/tmp/reef-state"}
        command, variables = sandbox.wrapped(words, copy.root, variables, shown)
        try:
            return _run(command, copy.root, timeout, variables)
        except process.ProcessError as error:
            raise sandbox.naming(words, error) from error
    with tempfile.TemporaryDirectory(dir=_beside(copy), ignore_cleanup_errors=True) as home:
        variables |= own | {
            "REEF_HOME": home,
            "PWD": str(copy.root),
            "GIT_CEILING_DIRECTORIES": str(copy.root.parent),
            "PYTHONDONTWRITEBYTECODE": "1",  # it imports from the project's real environment
        }
        return _run(words, copy.root, timeout, variables)


def ruling(words: Sequence[str]) -> dict[str, object]:
    """The record of why such a command may run. The allowlist does not apply to it."""
    action, reason = {"type": "run", "command": list(words)}, "it is the user's own command"
    return {
        "action": action,
        "decision": "allowed",
        "allowed": True,
        "stage": "consent",
        "reason": reason,
    }


def note_output(done: process.Completed, note: Note, secrets: Secrets) -> None:
    for stream, data in (("stdout", done.stdout), ("stderr", done.stderr)):
        is_cut = len(data) >= _KEPT_BYTES
        # A cut can go through a secret, which would then not be recognised.
        text = secrets.hidden(os.fsdecode(data))[secrets.longest if is_cut else 0 :]
        lines = [line for line in text.splitlines() if line.strip()]
        if is_cut or len(lines) > _KEPT_LINES:
            lines = lines[-_KEPT_LINES:]
            note("output", f"(only the last {counted(len(lines), 'line')} of {stream})")
        for line in lines:
            note("output", line, {"stream": stream})


def _run(
    words: Sequence[str], root: Path, timeout: float, variables: Mapping[str, str]
) -> process.Completed:
    env = environment.only(variables)
    return process.run(words, cwd=root, timeout=timeout, env=env, keep=_KEPT_BYTES)


def _beside(copy: Workspace) -> Path:
    """The folder that holds the copy, under the whole path of the real tree."""
    return copy.root.parents[len(copy.scanner.tools_root.parts) - 1]


def _redirected(value: str, real: Path, copy: Path) -> str:
    """So that PATH, VIRTUAL_ENV or PYTHONPATH name the copy where they named the user's tree."""

    def moved(part: str) -> str:
        if not (part.startswith(str(real)) and Path(part).is_relative_to(real)):
            return part
        inside = copy / Path(part).relative_to(real)
        return str(inside) if os.path.exists(inside) else part

    return os.pathsep.join(map(moved, value.split(os.pathsep)))
