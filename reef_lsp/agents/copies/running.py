"""Run a command of the user's own in a copy: a worker's, or a contract's."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from reef_lsp.agents.copies import environments
from reef_lsp.agents.sandbox import bubblewrap, environment, installations, toolchains
from reef_lsp.agents.transcript import Transcript
from reef_lsp.engine import Workspace
from reef_lsp.evidence.log import SECRET_VARIABLE
from reef_lsp.system import process

_WITHHELD = (SECRET_VARIABLE, "REEF_DAEMON_TOKEN", "OLDPWD")
_GIT_PLACES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"),
    *("GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_PREFIX", "GIT_CONFIG"),
)


def run_in(
    copy: Workspace,
    words: Sequence[str],
    output: Transcript,
    *,
    timeout: float,
    is_sandboxed: bool,
    env: Mapping[str, str] | None = None,
    passed_on: tuple[str, ...] = (),
    readable: Sequence[Path] = (),
) -> process.Completed:
    real, own = copy.tools_root, dict(env or {})
    inherited = environment.named(("PATH", *passed_on)) if is_sandboxed else os.environ
    variables = {
        name: _redirected(value, real, copy.root)
        for name, value in inherited.items()
        if name not in (*_WITHHELD, *_GIT_PLACES)
    }
    if is_sandboxed:
        tools = toolchains.of_project(real)
        shown = [*readable, *tools.readable, *(real / name for name in environments.NAMES)]
        variables |= tools.variables | own | {"REEF_HOME": "/tmp/reef-state"}
        return bubblewrap.run(
            words, copy.root, timeout=timeout, env=variables, readable=shown, sinks=output.sinks
        )
    if installations.locate(words[0], copy.root, variables.get("PATH")) is None:
        raise process.ProcessError(f"{words[0]} could not be started: No such file or directory")
    with tempfile.TemporaryDirectory(dir=_beside(copy), ignore_cleanup_errors=True) as home:
        variables |= own | {
            "REEF_HOME": home,
            "PWD": str(copy.root),
            "GIT_CEILING_DIRECTORIES": str(copy.root.parent),
            "PYTHONDONTWRITEBYTECODE": "1",  # it imports from the project's real environment
        }
        return process.run(
            process.contained(words),
            cwd=copy.root,
            timeout=timeout,
            env=environment.only(variables),
            sinks=output.sinks,
            name=words[0],
        )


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


def _beside(copy: Workspace) -> Path:
    """The folder that holds the copy, under the whole path of the real tree."""
    return copy.root.parents[len(copy.tools_root.parts) - 1]


def _redirected(value: str, real: Path, copy: Path) -> str:
    """So that PATH, VIRTUAL_ENV or PYTHONPATH name the copy where they named the user's tree."""

    def moved(part: str) -> str:
        if not Path(part).is_relative_to(real):
            return part
        inside = copy / Path(part).relative_to(real)
        return str(inside) if os.path.exists(inside) else part

    return os.pathsep.join(map(moved, value.split(os.pathsep)))
