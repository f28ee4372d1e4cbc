"""`reef review`: a walk by keyboard through what is waiting for a person."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import click

from reef_lsp.cli import frames, options, terminal
from reef_lsp.cli.ack_lines import say_each
from reef_lsp.cli.progress import Progress
from reef_lsp.cli.session import Session
from reef_lsp.engine import ReviewDiffs, View, refusal
from reef_lsp.model.ack import Ack, AckState, Scope
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding


@dataclass(frozen=True)
class _Item:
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
    decided = _Walk(session, view, items).run()
    terminal.say(f"{decided:,} decided, {len(items) - decided:,} left.")


def _waiting(view: View) -> list[_Item]:
    proposals = {
        finding_id: status.ack
        for status in view.acks
        if status.state is AckState.PROPOSED
        for finding_id in status.finding_ids
    }
    items = [_Item(f, proposals.get(f.id)) for f in view.findings if f.is_unresolved]
    return sorted(items, key=lambda item: (not item.proposal, not item.finding.lapse))


class _Walk:
    def __init__(self, session: Session, view: View, items: Sequence[_Item]) -> None:
        self._session = session
        self._workspace = session.workspace
        self._view = view
        self._items = items
        self._changes = ReviewDiffs(view)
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
            elif self._attempt(item, actions[key][1]):
                del waiting[at]
        return len(self._items) - len(waiting)

    def _actions(self, item: _Item) -> dict[str, tuple[str, Callable[[], bool]]]:
        finding, proposal, workspace = item.finding, item.proposal, self._workspace
        actions: dict[str, tuple[str, Callable[[], bool]]] = {}
        if refusal(finding):
            return actions
        if proposal:
            actions["y"] = (
                "approve",
                lambda: self._told("Approved as", workspace.approve([proposal.id])),
            )
            actions["x"] = "reject", lambda: self._told("Rejected", workspace.unack([proposal.id]))
        elif lapse := finding.lapse:
            actions["r"] = "renew", lambda: self._told("Renewed as", workspace.renew([finding.id]))
            actions["x"] = (
                "drop the ack",
                lambda: self._told("Took back", workspace.unack([lapse.ack.id])),
            )
        actions["a"] = "ack", lambda: self._ack(finding, with_options=False)
        actions["o"] = "ack with options", lambda: self._ack(finding, with_options=True)
        return actions

    def _ack(self, finding: Finding, *, with_options: bool) -> bool:
        reason = click.prompt("Reason (empty to cancel)", default="", show_default=False)
        if not reason.strip():
            return False
        scope = expires = None
        if with_options:
            chosen = click.prompt(
                "Scope", "default", type=click.Choice(["default", *map(str, Scope)])
            )
            scope = None if chosen == "default" else Scope(chosen)
            expires = click.prompt("Expires (a date, or 90d)", "never")
        self._require_as_shown(finding)
        expires = None if expires == "never" else expires
        return self._told(
            "Acked", self._workspace.ack([finding.id], reason, scope=scope, expires=expires)
        )

    def _attempt(self, item: _Item, action: Callable[[], bool]) -> bool:
        try:
            self._require_as_shown(item.finding)
            return action()
        except ReefError as error:
            terminal.error(error.cause, error.remedy)
            return False

    def _require_as_shown(self, shown: Finding) -> None:
        """An editor may have re-checked other code under the same id while this was on screen."""
        now = {
            f.id: f.anchor for f in self._workspace.snapshot().view([shown.report.path]).findings
        }
        anchor = now.get(shown.id)
        if not anchor or (anchor.content, anchor.context) != (
            shown.anchor.content,
            shown.anchor.context,
        ):
            raise ReefError("the code has changed since it was shown", "Start `reef review` again.")

    def _show(self, item: _Item, count: str) -> None:
        change = self._changes.since_review(item.finding)
        lines = frames.finding_lines(self._session, self._view, item.finding, self._paint, change)
        terminal.write_lines(["", self._paint(f"[{count}]"), *lines])
        if item.proposal:
            terminal.say(f"  Proposed {frames.review_of(item.proposal)}")

    def _key(self, keys: dict[str, str]) -> str:
        terminal.write_lines(
            ["  ".join(f"{self._paint(k, 'cyan', bold=True)} {name}" for k, name in keys.items())]
        )
        while True:
            key = click.getchar()
            key = _ALIASES.get(key, key.lower())
            if key in keys:
                return key

    def _told(self, verb: str, acks: Sequence[Ack]) -> bool:
        say_each(self._session, verb, acks)
        return True


_MOVES = {"n": "next", "b": "back", "q": "quit"}
_ALIASES = {"": "q", "s": "n", " ": "n", "\r": "n", "\x1b[B": "n", "\x1b[A": "b"}
