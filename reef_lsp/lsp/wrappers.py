"""Notice which findings the wrapped servers in this editor show, so that none shows twice."""

import asyncio
import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from reef_lsp.files.disk import stamp_of
from reef_lsp.lsp.client import Client
from reef_lsp.lsp.common import claims
from reef_lsp.lsp.common.claims import Claims
from reef_lsp.lsp.jobs import in_thread

_POLL_SECONDS = 0.2


async def follow_claims(
    client: Client, root: Path, on_change: Callable[[Claims, set[str]], None]
) -> None:
    """`on_change` gets all claims on the workspace, and the paths whose claims have changed."""
    known: Claims = {}
    seen: object = {}
    while True:
        stamps = await in_thread(partial(_stamps, client.process))
        if stamps != seen:
            now = await in_thread(partial(claims.read, list(stamps), root))
            if changed := {path for path in (*known, *now) if known.get(path) != now.get(path)}:
                on_change(now, changed)
            known, seen = now, stamps
        await asyncio.sleep(_POLL_SECONDS)


def _stamps(editor: int | None) -> dict[Path, object]:
    with contextlib.suppress(OSError):
        return {file: stamp_of(file) for file in claims.files_of(editor)}
    return {}
