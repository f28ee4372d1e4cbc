"""Tools that make and list acks."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from reef_lsp.engine import (
    Effect,
    Json,
    Snapshot,
    Workspace,
    ack_status_json,
    acks_json,
    watch_json,
)
from reef_lsp.model.ack import AckState, AckStatus, Scope
from reef_lsp.tools.tool import (
    Arguments,
    FindingsReading,
    SnapshotTool,
    Tool,
)
from reef_lsp.tools.whole_view import whole_view


class _Terms(Arguments, frozen=True, kw_only=True):
    reason: str
    scope: Scope | None = None
    expires: str | None = None
    propose: bool = False
    replace: bool = False


class FindingAck(_Terms, frozen=True, kw_only=True):
    fingerprint: str


class FindingAckBatch(_Terms, frozen=True, kw_only=True):
    fingerprints: Annotated[list[str], Meta(min_length=1)]


def _ack(workspace: Workspace, targets: Sequence[str], terms: _Terms) -> Json:
    acks = workspace.ack(
        targets,
        terms.reason,
        scope=terms.scope,
        expires=terms.expires,
        propose=terms.propose,
        replace=terms.replace,
    )
    known = {status.ack.id: status for status in workspace.snapshot().view().acks}
    statuses = [known.get(ack.id) or AckStatus(ack, AckState.UNCHECKED) for ack in acks]
    effects = {ack.id: effect for effect, ack in acks.effects}
    rows = [ack_status_json(status) | {"effect": effects[status.ack.id]} for status in statuses]
    for row in rows:
        if watch := acks.watches.get(row["ackId"]):
            row["watches"] = watch_json(watch)
    result: Json = {
        "acks": rows,
        "total": len(statuses),
        "nextCursor": None,
        **({"warnings": acks.warnings} if acks.warnings else {}),
    }
    if any(status.state is AckState.PROPOSED for status in statuses):
        result["notice"] = "A proposal suppresses nothing until a person approves it."
    elif Effect.KEPT in acks.by_effect:
        result["notice"] = "What was acked already keeps its ack, with that ack's own reason."
    return result


def _report(snapshot: Snapshot, asked: FindingsReading) -> Json:
    return asked.page("acks", acks_json(whole_view(snapshot)), dict)


FINDING_ACK = Tool(
    "finding_ack",
    "Ack one finding, by findingId or matchBasedId, with the reason why it is acceptable. "
    "An agent's ack is a proposal for a person to approve, unless the settings allow more.",
    FindingAck,
    lambda workspace, asked: _ack(workspace, [asked.fingerprint], asked),
)
FINDING_ACK_BATCH = Tool(
    "finding_ack_batch",
    "Like finding_ack, for several findings with one reason: all of them, or none. "
    "Those that are acked already are skipped, unless `replace` is true.",
    FindingAckBatch,
    lambda workspace, asked: _ack(workspace, asked.fingerprints, asked),
)
FINDING_ACKS_REPORT = SnapshotTool(
    "finding_acks_report", "Every ack and proposal, with its state.", FindingsReading, _report
)
