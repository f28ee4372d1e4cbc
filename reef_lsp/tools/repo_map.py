"""An outline of the workspace that fits a budget."""

from collections.abc import Mapping
from itertools import islice
from typing import Annotated

from msgspec import Meta

from reef_lsp.engine import Json, Masks, Snapshot
from reef_lsp.files.paths import is_within
from reef_lsp.index.search import repo_map
from reef_lsp.index.search.query import DefinedName
from reef_lsp.index.snapshot import IndexSnapshot, LiveReading
from reef_lsp.model.finding import Freshness
from reef_lsp.tools.budget import MOST_TOKENS, Budget, brief_index_json, size
from reef_lsp.tools.index_reading import index_snapshot
from reef_lsp.tools.tool import (
    Reading,
    SnapshotTool,
    workspace_paths,
)

_LONGEST_SIGNATURE = 100
_CHARACTERS_PER_FILE = 120  # a name and about two definitions


class RepoMap(Reading, frozen=True, kw_only=True):
    token_budget: Annotated[int, Meta(ge=10, le=MOST_TOKENS)] = 1024
    focus_files: tuple[str, ...] = ()
    limit: Annotated[int, Meta(ge=1)] = 1000


def _repo_map(snapshot: Snapshot, asked: RepoMap) -> Json:
    named, start = workspace_paths(snapshot, asked.focus_files) or (), int(asked.cursor or 0)
    with index_snapshot(snapshot, asked, live=LiveReading.NEW_FILES) as indexed:
        focus = [path for path in indexed.present if is_within(path, named)] if named else []
        weights = repo_map.file_weights(indexed, focus)
        total = len(weights)
        budget = Budget(asked.token_budget, {"text": ""})
        first = next(islice(weights, start, None), "")
        # However small the budget, the first file's name comes before any word about the map.
        held = size(_heading(indexed, first)) if first else 0
        held = held if budget.spend(held) else 0
        budget.put(budget.answer, {"index": brief_index_json(indexed)})
        budget.put(budget.answer, {"total": total, "nextCursor": str(total).zfill(2)})
        budget.room += held
        count = min(asked.limit, budget.room // _CHARACTERS_PER_FILE + 1)
        chosen = _choose(indexed, dict(islice(weights.items(), start, start + count)), budget)
        masks = Masks.of(snapshot)
        text = "".join(
            _heading(indexed, path)
            + "".join(masks.quote(_line(d), path) for d in sorted(shown, key=lambda d: d.line))
            for path, shown in chosen.items()
        )
        end = start + len(chosen)
        budget.update({"text": text, "nextCursor": str(end) if start < end < total else None})
        return budget.answer


def _choose(
    indexed: IndexSnapshot, weights: Mapping[str, float], budget: Budget
) -> dict[str, list[DefinedName]]:
    """Each further definition of a file is worth less, so that one file cannot take all."""
    most = budget.room // 10 + 1
    offers = [
        (weight / max(number, 1), path, definition)
        for path, weight in weights.items()
        for number, definition in enumerate([None, *repo_map.notable(indexed, path)[:most]])
    ]
    chosen: dict[str, list[DefinedName]] = {}
    for _, path, definition in sorted(offers, key=lambda offer: -offer[0]):
        text = _heading(indexed, path) if definition is None else _line(definition)
        fits = budget.spend(size(text) - len('""'))
        if definition is None:
            if not fits:
                break  # the files shown stay one unbroken stretch, which a cursor can follow
            chosen[path] = []
        elif fits:
            chosen[path].append(definition)
        elif budget.room < _LONGEST_SIGNATURE // 5:
            break
    return chosen


def _heading(indexed: IndexSnapshot, path: str) -> str:
    is_stale = indexed.freshness(path) is Freshness.STALE
    return path.replace("\n", "\\n") + (" (stale)\n" if is_stale else "\n")


def _line(definition: DefinedName) -> str:
    text = definition.signature or f"{definition.kind} {definition.name}"
    if len(text) > _LONGEST_SIGNATURE:
        text = f"{text[: _LONGEST_SIGNATURE - 3]}..."
    return f"{'  ' if definition.kind == 'method' else ''}  {definition.line}: {text}\n"


REPO_MAP = SnapshotTool(
    "repo_map",
    "An outline of the files most imported, or nearest to the focus, within a token budget.",
    RepoMap,
    _repo_map,
)
