"""The code actions that review a finding: their titles, commands and arguments."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reef_lsp.engine import refusal
from reef_lsp.model.ack import Ack, AckKind, AckState, AckStatus
from reef_lsp.model.finding import Finding

MOST_FINDINGS = 25  # in one menu; a minified file has thousands on a line


class Offer(NamedTuple):
    title: str
    command: str  # less the prefix that tells one server's commands from another's
    target: str | list[str]  # the ids of findings, or that of an ack


def offers_for(
    finding: Finding, here: Sequence[Finding], in_file: Sequence[Finding], acks: Sequence[AckStatus]
) -> Iterator[Offer]:
    """For one of the findings `here`, which are those in the menu."""
    code = finding.report.code
    if finding.ack and finding.ack.kind is AckKind.REVIEW:
        yield Offer(f"Take back the ack of {code}", "unack", finding.id)
    if not _is_ackable(finding):
        return
    yield Offer(f"Acknowledge {code}…", "ack", finding.id)
    yield Offer(f"Acknowledge {code} with a scope or expiry…", "ackWithOptions", finding.id)
    if lapse := finding.lapse:
        yield Offer(f"Renew the ack of {code}: {_quoted(lapse.ack.reason)}", "renew", lapse.ack.id)
    for proposal in proposals_for(finding, acks):
        title = f"Approve the proposed ack of {code}: {_quoted(proposal.reason)}"
        yield Offer(title, "approve", proposal.id)
    if _alike(finding, here)[0] == finding.id and len(alike := _alike(finding, in_file)) > 1:
        title = f"Acknowledge all {len(alike)} {code} findings in this file…"
        yield Offer(title, "ackWithOptions", alike)


def proposals_for(finding: Finding, acks: Sequence[AckStatus]) -> list[Ack]:
    proposed = (status for status in acks if status.state is AckState.PROPOSED)
    return [status.ack for status in proposed if finding.id in status.finding_ids]


def _alike(finding: Finding, others: Sequence[Finding]) -> list[str]:
    rule = finding.source, finding.report.code
    return [f.id for f in others if (f.source, f.report.code) == rule and _is_ackable(f)]


def _is_ackable(finding: Finding) -> bool:
    return finding.is_unresolved and refusal(finding) is None


def _quoted(reason: str) -> str:
    line = " ".join(reason.split())
    return f"“{line[:79]}…”" if len(line) > 80 else f"“{line}”"
