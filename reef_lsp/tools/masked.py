"""For tools that answer from the index, which holds signatures and literals as files have them."""

from collections.abc import Callable
from typing import Any

import msgspec

from reef_lsp.engine import Json, Masks, Snapshot
from reef_lsp.tools.tool import R

_NO_QUOTES = ("subjectId", "factId", "findingId", "kind", "nextCursor", "freshness", "index")


def masked(answer: Callable[[Snapshot, R], Json]) -> Callable[[Snapshot, R], Json]:
    def without_secrets(snapshot: Snapshot, asked: R) -> Json:
        masks, said = Masks.of(snapshot), answer(snapshot, asked)
        return _masked(msgspec.to_builtins(said), masks, None) if masks.any else said

    return without_secrets


def _masked(value: Any, masks: Masks, path: str | None) -> Any:
    if isinstance(value, str):
        return masks.quote(value, path)
    if isinstance(value, dict):
        path = value.get("subjectId", path)
        return {k: v if k in _NO_QUOTES else _masked(v, masks, path) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(each, masks, path) for each in value]
    return value
