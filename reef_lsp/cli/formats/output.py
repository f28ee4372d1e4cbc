"""What `check` and `findings` hand to a format."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from reef_lsp.cli.formats import FORMATS
from reef_lsp.cli.session import Session
from reef_lsp.engine import CheckResult, ReviewDiffs, View, in_ci
from reef_lsp.model.finding import Finding
from reef_lsp.model.source import SourceStatus

_CHANGES_SHOWN = 25  # each one asks git; `reef acks` shows them all


@dataclass
class Output:
    session: Session
    view: View
    findings: Sequence[Finding]  # those to print
    sources: Sequence[SourceStatus]
    suppressed: Sequence[Finding] = ()  # those that `check` leaves out, for formats that list them
    check: CheckResult | None = None  # `findings` has none
    in_ci: bool = field(default_factory=in_ci)

    @classmethod
    def of_check(cls, session: Session, check: CheckResult) -> "Output":
        return cls(session, check.view, check.findings, check.sources, check.suppressed, check)

    def write(self, format_: str) -> None:
        if format_ != "text" or self.in_ci:  # these print an id or a ticket that takes an anchor
            self.view.prepare_anchors(
                [*self.findings, *(self.suppressed if format_ == "sarif" else ())]
            )
        shown = self.for_ci() if self.in_ci or format_ not in ("text", "json") else self
        importlib.import_module(f"reef_lsp.cli.formats.{FORMATS[format_]}").write(shown)

    def for_ci(self) -> "Output":
        findings = list(map(self.view.masks.for_ci, self.findings))
        suppressed = list(map(self.view.masks.for_ci, self.suppressed))
        return replace(self, findings=findings, suppressed=suppressed)

    def baseline_note(self, finding: Finding) -> str | None:
        if self.check and finding.id in self.check.not_baselined:
            since = self.check.request.since
            return f"The baseline does not cover it, as it is new since {since}. Fix it, or ack it."
        return None

    @cached_property
    def changes(self) -> dict[str, list[str]]:
        """The change since the review, by the id of a finding whose ack lapsed."""
        changes = ReviewDiffs(self.view)
        lapsed = islice((finding for finding in self.findings if finding.lapse), _CHANGES_SHOWN)
        return {finding.id: changes.since_review(finding) for finding in lapsed}

    def change_for_ci(self, finding: Finding) -> list[str]:
        """None for a file that git ignores, which these formats never quote."""
        return self.changes.get(finding.id, []) if finding.report.path in self.view.tree else []

    def ack_command(self, finding: Finding, *, for_ci: bool = False) -> str | None:
        """A command that acks it on a machine that has never seen it, where that may be needed."""
        if not (for_ci or finding.source_key.imported or self.in_ci):
            return None
        ticket = self.view.ticket(finding)
        return ticket and f'reef ack {ticket} --reason "REASON"'
