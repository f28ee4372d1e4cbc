"""What a definition says of a rule's id: its precise form, its classes and its link."""

import re
from functools import lru_cache

from reef_lsp.settings.definition import Definition, RuleClasses


@lru_cache(maxsize=4096)
def is_in(rules: str, code: str) -> bool:
    """Is a rule in one of a definition's classes?"""
    return bool(rules and re.fullmatch(rules, code))


def precise_rule(rules: RuleClasses, code: str, message: str) -> str:
    """A tool that runs others may give only their name as the rule."""
    inner = rules.in_message and re.match(rules.in_message, f"{code}: {message}")
    return "/".join(filter(None, inner.groups() if inner else ())) or code


def rule_link(it: Definition, code: str) -> str | None:
    for rules, url in it.rule_urls.items():
        if match := re.fullmatch(rules, code):
            parts = {"code": code} | match.groupdict("")
            return link("".join(parts.get(p[1:-1], p) for p in re.split(r"(\{\w+\})", url)))
    return link(it.rule_url.replace("{code}", code))


def link(url: object) -> str | None:
    """Only a web address, since editors open it."""
    return url if isinstance(url, str) and url.startswith(("https://", "http://")) else None
