"""`reef review`: a walk by keyboard through what is waiting for a person."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import click

from reef_lsp.cli import frames, options, questions, terminal
from reef_lsp.cli.ack_lines import review_of, say_decided
from reef_lsp.cli.progress import Progress
from reef_lsp.cli.session import Session
from reef_lsp.engine import (
    ChangedSinceShown,
    Decided,
    ReviewDiffs,
    Seen,
    View,
    as_seen,
    kept_expiry,
    read_expiry,
    read_scope,
    refusal,
    watch_of,
)
from reef_lsp.model.ack import Ack, AckState, Scope
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding

_Action = tuple[str, Callable[[], Decided | None]]


@dataclass(frozen=True)
class _Item:
    view: View
    finding: Finding
    proposal: Ack | None = None


@click.command()
@options.paths
@options.sources
@options.codes
def review(paths: Sequence[str], sources: Sequence[str], codes: Sequence[str]) -> None:
    """Walk through proposals, lapsed acks and open findings, one key for each."""
    if not terminal.is_interactive():
        raise ReefError(
            "`reef review` needs a terminal", "In a script, use `reef findings` and `reef ack`."
        )
    session = Session()
    selection = session.paths(paths)
    view = session.workspace.run(selection, sources, Progress()).view(selection)
    for status in view.sources:
        if not (status.is_current or status.is_idle):
            terminal.warn(f"{status.name} is {status.state}: {status.detail}", status.remedy)
    items = [
        item
        for item in _waiting(view)
        if (not sources or item.finding.source in sources)
        and (not codes or item.finding.report.code in codes)
    ]
    decided = _Walk(session, items).run()
    terminal.say(f"{decided:,} decided, {len(items) - decided:,} left.")


def _waiting(view: View) -> list[_Item]:
    proposals = {
        finding_id: status.ack
        for status in view.acks
        if status.state is AckState.PROPOSED
        for finding_id in status.finding_ids
    }
    items = [_Item(view, f, proposals.get(f.id)) for f in view.findings if f.is_unresolved]
    return sorted(items, key=lambda item: (not item.proposal, not item.finding.lapse))


class _Walk:
    def __init__(self, session: Session, items: Sequence[_Item]) -> None:
        self._session = session
        self._workspace = session.workspace
        self._items = items
        self._reasons: dict[str, str] = {}  # that were typed, by finding id
        self._paint = terminal.Paint(sys.stdout)

    def run(self) -> int:
        """Returns how many were decided."""
        waiting, at = list(self._items), 0
        while at < len(waiting):
            item = waiting[at]
            self._show(item, f"{len(self._items) - len(waiting) + at + 1}/{len(self._items)}")
            actions = self._actions(item)
            key = self._key({**{k: name for k, (name, _) in actions.items()}, **_MOVES})
            if key == "q":
                break
            if key not in actions:
                at = max(at - 1, 0) if key == "b" else at + 1
                continue
            try:
                if decided := actions[key][1]():
                    say_decided(self._session, decided, with_watches=key == "o")
                    del waiting[at]
            except ReefError as error:
                terminal.error(error.cause, error.remedy)
                if reason := self._reasons.get(item.finding.id):
                    terminal.say(f"Your reason is kept: {reason}")
                if isinstance(error, ChangedSinceShown):
                    waiting[at] = self._checked_again(item)
        return len(self._items) - len(waiting)

    def _actions(self, item: _Item) -> dict[str, _Action]:
        finding, proposal, workspace = item.finding, item.proposal, self._workspace
        actions: dict[str, _Action] = {}
        if refusal(finding):
            return actions
        seen = [as_seen(item.view, finding)]
        if proposal:
            actions["y"] = "approve", lambda: workspace.approve([proposal.id], seen=seen)
            actions["x"] = "reject", lambda: workspace.unack([proposal.id])
        elif lapse := finding.lapse:
            actions["r"] = "renew", lambda: workspace.renew([finding.id], seen=seen)
            actions["x"] = "drop the ack", lambda: self._take_back(lapse.ack)
        actions["a"] = "ack", lambda: self._ack(item, seen, with_options=False)
        actions["o"] = "ack with options", lambda: self._ack(item, seen, with_options=True)
        return actions

    def _take_back(self, ack: Ack) -> Decided:
        return questions.with_consent(lambda yes: self._workspace.unack([ack.id], consent=yes))

    def _ack(self, item: _Item, seen: Sequence[Seen], *, with_options: bool) -> Decided | None:
        finding = item.finding
        kept = self._reasons.get(finding.id, "")
        question = "Reason" if kept else "Reason (empty to cancel)"
        reason = click.prompt(question, default=kept, show_default=bool(kept))
        if not reason.strip():
            return None
        self._reasons[finding.id] = reason
        scope = expires = None
        if with_options:
            choices = click.Choice(["default", *map(str, Scope)])
            scope = read_scope(
                click.prompt("Scope", "default", type=choices).removeprefix("default")
            )
            usual = str(kept_expiry(finding) or "never")
            expires = click.prompt("Expires (a date, 90d or never)", usual, value_proc=_expiry)
        return questions.with_consent(
            lambda yes: self._workspace.ack(
                [finding.id], reason, scope=scope, expires=expires, replace=yes, seen=seen
            )
        )

    def _checked_again(self, item: _Item) -> _Item:
        """With its code as it is now, if it is still reported."""
        path = item.finding.report.path
        view = self._workspace.run([path], [item.finding.source], Progress()).view([path])
        return next((each for each in _waiting(view) if each.finding.id == item.finding.id), item)

    def _show(self, item: _Item, count: str) -> None:
        view, finding, proposal = item.view, item.finding, item.proposal
        change = ReviewDiffs(view).since_review(finding)
        lines = frames.finding_lines(self._session, view, finding, self._paint, change)
        terminal.write_lines(["", self._paint(f"[{count}]"), *lines])
        if proposal:
            terminal.say(f"  Proposed {review_of(proposal)}")
        if not refusal(finding):
            watch = watch_of(view, finding, proposal.scope if proposal else None)
            terminal.write_lines(frames.watch_lines(self._session, watch))

    def _key(self, keys: dict[str, str]) -> str:
        terminal.write_lines(
            ["  ".join(f"{self._paint(k, 'cyan', bold=True)} {name}" for k, name in keys.items())]
        )
        while True:
            key = click.getchar()
            key = _ALIASES.get(key, key.lower())
            if key in keys:
                return key


def _expiry(text: str) -> str:
    """A slip is asked about again, and costs nothing that was typed before it."""
    try:
        read_expiry(text)
    except ReefError as error:
        raise click.BadParameter(error.in_one_line) from error
    return text


_MOVES = {"n": "next", "b": "back", "q": "quit"}
_ALIASES = {"": "q", "s": "n", " ": "n", "\r": "n", "\x1b[B": "n", "\x1b[A": "b"}
