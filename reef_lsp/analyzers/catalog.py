"""Which analyzers a workspace uses."""

import os
import pkgutil
from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from reef_lsp.analyzers import definition, executables
from reef_lsp.analyzers.base import Analyzer, Setup
from reef_lsp.analyzers.packages import config_files, marked_folders
from reef_lsp.analyzers.runner import Runner
from reef_lsp.files.tree import FileTree
from reef_lsp.settings.schema import Settings
from reef_lsp.store.store import Store


def active_analyzers(
    tree: FileTree,
    settings: Settings,
    *,
    trusted: bool,
    tools_root: Path,
    store: Store,
    ran_before: Collection[str] = (),
) -> list[Analyzer]:
    """Those that the settings list, and those that the project's own files point to."""
    for name in settings.analyzers:
        definition.check(name, settings)
    runners: dict[str, Runner] = {}
    built_in: list[Analyzer] = []
    for name, it in definition.all_definitions(settings).items():
        listed = name in settings.analyzers
        setup = Setup(name, tree, it, settings, store, trusted, tools_root, listed=listed)
        if it.enabled and it.implementation:
            # A team that has written rules wants them run, whether or not analyzers are detected.
            if listed or any(os.path.isdir(tools_root / f.name) for f in config_files(it)):
                built_in.append(pkgutil.resolve_name(it.implementation)(setup))
        elif it.enabled and it.command and (listed or settings.detect):
            runner = Runner(setup)
            # Deleting the last file resolves its findings; it does not take the analyzer away.
            if listed or runner.detected() or (it.detect == "files" and name in ran_before):
                runners[name] = runner
    for fork in list(runners.values()):
        original = runners.get(fork.definition.replaces)
        if (
            original
            and fork.definition.only_with
            and (fork.setup.listed or not original.setup.listed)
        ):
            ceded = original.setup.ceded | set(fork.packages.marked)
            if (rest := Runner(replace(original.setup, ceded=ceded))).detected():
                runners[rest.name] = rest
            elif not original.setup.listed:
                del runners[rest.name]
        elif original and not (fork.setup.listed and original.setup.listed):
            runners.pop((original if _is_preferred(fork, original) else fork).name, None)
    return [*sorted(runners.values(), key=lambda it: not it.definition.bundled), *built_in]


def _is_preferred(fork: Runner, original: Runner) -> bool:
    """Of two that share their configuration files."""
    if fork.setup.listed or original.setup.listed:
        return fork.setup.listed
    own = [f for f in config_files(fork.definition) if f not in config_files(original.definition)]
    root, package = fork.setup.tools_root, fork.packages.folders[0]
    return bool(
        marked_folders(fork.tree, own)
        or executables.in_project(fork.packages.program, root, package)
        or (fork.packages.executable(package) and not original.packages.executable(package))
    )
