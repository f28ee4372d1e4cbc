"""Which of a patch's changes bear on what gets reported, and not on the code."""

import configparser
import json
import os
import re
import tomllib
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from reef_lsp.agents.copies.original import IGNORE_FILES, Original
from reef_lsp.agents.copies.settings_files import configuration_of
from reef_lsp.agents.patch import Change
from reef_lsp.analyzers.base import Analyzer
from reef_lsp.analyzers.definition import shipped
from reef_lsp.analyzers.packages import config_files
from reef_lsp.anchors.document import has_grammar
from reef_lsp.files.listing import patterns
from reef_lsp.files.paths import REEF_FOLDER, to_os
from reef_lsp.model.finding import Finding

_NAMES = {
    *(file.name for it in shipped().values() for file in config_files(it) if not file.contains),
    *(name for it in shipped().values() for name in it.other_config_files),
}
_FOLDERS = tuple(f"/{name}" for name in _NAMES if name.endswith("/"))
# Of tools that a project may run through a command, or elsewhere.
_OTHER_NAMES = re.compile(
    r"[tj]sconfig[\w.-]*\.json|pyvenv\.cfg"
    r"|\.?[\w-]*(?:baseline|suppressions)[\w-]*\.(?:json|txt|xml|neon|ya?ml)|\.secrets\.baseline"
)
# Anything else in a shared file might be an analyzer's.
_NOT_ANALYZERS = re.compile(
    r"(?:tool:)?(?:poetry|uv|hatch|setuptools\w*|pdm|flit|maturin|pytest|coverage|cibuildwheel|tox"
    r"|testenv|metadata|options|bdist_\w+|sdist|egg_info|towncrier|bumpversion)\b"
)


def _pyproject(text: str) -> object:
    table = tomllib.loads(text)
    tools = {k: v for k, v in table.get("tool", {}).items() if not _NOT_ANALYZERS.match(k)}
    return tools, table.get("project", {}).get("requires-python")  # it turns rules on and off


def _ini(text: str) -> object:
    parser = configparser.RawConfigParser(strict=False)
    parser.read_string(text)
    return {name: dict(keys) for name, keys in parser.items() if not _NOT_ANALYZERS.match(name)}


def _package(text: str) -> object:
    table: dict[str, Any] = json.loads(text or "{}")
    scripts = {k: v for k, v in table.get("scripts", {}).items() if re.search("lint|check", k)}
    return scripts, {k: v for k, v in table.items() if _is_tool(k)}


def _is_tool(key: str) -> bool:
    return bool(re.search("lint|prettier", key)) or key.partition("Config")[0] in shipped()


_SHARED: dict[str, Callable[[str], object]] = {
    "pyproject.toml": _pyproject,
    "setup.cfg": _ini,
    "tox.ini": _ini,
    "package.json": _package,
}


def settings_in(
    changes: Sequence[Change], original: Original, targets: Sequence[Finding]
) -> dict[str, str]:
    """By path, what kind of setting it is."""
    named = {
        Path(os.path.realpath(file))
        for analyzer in original.analyzers
        for file in _configuration(analyzer, targets)
    }
    inputs = patterns([line for it in original.settings.analyzers.values() for line in it.inputs])
    # A link that has a setting's name makes a setting of the file that it leads to.
    named |= {
        Path(os.path.realpath(original.root / to_os(path)))
        for path in original.paths
        if _by_name(path) or path.rpartition("/")[2] in _SHARED
    }
    kinds = {}
    for change in changes:
        path, name = change.path, change.path.rpartition("/")[2].lower()
        is_named = original.root / to_os(path) in named
        if name in _SHARED and not _is_reefs(path):
            kind = "analyzer settings" if _differs(change, _SHARED[name]) else None
        elif is_named or (inputs.match_file(path) and not has_grammar(path)):
            kind = _by_name(path) or "analyzer settings"
        else:
            kind = _by_name(path)
        if kind:
            kinds[path] = kind
    return kinds


def _configuration(analyzer: Analyzer, targets: Sequence[Finding]) -> Collection[Path]:
    """A command may name the very files that it checks, and those are code."""
    files = configuration_of(analyzer).keys()
    if not analyzer.is_own_command:
        return files
    own = {analyzer.tree.file(f.report.path) for f in targets if f.source == analyzer.name}
    return files - own


def _is_reefs(path: str) -> bool:
    return f"/{REEF_FOLDER}/" in f"/{path.lower()}/"


def _by_name(path: str) -> str | None:
    name = path.rpartition("/")[2].lower()  # some file systems do not tell cases apart
    if _is_reefs(path):
        if f"{REEF_FOLDER}/acks/" in path:
            return "an ack"
        return "the baseline" if "baseline" in path else "Reef's settings"
    if name in IGNORE_FILES:
        return "an ignore file"
    is_known = (name in _NAMES and name not in _SHARED) or _OTHER_NAMES.fullmatch(name)
    return "analyzer settings" if is_known or any(f in f"/{path}" for f in _FOLDERS) else None


def _differs(change: Change, part: Callable[[str], object]) -> bool:
    before, after = change.texts
    try:
        return part(before.content) != part(after.content)
    except (ValueError, AttributeError, RecursionError, configparser.Error):
        return True
