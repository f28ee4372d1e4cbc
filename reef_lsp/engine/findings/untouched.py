"""Acks whose file and findings are just as when they were made. Those need no matching.

Matching would place each on its own finding, but only after a parse of the file. In a project with
a baseline, that is most files, and on a fresh clone no anchor is stored.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from reef_lsp.engine.findings.candidates import can_be_acked
from reef_lsp.engine.findings.relocate import Relocator
from reef_lsp.model.ack import Ack, Scope
from reef_lsp.model.finding import Finding


def untouched_acks(relocator: Relocator) -> list[tuple[Ack, str]]:
    """Each with the id of the finding that it holds."""
    state, untouched = relocator.state, []
    for path, acks in state.ack_set.by_path.items():
        by_rule, findings = defaultdict(list), defaultdict(list)
        for ack in acks:
            by_rule[ack.source, ack.code].append(ack)
        for finding in relocator.findings_in(path):
            findings[finding.source, finding.report.code].append(finding)
        for rule, own in by_rule.items():
            untouched += _all_or_none(own, findings[rule], state.today)
    return untouched


def _all_or_none(
    acks: Sequence[Ack], findings: Sequence[Finding], today: date
) -> list[tuple[Ack, str]]:
    """Those of one rule in one file, as twins in the baseline are counted together."""
    # A run and a log that report the same thing share one ack, and only matching knows that.
    if len({finding.source_key for finding in findings}) != 1:
        return []
    if not all(_rests_on_its_file(ack, today) for ack in acks):
        return []
    ids = {f.fingerprint.stamp: f.id for f in findings if can_be_acked(f)}
    is_untouched = all(ack.stamp in ids for ack in acks)
    return [(ack, ids[ack.stamp]) for ack in acks] if is_untouched else []


def _rests_on_its_file(ack: Ack, today: date) -> bool:
    has_expired = ack.expires is not None and ack.expires < today
    return bool(ack.stamp) and ack.scope is Scope.STATEMENT and not (has_expired or ack.adopted)
