"""Which paths a worker may touch: where they really lead decides, not how they are spelled."""

import os
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from reef_lsp.agents.policy import denylist
from reef_lsp.agents.policy.action import NotAllowed
from reef_lsp.files.names import can_exist


class Bounds(Struct, frozen=True):
    copy: Path  # without links
    objection: Callable[[str], str | None] = lambda path: None  # to changing a file in the copy

    def readable(self, path: str) -> Path:
        """The real file. Raises NotAllowed."""
        if "\0" in path:
            raise NotAllowed("a path cannot hold a NUL character")
        if (self.copy / path).drive.lower() != self.copy.drive.lower():
            raise NotAllowed(f"{path} leads outside the copy")  # to look would ask another host
        real = Path(os.path.realpath(self.copy / path))
        # Where links form a loop, realpath gives up and leaves the later ones unresolved.
        if any(map(os.path.islink, (real, *real.parents))):
            raise NotAllowed(f"{path} leads through a loop of links")
        if path.startswith("~") or not real.is_relative_to(self.copy):
            raise NotAllowed(f"{path} leads outside the copy")
        inner = real.relative_to(self.copy)
        if any(part.lower().rstrip(". ") == ".git" for part in inner.parts):
            raise NotAllowed(f"{path} is in .git")
        denylist.check_path(str(inner))
        return real

    def writable(self, path: str) -> Path:
        real = self.readable(path)
        inner = real.relative_to(self.copy)
        if not inner.parts:
            raise NotAllowed("the copy itself is not a file")
        if not can_exist(inner.as_posix()):
            raise NotAllowed(f"{path} is no name for a file on this system")
        if inner.parts[0].lower() == ".reef":
            raise NotAllowed(f"{path} is in .reef, which holds the team's decisions")
        folders = [part.lower() for part in inner.parts]
        if "node_modules" in folders or folders[0] in (".venv", "venv"):
            raise NotAllowed(f"{path} is among the project's installed programs")
        if objection := self.objection(inner.as_posix()):
            raise NotAllowed(objection)
        return real
