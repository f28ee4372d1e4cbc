"""What a patch has to meet beyond the analyzers: where it may write, and what must still pass."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from reef_lsp import evidence
from reef_lsp.files import disk
from reef_lsp.model.decoding import decode
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.definition import Seconds, Word
from reef_lsp.settings.reading import check_table
from reef_lsp.settings.schema import Settings
from reef_lsp.system import command_line

_MAX_BYTES = 1024 * 1024

Allowance = Literal["deleted-code", "removed-names", "type-escapes", "test-changes", "keys"]


class Contract(Struct, frozen=True, rename="kebab"):
    allowed_paths: tuple[Word, ...] = ()  # patterns; none means any path
    commands: tuple[str | tuple[str, ...], ...] = ()
    timeout: Seconds = 600  # of each command
    allow: tuple[Allowance, ...] = ()  # what acceptance would otherwise object to


def with_tests(contract: Contract, settings: Settings) -> Contract:
    """For work that has no targets, and so nothing else to be judged by."""
    command = settings.agents.test_command
    if contract.commands or not command:
        return contract
    words_of(command, "`agents.test-command`")
    return msgspec.structs.replace(contract, commands=(command,))


def read_table(file: Path, what: str, limit: int = _MAX_BYTES) -> object:
    """From TOML or JSON."""
    try:
        text = re.sub(r"\r+\n?", "\n", decode(disk.read(file, limit)))
    except OSError as error:
        raise ReefError(f"cannot read the {what} {file}: {error.strerror}") from error
    is_json = file.suffix.lower() == ".json" or text.lstrip().startswith("{")
    try:
        return evidence.loads(text) if is_json else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = f"{file} is not valid {'JSON' if is_json else 'TOML'}: {error}"
        raise ReefError(cause, "Correct the file.") from error


def read_contract(file: Path) -> Contract:
    table = read_table(file, "contract")
    if table == {}:  # as a failed export leaves it; any patch would meet it
        raise ReefError(f"the contract {file} is empty", "Give `allowed-paths` or `commands`.")
    return contract_from(table, str(file))


def contract_from(table: object, name: str, prefix: str = "") -> Contract:
    """`name` and `prefix` say, for messages, which file the table is in, and where."""
    if not isinstance(table, dict):
        raise ReefError(f"{name}: a contract is a table with `allowed-paths` and `commands`")
    check_table(table, Contract, name, prefix)
    contract = msgspec.convert(table, Contract)
    if "allowed-paths" in table and not contract.allowed_paths:
        raise ReefError(f"{name}: `{prefix}allowed-paths` is empty", "To allow any, leave it out.")
    for command in contract.commands:
        words_of(command, f"{name}: a command in `{prefix}commands`")
    # To git, `./app` matches nothing.
    allowed = (re.sub(r"^(!?)\./", r"\1/", pattern) for pattern in contract.allowed_paths)
    return msgspec.structs.replace(contract, allowed_paths=tuple(allowed))


def words_of(command: str | Sequence[str], what: str = "the command") -> list[str]:
    """Split as a shell would. No shell runs it, so an operator would be a mere argument."""
    try:
        words = command_line.split(command) if isinstance(command, str) else list(command)
    except ValueError as error:
        raise ReefError(f"{what} cannot be split into words: {error}") from error
    if not words or not words[0]:
        raise ReefError(f"{what} is empty", "Name a program, and its arguments.")
    if isinstance(command, str) and (operators := command_line.operators(command)):
        raise ReefError(
            f"{what} has `{min(operators)}`, but it runs without a shell",
            "Wrap it in sh -c '...'.",
        )
    return words
