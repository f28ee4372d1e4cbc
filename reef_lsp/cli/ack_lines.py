"""One line for each ack that a command has touched."""

from collections.abc import Sequence

from reef_lsp.cli import terminal
from reef_lsp.cli.session import Session
from reef_lsp.model.ack import Ack, Scope

KEPT_PRIVATE = "kept under REEF_HOME"
_NAMED = 50


def subject_of(session: Session, ack: Ack) -> str:
    symbol = f", {ack.anchor.symbol}" if ack.anchor.symbol else ""
    terms = [f"scope {ack.scope}"] if ack.scope is not Scope.STATEMENT else []
    terms += [f"until {ack.expires}"] if ack.expires else []
    terms += [KEPT_PRIVATE] if ack.private else []
    where = f"{ack.source} {ack.code} in {session.shown(ack.path)}{symbol}"
    return f"{where} ({', '.join(terms)})" if terms else where


def say_each(session: Session, verb: str, acks: Sequence[Ack]) -> None:
    terminal.say(*(f"{verb} {ack.id}: {subject_of(session, ack)}" for ack in acks[:_NAMED]))
    if len(acks) > _NAMED:
        terminal.say(f"{verb} {len(acks):,} in all.")
