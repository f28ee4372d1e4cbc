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
from reef_lsp.web.routes.acks import WAITING, standing_of
from reef_lsp.web.view_cache import CachedView


async def health(request: Request) -> Response:
    """Open to anyone, so it says nothing of the workspace."""
    return reply({"status": "ok", "ok": True, "version": __version__})


async def overview(request: Request) -> Response:
    daemon = daemon_of(request)

    def work() -> Json:
        with daemon.view_cache.look() as look:
            return _overview(daemon.workspace, look)

    return await daemon.answer(daemon.views, work)


async def trend(request: Request) -> Response:
    daemon = daemon_of(request)

    def work() -> Json:
        with daemon.view_cache.look() as look:
            return {"points": look.trend, "now": clock.now()}

    return await daemon.answer(daemon.views, work)


def _overview(workspace: Workspace, look: CachedView) -> Json:
    view, settings, check = look.view, look.snapshot.settings, look.check
    waiting = sum(standing_of(status) in WAITING for status in view.acks) + len(view.invalid)
    return {
        "look": look.id,
        "name": from_os(workspace.root.name),
        "trusted": look.snapshot.trusted,
        "workers": sorted(settings.workers),
        "sources": [source_json(s) | {"idle": s.is_idle} for s in view.sources],
        **verdict_json(check),
        "counts": {group: look.groups[group] for group in ("open", "acked", "baselined")},
        "acksWaiting": waiting,
    }
