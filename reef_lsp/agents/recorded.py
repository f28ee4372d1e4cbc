"""A run's folder or a fleet's, for what treats the two alike."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from reef_lsp import evidence
from reef_lsp.agents import folder as run_folder
from reef_lsp.agents.fleet import folder as fleet_folder
from reef_lsp.evidence import loads
from reef_lsp.evidence.log import SECRET_VARIABLE, read_log, secret_from_environment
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

    def export(self, only: str | None = None) -> Iterator[bytes]:
        """An export is one chain, so the records of each further log are linked on to the first."""
        runs = (
            [pin.folder for _, pin in fleet_folder.pins(self.folder)]
            if self.kind == "fleet"
            else []
        )
        own = (run_folder.EVENTS_LOG, run_folder.WORK_LOG)
        names = [fleet_folder.LEDGER] if self.kind == "fleet" else list(own)
        names += [f"{run}/{name}" for run in runs for name in own]
        chosen = [name for name in names if only in (None, name, name.removesuffix(".jsonl"))]
        if not chosen:
            raise ReefError(
                f"{self.folder} has no log called {only}", f"It has {', '.join(names)}."
            )
        records = [entry.evidence for name in chosen for entry in read_log(self.folder / name)]
        link, links, secret = None, [], secret_from_environment()
        for record in records:
            link = evidence.link_after(link, record, secret)
            links.append(evidence.canonical(link.to_wire()))
        return evidence.write_export((evidence.canonical(r.to_wire()) for r in records), links)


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
