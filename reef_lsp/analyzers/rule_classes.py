"""What kind of rule a report comes from: by its source's definition, or else by its name."""

import re

from reef_lsp.analyzers.definition import definition_of
from reef_lsp.analyzers.rule_ids import is_in
from reef_lsp.model.report import Report, Tag
from reef_lsp.settings.schema import Settings

# Linters, and some logs, tag no rule. The last of these are gosec's, about input and paths.
_ABOUT_INPUT = re.compile(
    r"security|injection|unsanitized|traversal|deseriali[sz]|\b(?:xss|ssrf|sqli|xxe)\b"
    r"|no-(?:implied-)?eval|no-new-func|no-danger|no-v-html|^G(?:107|20\d|30[45]|70\d)$",
    re.IGNORECASE,
)
_ABOUT_A_LITERAL = re.compile(r"secret|hard.?coded", re.IGNORECASE)
_NAMED_AS_SECRET = re.compile(
    r"secret|cwe-0*(?:798|259)\b|(?:api|access|private)[-_.]?(?:key|token)"
    r"|hard.?coded.?(?:password|credential|token|key)",
    re.IGNORECASE,
)


def is_about_secret(source: str, report: Report, settings: Settings) -> bool:
    """Is the flagged value itself a secret, which must not be quoted?"""
    own = definition_of(source, settings).rules.secret
    is_classed_so = Tag.SECRET in report.tags or is_in(own, report.code)
    return is_classed_so or bool(_NAMED_AS_SECRET.search(report.code))


def follows_data(source: str, report: Report, settings: Settings) -> bool:
    """Does the verdict depend on what reaches the flagged code?"""
    rules = definition_of(source, settings).rules
    if rules.security:
        return is_in(rules.security, report.code)
    if is_in(rules.secret, report.code):
        return False
    is_named_so = _ABOUT_INPUT.search(report.code) and not _ABOUT_A_LITERAL.search(report.code)
    return Tag.SECURITY in report.tags or bool(is_named_so)
