"""Check the workspace's chain and its ack files."""

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp import evidence
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.model.ack import AckKind, InvalidAck
from reef_lsp.store.chain import Anchoring


class Verification(Struct, frozen=True):
    chain: evidence.Verdict
    anchoring: Anchoring
    damage: str | None  # for which the store was moved aside as it was opened
    acks: int
    baselined: int
    invalid: list[InvalidAck]

    @property
    def problem(self) -> str | None:
        """Why the history cannot be believed."""
        return self.damage or self.chain.problem or self.anchoring.problem

    @property
    def ok(self) -> bool:
        return not (self.problem or self.invalid)


def verify(state: WorkspaceState) -> Verification:
    store, ack_set = state.store, state.ack_set
    baselined = sum(ack.kind is AckKind.BASELINE for ack in ack_set.acks)
    with store.reading():
        chain = evidence.verify_chain(store.chain.entries())
        runs = [run.number for run in store.results.last_runs().values() if run]
    if chain.consistent and max(runs, default=0) > chain.length:
        chain = replace(chain, problem="it ends before the record of the last stored run")
    anchoring, damage = store.chain.anchoring(), next(iter(store.notices), None)
    acks = len(ack_set.acks) - baselined
    return Verification(chain, anchoring, damage, acks, baselined, ack_set.invalid)
