"""Reads the maps in `package.json` and `tsconfig.json` that turn a name into paths."""

from collections.abc import Callable

from reef_lsp.imports.files import Table, strings


def split_package(module: str) -> tuple[str, str]:
    """The package's name, and the rest as `exports` spells it."""
    pieces = module.split("/")
    size = 2 if module.startswith("@") else 1
    return "/".join(pieces[:size]), "/".join([".", *pieces[size:]])


def entry_points(manifest: Table, subpath: str) -> list[str]:
    if exports := manifest.get("exports"):
        has_subpaths = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
        return mapped(exports if has_subpaths else {".": exports}, subpath)
    if subpath != ".":
        return [subpath, f"src/{subpath}"]
    fields = ("source", "module", "main", "types")
    return [*(path for field in fields for path in strings(manifest.get(field))), ".", "src"]


def mapped(table: Table, name: str) -> list[str]:
    """Under every condition, since Reef does not know which of them hold. Declarations go last."""
    return sorted(expand(table, name, _leaves), key=lambda path: ".d." in path)


def expand(table: Table, name: str, targets: Callable[[object], list[str]]) -> list[str]:
    """An exact key wins, and else the pattern with the longest start."""
    if name in table:
        return targets(table[name])
    for key in sorted(table, key=lambda key: (key.find("*"), len(key)), reverse=True):
        start, star, end = key.partition("*")
        if star and name.startswith(start) and name[len(start) :].endswith(end):
            middle = name[len(start) : len(name) - len(end)]
            return [target.replace("*", middle) for target in targets(table[key])]
    return []


def _leaves(value: object) -> list[str]:
    found, pending = [], [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            found.append(item)
        elif isinstance(item, dict | list):
            pending += reversed(item.values() if isinstance(item, dict) else item)
    return found
