"""What a branch did to the acks and the baseline, in words that every format shares."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from reef_lsp.cli.ack_lines import place_of
from reef_lsp.cli.terminal import Paint, plain
from reef_lsp.engine import BranchDecision, Deed
from reef_lsp.model.ack import Ack, AckKind, AckState


def expiry_of(ack: Ack) -> str:
    return f"until {ack.expires}" if ack.expires else "no expiry"


def terms_of(ack: Ack) -> str:
    who = f"by {ack.by} on {ack.at[:10]}" if ack.by else ""
    if ack.kind is AckKind.BASELINE:
        return f"{who}: {ack.reason}".removeprefix(": ")
    return f"{who} (scope {ack.scope}, {expiry_of(ack)}): {ack.reason}"


def notes_on(decision: BranchDecision) -> Iterator[str]:
    if decision.earlier and decision.deed is Deed.RENEWED:
        yield f"It takes the place of the ack {terms_of(decision.earlier)}"
    if decision.ack.proposed_by:
        yield f"Proposed by {decision.ack.proposed_by}."
    if decision.state not in (None, AckState.HOLDING, AckState.UNCHECKED):
        yield f"It holds nothing: it is {decision.state}."


def sentence_of(decision: BranchDecision) -> str:
    """Who a removed ack names is its author. Only git knows who removed it."""
    lead = "Took back the ack" if decision.deed is Deed.TOOK_BACK else decision.deed.capitalize()
    return f"{lead} {terms_of(decision.ack)}"


def tally_of(decisions: Sequence[BranchDecision], ref: str) -> str:
    counts = Counter(decision.deed for decision in decisions)
    parts = ", ".join(f"{deed} {counts[deed]:,}" for deed in Deed if counts[deed])
    return f"Since {ref}: {parts or 'no ack or baseline entry was added or taken back'}."


def decision_lines(
    decisions: Sequence[BranchDecision], ref: str, shown: Callable[[str], str], paint: Paint
) -> Iterator[str]:
    for decision in decisions:
        ack, place = decision.ack, decision.place
        deed = paint(f"{decision.deed:9}", "cyan", bold=True)
        yield f"{deed} {plain(f'{place_of(place, shown)}: {ack.source} {ack.code}  {ack.id}')}"
        if place.snippet:
            yield f"  {paint(f'{place.line or 1} |')} {plain(place.snippet)}"
        yield from (f"  {plain(line)}" for line in (sentence_of(decision), *notes_on(decision)))
    yield paint(plain(tally_of(decisions, ref)), bold=True)
