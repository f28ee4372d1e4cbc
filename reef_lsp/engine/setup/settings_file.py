"""Add tables to `.reef/config.toml`. Whatever a person typed there stays as it is."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import InlineTable, Item, Table

from reef_lsp.analyzers import definition
from reef_lsp.engine.setup.pins import version_in
from reef_lsp.engine.setup.saved_file import SavedFile
from reef_lsp.engine.setup.tables import SourceTable, Value
from reef_lsp.settings import reading

_HEADING = "# A source that is listed here has to run: if it cannot, `reef check` exits with 2.\n"
_FROM_A_USE = re.compile(r"# from the (?:hook|script|command) ")
_FOLLOWS = "follows the project's pin,"
_LINE = 80


class SettingsFile:
    def __init__(self, root: Path) -> None:
        self._file = SavedFile(root, reading.SETTINGS_FILE)
        self._document = tomlkit.parse(self._file.text)
        self.notes: list[str] = []

    def add(self, tables: Sequence[SourceTable]) -> bool:
        """Returns whether that changed the file."""
        listed = self._document.get("analyzers", {})
        names = {name.lower(): name for name in listed}
        new = []
        for table in tables:
            if table.name in names:
                self._complete(listed[names[table.name]], table)
            else:
                new.append(table)
        text = self._with(new)
        if text == self._file.text:
            return False
        settings = reading.parse(text.encode())
        for name in settings.analyzers:
            definition.check(name, settings)
        self._file.write(text)
        return True

    def exclude(self, patterns: Mapping[str, Sequence[str]]) -> None:
        """Add to `exclude` in the tables of some sources."""
        listed = self._document.get("analyzers", {})
        for name in list(listed):
            if more := list(patterns.get(name.lower(), ())):
                table = listed[name]
                if "exclude" in table:
                    table["exclude"].extend(more)
                else:
                    _put(table, "exclude", more)
        self._file.write(self._document.as_string())

    def _with(self, new: Sequence[SourceTable]) -> str:
        """As text at the end, where no comment of another table's can be displaced."""
        listed = self._document.get("analyzers")
        if isinstance(listed, InlineTable):  # which no later line may extend
            for table in new:
                listed[table.name] = tomlkit.inline_table().add("enabled", True)
                listed[table.name].update(table.keys)
            return self._document.as_string()
        text = self._document.as_string() or _HEADING * bool(new)
        for table in new:
            text += "\n" * (not text.endswith("\n")) + "\n" + "\n".join(_lines(table)) + "\n"
        return text

    def _complete(self, typed: Any, table: SourceTable) -> None:
        # Once it has come from a hook or a script, a key that is missing was removed on purpose.
        is_settled = isinstance(typed, Table) and _FROM_A_USE.match(typed.trivia.comment)
        for key, value in table.keys.items():
            if key == "packages" and "executable" in typed:
                continue
            if key == "pass-filenames" and typed.get("args", []) != table.keys.get("args", []):
                continue  # those may name files themselves
            if key not in typed:
                if key == "packages" or not is_settled:
                    _put(typed, key, value)
            elif key == "packages" and isinstance(value, list) and _follow(typed[key], value[0]):
                self.notes.append(f"The pin of {table.name} is now {value[0]}.")
            if key in typed and typed[key] != value and key in ("packages", "args"):
                self.notes.append(
                    f"`{key}` under [analyzers.{table.name}] is kept, "
                    f"though {table.origin} has {tomlkit.item(value).as_string()}."
                )


def _put(table: Any, key: str, value: Value) -> None:
    """Above the comments at the table's end, which are about whatever comes next."""
    body, ending = table.value.body if isinstance(table, Table) else [], list[Any]()
    while body and body[-1][0] is None:
        ending.insert(0, body.pop())
    table[key] = _item(key, value, isinstance(table, Table))
    body += ending


def _follow(packages: Any, spec: str) -> bool:
    """Update a pin that is still as Reef wrote it."""
    old = str(packages[0]) if packages else ""
    if old == spec or not version_in(spec) or packages.trivia.comment != f"# {_FOLLOWS} {old}":
        return False
    packages[0] = spec
    packages.trivia.comment = f"# {_FOLLOWS} {spec}"
    return True


def _lines(table: SourceTable) -> Iterator[str]:
    origin = " ".join(table.origin.split())
    comment = f"from {origin}" if origin.startswith("the ") else origin
    yield f"[analyzers.{table.name}]" + (comment and f"  # {comment}")
    for key, value in table.keys.items():
        item = _item(key, value, True)
        yield f"{key} = {item.as_string()}{item.trivia.comment_ws}{item.trivia.comment}"


def _item(key: str, value: Value, may_comment: bool) -> Item:
    if not isinstance(value, list):
        return tomlkit.item(value)
    array = tomlkit.array()
    array.extend(map(_string, value))
    array.multiline(may_comment and len(value) > 1 and len(array.as_string()) > _LINE)
    if key == "packages" and may_comment and version_in(value[0]):
        array.trivia.comment_ws, array.trivia.comment = "  ", f"# {_FOLLOWS} {value[0]}"
    return array


def _string(text: str) -> Item:
    """A regular expression reads best as it was typed."""
    is_plain = "'" not in text and text.replace("\n", "").isprintable() and text[:1] != "\n"
    if is_plain and ("\\" in text or "\n" in text):
        return tomlkit.string(text, literal=True, multiline="\n" in text)
    return tomlkit.string(text)
