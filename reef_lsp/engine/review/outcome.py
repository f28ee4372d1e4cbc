"""What a decision did, or what it has to ask first. Surfaces only put these on the screen."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum

from reef_lsp.engine.review.watching import Watch
from reef_lsp.model.ack import Ack
from reef_lsp.model.errors import ReefError


class Effect(StrEnum):
    ACKED = "acked"
    RENEWED = "renewed"
    APPROVED = "approved"
    PROPOSED = "proposed"
    KEPT = "kept"  # it was there already, and nothing was written
    REPLACED = "replaced"
    TAKEN_BACK = "taken back"
    REJECTED = "rejected"


class Decided(list[Ack]):
    """The acks that a decision is about. `effects` also has those that gave way to them."""

    def __init__(
        self,
        effects: Iterable[tuple[Effect, Ack]],
        watches: Mapping[str, Watch] | None = None,
        warnings: Iterable[str] = (),
    ) -> None:
        self.warnings = list(warnings)
        self.watches = watches or {}  # by ack id, for the first few that were made
        self.effects = list({ack.id: (effect, ack) for effect, ack in effects}.values())
        super().__init__(ack for effect, ack in self.effects if effect is not Effect.REPLACED)

    @property
    def by_effect(self) -> Mapping[Effect, Sequence[Ack]]:
        groups = {each: [ack for e, ack in self.effects if e is each] for each in Effect}
        return {effect: acks for effect, acks in groups.items() if acks}


class NeedsConsent(ReefError):
    """A review would go that the person may not have seen. Ask, then decide again with consent."""

    def __init__(self, cause: str, remedy: str, action: str) -> None:
        super().__init__(cause, remedy)
        self.action = action  # what a yes does, as on a button


def would_replace(name: str, acks: Sequence[Ack]) -> NeedsConsent:
    return NeedsConsent(
        f"{name} is already acked {_reviews(acks)}",
        "That ack was kept. To replace it, give `--replace` (`replace` in an editor or a tool).",
        "Replace it",
    )


def would_take_back(name: str, acks: Sequence[Ack]) -> NeedsConsent:
    all_ = "both" if len(acks) == 2 else f"all {len(acks)}"
    return NeedsConsent(
        f"{name} has {len(acks)} acks, and {all_} go: {_reviews(acks)}",
        "Nothing was taken back. Agree to the question, or run `reef unack`.",
        f"Take back {all_}",
    )


def _reviews(acks: Sequence[Ack]) -> str:
    return "; ".join(
        f"by {ack.by} on {ack.at[:10]}{f', until {ack.expires}' if ack.expires else ''}: "
        f"“{ack.reason}”"
        for ack in acks
    )
