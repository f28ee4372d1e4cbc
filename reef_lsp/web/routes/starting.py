"""`POST /sessions` and `POST /fleets`: all that a request may ask for."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta, Struct
from starlette.requests import Request
from starlette.responses import Response

from reef_lsp.agents import targets
from reef_lsp.agents.fleet.folder import is_fleet
from reef_lsp.agents.run import new_id
from reef_lsp.engine import Json, may_fix
from reef_lsp.model import clock
from reef_lsp.model.source import SourceState
from reef_lsp.web.daemon import Daemon, daemon_of
from reef_lsp.web.job_queue import AT_ONCE, FORMAT, QueuedJob, TooMany
from reef_lsp.web.replies import Refusal, body_of, parsed, reply
from reef_lsp.web.run_store import RunStore
from reef_lsp.web.view_cache import CachedView
from reef_lsp.web.work import Untrusted, worker_for

_SPELLINGS = {
    **dict.fromkeys(("findings", "finding", "findingIds", "findingId"), "findings"),
    **dict.fromkeys(("fingerprints", "fingerprint"), "findings"),
    **dict.fromkeys(("codes", "code"), "codes"),
}
_NEVER = ("command", "contract", "plan", "out", "apply", "trust", "consent")


class _Wish(Struct, frozen=True, forbid_unknown_fields=True):
    task: Annotated[str, Meta(max_length=100_000)] = ""
    findings: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()
    worker: str | None = None
    jobs: Annotated[int, Meta(ge=1, le=AT_ONCE)] | None = None


async def start(request: Request, run_store: RunStore) -> Response:
    daemon, wish = daemon_of(request), _wish_in(await body_of(request))
    if run_store.layout.kind == "run" and not wish.task.strip():
        raise Refusal(400, "the run has no `task`", "Say what is to be done.")
    if run_store.layout.kind == "run" and wish.jobs:
        raise Refusal(400, "only a fleet takes `jobs`", "Leave it out, or POST to /fleets.")
    placed = await daemon.call(daemon.tools, lambda: _place(daemon, run_store, wish))
    return reply(placed, 202, {"Location": f"{request.scope['path']}/{placed['id']}"})


async def warnings(request: Request) -> Response:
    """What the page says before a start."""
    daemon, wish = daemon_of(request), _wish_in(await body_of(request))

    def work() -> Json:
        with daemon.view_cache.current() as cached:
            return _outlook(cached, wish)

    return await daemon.answer(daemon.views, work)


def resume(daemon: Daemon, id_: str) -> None:
    """One that was cancelled before it had a folder starts as it was first asked to."""
    has_begun = is_fleet(daemon.fleets.home / id_)
    job = QueuedJob(FORMAT, "fleet", id_, clock.now(), "", (), (), None, None, resumes=True)
    try:
        daemon.orders.place(job if has_begun else daemon.orders.read(id_) or job)
    except TooMany as error:
        raise Refusal(429, error.cause, error.remedy) from error


def _outlook(cached: CachedView, wish: _Wish) -> Json:
    view, ids, codes = cached.view, set(wish.findings), set(wish.codes)
    chosen = [finding for finding in view.findings if finding.is_unresolved]
    if ids or codes:
        chosen = [f for f in chosen if f.id in ids or codes & targets.spellings(f)]
    return {
        "targets": len(chosen),
        "withoutFix": sum(not may_fix(f, cached.snapshot.settings) for f in chosen),
        "imported": sum(finding.source_key.imported for finding in chosen),
        "untrusted": [s.name for s in view.sources if s.state is SourceState.UNTRUSTED],
    }


def _wish_in(body: Mapping[str, object]) -> _Wish:
    fields: dict[str, object] = {}
    lists: dict[str, list[object]] = {}
    for key, value in body.items():
        if key.lower().endswith(_NEVER):
            raise Refusal(
                400,
                f"a request cannot give `{key}`",
                "It can name a `worker`: autofix, or one in the trusted settings.",
            )
        if value is not None and key in _SPELLINGS:
            given = value if isinstance(value, list) else [value]
            lists.setdefault(_SPELLINGS[key], []).extend(given)
        elif value is not None:
            fields[key] = value
    return parsed(fields | lists, _Wish)


def _place(daemon: Daemon, run_store: RunStore, wish: _Wish) -> Json:
    try:
        if wish.worker is not None:
            worker_for(daemon.workspace, wish.worker)
        targets.select(daemon.workspace, wish.findings, wish.codes)  # so that a slip fails here
        id_, asked = new_id(run_store.layout.kind), (wish.task, wish.findings, wish.codes)
        order = QueuedJob(
            FORMAT, run_store.layout.kind, id_, clock.now(), *asked, wish.worker, wish.jobs
        )
        daemon.orders.place(order)
    except Untrusted as error:
        raise Refusal(403, error.cause, error.remedy) from error
    except TooMany as error:
        raise Refusal(429, error.cause, error.remedy) from error
    return run_store.describe(run_store.home / id_)
