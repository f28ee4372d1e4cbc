"""Work out which sources a project has, and how each is to run. This changes nothing."""

from collections.abc import Iterator, Sequence

import msgspec

from reef_lsp.analyzers import executables
from reef_lsp.analyzers.base import Setup
from reef_lsp.analyzers.pinned import name_in
from reef_lsp.analyzers.runner import Runner
from reef_lsp.analyzers.selection import FileSelection
from reef_lsp.engine.setup import pins, task_files
from reef_lsp.engine.setup.fixtures import is_test_data
from reef_lsp.engine.setup.package_json import NodeProjects
from reef_lsp.engine.setup.pre_commit import PreCommit
from reef_lsp.engine.setup.tables import SourceTable, tables_for
from reef_lsp.engine.setup.uses import Use, runnable
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.files.paths import is_within
from reef_lsp.settings.definition import Definition


class SourceDetection:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._root = snapshot.tree.root
        self._active = {source.name for source in snapshot.local}
        self._hooks = PreCommit(self._root)
        self._node = NodeProjects(snapshot.tree)
        self._apart = self._node.apart()
        fixtures = (folder for folder in self._node.manifests if is_test_data(folder))
        self._scripts = list(self._node.uses([*self._apart, *fixtures]))
        self.notes = list(self._node.notes)  # what Reef does not cover, or does in another way
        self.tables = [table for name in runnable() for table in self._tables_of(name)]
        self.notes += self._other_hooks()

    def _tables_of(self, name: str) -> list[SourceTable]:
        state, it = self._snapshot, runnable()[name]
        typed = state.settings.analyzers.get(name)
        if typed and (typed.command or not typed.enabled):
            return []
        setup = Setup(name, state.tree, it, state.settings, state.store, True, self._root)
        runner, uses = Runner(setup), self._uses_of(name)
        if not (uses or typed) and name in self._active and list(runner.packages.marked) == [""]:
            uses = task_files.only_use(state.tree, name)
        is_wanted = state.settings.detect and any(not use.is_manual for use in uses)
        if name not in self._active and (not is_wanted or not self._can_run(runner, uses)):
            return []
        if not uses and self._is_replaced(name):
            return []
        tables = tables_for(runner, uses) or [SourceTable(name, runner.detected() or "")]
        self.notes += (note for use in uses for note in use.notes)
        main, marked = tables[0], runner.packages.marked
        if not self._has_files(runner, main):
            main.keys.pop("include", None)  # a word that was no target must not turn it off
        tables = [table for table in tables if self._has_files(runner, table)]
        if main not in tables and not typed and name in self._active:
            self.notes.append(f"{name} has no file to check, so it is turned off.")
            return [SourceTable(name, main.origin, {"enabled": False}), *tables]
        if not any(use.place for use in uses) and not typed:
            self._keep_to_its_packages(runner, main, uses)
        if not (uses or marked or typed):  # only Reef has thought of running it
            main.origin = f"comes with Reef; {main.origin}"
            if self._hooks.config.exclude not in ("", "^$"):
                main.keys["exclude-regex"] = [self._hooks.config.exclude]
        if "packages" not in main.keys and (spec := self._pin(runner, bool(uses or marked))):
            for table in tables:
                table.keys.setdefault("packages", [spec])
        return tables

    def _uses_of(self, name: str) -> list[Use]:
        """Hooks say the most. Whatever is only run on request counts if nothing else does."""
        hooks, scripts = (
            [u for u in us if u.source == name] for us in (self._hooks.uses, self._scripts)
        )
        usual_hooks, usual_scripts = ([u for u in us if not u.is_manual] for us in (hooks, scripts))
        return usual_hooks or usual_scripts or hooks[:1]

    def _has_files(self, runner: Runner, table: SourceTable) -> bool:
        """A listed source with none would fail every check."""
        keeps = FileSelection(msgspec.convert(table.keys, Definition)).keeps
        return any(keeps(path) and runner.claims(path) for path in runner.tree.paths)

    def _can_run(self, runner: Runner, uses: Sequence[Use]) -> bool:
        named = (word.partition("=")[0] for use in uses for word in use.args)
        it = runner.definition
        if it.needs_config and not runner.packages.marked and not set(named) & set(it.config_args):
            self.notes.append(f"Reef finds no configuration for {uses[0].origin}.")
            return False
        return True

    def _is_replaced(self, name: str) -> bool:
        """Of two that share their configuration, the one that the project runs is meant."""
        forks = {n: it.replaces for n, it in runnable().items() if not it.only_with}
        twins = [fork for fork, original in forks.items() if original == name]
        return any(self._uses_of(each) for each in (*twins, forks.get(name, "")))

    def _keep_to_its_packages(self, runner: Runner, main: SourceTable, uses: Sequence[Use]) -> None:
        it, marked = runner.definition, runner.packages.marked
        if it.finds_nested_config or not marked:
            return
        apart = [folder for folder in marked if it.usage.npm and is_within(folder, self._apart)]
        fixtures = [folder for folder in marked if is_test_data(folder) and folder not in apart]
        for folders, why in ((apart, "it is not installed"), (fixtures, "it is test data")):
            self.notes += (f"{runner.name} leaves out {folder}/, as {why}." for folder in folders)
        if left_out := [f"/{folder}/" for folder in sorted([*apart, *fixtures])]:
            before = main.keys.get("exclude")
            main.keys["exclude"] = [*(before if isinstance(before, list) else ()), *left_out]
        if len(left_out) == len(marked) and not uses:
            main.keys = {"enabled": False}
        elif "" not in marked and not it.needs_config and all(use.folder for use in uses):
            main.keys["needs-config"] = True  # or listing it would make the root a package too

    def _pin(self, runner: Runner, is_used: bool) -> str:
        """For an analyzer that no hook pins. One in the project's environment is left to that."""
        usage, packages = runner.definition.usage, runner.packages
        if lacking := self._node.lacking(usage.npm, self._apart) if usage.npm else []:
            return self._npm_pin(runner, [f for f in lacking if not is_test_data(f)])
        own = (executables.in_project(packages.program, self._root, f) for f in packages.folders)
        if not is_used or any(own):
            return ""
        is_there = any(map(packages.executable, packages.folders))
        if is_there and runner.definition.rules.type_checker:  # pinned, it would lose the imports
            if wanted := pins.locked(runner):
                self.notes.append(
                    f"The project locks {wanted}, and its environment does not have {runner.name}, "
                    "so another one runs. Install the project's dependencies."
                )
            return ""
        spec = pins.locked(runner) or pins.required_by_configuration(runner)
        if not (spec or is_there) and usage.pypi:
            spec = usage.pypi
            self.notes.append(f"{runner.name} is not installed, and nothing names its version.")
        if spec and runner.definition.rules.type_checker:
            self.notes.append(f"{runner.name} sees only its `packages`: add your dependencies.")
        return spec if name_in(spec, npm=False) else ""

    def _npm_pin(self, runner: Runner, folders: Sequence[str]) -> str:
        package = runner.definition.usage.npm
        specs = {self._node.stand_alone_pin(package, folder) for folder in folders}
        if len(specs) == 1 and name_in(spec := specs.pop(), npm=True):
            return spec
        self.notes += (
            f"{package} of {folder or '.'}/package.json is not installed. "
            "Install that project's dependencies before you baseline."
            for folder in folders
        )
        return ""

    def _other_hooks(self) -> Iterator[str]:
        names = [h.id for h in self._hooks.other_hooks if not (h.entry or h.id).startswith("reef")]
        if names:
            yield f"Hooks that Reef does not take over: {', '.join(dict.fromkeys(names))}."
