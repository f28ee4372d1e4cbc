"""Put the engine's questions to the person at the terminal."""

from collections.abc import Callable

import click

from reef_lsp.cli import terminal
from reef_lsp.engine import Decided, NeedsConsent
from reef_lsp.model.errors import ReefError


def with_consent(decide: Callable[[bool], Decided], *, scripts_agree: bool = False) -> Decided:
    """`decide` is told whether it has consent. With `scripts_agree`, a script is only warned."""
    try:
        return decide(False)
    except NeedsConsent as question:
        if terminal.is_interactive():
            terminal.aside(question.cause)
            if not click.confirm(f"{question.action}?", err=True):
                raise ReefError("nothing was changed") from question
        elif scripts_agree:
            terminal.warn(question.cause)
        else:
            raise
    return decide(True)
