"""Findings that cannot be acked as they stand."""

from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding, Freshness, Status
from reef_lsp.model.report import Tag


def refusal(finding: Finding) -> ReefError | None:
    what = f"{finding.report.code} at {finding.place}"
    if finding.status is Status.RESOLVED or finding.freshness is Freshness.HISTORICAL:
        return ReefError(
            f"{what} is no longer reported: its code has changed, or is no longer checked",
            "Re-check with `reef check`, and ack what it reports now.",
        )
    if Tag.UNCHECKED in finding.report.tags:
        return ReefError(
            f"{what} says that the file could not be checked, and an ack would hide that",
            "Fix the file, or add it to `exclude` in .reef/config.toml.",
        )
    return changed_since_reported(finding, "the code") if finding.code_changed else None


def changed_since_reported(finding: Finding, what: str) -> ReefError:
    again = "by ingesting a new log" if finding.source_key.imported else "with `reef check`"
    return ReefError(
        f"{what} has changed since {finding.report.code} at {finding.place} was reported",
        f"Re-check it {again}, then ack it again.",
    )
