"""The page's files. Only what is in the package's own folder has a route."""

from importlib.resources import files
from posixpath import splitext

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


def page_routes() -> list[Route]:
    routes = []
    for file in files("reef_lsp.web").joinpath("page").iterdir():
        if kind := _TYPES.get(splitext(file.name)[1]):
            path = "/" if file.name == "index.html" else f"/static/{file.name}"
            routes.append(_route(path, file.read_bytes(), kind))
    return routes


def _route(path: str, content: bytes, kind: str) -> Route:
    async def send(request: Request) -> Response:
        return Response(content, media_type=kind)

    return Route(path, send)
