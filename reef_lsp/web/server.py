"""Listen, serve, and stop promptly."""

import asyncio
import errno
import logging
import os
import signal
import socket
from collections.abc import Callable
from types import FrameType

import uvicorn

from reef_lsp.engine import Workspace
from reef_lsp.model.errors import ReefError
from reef_lsp.system.os_calls import ENDING_SIGNALS
from reef_lsp.web.access import Access
from reef_lsp.web.app import create_app
from reef_lsp.web.daemon import Daemon

_GRACE_SECONDS = 1  # for a reader that has stopped reading


class _Server(uvicorn.Server):
    def __init__(
        self, config: uvicorn.Config, daemon: Daemon, on_ready: Callable[[], None]
    ) -> None:
        super().__init__(config)
        self._daemon = daemon
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._daemon.stop()
        await super().shutdown(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Being told to stop is how a daemon ends well, so the signal is not raised again."""
        self.should_exit = True


def serve(workspace: Workspace, access: Access, port: int, on_ready: Callable[[str], None]) -> None:
    """`on_ready` gets the page's URL once requests are answered."""
    daemon = Daemon(workspace)
    if not os.environ.get("REEF_DEBUG"):
        logging.getLogger("uvicorn").addHandler(logging.NullHandler())
    config = uvicorn.Config(
        create_app(daemon, access),
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    with _listening(access.host, port) as listener:
        server = _Server(config, daemon, lambda: on_ready(_url(listener, access)))
        try:
            asyncio.run(server.serve([listener]))
        finally:
            # Closing waits for the engine. Whoever asks again does not want to.
            for number in (signal.SIGINT, *ENDING_SIGNALS):
                signal.signal(number, signal.SIG_DFL)
            daemon.close()


def _listening(host: str, port: int) -> socket.socket:
    address = "127.0.0.1" if host.lower() == "localhost" else host
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family)
    except (OSError, TypeError, UnicodeError) as error:
        number = getattr(error, "errno", None)
        if number == errno.EADDRINUSE:
            raise ReefError(
                f"port {port} on {host} is already in use",
                "Stop what listens there, or give another port; `reef serve 0` picks a free one.",
            ) from error
        cause = os.strerror(number) if number and number > 0 else error
        raise ReefError(
            f"cannot listen on {host} port {port}: {cause}",
            "Give an address of this machine, and a port above 1023.",
        ) from error
    # Connections inherit it. Without it, each small answer waits for a delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket, access: Access) -> str:
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    host = f"[{address}]" if ":" in address else address
    # A browser never sends the fragment, so no log on the way can hold the token.
    return f"http://{host}:{port}/" + (f"#token={access.token}" if access.is_generated else "")
