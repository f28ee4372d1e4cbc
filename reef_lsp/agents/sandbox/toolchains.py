"""Go and Rust keep their compilers and a project's dependencies in the home, which is hidden."""

import os
import shutil
from functools import cache
from pathlib import Path
from typing import NamedTuple

from reef_lsp.agents.sandbox import installations
from reef_lsp.system import process


class Toolchains(NamedTuple):
    readable: list[Path]
    variables: dict[str, str]


@cache
def of_project(root: Path) -> Toolchains:
    """`root` is the user's tree, so a worker has no say in what is shown."""
    found = Toolchains([], {})
    if go := _program("go", root, "go.mod"):
        command = [str(go), "env", "GOROOT", "GOMODCACHE"]
        done = process.run(command, cwd=root, timeout=60, env={"GOTOOLCHAIN": "local"})
        places = os.fsdecode(done.stdout).splitlines()
        found.readable.extend([*installations.needed_by(go, None), *map(Path, places)])
        found.variables.update(zip(["GOMODCACHE"], places[1:], strict=False))
    if cargo := _program("cargo", root, "Cargo.toml"):
        own, rustup = (
            Path(os.environ.get(f"{name.upper()}_HOME") or Path.home() / f".{name}")
            for name in ("cargo", "rustup")
        )
        # Not all of Cargo's folder: its credentials and its configuration hold tokens.
        parts = cargo.parent, own / "registry", own / "git"
        found.readable.extend([*installations.needed_by(cargo, None), rustup, *parts])
        found.variables.update(CARGO_HOME=str(own), RUSTUP_HOME=str(rustup))
    return found


def _program(name: str, root: Path, manifest: str) -> Path | None:
    is_used = any(next(root.glob("*/" * depth + manifest), None) for depth in range(4))
    return Path(found) if is_used and (found := shutil.which(name)) else None
