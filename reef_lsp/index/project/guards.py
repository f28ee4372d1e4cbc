"""Which of a route's decorators, middleware and checks look as if they keep strangers out."""

import re
from functools import lru_cache

from reef_lsp.index.file_facts import Route
from reef_lsp.index.project.naming import words_of

_GUARD = re.compile(
    r"\b(o?auth[nz]?|authed|authenticat\w+|authori[sz]\w+|login|logged|signed in|jwt|bearer|acl"
    r"|rbac|passport|clerk|perms?|permissions?|roles?|admin|staff|superuser|protect(ed)?|guards?"
    r"|secured?|security|access|credentials?|principal|api ?key|token|passes test|only|can"
    r"|current (\w+ )*(user|account|member)|(get|with|has|is) (\w+ )?user|server session"
    r"|(check|verify|validate|ensure|assert|with) (\w+ )?(user|session|signature|owner|key|secret)"
    r"|required|requires?|restrict(ed)?)\b"
)
_OTHER_PURPOSE = re.compile(
    r"\b(csrf|xsrf|cors|limit\w*|throttle|cache\w*|optional|schema|json|body|fields?|params?|log"
    r"|logger|headers|service|db|database|https|ssl|require (get|post|safe|http)"
    # These find out who is asking, and let everyone through.
    r"|passport (initialize|session)|clerk middleware)\b"
)
_OPEN_ON_PURPOSE = re.compile(
    r"\b(public|anonymous|allow any|not required|(no|skip|without) (auth|login)"
    r"|(auth|login) exempt|optional (auth|user|jwt)|auth optional|guest)\b"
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
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


@lru_cache(maxsize=1 << 14)
def is_check(name: str) -> bool:
    """Whether a call is named as if it checks who is asking."""
    last = name.rpartition(".")[2]
    # In Python, `get_session` opens a database; in JavaScript, `getSession` reads the login.
    if last == "getSession" or _QUALIFIED.fullmatch(name):
        return True
    return _CHECK.fullmatch(_HUMP.sub("_", last).lower().strip("_")) is not None


@lru_cache(maxsize=4096)
def is_guard(name: str) -> bool:
    phrase = " ".join(words_of(name))
    if _OTHER_PURPOSE.search(phrase) or _OPEN_ON_PURPOSE.search(phrase):
        return False
    # In Python, `get_session` opens a database session. In JavaScript it finds who is signed in.
    return bool(_GUARD.search(phrase)) or name.endswith("getSession")


def guards_of(route: Route) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*filter(is_guard, route.guards), *route.proven)))


def is_marked_open(route: Route) -> bool:
    return any(_OPEN_ON_PURPOSE.search(" ".join(words_of(name))) for name in route.guards)
