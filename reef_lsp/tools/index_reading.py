"""What the tools that read the index share."""

from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager

from reef_lsp.engine import Snapshot, Workspace
from reef_lsp.index.index import Index
from reef_lsp.index.snapshot import IndexSnapshot, LiveReading
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Freshness
from reef_lsp.model.index.fact import Fact
from reef_lsp.tools.tool import Reading

_LONGEST_QUESTION = 4000


def index_of(workspace: Workspace | Snapshot) -> Index:
    return workspace.store.attached(Index)


def index_snapshot(
    snapshot: Snapshot,
    asked: Reading,
    paths: Collection[str] | None = None,
    live: LiveReading = LiveReading.BUFFERS,
) -> AbstractContextManager[IndexSnapshot]:
    if asked.requires_fresh:
        index_of(snapshot).refresh(snapshot.disk, paths)
        live = LiveReading.ALL_DIRTY
    return index_of(snapshot).snapshot(snapshot.tree, paths, live)


def allowed(asked: Reading, old: Iterable[Fact], *, is_named: bool) -> list[Fact]:
    """Whoever requires fresh facts gets a deleted file's only by naming it."""
    if asked.freshness_policy == "allow_stale":
        return list(old)
    if asked.requires_fresh and not is_named:
        return []
    return [fact for fact in old if fact.provenance.freshness is Freshness.HISTORICAL]


def question(text: str, argument: str) -> str:
    """Its first part, as valid Unicode."""
    if not text.strip():
        raise ReefError(f"`{argument}` is empty", "Give a name, or a few words.")
    return text.strip()[:_LONGEST_QUESTION].encode(errors="replace").decode()
