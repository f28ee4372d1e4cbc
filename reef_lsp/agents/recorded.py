"""A run's folder or a fleet's, for what treats the two alike."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from msgspec import Struct

from reef_lsp.agents import folder as run_folder
from reef_lsp.agents.fleet import folder as fleet_folder
from reef_lsp.evidence import loads
from reef_lsp.evidence.log import SECRET_VARIABLE
from reef_lsp.evidence.seal import SEAL_FILE, FolderVerdict, Seal
from reef_lsp.model.errors import ReefError
from reef_lsp.store.store import Store


class Recorded(Struct, frozen=True):
    kind: Literal["run", "fleet"]
    folder: Path
    _verify: Callable[[Path], FolderVerdict]
    _timeline: Callable[[Path], list[str]]

    def verify(self, store: Store | None = None) -> FolderVerdict:
        verdict = self._verify(self.folder)
        if verdict.needs_secret:
            cause = f"{self.folder} is keyed with a secret"
            raise ReefError(cause, f"Give it in {SECRET_VARIABLE}.")
        return held_against(verdict, store)

    def timeline(self) -> list[str]:
        return self._timeline(self.folder)


def recorded_in(folder: Path) -> Recorded:
    if not folder.is_dir():
        cause = f"{folder} is not a folder" if folder.exists() else f"{folder} does not exist"
        raise ReefError(cause, "Give the folder that `reef run` or `reef fleet` named.")
    is_run = run_folder.is_run(folder)
    if fleet_folder.is_fleet(folder) or (not is_run and (folder / fleet_folder.RUNS).is_dir()):
        return Recorded("fleet", folder, fleet_folder.verify_fleet, fleet_folder.timeline)
    if is_run or (folder / SEAL_FILE).exists():
        return Recorded("run", folder, run_folder.verify_run, run_folder.timeline)
    raise ReefError(
        f"{folder} holds neither a run nor a fleet",
        "Give the folder that `reef run` or `reef fleet` named. A pack takes `reef audit-verify`.",
    )


def held_against(verdict: FolderVerdict, store: Store | None) -> FolderVerdict:
    """A folder that was wholly written anew is consistent. Only the workspace's chain tells."""
    if store and verdict.seal and is_anchored(verdict.seal, store) is False:
        problem = "it was rewritten: this workspace's chain has another seal for it"
        return FolderVerdict(verdict.logs, problem=problem)
    return verdict


def is_anchored(seal: Seal, store: Store) -> bool | None:
    """Does the workspace's chain have this very seal? None if it does not know the run."""
    seals = set()
    for data in store.chain.records_with(seal.subject.id.encode()):
        try:
            record = loads(data)
            if record["subject"][0]["id"] == seal.subject.id:
                seals.add(record["content"]["seal"])
        except (ValueError, LookupError, TypeError):
            continue  # another kind of record, or damage that `reef verify` names
    return seal.digest in seals if seals else None
