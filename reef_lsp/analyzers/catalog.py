"""The analyzers that Reef knows, and which of them a workspace uses."""

import os
import pkgutil
from collections.abc import Collection
from pathlib import Path

from reef_lsp.analyzers.adapters import lines
from reef_lsp.analyzers.adapters.bandit import Bandit
from reef_lsp.analyzers.adapters.biome import Biome
from reef_lsp.analyzers.adapters.command import FILES, Command
from reef_lsp.analyzers.adapters.eslint import ESLint
from reef_lsp.analyzers.adapters.mypy import Mypy
from reef_lsp.analyzers.adapters.oxlint import Oxlint
from reef_lsp.analyzers.adapters.pyright import BasedPyright, Pyright
from reef_lsp.analyzers.adapters.semgrep import Semgrep
from reef_lsp.analyzers.adapters.shellcheck import ShellCheck
from reef_lsp.analyzers.adapters.tsc import Tsc
from reef_lsp.analyzers.base import Analyzer, Setup
from reef_lsp.analyzers.ruff.adapter import Ruff
from reef_lsp.files.tree import FileTree
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.reading import SETTINGS_FILE, nearest
from reef_lsp.settings.schema import AnalyzerSettings, Settings
from reef_lsp.store.store import Store

ADAPTERS: dict[str, type[Analyzer]] = {
    "ruff": Ruff,
    "mypy": Mypy,
    "pyright": Pyright,
    "basedpyright": BasedPyright,
    "bandit": Bandit,
    "semgrep": Semgrep,
    "shellcheck": ShellCheck,
    "eslint": ESLint,
    "tsc": Tsc,
    "biome": Biome,
    "oxlint": Oxlint,
}
PACKS_FOLDER = ".reef/rules"
_OWN_RULES = "rules"
_OWN_RULES_KEYS = ("enabled", "files", "timeout")
_DEFAULTS = AnalyzerSettings()
_COMMAND_KEYS = ("format", "pattern", "columns", "files", "ok_exit_codes")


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
    listed = {name for name, chosen in settings.analyzers.items() if chosen.enabled}
    active = []
    for name in {**ADAPTERS, **settings.analyzers}:
        chosen = settings.analyzers.get(name)
        if chosen:
            _check(name, chosen)
        if name == _OWN_RULES or not (chosen.enabled if chosen else settings.detect):
            continue
        kind = Command if chosen and chosen.command else ADAPTERS[name]
        if not chosen and kind.alternative in listed:
            continue
        setup = Setup(name, tree, chosen or _DEFAULTS, trusted, tools_root, listed=bool(chosen))
        analyzer = kind(setup)
        # Deleting the last Python file resolves its findings; it does not take ruff away.
        if chosen or analyzer.detected() or (name == "ruff" and name in ran_before):
            active.append(analyzer)
    chosen = settings.analyzers.get(_OWN_RULES)
    # A team that has written packs wants them run, whether or not analyzers are detected.
    if chosen.enabled if chosen else os.path.isdir(tools_root / PACKS_FOLDER):
        rules = pkgutil.resolve_name("reef_lsp.rules.analyzer:Rules")
        own = chosen or _DEFAULTS
        setup = Setup(_OWN_RULES, tree, own, trusted, tools_root, listed=bool(chosen))
        active.append(rules(setup, PACKS_FOLDER, settings.rules, store))
    return active


def _check(name: str, chosen: AnalyzerSettings) -> None:
    if name == _OWN_RULES:
        _check_own_rules(chosen)
    elif chosen.command:
        _check_command(f"{SETTINGS_FILE}: `analyzers.{name}", chosen)
    elif name not in ADAPTERS:
        raise ReefError(
            f"{SETTINGS_FILE}: unknown analyzer `{name}`",
            f"{nearest(name, [*ADAPTERS, _OWN_RULES])} An analyzer of your own needs a `command`.",
        )
    else:
        for key in _COMMAND_KEYS:
            if getattr(chosen, key) != getattr(_DEFAULTS, key):
                spelled = key.replace("_", "-")
                raise ReefError(
                    f"{SETTINGS_FILE}: `analyzers.{name}.{spelled}` needs a `command`",
                    f"Remove it, and use `args` or {name}'s own configuration.",
                )


def _check_own_rules(chosen: AnalyzerSettings) -> None:
    for key in chosen.__struct_fields__:
        if key not in _OWN_RULES_KEYS and getattr(chosen, key) != getattr(_DEFAULTS, key):
            raise ReefError(
                f"{SETTINGS_FILE}: `{_OWN_RULES}` is reserved for Reef's own rules, "
                f"which take no `{key.replace('_', '-')}`",
                "Choose among them under [rules], or give your command another name.",
            )


def _check_command(table: str, chosen: AnalyzerSettings) -> None:
    program, *words = [*(chosen.command or ()), *chosen.args]
    if not program or FILES in program or any(FILES in w for w in words if w != FILES):
        raise ReefError(
            f"{table}.command` needs a program first, and {FILES} as a word of its own",
            f'For example: ["./lint.sh", "{FILES}"]',
        )
    if (chosen.format == "lines") != (chosen.pattern is not None):
        raise ReefError(
            f'{table}.pattern` and `format = "lines"` go together', "Set both, or neither."
        )
    try:
        if chosen.pattern:
            lines.compiled(chosen.pattern)
    except ReefError as error:
        raise ReefError(f"{table}.pattern` {error.cause}", error.remedy) from error
