"""What the page shows above everything else, and the plot."""

from starlette.requests import Request
from starlette.responses import Response

from reef_lsp import __version__
from reef_lsp.engine import (
    Json,
    Workspace,
    source_json,
    verdict_json,
)
from reef_lsp.files.paths import from_os
from reef_lsp.model import clock
from reef_lsp.web.daemon import daemon_of
from reef_lsp.web.replies import reply
from reef_lsp.web.routes.acks import WAITING, state_shown
from reef_lsp.web.view_cache import CachedView


async def health(request: Request) -> Response:
    """Open to anyone, so it says nothing of the workspace."""
    return reply({"status": "ok", "ok": True, "version": __version__})


async def overview(request: Request) -> Response:
    daemon = daemon_of(request)

    def work() -> Json:
        with daemon.view_cache.current() as cached:
            return _overview(daemon.workspace, cached)

    return await daemon.answer(daemon.views, work)


async def trend(request: Request) -> Response:
    daemon = daemon_of(request)

    def work() -> Json:
        with daemon.view_cache.current() as cached:
            return {"points": cached.trend, "now": clock.now()}

    return await daemon.answer(daemon.views, work)


def _overview(workspace: Workspace, cached: CachedView) -> Json:
    view, settings, check = cached.view, cached.snapshot.settings, cached.check
    waiting = sum(state_shown(status) in WAITING for status in view.acks) + len(view.invalid)
    return {
        "look": cached.id,
        "name": from_os(workspace.root.name),
        "trusted": cached.snapshot.trusted,
        "workers": sorted(settings.workers),
        "fleetWorker": settings.agents.worker if cached.snapshot.trusted else None,
        "sources": [source_json(s) | {"idle": s.is_idle} for s in view.sources],
        **verdict_json(check),
        "counts": {group: cached.groups[group] for group in ("open", "acked", "baselined")},
        "acksWaiting": waiting,
    }
