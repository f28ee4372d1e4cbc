"""Tells by its name whether a call in a handler's body checks who is asking."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from reef_lsp.index.extract.source import Source

_HINT = re.compile(
    rb"(?i:auth|session|user|admin|perm|role|access|log|token|jwt|key|sign|protect|guard|owner"
    rb"|member|secret|staff|scope|claims)\w{0,40}(?=\()"
)
_WHO = (
    "auth|authn|authz|authenticated|authentication|authorized|authorization|session|user|admin"
    "|permissions?|perms?|roles?|access|login|logged_in|signed_in|token|jwt|api_key|signature"
    "|owner|ownership|member|membership|secret|staff|superuser|scopes?"
)
_CHECK = re.compile(
    rf"(?:require|ensure|assert|verify|check|enforce|must|has)_(?:\w+_)?(?:{_WHO})(?:_\w+)?"
    r"|is_(?:authenticated|authorized|admin|logged_in|signed_in|staff|superuser|owner)"
    r"|validate_(?:session|token|jwt|api_key|auth)\w*"
    r"|(?:get_)?(?:current|authenticated|logged_in|auth|session)_user(?:_id)?"
    r"|get_(?:server_auth_|server_|auth_|iron_|current_)session|get_auth|get_token"
    r"|auth|protect|guard"
    r"|(?:\w+_and_)?(?:authenticate|authori[sz]e)(?:_\w+)?"
)
_QUALIFIED = re.compile(r"(?:.*\.)?(?:auth\.(?:api\.)?get(?:User|Session|Claims)|jwt\.verify)")
_REFUSAL = re.compile(rb"not [\w.]{1,100}\.is_(?:authenticated|staff|superuser|admin)\b")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_NAME_BEFORE = re.compile(rb"[\w$.]*")


def is_check(name: str) -> bool:
    last = name.rpartition(".")[2]
    # In Python, `get_session` opens a database; in JavaScript, `getSession` reads the login.
    if last == "getSession" or _QUALIFIED.fullmatch(name):
        return True
    return _CHECK.fullmatch(_HUMP.sub("_", last).lower().strip("_")) is not None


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
