"""Tells by its name whether a call in a handler's body checks who is asking."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from reef_lsp.index.extract.source import Source
from reef_lsp.index.project.guards import is_check

_HINT = re.compile(
    rb"(?i:auth|session|user|admin|perm|role|access|log|token|jwt|key|sign|protect|guard|owner"
    rb"|member|secret|staff|scope|claims)\w{0,40}(?=\()"
)
_REFUSAL = re.compile(rb"not [\w.]{1,100}\.is_(?:authenticated|staff|superuser|admin)\b")
# How code turns a stranger away, as against how it reports any other fault.
DENIAL = re.compile(
    rb"(?i:status(?:_?code)?\W{1,4}|abort\(|Exception\(|Error\(|HTTP_|code=|, )40[13](?!\d)"
    rb"|(?i:unauthori[sz]ed|unauthenticated|forbidden)|PermissionDenied|NotAuthenticated|\.protect\("
    rb"|(?i:redirect)[^;]{0,100}?(?i:log[-_]?in|sign[-_]?in|/auth)"
    rb"|= ?[\"']/[\w/]*(?i:log-?in|sign-?in)"
)
_NAME_BEFORE = re.compile(rb"[\w$.]*")


def checks_in(source: Source, function: Node | None) -> list[str]:
    body = function.child_by_field_name("body") if function else None
    found = []
    for node in source.find(_HINT, body) if body else ():
        if node.type.endswith("identifier"):
            backwards = source.data[max(node.end_byte - 200, 0) : node.end_byte][::-1]
            name = _NAME_BEFORE.findall(backwards)[0][::-1].decode().lstrip(".")
            if is_check(name):
                found.append(name)
    for node in source.find(_REFUSAL, body) if body else ():
        if node.type == "not_operator":
            found.append(source.field(node, "argument")[:200])
    return found


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, names)))
