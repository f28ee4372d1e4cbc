"""What every request passes first, and what every answer carries."""

import asyncio
import contextlib
import os
import traceback
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reef_lsp.model.errors import Bug, ReefError, explain
from reef_lsp.system.process import Cancelled
from reef_lsp.web.access import Access
from reef_lsp.web.replies import MAX_BODY_BYTES, Refusal, error_reply, too_large

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_ALWAYS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Vary": "Origin",
}
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Last-Event-ID",
    "Access-Control-Max-Age": "600",
}
_DRAIN_SECONDS = 3


class Guard:
    """A path needs the token unless it is listed in `public`, so a new route starts closed."""

    def __init__(self, app: ASGIApp, access: Access, public: Collection[str]) -> None:
        self._app = app
        self._access = access
        self._public = public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        added = dict(_ALWAYS)
        headers, has_started = Headers(scope=scope), False
        is_unread = "transfer-encoding" in headers or headers.get("content-length", "0") != "0"

        async def receive_noted() -> Message:
            nonlocal is_unread
            message = await receive()
            is_unread = is_unread and message.get("more_body", False)
            return message

        async def send_marked(message: Message) -> None:
            nonlocal has_started
            if message["type"] == "http.response.start":
                has_started = True
                MutableHeaders(scope=message).update(added)
            elif is_unread and not message.get("more_body"):
                # Closing on a client that is still sending resets it, and it never sees the answer.
                await send({**message, "more_body": True})
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_DRAIN_SECONDS):
                        while is_unread:
                            await receive_noted()
                message = {"type": "http.response.body"}
            await send(message)

        try:
            if origin := self._checked_origin(headers):
                added["Access-Control-Allow-Origin"] = origin
            if origin and scope["method"] == "OPTIONS":  # a browser sends no token with this
                await Response(None, 204, _PREFLIGHT)(scope, receive, send_marked)
            else:
                self._admit(scope, headers)
                await self._app(scope, receive_noted, send_marked)
        except ClientDisconnect:
            pass
        except Exception as error:
            answer = _answer_to(error, scope["method"])
            if not has_started:
                await answer(scope, receive, send_marked)

    def _checked_origin(self, headers: Headers) -> str | None:
        host, origins = ",".join(headers.getlist("host")), headers.getlist("origin")
        remedy = "If it is yours, list the page's origin in REEF_ALLOWED_ORIGINS."
        if not self._access.accepts_host(host):
            raise Refusal(403, "the daemon does not answer to this Host", remedy)
        if origins and not self._access.accepts_origin(",".join(origins), host):
            raise Refusal(403, "the daemon does not answer pages of this Origin", remedy)
        return origins[0] if origins else None

    def _admit(self, scope: Scope, headers: Headers) -> None:
        is_public = scope["path"] in self._public
        if not (is_public or self._access.accepts_token(headers.get("authorization", ""))):
            raise Refusal(
                401,
                "the token is missing or wrong",
                "Send `Authorization: Bearer TOKEN`, with REEF_DAEMON_TOKEN or the token that "
                "`reef serve` printed.",
            )
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            raise too_large()


def _answer_to(error: Exception, method: str) -> Response:
    if isinstance(error, Refusal):
        challenge = {"WWW-Authenticate": "Bearer"} if error.status == 401 else None
        return error_reply(error.status, error.cause, error.remedy, challenge)
    if isinstance(error, ReefError):
        # A well-formed GET can only fail on the state of the workspace, such as broken settings.
        return error_reply(400 if method == "POST" else 409, error.cause, error.remedy)
    if isinstance(error, Cancelled):
        return error_reply(503, "the daemon is stopping", "Start it again with `reef serve`.")
    said = explain(error)
    if isinstance(said, Bug) and os.environ.get("REEF_DEBUG"):
        traceback.print_exception(error)
    return error_reply(500, said.cause, said.remedy)
