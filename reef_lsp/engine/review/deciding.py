"""The one way in which a review is written, be it an ack, a renewal or an approval."""

import dataclasses
from collections.abc import Collection, Sequence
from datetime import date
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.engine.findings.relocate import Relocator
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.fixing.offers import fixer_notes
from reef_lsp.engine.review import shown
from reef_lsp.engine.review.ack_writer import AckWriter, Terms
from reef_lsp.engine.review.outcome import Decided, Effect
from reef_lsp.engine.review.shown import Seen
from reef_lsp.engine.review.terms import Expiry
from reef_lsp.engine.review.watching import watch_of
from reef_lsp.model.ack import Ack, AckKind, AckState, Scope
from reef_lsp.model.finding import Finding

_WATCHES = 20  # that a decision lists


class Wishes(Struct, frozen=True):
    """What a person said. The rest comes from the earlier ack, or from the rule."""

    reason: str | None = None
    scope: Scope | None = None
    expires: Expiry = None
    sign: bool = False
    replace: bool = False  # even an ack that is someone else's
    seen: Collection[Seen] | None = None  # None: nothing was on show


class ReviewBatch:
    """Collects reviews of `findings`, then writes all of them or none."""

    def __init__(
        self, view: View, findings: Collection[Finding], wishes: Wishes, *, by_agent: bool = False
    ) -> None:
        self.writer = AckWriter(view, findings, wishes.sign, by_agent=by_agent)
        self._view = view
        self._wishes = wishes
        self._by_agent = by_agent
        self._seen = {each.finding_id: each for each in wishes.seen or ()}
        self._drafts: list[tuple[Effect, Finding, Ack]] = []
        self._revoked: dict[str, str] = {}
        self._others: list[tuple[Effect, Ack]] = []

    def holders(self, finding: Finding) -> list[Ack]:
        """The reviews that hold it. Two branches may have made one each."""
        if not finding.ack or finding.ack.kind is not AckKind.REVIEW:
            return []
        return self._holding.get(finding.id) or [finding.ack]

    def is_own(self, ack: Ack) -> bool:
        return ack.by in (self.writer.by, f"an agent, for {self.writer.by}")

    def draft(self, finding: Finding, reason: str, scope: Scope, expires: date | None) -> Ack:
        """The scope and the expiry count only where the person gave none."""
        wishes = self._wishes
        scope = wishes.scope or scope
        if wishes.seen is not None:
            shown.require_as_seen(self._view, finding, scope, self._seen)
        if wishes.expires:
            expires = wishes.expires if isinstance(wishes.expires, date) else None
        return self.writer.draft(finding, Terms(wishes.reason or reason, scope, expires))

    def keep(self, ack: Ack) -> None:
        self._others.append((Effect.KEPT, ack))

    def add(self, effect: Effect, finding: Finding, draft: Ack, earlier: Sequence[Ack]) -> None:
        draft = replace(draft, replaces=earlier[0].id) if earlier else draft
        self._drafts.append((effect, finding, draft))
        if not earlier or not self._is_saved(finding, draft.scope):
            return  # if the edit is discarded, the earlier ack is needed again
        for ack in earlier:
            if ack.by_agent or not self._by_agent:  # an agent removes no person's review
                self._revoked[ack.id] = "renewed" if effect is Effect.RENEWED else "reviewed again"
                if effect is not Effect.RENEWED or ack.reason != draft.reason:
                    self._others.append((Effect.REPLACED, ack))

    def write(self) -> Decided:
        drafts = [draft for _, _, draft in self._drafts]
        acks = self.writer.write(drafts, self._revoked) if drafts else []
        made = list(zip(self._drafts, acks, strict=True))
        watches = {ack.id: watch_of(self._view, f, ack.scope) for (_, f, _), ack in made[:_WATCHES]}
        effects = [*((effect, ack) for (effect, _, _), ack in made), *self._others]
        findings = [finding for _, finding, _ in self._drafts]
        return Decided(effects, watches, fixer_notes(findings, self._view.state.settings))

    def _is_saved(self, finding: Finding, scope: Scope) -> bool:
        """Would an ack of this scope be for the files on disk too?"""
        if not self._view.tree.buffers:
            return True
        flow = None if scope is Scope.STATEMENT else self._view.flow_of(finding)
        saved = View(self._saved, [finding.report.path])
        twin = next((f for f in saved.findings if f.match_id == finding.match_id), None)
        if twin is None:  # as where only the editor's own server reports it
            paths = [finding.report.path, *(place.path for place in (flow.watched if flow else ()))]
            return not any(map(self._view.tree.is_buffer, paths))
        try:
            seen = shown.as_seen(self._view, finding, with_flow=bool(flow))
            shown.require_as_seen(saved, twin, scope, {twin.id: seen})
        except shown.ChangedSinceShown:
            return False
        return True

    @cached_property
    def _saved(self) -> Relocator:
        return Relocator(dataclasses.replace(self._view.state, buffers={}, buffer_results={}))

    @cached_property
    def _holding(self) -> dict[str, list[Ack]]:
        holding: dict[str, list[Ack]] = {}
        for status in self._view.acks:
            for id_ in status.finding_ids if status.state is AckState.HOLDING else ():
                holding.setdefault(id_, []).append(status.ack)
        return holding
