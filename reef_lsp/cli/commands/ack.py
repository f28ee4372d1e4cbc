"""`reef ack` and `reef unack`."""

from collections.abc import Sequence

import click

from reef_lsp.cli import options, terminal
from reef_lsp.cli.ack_lines import say_each
from reef_lsp.cli.session import Session
from reef_lsp.model.ack import Scope


@click.command()
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@click.option("--reason", "-m", help="Why the finding is acceptable here.")
@options.scope
@options.expires
@options.sources
@options.codes
@options.sign
@click.option("--propose", is_flag=True, help="Only propose it, for a person to approve.")
def ack(
    targets: Sequence[str],
    reason: str | None,
    scope: Scope | None,
    expires: str | None,
    sources: Sequence[str],
    codes: Sequence[str],
    sign: bool,
    propose: bool,
) -> None:
    """Record that you reviewed findings, and why they are fine.

    TARGET is a finding's id, the start of one, or PATH:LINE[:CODE]. Without any, --source and
    --code select every open finding that they match. Either all are acked, or none.
    """
    session = Session()
    if reason is None and terminal.is_interactive():
        reason = click.prompt("Reason", err=True)
    acks = session.workspace.ack(
        session.targets(targets),
        reason or "",
        scope=scope,
        expires=expires,
        sources=sources,
        codes=codes,
        sign=sign,
        propose=propose,
    )
    say_each(session, "Proposed" if propose else "Acked", acks)
    if propose:
        terminal.say("Nothing is suppressed until a person runs `reef acks approve ID`.")
        return
    if any(each.private for each in acks):
        terminal.say("An ack in an ignored file with a secret stays on this machine.")
    if not all(each.private for each in acks):
        terminal.say("Commit .reef/acks/ to share the review.")


@click.command()
@click.argument("targets", nargs=-1, required=True, metavar="TARGET...")
def unack(targets: Sequence[str]) -> None:
    """Take acks back.

    TARGET is as for `reef ack`, or the id of an ack or a proposal.
    """
    session = Session()
    say_each(session, "Took back", session.workspace.unack(session.targets(targets)))
