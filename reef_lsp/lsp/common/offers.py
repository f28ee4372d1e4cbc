"""The code actions that review a finding: their titles, commands and arguments."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from reef_lsp.engine import Seen, View, quickly_as_seen, refusal
from reef_lsp.model.ack import Ack, AckKind, AckState, AckStatus, Cause
from reef_lsp.model.finding import Finding

MOST_FINDINGS = 25  # in one menu; a minified file has thousands on a line


class MenuEntry(NamedTuple):
    title: str
    command: str  # less the prefix that tells one server's commands from another's
    target: str | list[str]  # the ids of findings, or that of an ack
    findings: Sequence[Finding] = ()  # whose code it reviews, one for each id

    @property
    def ids(self) -> list[str]:
        return [self.target] if isinstance(self.target, str) else self.target


def offers_for(
    finding: Finding, here: Sequence[Finding], in_file: Sequence[Finding], acks: Sequence[AckStatus]
) -> Iterator[MenuEntry]:
    """For one of the findings `here`, which are those in the menu."""
    code, it = finding.report.code, [finding]
    name = code + which_of(finding, here)
    if finding.ack and finding.ack.kind is AckKind.REVIEW:
        count = sum(s.state is AckState.HOLDING and finding.id in s.finding_ids for s in acks)
        others = f" (all {count} go)" if count > 1 else ""
        yield MenuEntry(f"Take back the ack of {name}{others}", "unack", finding.id)
    if not _is_ackable(finding):
        return
    yield MenuEntry(f"Acknowledge {name}…", "ack", finding.id, it)
    yield MenuEntry(f"Acknowledge {name} with a scope or expiry…", "ackWithOptions", finding.id, it)
    if (lapse := finding.lapse) and lapse.ack.kind is AckKind.REVIEW:
        title = f"Renew the ack of {name}: {_quoted(lapse.ack.reason)}"
        # Where the ack fits several findings, only the finding's id says which is meant.
        yield MenuEntry(
            title, "renew", finding.id if lapse.cause is Cause.AMBIGUOUS else lapse.ack.id, it
        )
    for proposal in proposals_for(finding, acks):
        reason = _quoted(proposal.reason)
        yield MenuEntry(f"Approve the proposed ack of {name}: {reason}", "approve", proposal.id, it)
        yield MenuEntry(f"Reject the proposed ack of {name}: {reason}", "unack", proposal.id)
    if _alike(finding, here)[0].id == finding.id and len(alike := _alike(finding, in_file)) > 1:
        title = f"Acknowledge all {len(alike)} {code} findings in this file…"
        yield MenuEntry(title, "ackWithOptions", [each.id for each in alike], alike)


def which_of(finding: Finding, here: Sequence[Finding]) -> str:
    """What sets it apart from the other findings of its rule in a menu, if there are any."""
    others = [f for f in here if f.report.code == finding.report.code and f.id != finding.id]
    ways: list[Callable[[Finding], str]] = [
        lambda _: "",
        lambda f: f" ({_shortened(_first_line(f.report.message), 50)})",
        lambda f: f" at {f.line}:{f.column}",
        lambda f: f" of {f.source} at {f.line}:{f.column}",
    ]
    fitting = (way(finding) for way in ways if way(finding) not in map(way, others))
    return next(fitting, f" ({finding.id})")


def proposals_for(finding: Finding, acks: Sequence[AckStatus]) -> list[Ack]:
    proposed = (status for status in acks if status.state is AckState.PROPOSED)
    return [status.ack for status in proposed if finding.id in status.finding_ids]


def _alike(finding: Finding, others: Sequence[Finding]) -> list[Finding]:
    rule = finding.source, finding.report.code
    return [f for f in others if (f.source, f.report.code) == rule and _is_ackable(f)]


def _is_ackable(finding: Finding) -> bool:
    return finding.is_unresolved and refusal(finding) is None


def _quoted(reason: str) -> str:
    return f"“{_shortened(reason, 80)}”"


def _first_line(text: str) -> str:
    return text.partition("\n")[0]


def _shortened(text: str, width: int) -> str:
    line = " ".join(text.split())
    return f"{line[: width - 1]}…" if len(line) > width else line


def seen_for(view: View, offers: Iterable[MenuEntry]) -> dict[str, Seen]:
    """The code that these are offered on, by finding id."""
    findings = {finding.id: finding for offer in offers for finding in offer.findings}
    return dict(zip(findings, quickly_as_seen(view, findings.values()), strict=True))
