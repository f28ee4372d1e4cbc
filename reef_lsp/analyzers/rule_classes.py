"""What kind of rule a report comes from."""

import re

from reef_lsp.model.report import Report
from reef_lsp.settings.schema import Settings

_SECRET_RULES = {
    "ruff": r"S10[5-7]",
    "bandit": r"B10[5-7]",
    "gosec": r"G101",
    **dict.fromkeys(("gitleaks", "trufflehog", "detect-secrets"), r".*"),
}
_NAMED_AS_SECRET = re.compile(
    r"secret|cwe-(?:798|259)\b|(?:api|access|private)[-_.]?(?:key|token)"
    r"|hard.?coded.?(?:password|credential|token|key)",
    re.IGNORECASE,
)


def is_about_secret(source: str, report: Report, settings: Settings) -> bool:
    """Is the flagged value itself a secret, which must not be quoted?"""
    own = _SECRET_RULES.get(source)
    return bool(re.fullmatch(own, report.code) if own else _NAMED_AS_SECRET.search(report.code))
