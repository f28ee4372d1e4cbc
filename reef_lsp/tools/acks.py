"""Tools that make and list acks."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from reef_lsp.engine import wire
from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.ack import AckState, AckStatus, Scope
from reef_lsp.tools.tool import Arguments, Reading, Tool


class _Terms(Arguments, frozen=True, kw_only=True):
    reason: str
    scope: Scope | None = None
    expires: str | None = None
    propose: bool = False


class FindingAck(_Terms, frozen=True, kw_only=True):
    fingerprint: str


class FindingAckBatch(_Terms, frozen=True, kw_only=True):
    fingerprints: Annotated[list[str], Meta(min_length=1)]


def _ack(workspace: Workspace, targets: Sequence[str], terms: _Terms) -> wire.Json:
    acks = workspace.ack(
        targets, terms.reason, scope=terms.scope, expires=terms.expires, propose=terms.propose
    )
    state = AckState.PROPOSED if terms.propose else AckState.HOLDING
    return {"acks": [wire.ack_status_json(AckStatus(ack, state)) for ack in acks]}


def _report(workspace: Workspace, asked: Reading) -> wire.Json:
    return asked.page("acks", wire.acks_json(asked.view(workspace)), dict)


FINDING_ACK = Tool(
    "finding_ack",
    "Ack one finding with a reason, or propose an ack for a person to approve.",
    FindingAck,
    lambda workspace, asked: _ack(workspace, [asked.fingerprint], asked),
    read_only=False,
)
FINDING_ACK_BATCH = Tool(
    "finding_ack_batch",
    "Ack several findings with one reason: all of them, or none.",
    FindingAckBatch,
    lambda workspace, asked: _ack(workspace, asked.fingerprints, asked),
    read_only=False,
)
FINDING_ACKS_REPORT = Tool(
    "finding_acks_report", "Every ack and proposal, with its state.", Reading, _report
)
