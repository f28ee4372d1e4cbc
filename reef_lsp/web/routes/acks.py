"""The page's list of acks, and the decisions that a person takes there."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Annotated

from msgspec import Meta, Struct
from starlette.requests import Request
from starlette.responses import Response

from reef_lsp.engine import (
    ChangedSinceShown,
    Decided,
    Json,
    NeedsConsent,
    Seen,
    View,
    Workspace,
    ack_json,
    ack_status_json,
    invalid_ack_json,
)
from reef_lsp.model import clock
from reef_lsp.model.ack import AckState, AckStatus, Scope
from reef_lsp.web.daemon import daemon_of
from reef_lsp.web.replies import Refusal, body_of, parsed, query_of, reply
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


class _Decision(Struct, frozen=True, forbid_unknown_fields=True, rename="camel"):
    findings: tuple[Seen, ...] = ()
    ack_id: str = ""
    reason: str = ""
    scope: Scope | None = None
    expires: str | None = None
    consent: bool = False  # the answer to the question that the last try gave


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
            decided = _ACTIONS[name](daemon.workspace, cached.view, decision)
        acks = [ack_json(ack) | {"effect": effect} for effect, ack in decided.effects]
        return {"acks": acks, "warnings": decided.warnings}

    try:
        return await daemon.answer(daemon.views, work)
    except NeedsConsent as question:
        return reply({"error": question.cause, "remedy": "", "ask": question.action}, 409)
    except ChangedSinceShown as error:
        raise Refusal(409, error.cause, error.remedy) from error


def state_shown(status: AckStatus) -> str:
    """Its state, with the holding ones that end soon set apart."""
    last_day = status.ack.expires
    ends_soon = last_day is not None and last_day - clock.today() <= _SOON
    return _EXPIRING if status.state is AckState.HOLDING and ends_soon else status.state


def _page(cached: CachedView, asked: _Filter) -> Json:
    rows = [ack_status_json(s) | {"shownState": state_shown(s)} for s in cached.view.acks]
    for row in rows:
        if finding := next(filter(None, map(cached.by_id.get, row["findingIds"])), None):
            row["place"] = finding.place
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


def _seen(asked: _Decision) -> Sequence[Seen]:
    if not asked.findings:
        raise Refusal(400, "no finding was named", "Send `findings`, as the page was given them.")
    return asked.findings


def _ack(workspace: Workspace, view: View, asked: _Decision) -> Decided:
    return workspace.ack(
        [],
        asked.reason,
        scope=asked.scope,
        expires=asked.expires,
        replace=asked.consent,
        seen=_seen(asked),
        shown=view,
    )


def _renew(workspace: Workspace, view: View, asked: _Decision) -> Decided:
    seen = _seen(asked)
    return workspace.renew(
        [_still_there(view, asked).ack.id],
        asked.reason or None,
        scope=asked.scope,
        expires=asked.expires,
        replace=asked.consent,
        seen=seen,
        shown=view,
    )


def _approve(workspace: Workspace, view: View, asked: _Decision) -> Decided:
    seen = _seen(asked)
    return workspace.approve([_still_there(view, asked).ack.id], seen=seen, shown=view)


def _unack(workspace: Workspace, view: View, asked: _Decision) -> Decided:
    return workspace.unack([asked.ack_id], consent=asked.consent, shown=view)


def _still_there(view: View, asked: _Decision) -> AckStatus:
    for status in view.acks:
        if status.ack.id == asked.ack_id:
            return status
    raise Refusal(409, f"{asked.ack_id} is gone", "Look at its finding again, then decide.")


_ACTIONS: dict[str, Callable[[Workspace, View, _Decision], Decided]] = {
    "ack": _ack,
    "renew": _renew,
    "approve": _approve,
    "unack": _unack,
}
