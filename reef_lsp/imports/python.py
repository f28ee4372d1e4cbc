"""Resolves Python's imports. `sys.path` is not known, so it is inferred from the layout."""

import sys
from functools import cached_property

from reef_lsp.imports.files import Files, below, folder_of, join, strings, table_at, upwards

_ENDINGS = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")
_PROJECTS = ("pyproject.toml", "setup.py", "setup.cfg", "manage.py")


class Python:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._roots: dict[str, list[str]] = {}
        self._found: dict[str, str | None] = {}

    def targets(self, path: str, specifier: str, names: tuple[str, ...]) -> tuple[str, ...]:
        module = specifier.lstrip(".")
        stem, folder = module.replace(".", "/"), folder_of(path)
        if dots := len(specifier) - len(module):
            return self._load(path, join(folder, "../" * (dots - 1), stem), names)
        # `import logging` beside a `logging.py` in a package without `__init__.py` is the library.
        is_standard = module.partition(".")[0] in sys.stdlib_module_names
        for root in ("", "src") if is_standard else self._roots_of(folder):
            if found := self._load(path, below(root, stem), names):
                return found
        return ()

    def _load(self, importer: str, stem: str, names: tuple[str, ...]) -> tuple[str, ...]:
        """The submodules that are named, and the module itself if any name is its own."""
        module = self._module(stem)
        found = [module]
        if module is None or "__init__." in module:
            found = [self._module(below(stem, name)) or module for name in names] or found
        return tuple(dict.fromkeys(path for path in found if path and path != importer))

    def _module(self, stem: str) -> str | None:
        if stem not in self._found:
            candidates = ((stem + ending).removeprefix("/") for ending in _ENDINGS)
            self._found[stem] = self._files.first(candidates)
        return self._found[stem]

    def _roots_of(self, folder: str) -> list[str]:
        """The folders above that are not inside a package, then every other project's."""
        if folder not in self._roots:
            roots = []
            for above in upwards(folder):
                if not above or self._files.first(below(above, name) for name in _PROJECTS):
                    roots += self._project_roots(above)
                elif not self._is_package(above) and not self._is_package(folder_of(above)):
                    roots.append(above)
            if not self._is_package(folder):
                roots.append(folder)  # a script's own
            self._roots[folder] = list(dict.fromkeys([*roots, *self._all_roots]))
        return self._roots[folder]

    def _is_package(self, folder: str) -> bool:
        return bool(folder) and f"{folder}/__init__.py" in self._files.paths

    @cached_property
    def _all_roots(self) -> list[str]:
        projects = self._files.folders_with(*_PROJECTS)
        return [root for project in projects for root in self._project_roots(project)]

    def _project_roots(self, folder: str) -> list[str]:
        tool = table_at(self._files.table(below(folder, "pyproject.toml")), "tool")
        packages = table_at(tool, "poetry").get("packages")
        declared = [
            table_at(tool, "setuptools", "package-dir").get(""),
            table_at(tool, "setuptools", "packages", "find").get("where"),
            table_at(tool, "pytest", "ini_options").get("pythonpath"),
            table_at(tool, "maturin").get("python-source"),
            [table_at(one).get("from") for one in packages] if isinstance(packages, list) else [],
        ]
        others = [join(folder, root) for value in declared for root in strings(value)]
        return [folder, below(folder, "src"), *others]
