"""Read each `package.json`: which analyzers its scripts run, and whether it is installed."""

import contextlib
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import yaml
from msgspec import Struct

from reef_lsp.analyzers.executables import upwards
from reef_lsp.analyzers.packages import matcher, text_of
from reef_lsp.engine.setup.uses import Use, commands_in, runnable, use_in
from reef_lsp.files.tree import FileTree

# Other scripts, such as those that build, may give an analyzer only a part of the project.
_CHECKS = re.compile(r"lint|check|type|test|\bts\b|verify|validate|^ci\b")
_DOES_MORE = re.compile(r"build|watch|dev\b|fix|format|staged|emit|gen")


class Manifest(Struct, rename="camel"):
    scripts: dict[str, Any] = {}
    dependencies: dict[str, Any] = {}
    dev_dependencies: dict[str, Any] = {}
    workspaces: list[str] | dict[str, Any] = []

    @property
    def needs(self) -> dict[str, Any]:
        return self.dependencies | self.dev_dependencies


class NodeProjects:
    def __init__(self, tree: FileTree) -> None:
        self._tree = tree
        self.manifests: dict[str, Manifest] = {}  # by folder
        self.notes: list[str] = []
        for path in sorted(tree.listing.by_name.get("package.json", ())):
            try:
                manifest = msgspec.json.decode(text_of(tree.file(path)), type=Manifest)
                self.manifests[path.rpartition("/")[0]] = manifest
            except msgspec.MsgspecError as error:
                if path == "package.json":  # those further down are often broken on purpose
                    self.notes.append(f"{path} cannot be read, so its scripts are not: {error}")

    def uses(self, left_out: Sequence[str]) -> Iterator[Use]:
        for folder, manifest in self.manifests.items():
            if any(f"{folder}/".startswith(f"{each}/") for each in left_out):
                continue
            file = f"{folder}/package.json".lstrip("/")
            for name, script in manifest.scripts.items():
                if isinstance(script, str) and (_CHECKS.search(name) or name in runnable()):
                    for command in commands_in(script):
                        if use := use_in(command, f"the script {name} in {file}"):
                            use.folder, use.is_manual = folder, bool(_DOES_MORE.search(name))
                            yield use

    def apart(self) -> list[str]:
        """Folders, such as examples, whose dependencies the project's install does not bring."""
        if "" not in self.manifests or not self._has_modules(""):
            return []
        is_member = matcher([_anchored(glob) for glob in self._members()])
        return [
            folder
            for folder, manifest in self.manifests.items()
            if folder and not self._has_modules(folder) and not is_member(f"{folder}/package.json")
            if not all(self._is_installed(name, folder) for name in manifest.needs)
        ]

    def lacking(self, package: str, left_out: Sequence[str]) -> list[str]:
        """The folders that depend on a package, and do not have it."""
        return [
            folder
            for folder, manifest in self.manifests.items()
            if package in manifest.needs and not self._is_installed(package, folder)
            if not any(f"{folder}/".startswith(f"{each}/") for each in left_out)
        ]

    def stand_alone_pin(self, package: str, folder: str) -> str:
        """For a project that depends on nothing but analyzers, and so needs no `node_modules`."""
        needs = self.manifests[folder].needs
        if not set(needs) <= {it.usage.npm for it in runnable().values()}:
            return ""
        lock = text_of(self._tree.file(folder) / "package-lock.json")
        with contextlib.suppress(msgspec.MsgspecError, LookupError, TypeError):
            version = msgspec.json.decode(lock)["packages"][f"node_modules/{package}"]["version"]
            return f"{package}@{version}"
        return f"{package}@{needs[package]}"

    def _has_modules(self, folder: str) -> bool:
        return os.path.isdir(self._tree.file(folder) / "node_modules")

    def _is_installed(self, package: str, folder: str) -> bool:
        places = upwards(self._tree.root, folder)
        return any(os.path.exists(place / "node_modules" / package) for place in places)

    def _members(self) -> list[str]:
        tables: list[object] = [self.manifests[""].workspaces]
        with contextlib.suppress(yaml.YAMLError):
            tables.append(yaml.safe_load(text_of(self._tree.file("pnpm-workspace.yaml"))))
        lists = (table.get("packages") if isinstance(table, dict) else table for table in tables)
        return [str(glob) for each in lists if isinstance(each, list) for glob in each]


def _anchored(glob: str) -> str:
    folder = posixpath.normpath(glob.removeprefix("!"))
    return "!" * glob.startswith("!") + f"/{folder}/package.json"
