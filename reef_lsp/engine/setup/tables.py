"""Make the uses of one analyzer into tables for the settings."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from reef_lsp.analyzers.packages import is_named
from reef_lsp.analyzers.runner import Runner
from reef_lsp.engine.setup.uses import Use

Value = bool | str | list[str]

_FLAGS = re.compile(r"\s*\(\?([aimsux]+)\)")


@dataclass
class SourceTable:
    name: str
    origin: str
    keys: dict[str, Value] = field(default_factory=dict)


def tables_for(runner: Runner, uses: Sequence[Use]) -> list[SourceTable]:
    """One for each set of arguments and packages, since those decide what is found."""
    groups: dict[object, list[Use]] = {}
    for use in sorted(uses, key=lambda use: (bool(use.folder), use.fixes and bool(use.args))):
        if use.folder:
            _drop_config_args(runner, use)
        groups.setdefault((*use.args, None, *use.packages), []).append(use)
    tables = []
    for number, group in enumerate(groups.values(), 1):
        first = group[0]
        keys: dict[str, Value] = {"based-on": runner.name if number > 1 else ""}
        keys |= {"packages": first.packages, "args": first.args}
        keys |= _as_hook(runner, group) if first.place else {}
        keys |= _targets(runner, group, [use for use in uses if use not in group], number == 1)
        name = runner.name if number == 1 else f"{runner.name}-{number}"
        tables.append(SourceTable(name, first.origin, {k: v for k, v in keys.items() if v}))
    return tables


def _as_hook(runner: Runner, group: Sequence[Use]) -> dict[str, Value]:
    it, keys = runner.definition, dict[str, Value]()
    if it.rules.type_checker and it.scope == "project" and not it.needs_config:
        keys["pass-filenames"] = all(use.gets_files for use in group)
        # pre-commit starts it in the root, whatever configuration lies further down.
        keys["one-package"] = any(runner.packages.marked.keys() - {""})
    filters = [(use.include_regex, use.exclude_regex) for use in group]
    if all(each == filters[0] for each in filters):
        keys["include-regex"], keys["exclude-regex"] = filters[0]
    elif ([], []) not in filters:
        keys["include-regex"] = ["|".join(_in_one(*each) for each in filters)]
    return keys


def _in_one(needed: Sequence[str], barred: Sequence[str]) -> str:
    tests = [*(f"(?=.*{_scoped(p)})" for p in needed), *(f"(?!.*{_scoped(p)})" for p in barred)]
    return "^" + "".join(tests)


def _scoped(pattern: str) -> str:
    """Flags at its start must not reach the patterns around it."""
    if flags := _FLAGS.match(pattern):
        return f"(?{flags[1]}:{pattern[flags.end() :]}" + "\n" * ("x" in flags[1]) + ")"
    return f"(?:{pattern})"


def _targets(
    runner: Runner, group: Sequence[Use], others: Sequence[Use], is_main: bool
) -> dict[str, Value]:
    places = [_pattern(use.folder, target) for use in group for target in use.targets or ["."]]
    is_whole = is_main and not any(use.targets for use in group)
    if "/" in places or is_whole:
        own = {use.folder for use in group} | {""}
        return {"exclude": sorted({f"/{use.folder}/" for use in others if use.folder not in own})}
    if is_main and all(use.folder for use in group):  # a package with no script is still checked
        silent = runner.packages.marked.keys() - {use.folder for use in (*group, *others)}
        places += [_pattern(folder, ".") for folder in sorted(silent)]
    return {} if "/" in places else {"include": list(dict.fromkeys(places))}


def _pattern(folder: str, target: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, target))
    # No pattern means the same as an extended glob, and one that matched less would hide files.
    if path.startswith(("..", "/")) or re.search(r"[@+?!*]\(", path):
        path = folder
    return "/" if path in ("", ".") else f"/{path}"


def _drop_config_args(runner: Runner, use: Use) -> None:
    """In the settings, a named configuration is that of the whole workspace."""
    args = [part for word in use.args for part in _split(word, runner.definition.config_args)]
    for at in reversed(range(len(args) - 1)):
        if args[at] in runner.definition.config_args:
            usual = runner.packages.marked.get(use.folder, "")
            if args[at + 1] != "." and not is_named(usual, args[at + 1].removeprefix("./")):
                use.notes.append(f"`{args[at]} {args[at + 1]}` of {use.origin} is not taken over.")
            del args[at : at + 2]
    use.args = args


def _split(word: str, options: Sequence[str]) -> list[str]:
    return word.split("=", 1) if word.partition("=")[0] in options else [word]
