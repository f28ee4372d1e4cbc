"""Combine the accepted patches, and judge them again as one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.agents.acceptance.criteria import Acceptance, Criterion
from reef_lsp.agents.contract import with_tests
from reef_lsp.agents.fleet.combining import Combination, Conflict
from reef_lsp.agents.fleet.planning import joined
from reef_lsp.agents.fleet.scheduler import Ended, Ending, Scheduler
from reef_lsp.agents.patch import Change
from reef_lsp.model.errors import counted
from reef_lsp.system.process import Cancelled


class FleetVerdict(StrEnum):
    ACCEPTED = "accepted"  # every subtask, and their combined patch
    PARTIAL = "partial"  # the combined patch of only some
    REJECTED = "rejected"
    UNVERIFIED = "unverified"
    UNNEEDED = "unneeded"  # there was nothing to do
    CANCELLED = "cancelled"


class MergeCheck(Struct, frozen=True):
    verdict: FleetVerdict
    reason: str
    changes: Sequence[Change] = ()
    criteria: Sequence[Criterion] = ()


def check_merged(scheduler: Scheduler) -> MergeCheck:
    subtasks = scheduler.orders.subtasks
    if not subtasks:
        return MergeCheck(FleetVerdict.UNNEEDED, "no finding is open, so nothing was done")
    changes = _combined(scheduler)
    good = [subtask for subtask in subtasks if scheduler.ended[subtask.id].is_good]
    counts = Counter(scheduler.ended[subtask.id].verdict for subtask in subtasks)
    tally = f"of {counted(len(subtasks), 'subtask')}, "
    tally += ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
    if not good:
        return MergeCheck(FleetVerdict.REJECTED, tally)

    def note(kind: str, summary: str, content: Mapping[str, object] | None = None) -> None:
        if scheduler.cancellation.cancelled:
            raise Cancelled
        scheduler.ledger.note(kind, summary, content)

    paths = [change.path for change in changes]
    summary = f"{counted(len(paths), 'file')} from {counted(len(good), 'subtask')}"
    note("combined", summary, {"subtasks": [subtask.id for subtask in good], "paths": paths})
    contract = scheduler.orders.contract
    for subtask in good:
        contract = joined(contract, replace(subtask.contract, allowed_paths=()))
    targets = list({t.id: t for subtask in good for t in scheduler.targets[subtask.id]}.values())
    if not all(scheduler.targets[subtask.id] for subtask in good):
        contract = with_tests(contract, scheduler.judge.original.settings)
    merged = scheduler.judge.judge(
        changes, targets, contract, sandbox=scheduler.orders.sandbox, note=note
    )
    content = {"verdict": merged.verdict, "reason": merged.reason}
    note("acceptance", f"the combined patch: {merged.verdict}: {merged.reason}", content)
    if merged.verdict is not Acceptance.ACCEPTED:
        reason = f"{tally}; but for their combined patch, {merged.reason}"
        return MergeCheck(FleetVerdict(merged.verdict), reason, changes, merged.criteria)
    verdict = FleetVerdict.ACCEPTED if len(good) == len(subtasks) else FleetVerdict.PARTIAL
    return MergeCheck(verdict, tally, changes, merged.criteria)


def _combined(scheduler: Scheduler) -> list[Change]:
    """In the plan's order, so the result does not depend on which worker was quicker."""
    combination = Combination(scheduler.judge.original)
    for subtask in scheduler.orders.subtasks:
        ended = scheduler.ended[subtask.id]
        if not ended.is_good:
            continue
        try:
            if lost := [other for other in ended.builds_on if not scheduler.ended[other].is_good]:
                raise Conflict(f"it builds on {lost[0]}, which was left out")
            combination.add(subtask.id, ended.changes)
        except Conflict as conflict:
            scheduler.ended[subtask.id] = Ended(Ending.CONFLICT, str(conflict))
            content = {"subtask": subtask.id, "verdict": Ending.CONFLICT, "reason": str(conflict)}
            scheduler.ledger.note("conflict", f"{subtask.id} is left out: {conflict}", content)
    return combination.changes
