"""The tool that tells what a project habitually does."""

from functools import partial
from typing import get_args

from reef_lsp.engine import Json, Masks, Snapshot
from reef_lsp.index.conventions import infer
from reef_lsp.index.conventions.values import Convention, ConventionKind
from reef_lsp.index.json import ROUTES_AND_TABLES, index_json
from reef_lsp.index.snapshot import IndexSnapshot, LiveReading
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Freshness
from reef_lsp.tools.index_reading import index_snapshot
from reef_lsp.tools.masked import masked
from reef_lsp.tools.tool import AnyTool, Reading, SnapshotTool

_KINDS = get_args(ConventionKind)
_CURRENT = (Freshness.FRESH, Freshness.LIVE)
_LONGEST_SNIPPET = 200


class ProjectConventions(Reading, frozen=True, kw_only=True):
    kind: str | None = None


def convention_json(convention: Convention) -> Json:
    return {
        "kind": convention.kind,
        "name": convention.name,
        "summary": convention.summary,
        "count": convention.count,
        "outOf": convention.out_of,
        "evidence": [
            {"subjectId": example.path, "line": example.line, "detail": example.detail}
            for example in convention.evidence
        ],
    }


def _conventions(snapshot: Snapshot, asked: ProjectConventions) -> Json:
    if asked.kind not in (None, *_KINDS):
        raise ReefError(
            f"there is no kind of convention called `{asked.kind}`",
            f"The kinds are {', '.join(_KINDS)}.",
        )
    with index_snapshot(snapshot, asked, live=LiveReading.NEW_FILES) as indexed:
        found = indexed.derived("conventions", lambda: infer(indexed.project))
        wanted = [convention for convention in found if asked.kind in (None, convention.kind)]
        page = asked.page("conventions", wanted, partial(_with_code, indexed, Masks.of(snapshot)))
        return page | {"index": index_json(indexed, ROUTES_AND_TABLES)}


def _with_code(indexed: IndexSnapshot, masks: Masks, convention: Convention) -> Json:
    """A line is quoted only from the very text that its facts came from."""
    shown, status = convention_json(convention), indexed.status
    for example, place in zip(convention.evidence, shown["evidence"], strict=True):
        freshness = indexed.freshness(example.path)
        if example.path in status.migrations and indexed.migrations[1] is Freshness.STALE:
            freshness = Freshness.STALE
        text = masks.text(example.path) if freshness in _CURRENT else None
        place["snippet"] = text.line(example.line).strip()[:_LONGEST_SNIPPET] if text else None
        place["freshness"] = freshness
    # Its counts weigh every file, so any file that is behind can have changed them.
    is_behind = status.dirty.keys() - indexed.live.keys()
    if is_behind or indexed.migrations[1] is Freshness.STALE:
        return shown | {"freshness": Freshness.STALE}
    return shown | {"freshness": Freshness.LIVE if indexed.live else Freshness.FRESH}


PROJECT_CONVENTIONS = SnapshotTool(
    "project_conventions",
    f"The project's habits, with counts and the code that shows them. Kinds: {', '.join(_KINDS)}.",
    ProjectConventions,
    masked(_conventions),
)
TOOLS: list[AnyTool] = [PROJECT_CONVENTIONS]
