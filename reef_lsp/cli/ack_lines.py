"""One line for each ack that a command has touched."""

from collections.abc import Callable, Sequence

from reef_lsp.cli import terminal
from reef_lsp.cli.session import Session
from reef_lsp.engine import AckPlace, Decided, Effect
from reef_lsp.model.ack import Ack, Scope

KEPT_PRIVATE = "kept under REEF_HOME"
_NAMED = 50
_VERBS = {
    Effect.ACKED: "Acked",
    Effect.RENEWED: "Renewed as",
    Effect.APPROVED: "Approved as",
    Effect.PROPOSED: "Proposed",
    Effect.KEPT: "Already acked, so kept",
    Effect.REPLACED: "Replaced",
    Effect.TAKEN_BACK: "Took back",
    Effect.REJECTED: "Rejected",
}


def place_of(place: AckPlace, shown: Callable[[str], str] = str) -> str:
    return shown(place.path) + (f":{place.line}" if place.line else "")


def subject_of(session: Session, ack: Ack, now: AckPlace | None = None) -> str:
    symbol = f", {ack.anchor.symbol}" if ack.anchor.symbol else ""
    terms = [f"scope {ack.scope}"] if ack.scope is not Scope.STATEMENT else []
    terms += [f"until {ack.expires}"] if ack.expires else []
    terms += [KEPT_PRIVATE] if ack.private else []
    place = place_of(now or AckPlace(ack.path), session.shown)
    where = f"{ack.source} {ack.code} in {place}{symbol}"
    return f"{where} ({', '.join(terms)})" if terms else where


def say_each(session: Session, verb: str, acks: Sequence[Ack]) -> None:
    terminal.say(*(f"{verb} {ack.id}: {subject_of(session, ack)}" for ack in acks[:_NAMED]))
    if len(acks) > _NAMED:
        terminal.say(f"{verb} {len(acks):,} in all.")


def say_decided(session: Session, decided: Decided, *, with_watches: bool = True) -> None:
    for effect, acks in decided.by_effect.items():
        for ack in acks[:_NAMED]:
            terminal.say(f"{_VERBS[effect]} {ack.id}: {subject_of(session, ack)}")
            if effect in (Effect.KEPT, Effect.REPLACED, Effect.TAKEN_BACK):
                terminal.say(f"  It was made {review_of(ack)}")
            if with_watches and (watch := decided.watches.get(ack.id)):
                terminal.say(*(f"  {line}" for line in watch.lines(session.shown)))
        if len(acks) > _NAMED:
            terminal.say(f"{_VERBS[effect]} {len(acks):,} in all.")
    for warning in decided.warnings:
        terminal.warn(warning)


def review_of(ack: Ack) -> str:
    where = f" ({KEPT_PRIVATE})" if ack.private else ""
    return f"by {ack.by} on {ack.at[:10]}{where}: {ack.reason}"
