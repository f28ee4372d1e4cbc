"""The page's list of acks, and the decisions that a person takes there."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Annotated

from msgspec import Meta, Struct
from starlette.requests import Request
from starlette.responses import Response

from reef_lsp.engine import (
    Json,
    Workspace,
    ack_json,
    ack_status_json,
    invalid_ack_json,
)
from reef_lsp.model import clock
from reef_lsp.model.ack import Ack, AckState, AckStatus, Scope
from reef_lsp.model.finding import Finding
from reef_lsp.web.daemon import daemon_of
from reef_lsp.web.replies import Refusal, body_of, parsed, query_of
from reef_lsp.web.routes.findings import seen_mark
from reef_lsp.web.view_cache import CachedView

_EXPIRING = "expiring"
_SOON = timedelta(days=14)
# Those that wait for a person come first.
_ORDER = ("proposed", "lapsed", "expired", _EXPIRING, "invalid", "unused", "unchecked", "holding")
WAITING = _ORDER[:5]


class _Filter(Struct, frozen=True, forbid_unknown_fields=True):
    state: str = ""
    q: str = ""
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=1, le=500)] = 50


class _Shown(Struct, frozen=True, forbid_unknown_fields=True, rename="camel"):
    finding_id: str
    seen: str


class _Decision(Struct, frozen=True, forbid_unknown_fields=True, rename="camel"):
    findings: tuple[_Shown, ...] = ()
    ack_id: str = ""
    reason: str = ""
    scope: Scope | None = None
    expires: str | None = None


async def listing(request: Request) -> Response:
    daemon, asked = daemon_of(request), query_of(request, _Filter)

    def work() -> Json:
        with daemon.view_cache.current() as cached:
            return _page(cached, asked)

    return await daemon.answer(daemon.views, work)


async def decide(request: Request) -> Response:
    daemon, name = daemon_of(request), request.path_params["action"]
    if name not in _ACTIONS:
        raise Refusal(404, f"there is no action `{name}`", f"Known: {', '.join(_ACTIONS)}.")
    decision = parsed(await body_of(request), _Decision)

    def work() -> Json:
        with daemon.view_cache.current() as cached:
            return {
                "acks": [
                    ack_json(ack) for ack in _ACTIONS[name](daemon.workspace, cached, decision)
                ]
            }

    return await daemon.answer(daemon.views, work)


def state_shown(status: AckStatus) -> str:
    """Its state, with the holding ones that end soon set apart."""
    last_day = status.ack.expires
    ends_soon = last_day is not None and last_day - clock.today() <= _SOON
    return _EXPIRING if status.state is AckState.HOLDING and ends_soon else status.state


def _page(cached: CachedView, asked: _Filter) -> Json:
    rows = [ack_status_json(s) | {"shownState": state_shown(s)} for s in cached.view.acks]
    rows += [invalid_ack_json(i) | {"shownState": "invalid"} for i in cached.view.invalid]
    for word in asked.q.casefold().split()[:20]:
        fields = ("reason", "by", "path", "code", "ackId")
        rows = [row for row in rows if any(word in (row[f] or "").casefold() for f in fields)]
    counts = Counter(row["shownState"] for row in rows)
    rows = [row for row in rows if asked.state in ("", row["shownState"])]
    rows.sort(key=lambda row: _ORDER.index(row["shownState"]))
    last_page = max(len(rows) - 1, 0) // asked.limit * asked.limit
    offset = asked.offset if asked.offset < len(rows) else last_page
    return {
        "acks": rows[offset : offset + asked.limit],
        "total": len(rows),
        "offset": offset,
        "byState": [(state, counts[state]) for state in _ORDER if counts[state]],
    }


def _as_shown(cached: CachedView, decision: _Decision) -> list[Finding]:
    """A review covers the code that was on the screen, whatever has been saved since."""
    if not decision.findings:
        raise Refusal(400, "no finding was named", "Send `findings`, as the page was given them.")
    findings = []
    for shown in decision.findings:
        finding = cached.by_id.get(shown.finding_id)
        if finding is None or seen_mark(finding) != shown.seen:
            raise Refusal(
                409, "the code has changed since it was shown", "Look at it again, then decide."
            )
        findings.append(finding)
    return findings


def _ack_as_shown(cached: CachedView, decision: _Decision) -> str:
    shown = {finding.id for finding in _as_shown(cached, decision)}
    status = next((s for s in cached.view.acks if s.ack.id == decision.ack_id), None)
    if status is None or not shown.issuperset(status.finding_ids):
        raise Refusal(
            409, "that ack is gone, or bears on other code now", "Look at it again, then decide."
        )
    return status.ack.id


def _ack(workspace: Workspace, cached: CachedView, asked: _Decision) -> Sequence[Ack]:
    ids, expires = [finding.id for finding in _as_shown(cached, asked)], asked.expires or None
    return workspace.ack(ids, asked.reason, scope=asked.scope, expires=expires, shown=cached.view)


def _renew(workspace: Workspace, cached: CachedView, asked: _Decision) -> Sequence[Ack]:
    ids, reason, expires = (
        [_ack_as_shown(cached, asked)],
        asked.reason or None,
        asked.expires or None,
    )
    return workspace.renew(ids, reason, scope=asked.scope, expires=expires, shown=cached.view)


def _approve(workspace: Workspace, cached: CachedView, asked: _Decision) -> Sequence[Ack]:
    return workspace.approve([_ack_as_shown(cached, asked)], shown=cached.view)


def _unack(workspace: Workspace, cached: CachedView, asked: _Decision) -> Sequence[Ack]:
    return workspace.unack([asked.ack_id], shown=cached.view)


_ACTIONS: dict[str, Callable[[Workspace, CachedView, _Decision], Sequence[Ack]]] = {
    "ack": _ack,
    "renew": _renew,
    "approve": _approve,
    "unack": _unack,
}
