"""Write an accepted patch into the user's tree, from the folder of its run or fleet."""

from pathlib import Path

from reef_lsp.agents import patch
from reef_lsp.agents.fleet.folder import fleets_home
from reef_lsp.agents.folder import runs_home
from reef_lsp.agents.patch_files import read_changes
from reef_lsp.agents.recorded import is_anchored, recorded_in
from reef_lsp.engine import Workspace
from reef_lsp.engine.sources.recording import record_of
from reef_lsp.files.paths import to_os
from reef_lsp.model.errors import ReefError

_TO_APPLY = ("accepted", "partial")


class NotApplied(ReefError):
    """An answer, and not the lack of one."""


def folder_named(workspace: Workspace, name: str) -> Path:
    """By a run's or a fleet's id, or else as a path."""
    homes = runs_home(workspace.root), fleets_home(workspace.root)
    own = (home / name for home in homes if name.isidentifier())
    return next(filter(Path.is_dir, own), Path(name))


def apply_recorded(workspace: Workspace, folder: Path) -> list[str]:
    """Returns the paths that it wrote. Raises ReefError, and then has written nothing."""
    verdict = recorded_in(folder).verify(workspace.store)
    seal = verdict.seal
    if seal is None:
        raise NotApplied(f"the patch was not applied: {folder} does not verify: {verdict.problem}")
    if (said := seal.about.get("verdict")) not in _TO_APPLY:
        raise NotApplied(f"the patch was not applied: the {seal.subject.type}'s verdict is {said}")
    if not is_anchored(seal, workspace.store):
        raise NotApplied(
            f"the patch was not applied: this workspace's chain does not know {seal.subject.id}",
            "Apply it where it ran. Or read its patch.diff, and give that to `git apply`.",
        )
    try:
        changes = read_changes(folder, lambda path: patch.version_at(workspace.root / to_os(path)))
        patch.apply(workspace.root, changes)
    except ReefError as error:
        raise NotApplied(error.cause, error.remedy) from error
    paths = [change.path for change in changes]
    content = {"seal": seal.digest, "paths": paths}
    workspace.chain.append([record_of("applied", seal.subject, content)])
    return paths
