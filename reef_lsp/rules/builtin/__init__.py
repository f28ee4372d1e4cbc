"""Reef's own rules. Each is a pure function of the project's facts, and says what it saw."""

from fnmatch import fnmatchcase

from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.model.report import Report
from reef_lsp.rules.builtin import (
    guards,
    row_security,
    server_imports,
    tenant_scope,
    unused_exports,
)
from reef_lsp.rules.builtin.rule import Rule
from reef_lsp.settings.rules import RuleSettings

RULES: tuple[Rule, ...] = (
    guards.MISSING_GUARD,
    tenant_scope.MISSING_TENANT_SCOPE,
    tenant_scope.UNCHECKED,
    tenant_scope.UNSCOPED_QUERY,
    server_imports.SERVER_IMPORT,
    row_security.DISABLED,
    row_security.WITHOUT_POLICY,
    row_security.UNCHECKED,
    unused_exports.UNUSED_EXPORT,
)


def is_on(code: str, settings: RuleSettings, *, default: bool = True) -> bool:
    if any(fnmatchcase(code, pattern) for pattern in settings.disable):
        return False
    return default or any(fnmatchcase(code, pattern) for pattern in settings.enable)


def check(project: ProjectFacts, settings: RuleSettings) -> dict[str, list[Report]]:
    reports: dict[str, list[Report]] = {}
    for rule in RULES:
        if not is_on(rule.code, settings, default=rule.default):
            continue
        # Routes that share a line, one for each method, give equal hits.
        for path, span, message, related in dict.fromkeys(rule.find(project)):
            reports.setdefault(path, []).append(
                Report(
                    rule.code, message, rule.severity, path, span, tags=rule.tags, related=related
                )
            )
    return reports
