"""Which workspaces may run their own code when nobody has typed the command."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from reef_lsp.settings.definition import Definition
from reef_lsp.settings.home import state_folder, unusable_home
from reef_lsp.settings.schema import Settings
from reef_lsp.settings.workers import WorkerSettings

_HARMLESS = ("timeout", "max-turns", "max-tokens", "retries")
# Keys of an analyzer's table that only say which files it gets, and how its output is read.
_ONLY_READING = (
    *("enabled", "timeout", "inputs", "files", "languages", "ok_exit_codes"),
    *("include", "exclude", "include_regex", "exclude_regex"),
    *("pattern", "columns", "first_column", "counts_bom", "unicode_line_ends", "rule_url", "rules"),
    *("json", "finished", "rule_urls"),
)


def commands_in(settings: Settings) -> Mapping[str, Sequence[str]]:
    """All that the settings add to a command line, or let a worker run, read or reach."""
    workers = {
        f"worker {name}": [*(worker.command or ()), *_keys_of(worker)]
        for name, worker in sorted(settings.workers.items())
    }
    allowed = {
        f"workers may run {name}": [
            *(it.command or [name]),
            *(f"[{option}]" for option in it.options),
            *(["[PATH...]"] if it.paths else []),
        ]
        for name, it in sorted(settings.agents.allow.items())
    }
    return {**_of_analyzers(settings), **workers, **allowed, **_of_agents(settings)}


def _keys_of(worker: WorkerSettings) -> list[str]:
    """Whatever is not known to be harmless, so that a new key is covered from the start."""
    given = msgspec.to_builtins(replace(worker, api_key_env=worker.key_variable or None))
    usual = msgspec.to_builtins(WorkerSettings())
    return [
        f"{key}={value if isinstance(value, str) else json.dumps(value, default=str)}"
        for key, value in given.items()
        if key not in (*_HARMLESS, "command") and value != usual[key]
    ]


def _of_agents(settings: Settings) -> Mapping[str, Sequence[str]]:
    agents = settings.agents
    words = [f"worker={agents.worker}"] if agents.worker else []
    words += ["sandbox=true"] * agents.sandbox + ["allow-stdio=true"] * agents.allow_stdio
    words += [f"test-command={json.dumps(agents.test_command)}"] * bool(agents.test_command)
    return {"all workers": words} if words else {}


def _of_analyzers(settings: Settings) -> Mapping[str, Sequence[str]]:
    """Arguments count: they can name a plugin."""
    return {
        name: words
        for name, table in sorted(settings.analyzers.items())
        if (
            words := [
                *filter(None, [table.executable]),
                *(table.command or ()),
                *table.args,
                *redefinitions(table),
                *_installs(table),
            ]
        )
    }


def _installs(table: Definition) -> list[str]:
    return [f"packages={json.dumps(table.packages)}"] if table.packages else []


def redefinitions(table: Definition) -> list[str]:
    """What an analyzer's table says, beside command line and packages, that may change a run."""
    stated = table.stated()
    if table.format in ("sarif", "lines", "json"):  # any other parser adds options
        stated.pop("format", None)
    return [
        f"{key.replace('_', '-')}={json.dumps(msgspec.to_builtins(value))}"
        for key, value in stated.items()
        if key not in (*_ONLY_READING, "executable", "command", "args", "packages")
    ]


def terms(settings: Settings) -> str:
    shown = json.dumps(commands_in(settings))
    # In the list alone, the last word of a command could pass for a key.
    lengths = [len(worker.command or ()) for _, worker in sorted(settings.workers.items())]
    lengths += [len(it.command) for _, it in sorted(settings.agents.allow.items())]
    tables = sorted(settings.analyzers.items())
    keys = {name: own for name, it in tables if (own := redefinitions(it) + _installs(it))}
    return hashlib.sha256(f"{shown}{lengths or ''}{keys or ''}".encode()).hexdigest()


def is_trusted(root: Path, settings: Settings) -> bool:
    try:
        return _grant_file(root).read_bytes() == terms(settings).encode()
    except OSError:
        return False


def grant(root: Path, settings: Settings) -> None:
    file = _grant_file(root)
    try:
        file.write_bytes(terms(settings).encode())  # if cut short, it grants nothing
    except OSError as error:
        raise unusable_home(file.parent, error.strerror) from error


def revoke(root: Path) -> None:
    file = _grant_file(root)
    try:
        file.unlink(missing_ok=True)
    except OSError as error:
        raise unusable_home(file.parent, error.strerror) from error


def _grant_file(root: Path) -> Path:
    return state_folder(root) / "trust"
