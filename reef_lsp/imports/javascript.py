"""Resolves JavaScript's and TypeScript's imports, as bundlers and the compiler do."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from reef_lsp.imports.files import (
    Files,
    Table,
    below,
    folder_of,
    join,
    strings,
    table_at,
    upwards,
)
from reef_lsp.imports.packages import entry_points, expand, mapped, split_package

_TYPED = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".json")
_UNTYPED = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".json", ".d.ts")
_WRITTEN_FOR = {
    "js": (".ts", ".tsx", ".js", ".jsx", ".d.ts"),
    "jsx": (".tsx", ".jsx"),
    "mjs": (".mts", ".mjs", ".d.mts"),
    "cjs": (".cts", ".cjs", ".d.cts"),
}
_BUILT = re.compile(
    r"(?:\./)?(?:dist|build|lib|out)(?:/(?:esm?|cjs|types|src))?/(.*?)(?:\.d)?(?:\.[cm]?[jt]s)?"
)
_MAX_CONFIGS = 32


class _Aliases(NamedTuple):
    paths: Table
    paths_folder: str
    base_url: str | None
    folder: str  # of the configuration that was asked for, not of what it extends


class JavaScript:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._aliases: dict[str, list[_Aliases]] = {}
        self._found: dict[tuple[str, str, bool], str | None] = {}

    def targets(self, path: str, module: str) -> tuple[str, ...]:
        key = folder_of(path), module.partition("?")[0], path.endswith(("ts", "tsx"))
        if key not in self._found:
            self._found[key] = self._resolve(*key)
        found = self._found[key]
        return (found,) if found and found != path else ()

    def _resolve(self, folder: str, module: str, is_typed: bool) -> str | None:
        for stem in self._places(folder, module):
            is_folder = module.rpartition("/")[2] in ("", ".", "..")
            if found := self._files.first(self._candidates(stem, is_typed, is_folder)):
                return found
        return None

    def _places(self, folder: str, module: str) -> Iterator[str]:
        if module.partition("/")[0] in (".", ".."):
            yield join(folder, module)
            return
        for aliases in self._aliases_of(folder):
            base = aliases.paths_folder if aliases.base_url is None else aliases.base_url
            for target in expand(aliases.paths, module, strings):
                yield _located(base, target, aliases.folder)
            if aliases.base_url is not None:
                yield join(aliases.base_url, module)
        if module.startswith("#"):
            root = self._files.first(below(above, "package.json") for above in upwards(folder))
            imports = table_at(self._files.table(root or ""), "imports")
            yield from _with_sources(folder_of(root or ""), mapped(imports, module))
        else:
            yield from self._in_package(folder, module)

    def _in_package(self, folder: str, module: str) -> Iterator[str]:
        name, subpath = split_package(module)
        if roots := self._packages.get(name):
            # Examples and fixtures reuse names, so the closest one counts.
            above = list(upwards(folder))
            root = min(roots, key=lambda one: min(map(above.index, {*upwards(one)} & {*above})))
            manifest = self._files.table(below(root, "package.json"))
            yield from _with_sources(root, entry_points(manifest, subpath))

    def _candidates(self, stem: str, is_typed: bool, is_folder: bool) -> Iterator[str]:
        endings = _TYPED if is_typed else _UNTYPED
        if not is_folder:
            name, _, ending = stem.rpartition(".")
            sources = [name + other for other in _WRITTEN_FOR.get(ending, ())]
            yield from [*sources, stem] if is_typed else [stem, *sources]
            yield from (stem + ending for ending in endings)
        for main in strings(self._files.table(below(stem, "package.json")).get("main")):
            yield from (join(stem, main) + ending for ending in ("", *endings))
        yield from (below(stem, "index" + ending) for ending in endings)

    @cached_property
    def _packages(self) -> dict[str, list[str]]:
        packages: dict[str, list[str]] = {}
        for folder in self._files.folders_with("package.json"):
            for name in strings(self._files.table(below(folder, "package.json")).get("name")):
                packages.setdefault(name, []).append(folder)
        return packages

    def _aliases_of(self, folder: str) -> list[_Aliases]:
        """Those of the nearest configuration, and of the ones that it refers to."""
        if folder not in self._aliases:
            names = ("tsconfig.json", "jsconfig.json", "tsconfig.base.json")
            nearest = self._files.first(below(up, name) for up in upwards(folder) for name in names)
            configs = [nearest] if nearest else []
            references = self._files.table(nearest or "").get("references")
            for reference in references if isinstance(references, list) else ():
                for path in strings(table_at(reference).get("path")):
                    other = join(folder_of(configs[0]), path)
                    if folder_of(other) == folder_of(configs[0]):
                        configs.append(other)
            self._aliases[folder] = [self._read_aliases(config) for config in configs]
        return self._aliases[folder]

    def _read_aliases(self, config: str) -> _Aliases:
        paths, paths_folder, base_url, root = None, "", None, folder_of(config)
        pending = [config]
        for _ in range(_MAX_CONFIGS):  # which also ends a cycle
            if not pending:
                break
            table, folder = self._files.table(path := pending.pop()), folder_of(path)
            options = table_at(table, "compilerOptions")
            if paths is None and "paths" in options:
                paths, paths_folder = table_at(options, "paths"), folder
            if base_url is None and isinstance(options.get("baseUrl"), str):
                base_url = _located(folder, options["baseUrl"], root)
            bases = (self._base(folder, name) for name in strings(table.get("extends")))
            pending += filter(None, bases)
        return _Aliases(paths or {}, paths_folder, base_url, root)

    def _base(self, folder: str, name: str) -> str | None:
        stems = [join(folder, name)] if name.startswith(".") else self._in_package(folder, name)
        endings = ("", ".json", "/tsconfig.json")
        return self._files.first(stem + ending for stem in stems for ending in endings)


def _located(base: str, target: str, config_folder: str) -> str:
    if target.startswith("${configDir}"):
        return join(config_folder, "." + target.removeprefix("${configDir}"))
    return join(base, target)


def _with_sources(root: str, targets: list[str]) -> Iterator[str]:
    """A manifest names built files, which are seldom committed: their sources stand in."""
    for target in targets:
        if built := _BUILT.fullmatch(target):
            yield join(root, "src", built[1])
        yield join(root, target)
