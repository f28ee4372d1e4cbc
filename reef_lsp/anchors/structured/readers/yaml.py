"""YAML, from PyYAML's events. They spell out each scalar, and never expand an alias."""

import re
from typing import Any

import yaml

from reef_lsp.anchors.structured.entry import Entry, EntryTree, Format, Token, Unreadable
from reef_lsp.anchors.structured.identity import label_of, mark_documents
from reef_lsp.anchors.structured.readers import variables

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# What some version of YAML reads as other than a string, unless it is quoted.
_TYPED = re.compile(
    r"(?i)(?P<null>null|~|)|true|false|yes|no|on|off|[-+]?\.(?:inf|nan)|0[xo][\da-f_]+"
    r"|[-+]?\.?\d[\d_:]*+(?:\.[\d_]*+)?(?:e[-+]?\d+)?|\d{4}-\d\d-\d\d"
)
_MAX_COPIED = 200  # a longer scalar is digested once, however many aliases it has
_BLOCK_HEADER = re.compile(r"[|>][-+\d]*[ \t]+(#.*)")
_BETWEEN = re.compile(r"(?<!\S)(?:#.*|-(?!\S))")  # a comment, or the dash of an item


class _YamlReader:
    def __init__(self, tree: EntryTree) -> None:
        self._tree = tree
        self._open = [tree.root]  # the mappings and lists around the next event
        self._keyed: Entry | None = None  # it has its key, and waits for its value
        self._dashes: list[int] = []
        self._position = 0
        self._anchors: dict[str, Entry] = {}

    def take(self, event: Any) -> None:
        start, end = event.start_mark.index, event.end_mark.index
        self._scan_to(start)
        if isinstance(event, yaml.CollectionEndEvent):
            entry = self._open.pop()
            entry.end = end if start < end else entry.children[-1].end
        elif not isinstance(event, yaml.NodeEvent):
            pass
        elif self._keyed is None and self._open[-1].shape.endswith("{"):
            self._key(event, start, end)
        else:
            self._value(event, start, end)

    def _scan_to(self, offset: int) -> None:
        """Events tell of neither comments nor dashes, so they are sought between scalars."""
        if offset > self._position:
            for match in _BETWEEN.finditer(self._tree.source, self._position, offset):
                if match[0] == "-":
                    self._dashes.append(match.start())
                else:
                    self._tree.comments.append(match.span())
            self._position = offset

    def _key(self, event: Any, start: int, end: int) -> None:
        if isinstance(event, yaml.CollectionStartEvent):
            raise Unreadable(start)  # nearly always a template's `{{ name }}`
        key = self._aliased(event) if isinstance(event, yaml.AliasEvent) else event.value
        self._keyed = self._tree.add(self._open[-1], start, end, key, label_of(key))
        self._position = end
        if event.anchor and isinstance(event, yaml.ScalarEvent):
            self._anchors[event.anchor] = Entry(None, start, end, tokens=[Token(key, start, end)])

    def _value(self, event: Any, start: int, end: int) -> None:
        entry, self._keyed = self._keyed or self._item(start), None
        if isinstance(event, yaml.CollectionStartEvent):
            bracket = "{" if isinstance(event, yaml.MappingStartEvent) else "["
            entry.shape = (event.tag or "") + bracket
            self._open.append(entry)
        else:
            self._position = end
            if header := _BLOCK_HEADER.match(self._tree.source, start, end):
                self._tree.comments.append(header.span(1))
            end = start + len(self._tree.source[start:end].rstrip())
            is_alias = isinstance(event, yaml.AliasEvent)
            entry.tokens = (
                Token(self._aliased(event) if is_alias else _scalar(event), start, end),
            )
            entry.end = max(end, entry.start + 1)
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self._anchors[event.anchor] = entry

    def _item(self, start: int) -> Entry:
        parent = self._open[-1]
        if self._dashes:
            start = self._dashes[-1]
            self._dashes.clear()
        return self._tree.add_item(parent, start)

    def _aliased(self, event: Any) -> str:
        """An alias counts as what it stands for."""
        target = self._anchors.get(event.anchor)
        if target is None or target in self._open:
            return f"*{event.anchor}"
        is_short = target.tokens and len(target.text) <= _MAX_COPIED
        return target.text if is_short else f"*{target.value().decode()}"


def _scalar(event: Any) -> str:
    value: str = event.value
    typed = not event.style and _TYPED.fullmatch(value)
    text = ("null" if typed["null"] is not None else value.lower()) if typed else f'"{value}'
    return f"{event.tag} {text}" if event.tag else text


def _read(tree: EntryTree) -> None:
    reader = _YamlReader(tree)
    try:
        for event in yaml.parse(tree.source, _LOADER):
            reader.take(event)
    except yaml.MarkedYAMLError as error:
        marks = filter(None, (error.problem_mark, error.context_mark))
        raise Unreadable(*(mark.index for mark in marks)) from None
    except (yaml.YAMLError, UnicodeError):
        raise Unreadable(0) from None
    tree.root.children = [one for one in tree.root.children if one.text != "null"]
    mark_documents(tree.root)


YAML = Format(
    _read,
    template=re.compile(r"(?:^[ \t]*+|[:-] ++)\{[{%#]", re.MULTILINE),
    mention=variables.MENTION,
    definitions=variables.definitions,
    guards=variables.GUARDS,
)
