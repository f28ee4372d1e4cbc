"""Run an admitted command: in the sandbox, or else with a throwaway home and no secrets."""

import os
import sysconfig
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from reef_lsp.agents.sandbox import bubblewrap, environment, installations
from reef_lsp.system import process, programs

_SCRIPTS = "Scripts" if programs.WINDOWS else "bin"
_PROJECT_PROGRAMS = (f".venv/{_SCRIPTS}", f"venv/{_SCRIPTS}", "node_modules/.bin")
_KEPT_BYTES = 1024 * 1024


class Executor(Struct, frozen=True):
    copy: Path
    is_sandboxed: bool
    env: Mapping[str, str] = {}
    readable: Sequence[Path] = ()

    def run(self, command: Sequence[str], timeout: float) -> process.Completed:
        with tempfile.TemporaryDirectory(prefix="reef-home-", ignore_cleanup_errors=True) as home:
            words, variables = self.prepared(command, home)
            line = words if self.is_sandboxed else process.contained(words)
            env, name = environment.only(variables), command[0]
            return process.run(
                line, cwd=self.copy, timeout=timeout, env=env, keep=_KEPT_BYTES, name=name
            )

    def prepared(self, command: Sequence[str], home: str) -> tuple[list[str], dict[str, str]]:
        """The command line and its whole environment. `home` is an empty folder."""
        search_path = self._search_path()
        program = installations.locate(command[0], self.copy, search_path)
        if program is None:
            raise process.ProcessError(f"{command[0]} is not installed")
        words, env = [str(program), *command[1:]], {**self.env, "PATH": search_path}
        if self.is_sandboxed:
            return bubblewrap.wrapped(words, self.copy, env, self.readable)
        return words, environment.confined(self.copy, home, home, env)

    def _search_path(self) -> str:
        """Never a folder that the policy lets a worker write, or `git` could be its own script."""
        others = [
            folder
            for folder in (sysconfig.get_path("scripts"), *os.get_exec_path())
            if os.path.isabs(folder)
            and not Path(os.path.realpath(folder)).is_relative_to(self.copy)
        ]
        own = [str(self.copy / folder) for folder in _PROJECT_PROGRAMS]
        return os.pathsep.join([*(it for it in own if os.path.realpath(it) == it), *others])
