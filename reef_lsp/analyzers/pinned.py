"""What `packages` in an analyzer's table names, and where under REEF_HOME that is installed."""

import hashlib
import os
import re
import sys
from pathlib import Path

from reef_lsp.settings.definition import Definition
from reef_lsp.settings.home import reef_home

# Only names in a registry: no option, path or URL, which an installer would take too.
_PYPI = r"""([A-Za-z0-9][\w.-]*) *(?:\[[\w., -]*\])? *(?:[<>=!~(;][\w .,*+!<>=~()'";-]+)?"""
_NPM = r"((?:@[a-z0-9][\w.-]*/)?[A-Za-z0-9][\w.-]*)(?:@[\w^~<>=*][\w .^~<>=*|+-]*)?"
_ARCHIVES = (".whl", ".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz")
_WINDOWS = os.name == "nt"


def name_in(spec: str, *, npm: bool) -> str | None:
    """The package that `spec` asks a registry for. None if it is anything else."""
    found = re.fullmatch(_NPM if npm else _PYPI, spec, re.ASCII)
    if not found or spec.lower().endswith(_ARCHIVES):
        return None
    return found[1] if npm else re.sub(r"[-_.]+", "-", found[1]).lower()


def is_from_npm(it: Definition) -> bool:
    """Some analyzers are in both registries, so the spelling of a version decides."""
    only_npm = it.usage.npm and not it.usage.pypi
    return bool(only_npm) or any("@" in spec and name_in(spec, npm=True) for spec in it.packages)


def installs_folder() -> Path:
    return reef_home() / "installs"


class Install:
    """Workspaces that list the same packages share one."""

    def __init__(self, it: Definition) -> None:
        self.npm = npm = is_from_npm(it)
        own = it.usage.npm if npm else it.usage.pypi
        names = [name_in(spec, npm=npm) or "" for spec in it.packages]
        is_implied = own and not {own, it.other_program} & {*names} - {""} and not it.executable
        self.specs = [own, *it.packages] if is_implied else list(it.packages)
        python = "" if npm else (sys.base_prefix, sys.version_info[:2])
        digest = hashlib.sha256(repr((python, sorted(self.specs))).encode()).hexdigest()[:16]
        label = re.sub(r"\W+", "-", own or min(names)).strip("-")[:24]
        self.folder = installs_folder() / f"{label}-{digest}"
        self.receipt = self.folder / "receipt"  # written last, and touched by each use
        scripts = "node_modules/.bin" if npm else "Scripts" if _WINDOWS else "bin"
        self.scripts = self.folder / scripts
        self.python = None if npm else str(self.scripts / ("python.exe" if _WINDOWS else "python"))

    @property
    def is_ready(self) -> bool:
        # An environment's link leads nowhere once the Python that made it has been removed.
        return os.path.exists(self.receipt) and os.path.exists(self.python or self.scripts)

    def program(self, name: str) -> str:
        """Where it is, or will be."""
        ending = (".cmd" if self.npm else ".exe") if _WINDOWS else ""
        return str(self.scripts / f"{name}{ending}")

    @property
    def variables(self) -> dict[str, str]:
        """With these, a script finds the programs, and a configuration finds the plugins."""
        path = {"PATH": os.pathsep.join([str(self.scripts), os.environ.get("PATH", os.defpath)])}
        return path | {"NODE_PATH": str(self.folder / "node_modules")} if self.npm else path
