"""The table of routes."""

import mimetypes
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from reef_lsp.web.access import Access
from reef_lsp.web.daemon import Daemon
from reef_lsp.web.guard import Guard
from reef_lsp.web.replies import error_reply
from reef_lsp.web.routes import acks, events, findings, overview, starting, tools, usage, work

_PAGE = Path(__file__).with_name("page")


def create_app(daemon: Daemon, access: Access) -> Starlette:
    # The system's own table may say otherwise, and a browser then refuses the scripts.
    mimetypes.add_type("text/javascript", ".js")
    public = {"/", "/health", *(f"/static/{file.name}" for file in _PAGE.iterdir())}
    routes = [
        Route("/", lambda _: FileResponse(_PAGE / "index.html")),
        # An installer may link each file from its cache.
        Mount("/static", StaticFiles(directory=_PAGE, follow_symlink=True)),
        Route("/health", overview.health),
        Route("/tools", tools.listing),
        Route("/tools/{name}", tools.call, methods=["POST"]),
        Route("/events", events.events),
        Route("/usage", usage.usage),
        Route("/sessions", work.collection, methods=["GET", "POST"]),
        *_routes_of_work("/sessions/{id}"),
        Route("/sessions/{id}/apply", work.apply, methods=["POST"]),
        Route("/fleets", work.collection, methods=["GET", "POST"]),
        *_routes_of_work("/fleets/{id}"),
        Route("/fleets/{id}/resume", work.resume, methods=["POST"]),
        Route("/fleets/{id}/apply", work.apply, methods=["POST"]),
        *_routes_of_work("/fleets/{fleet}/runs/{id}"),
        Route("/api/overview", overview.overview),
        Route("/api/trend", overview.trend),
        Route("/api/findings", findings.listing),
        Route("/api/findings/{id}", findings.detail),
        Route("/api/start", starting.warnings, methods=["POST"]),
        Route("/api/acks", acks.listing),
        Route("/api/acks/{action}", acks.decide, methods=["POST"]),
    ]
    app = Starlette(
        routes=routes,
        middleware=[Middleware(Guard, access, public)],
        exception_handlers={HTTPException: _no_route},
    )
    app.router.redirect_slashes = False
    app.state.daemon = daemon
    return app


def _routes_of_work(path: str) -> list[Route]:
    return [
        Route(path, work.one),
        Route(f"{path}/events", work.events),
        Route(f"{path}/verify", work.verify),
        Route(f"{path}/patch", work.patch),
        Route(f"{path}/patch.diff", work.download),
        Route(f"{path}/cancel", work.cancel, methods=["POST"]),
    ]


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    cause = f"{request.method} {request.scope['path']}: {error.detail.lower()}"
    return error_reply(
        error.status_code, cause, "docs/reference/daemon.md lists the routes.", error.headers
    )
