"""Tools that make and list acks."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from reef_lsp.engine import (
    Json,
    Snapshot,
    Workspace,
    ack_status_json,
    acks_json,
)
from reef_lsp.model.ack import AckState, AckStatus, Scope
from reef_lsp.tools.tool import (
    Arguments,
    FindingsReading,
    SnapshotTool,
    Tool,
)


class _Terms(Arguments, frozen=True, kw_only=True):
    reason: str
    scope: Scope | None = None
    expires: str | None = None
    propose: bool = False


class FindingAck(_Terms, frozen=True, kw_only=True):
    fingerprint: str


class FindingAckBatch(_Terms, frozen=True, kw_only=True):
    fingerprints: Annotated[list[str], Meta(min_length=1)]


def _ack(workspace: Workspace, targets: Sequence[str], terms: _Terms) -> Json:
    acks = workspace.ack(
        targets, terms.reason, scope=terms.scope, expires=terms.expires, propose=terms.propose
    )
    known = {status.ack.id: status for status in workspace.snapshot().view().acks}
    statuses = [known.get(ack.id) or AckStatus(ack, AckState.UNCHECKED) for ack in acks]
    result: Json = {
        "acks": list(map(ack_status_json, statuses)),
        "total": len(statuses),
        "nextCursor": None,
    }
    if any(status.state is AckState.PROPOSED for status in statuses):
        result["notice"] = "A proposal suppresses nothing until a person approves it."
    return result


def _report(snapshot: Snapshot, asked: FindingsReading) -> Json:
    return asked.page("acks", acks_json(snapshot.view()), dict)


FINDING_ACK = Tool(
    "finding_ack",
    "Ack one finding, by findingId or matchBasedId, with the reason why it is acceptable. "
    "An agent's ack is a proposal for a person to approve, unless the settings allow more.",
    FindingAck,
    lambda workspace, asked: _ack(workspace, [asked.fingerprint], asked),
)
FINDING_ACK_BATCH = Tool(
    "finding_ack_batch",
    "Like finding_ack, for several findings with one reason: all of them, or none.",
    FindingAckBatch,
    lambda workspace, asked: _ack(workspace, asked.fingerprints, asked),
)
FINDING_ACKS_REPORT = SnapshotTool(
    "finding_acks_report", "Every ack and proposal, with its state.", FindingsReading, _report
)
