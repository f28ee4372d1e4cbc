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


@lru_cache(maxsize=4096)
def is_guard(name: str) -> bool:
    phrase = " ".join(words_of(name))
    if _OTHER_PURPOSE.search(phrase) or _OPEN_ON_PURPOSE.search(phrase):
        return False
    # In Python, `get_session` opens a database session. In JavaScript it finds who is signed in.
    return bool(_GUARD.search(phrase)) or name.endswith("getSession")


def guards_of(route: Route) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(is_guard, route.guards)))


def is_marked_open(route: Route) -> bool:
    return any(_OPEN_ON_PURPOSE.search(" ".join(words_of(name))) for name in route.guards)
