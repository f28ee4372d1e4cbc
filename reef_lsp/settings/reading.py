"""Read the settings, and turn each mistake in them into a message."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import get_args, get_origin

import msgspec

from reef_lsp.model.decoding import decode
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.schema import Settings

SETTINGS_FILE = ".reef/config.toml"
_MAX_BYTES = 1024 * 1024


def load(root: Path) -> Settings:
    file = root / SETTINGS_FILE
    try:
        if not file.is_file():
            file.lstat()
            raise ReefError(f"{SETTINGS_FILE} is not a readable file")
        if file.stat().st_size > _MAX_BYTES:
            raise ReefError(f"{SETTINGS_FILE} is larger than the limit of 1 MB")
        return parse(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return Settings()
    except OSError as error:
        raise ReefError(f"cannot read {SETTINGS_FILE}: {error.strerror}") from error


def parse(data: bytes, name: str = SETTINGS_FILE) -> Settings:
    import tomllib  # slow to import, and many projects have no settings

    try:
        table = tomllib.loads(re.sub(r"\r+\n?", "\n", decode(data)))
    except (ValueError, RecursionError) as error:
        raise ReefError(f"{name} is not valid TOML: {error}", "Correct the file.") from error
    check_table(table, Settings, name)
    # A key names a source, and sources are lower-case.
    sections = table.get("analyzers", {}).items()
    analyzers = {key.lower(): section | {"given": list(section)} for key, section in sections}
    settings = msgspec.convert(table | {"analyzers": analyzers}, Settings)
    for rule in settings.acks.renamed:
        if ":" not in rule:
            raise ReefError(
                f"{name}: `acks.renamed` does not say which source has the rule {rule!r}",
                f'Write it as "SOURCE:{rule}".',
            )
    return settings


def nearest(word: str, known: Collection[str]) -> str:
    """A remedy for a name that is not among the known ones."""
    import difflib

    close = difflib.get_close_matches(word.lower(), known, n=1, cutoff=0.5)
    return f"Did you mean `{close[0]}`?" if close else f"Known: {', '.join(sorted(known))}."


def check_table(table: object, kind: type[msgspec.Struct], name: str, prefix: str = "") -> None:
    """Raises for the first unknown key or bad value in the file `name`, at any depth."""
    fields = {field.encode_name: field.type for field in msgspec.structs.fields(kind)}
    for key, value in _as_table(table, name, prefix).items():
        if key not in fields:
            raise ReefError(f"{name}: unknown key `{prefix}{key}`", nearest(key, fields))
        wanted = fields[key]
        if _is_table(wanted):
            check_table(value, wanted, name, f"{prefix}{key}.")
        elif get_origin(wanted) is dict and _is_table(each := get_args(wanted)[1]):
            for label, section in _as_table(value, name, f"{prefix}{key}.").items():
                check_table(section, each, name, f"{prefix}{key}.{label}.")
        else:
            try:
                msgspec.convert(value, wanted)
            except msgspec.ValidationError as error:
                cause = str(error).partition(" - at ")[0]
                raise ReefError(f"{name}: bad value for `{prefix}{key}`: {cause}") from error


def _is_table(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, msgspec.Struct)


def _as_table(table: object, name: str, prefix: str) -> Mapping[str, object]:
    if not isinstance(table, Mapping):
        raise ReefError(f"{name}: `{prefix[:-1]}` must be a table, as in [{prefix[:-1]}]")
    return table
