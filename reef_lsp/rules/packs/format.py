"""Read ast-grep's rule format strictly: ast-grep itself overlooks a misspelt key in places."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from reef_lsp.files.globs import with_braces_expanded
from reef_lsp.model.report import Severity
from reef_lsp.rules.packs import languages
from reef_lsp.rules.packs.values import PackRule, Piece
from reef_lsp.rules.packs.yaml_tree import Node, documents
from reef_lsp.settings.reading import nearest

FORMAT = 1

_SEVERITIES = {
    "error": Severity.ERROR,
    "warning": Severity.WARN,
    "warn": Severity.WARN,
    "info": Severity.INFO,
    "hint": Severity.INFO,
    "off": None,
}
_ID = re.compile(r"\w[\w./@-]{0,119}")
_NUMBER = re.compile(r"-?[0-9]{1,9}")
_ELLIPSIS = re.compile(r"[(,]\s*\.\.\.\s*[,)]")
_LIST_KEYS = ("rules", "format", "name", "description", "version")
_MATCHING = ("rule", "pattern", "constraints", "utils", "transform")
_REPORTING = ("message", "severity", "note", "url", "fix", "labels", "metadata", "description")
_KEYS = ("id", "language", "languages", "files", "ignores", *_MATCHING, *_REPORTING)
_RELATIONS = ("inside", "has", "precedes", "follows")
_MATCHERS = ("pattern", "kind", "regex", "nthChild", "range", "all", "any", "not", "matches")
_NOT_TEXT = ("line", "column", "startChar", "endChar", "position", "nthChild")


def rules_in(file: str, content: str) -> Iterator[PackRule]:
    for document in documents(file, content):
        listed = document
        if isinstance(document.value, dict) and "rules" in document.value:
            _check_format(document.value.get("format"))
            listed = document.table(_LIST_KEYS)["rules"]
        yield from map(_rule, listed.items())


def _check_format(node: Node | None) -> None:
    if node and node.text() != str(FORMAT):
        cause = f"it has format {node.text()}, and this Reef reads format {FORMAT}"
        raise node.error(cause, "If the pack was written for a newer Reef, upgrade Reef.")


def _rule(node: Node) -> PackRule:
    keys = {key: value for key, value in node.table(_KEYS).items() if value.value is not None}
    name = _one_of(node, keys, "id")
    if not _ID.fullmatch(name.text()):
        raise name.error("an `id` is up to 120 letters, digits and `_-./@`, as in `no-eval`")
    matchers = _Matchers()
    config = matchers.config(_one_of(node, keys, "rule", "pattern"), keys)
    texts = {key: keys[key].text().strip() for key in ("message", "note", "url") if key in keys}
    fix = keys["fix"].value if "fix" in keys else None
    return PackRule(
        name.text(),
        node.file,
        name.line,
        _languages(_one_of(node, keys, "language", "languages")),
        texts.get("message") or f"Matches the rule {name.text()}",
        _severity(keys.get("severity")),
        config,
        tuple(matchers.pieces),
        _globs(keys.get("files")),
        _globs(keys.get("ignores")),
        texts.get("note", ""),
        texts.get("url"),
        fix if isinstance(fix, str) else None,
    )


def _one_of(node: Node, keys: Mapping[str, Node], *names: str) -> Node:
    first, *others = [keys[name] for name in names if name in keys] or [node]
    if first is node:
        remedy = "Each rule needs `id`, `language`, and `rule` or `pattern`."
        raise node.error(f"the rule has no `{names[0]}`", remedy)
    if others:
        raise others[0].error(f"`{names[0]}` and `{names[1]}` cannot both be given")
    return first


def _languages(node: Node) -> tuple[str, ...]:
    names = []
    for item in node.items():
        if (name := languages.named(item.text())) is None:
            remedy = f"Known: {', '.join(languages.NAMES)}."
            raise item.error(f"unknown language `{item.text()}`", remedy)
        names.append(name)
    if not names:
        raise node.error(f"`{node.name}` is empty")
    return tuple(dict.fromkeys(names))


def _severity(node: Node | None) -> Severity | None:
    name = node.text().lower() if node else "warning"
    if node and name not in _SEVERITIES:
        raise node.error(f"unknown severity `{node.text()}`", nearest(name, _SEVERITIES))
    return _SEVERITIES[name]


def _globs(node: Node | None) -> tuple[str, ...]:
    if node is None:
        return ()
    try:
        return tuple(with_braces_expanded(item.text().removeprefix("./") for item in node.items()))
    except ValueError as error:
        raise node.error(f"`{node.name}` {error}") from error


class _Matchers:
    """Builds what ast-grep takes, and notes where each piece of it stood."""

    def __init__(self) -> None:
        self.pieces: list[Piece] = []

    def config(self, main: Node, keys: Mapping[str, Node]) -> dict[str, Any]:
        is_short = main.name == "pattern"
        # In Python it would parse, and then match next to nothing.
        if is_short and isinstance(main.value, str) and _ELLIPSIS.search(main.value):
            remedy = "Write `$$$` for any arguments. For a real `...`, put `pattern` under `rule`."
            raise main.error("`...` is no wildcard in a `pattern`", remedy)
        config: dict[str, Any] = {
            "rule": {"pattern": self._value(main)} if is_short else self._matcher(main)
        }
        for key in ("constraints", "utils"):
            if key in keys:
                config[key] = {name: self._matcher(n) for name, n in keys[key].table().items()}
        if "transform" in keys:
            config["transform"] = _plain(keys["transform"])
        return config

    def _matcher(self, node: Node, *more: str) -> dict[str, Any]:
        table = node.table((*_MATCHERS, *_RELATIONS, *more))
        if table.keys() <= set(more):
            raise node.error(f"`{node.name}` has no matcher", "Give a `pattern` or a `kind`.")
        return {key: self._value(inner) for key, inner in table.items()}

    def _value(self, node: Node) -> object:
        key, is_table = node.name, isinstance(node.value, dict)
        if key in _RELATIONS:
            return self._matcher(node, "stopBy", "field")
        if key in ("all", "any"):
            if not node.value:
                raise node.error(f"`{key}` is empty")
            return list(map(self._matcher, node.items()))
        if key in ("not", "ofRule") or (key == "stopBy" and is_table):
            return self._matcher(node)
        if key == "nthChild" and is_table:
            inner = node.table(("position", "ofRule", "reverse"))
            return {name: self._value(each) for name, each in inner.items()}
        if key == "pattern" and is_table:
            inner = node.table(("context", "selector", "strictness"))
            value: object = {name: each.text() for name, each in inner.items()}
        elif key in ("pattern", "kind", "regex", "field", "matches", "stopBy"):
            value = node.text()
        else:
            return _plain(node)
        self.pieces.append(Piece(node.line, key, value))
        return value


def _plain(node: Node) -> object:
    if isinstance(node.value, dict):
        return {key: _plain(inner) for key, inner in node.value.items()}
    if isinstance(node.value, list):
        return list(map(_plain, node.value))
    if node.name == "reverse":
        return {"true": True, "false": False}.get(node.text().lower(), node.value)
    return (
        int(node.text())
        if node.name in _NOT_TEXT and _NUMBER.fullmatch(node.text())
        else node.value
    )
