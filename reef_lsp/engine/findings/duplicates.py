"""Results that are equal in rule, place and message are one finding.

They are stored and ranked one by one, as twins, since acks that were made for them name a rank.
"""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from reef_lsp.model.ack import Ack, AckKind
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Severity


class Duplicates:
    def __init__(self, findings: Sequence[Finding]) -> None:
        groups = defaultdict(list)
        for f in findings:
            report = f.report
            groups[f.source_key, report.code, report.path, report.span, report.message].append(f)
        alike = (group for group in groups.values() if len(group) > 1)  # only these need anchors
        twins = (
            [f for f in group if f.anchor.rank[1] > 1 and not f.code_changed] for group in alike
        )
        self._groups = [group for group in twins if len(group) > 1]
        self._shown_as: dict[str, str] = {}
        # Those with no twin but their own duplicates.
        self._lone = {
            (f.source, f.report.code, f.report.path, f.anchor.symbol, f.anchor.content): len(group)
            for group in self._groups
            if (f := group[0]).anchor.rank[1] == len(group)
        }

    def are_only_twins_of(self, ack: Ack) -> bool:
        return self._count_for(ack) is not None

    def ranked(self, acks: Sequence[Ack]) -> Sequence[Ack]:
        """An ack that knew no twin holds however often its result is repeated."""
        if not self._lone:
            return acks
        return [
            replace(ack, anchor=replace(ack.anchor, rank=(0, count)))
            if (count := self._count_for(ack)) and not ack.look_alikes.twins
            else ack
            for ack in acks
        ]

    def merged(self, judged: Sequence[Finding]) -> Sequence[Finding]:
        """One of each group. A review of any of them is a review of all."""
        if not self._groups:
            return judged
        by_id = {finding.id: finding for finding in judged}
        for group in self._groups:
            members = [by_id.pop(finding.id) for finding in group]
            kept = min(members, key=_precedence)
            severity = min((f.report.severity for f in members), key=list(Severity).index)
            by_id[kept.id] = replace(kept, report=replace(kept.report, severity=severity))
            self._shown_as |= {finding.id: kept.id for finding in members}
        return list(by_id.values())

    def shown(self, finding_ids: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._shown_as.get(id_, id_) for id_ in finding_ids))

    def _count_for(self, ack: Ack) -> int | None:
        anchor = ack.anchor
        return self._lone.get((ack.source, ack.code, ack.path, anchor.symbol, anchor.content))


def _precedence(finding: Finding) -> tuple[int, bool, tuple[int, int]]:
    kinds = AckKind.REVIEW, AckKind.BASELINE, None, AckKind.INLINE
    return kinds.index(finding.ack and finding.ack.kind), not finding.lapse, finding.anchor.rank
