"""Run analyzers in the sandbox: one may load a worker's code, as a plugin or a helper module."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from reef_lsp.agents.copies import environments, search_paths
from reef_lsp.agents.copies.original import Original
from reef_lsp.agents.sandbox import bubblewrap, environment, toolchains
from reef_lsp.analyzers import executables
from reef_lsp.analyzers.base import Analyzer
from reef_lsp.analyzers.pinned import installs_folder
from reef_lsp.files.paths import to_os
from reef_lsp.system import process


def may_load_code(analyzer: Analyzer) -> bool:
    return bool(analyzer.definition.command) and analyzer.definition.loads_code


def confining(root: Path, beside: Path, original: Original) -> Callable[[Analyzer], Analyzer]:
    """For the copy at `root`, which lies in the folder `beside`."""
    readable = [
        beside / "tree",  # with the settings from the folders above
        beside / search_paths.STARTUP_FOLDER,
        *(original.root / to_os(path) for path in original.environments),
        *(folder / environments.NODE_MODULES for folder in original.root.parents),
        *map(Path, executables.activated()),
        installs_folder(),
    ]

    def adapt(analyzer: Analyzer) -> Analyzer:
        if not may_load_code(analyzer):
            return analyzer
        tools = toolchains.of_project(original.root)
        variables = tools.variables | environment.named(analyzer.definition.variables)
        launcher = partial(_launch, root, [*readable, *tools.readable], variables)
        return type(analyzer)(replace(analyzer.setup, launcher=launcher))

    return adapt


def _launch(
    root: Path,
    readable: Sequence[Path],
    inherited: Mapping[str, str],
    command: Sequence[str],
    *,
    scratch: Path,
    cwd: Path,
    timeout: float,
    stdin: bytes,
    env: Mapping[str, str | None],
) -> process.Completed:
    variables = {name: value for name, value in {**inherited, **env}.items() if value is not None}
    try:
        return bubblewrap.run(
            command,
            root,
            timeout=timeout,
            env=variables,
            readable=readable,
            writable=[scratch],
            cwd=cwd,
            stdin=stdin,
        )
    finally:
        _remove_all_but_files(scratch)


def _remove_all_but_files(scratch: Path) -> None:
    """Reef goes on to read and write there, and must not be led elsewhere by a link."""
    for entry in list(os.scandir(scratch)):
        if not (entry.is_file(follow_symlinks=False) or entry.is_dir(follow_symlinks=False)):
            os.unlink(entry.path)
