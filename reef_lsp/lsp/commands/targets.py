"""What a command's first argument names: ids, their workspace, and the code that was on show."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from reef_lsp.engine import Seen, Workspace
from reef_lsp.lsp.folder import Folder
from reef_lsp.lsp.state import State
from reef_lsp.model.errors import ReefError

_Ids = Annotated[list[str], Meta(min_length=1)]


class FullTarget(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Ids come from the code, so two checkouts of one project have the same ones."""

    ids: _Ids
    workspace: str
    seen: list[Seen] | None = None


Named = str | _Ids | FullTarget


def full_target(folder: Folder, ids: Sequence[str], seen: Sequence[Seen]) -> Any:
    return msgspec.to_builtins(FullTarget(list(ids), folder.status.workspace, list(seen) or None))


async def resolve(state: State, named: Named) -> tuple[Folder, list[str], list[Seen] | None]:
    if isinstance(named, FullTarget):
        for folder in state.all_folders():
            if folder.status.workspace.rstrip("/") == named.workspace.rstrip("/"):
                return folder, named.ids, named.seen
        raise ReefError(f"the workspace {named.workspace} is not open", "Open its folder first.")
    ids = [named] if isinstance(named, str) else named
    folder = await _owner(state, ids[0])
    return folder, ids, state.offered.seen(folder.root, ids)


async def _owner(state: State, target: str) -> Folder:
    """The workspace that knows an id. If none does, the first one gets to say so."""
    folders = state.all_folders()
    owners = [f for f in folders if await _knows(f, target)] if len(folders) > 1 else []
    if len(owners) > 1:
        raise ReefError(
            f"{target} is known in {' and '.join(str(folder.root) for folder in owners)}",
            'Choose the action in the one you mean, or send `{"ids", "workspace"}` for the id.',
        )
    return (owners or folders)[0]


async def _knows(folder: Folder, target: str) -> bool:
    def knows(workspace: Workspace) -> bool:
        view = workspace.snapshot().view()
        return target in {*(f.id for f in view.findings), *(status.ack.id for status in view.acks)}

    try:
        return await folder.call(knows)
    except ReefError:
        return False
