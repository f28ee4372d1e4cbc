"""`reef ack` and `reef unack`."""

import sys
from collections.abc import Sequence

import click

from reef_lsp.cli import frames, options, questions, terminal
from reef_lsp.cli.ack_lines import say_decided
from reef_lsp.cli.session import Session
from reef_lsp.engine import (
    Decided,
    Effect,
    ReviewDiffs,
    Seen,
    View,
    all_as_seen,
    read_expiry,
    refusal,
    watch_of,
)
from reef_lsp.model.ack import Scope
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding

_SHOWN = 20


@click.command()
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@click.option("--reason", "-m", help="Why the finding is acceptable here.")
@options.scope
@options.expires
@options.sources
@options.codes
@options.sign
@options.replace
@click.option("--propose", is_flag=True, help="Only propose it, for a person to approve.")
def ack(
    targets: Sequence[str],
    reason: str | None,
    scope: Scope | None,
    expires: str | None,
    sources: Sequence[str],
    codes: Sequence[str],
    sign: bool,
    replace: bool,
    propose: bool,
) -> None:
    """Record that you reviewed findings, and why they are fine.

    TARGET is a finding's id, the start of one, or PATH:LINE[:CODE]. Without any, --source and
    --code select every open finding that they match. Either all are acked, or none. Where an ack
    has lapsed, this renews it.
    """
    session = Session()
    workspace, named, seen = session.workspace, session.targets(targets), None
    is_asked = reason is None and terminal.is_interactive()
    if is_asked:
        read_expiry(expires)  # a slip there must not cost the reason
        seen = _show(session, *workspace.to_ack(named, sources, codes), scope)
        reason = click.prompt("Reason", err=True)

    def decide(consent: bool) -> Decided:
        return workspace.ack(
            named,
            reason or "",
            scope=scope,
            expires=expires,
            sources=sources,
            codes=codes,
            sign=sign,
            propose=propose,
            replace=replace or consent,
            seen=seen,
        )

    try:
        decided = questions.with_consent(decide)
    except ReefError as error:
        if not is_asked:
            raise
        raise ReefError(error.cause, f"{error.remedy} Your reason was: {reason}".strip()) from error
    say_decided(session, decided, with_watches=not is_asked)
    made = [each for effect, each in decided.effects if effect in (Effect.ACKED, Effect.RENEWED)]
    if Effect.KEPT in decided.by_effect and len(decided) > 1:
        terminal.say("What was acked already was skipped. `--replace` replaces those acks.")
    if propose:
        terminal.say("Nothing is suppressed until a person runs `reef acks approve ID`.")
    if any(each.private for each in made):
        terminal.say("An ack in an ignored file with a secret stays on this machine.")
    if not all(each.private for each in made):
        terminal.say("Commit .reef/acks/ to share the review.")


@click.command()
@click.argument("targets", nargs=-1, required=True, metavar="TARGET...")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before several acks of one place go.")
def unack(targets: Sequence[str], yes: bool) -> None:
    """Take acks back.

    TARGET is as for `reef ack`, or the id of an ack or a proposal.
    """
    session = Session()
    named = session.targets(targets)
    decided = questions.with_consent(
        lambda consent: session.workspace.unack(named, consent=consent or yes), scripts_agree=True
    )
    say_decided(session, decided)


def _show(
    session: Session, view: View, findings: Sequence[Finding], scope: Scope | None
) -> list[Seen]:
    if problem := next(filter(None, map(refusal, findings)), None):
        raise problem
    paint, changes = terminal.Paint(sys.stdout), ReviewDiffs(view)
    for finding in findings[:_SHOWN]:
        change = changes.since_review(finding)
        terminal.write_lines(frames.finding_lines(session, view, finding, paint, change))
        terminal.write_lines(frames.watch_lines(session, watch_of(view, finding, scope)))
    if len(findings) > _SHOWN:
        terminal.say(f"And {len(findings) - _SHOWN:,} more, which `reef findings` shows.")
    return all_as_seen(view, findings)
