"""`/tools`: the registry that every surface shares."""

from starlette.requests import Request
from starlette.responses import Response

from reef_lsp.settings.reading import nearest
from reef_lsp.tools import registry
from reef_lsp.web.daemon import daemon_of
from reef_lsp.web.replies import Refusal, body_of, reply


async def listing(request: Request) -> Response:
    tools = [
        {"name": tool.name, "description": tool.description, "readOnly": tool.read_only}
        for tool in registry.TOOLS.values()
    ]
    return reply({"tools": tools})


async def call(request: Request) -> Response:
    daemon, name = daemon_of(request), request.path_params["name"]
    if name not in registry.TOOLS:
        raise Refusal(404, f"there is no tool called `{name}`", nearest(name, registry.TOOLS))
    arguments = await body_of(request)
    return await daemon.answer(
        daemon.tools, lambda: registry.call(daemon.workspace, name, arguments)
    )
