"""Read a fleet's folder: while it grows, once it is sealed, or after a crash."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.agents.acceptance.criteria import Criterion
from reef_lsp.agents.folder import EVENTS_LOG, PATCH_FILE, Event, verify_run
from reef_lsp.agents.worker import Usage
from reef_lsp.evidence import EvidenceError
from reef_lsp.evidence.log import is_being_written, read_log, secret_from_environment
from reef_lsp.evidence.seal import FolderVerdict, NewerFormat, Seal, read_seal, verify_folder
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.settings.home import state_folder

FORMAT = 1
LEDGER, RUNS = "ledger.jsonl", "runs"
_RUN_FOLDER = re.compile(rf"{RUNS}/\w[\w.-]*")


class Pinned(Struct, frozen=True):
    """What a `result` says of its run."""

    subtask: str
    folder: str  # inside the fleet's
    run: str
    verdict: str
    head: str
    seal: str
    builds_on: tuple[str, ...] = ()  # the subtasks whose patches it started from


class Planned(Struct, frozen=True, rename="camel"):
    """What the `plan` says of a subtask."""

    id: str
    task: str = ""
    targets: int = 0
    depends_on: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


class SubtaskSummary(Planned, frozen=True):
    worker: str | None = None
    # Before its end: waiting, running or unfinished. Then a run's verdict, or one of the fleet's:
    # unrouted, skipped, unneeded or conflict.
    verdict: str = "waiting"
    reason: str = ""
    folder: str | None = None  # of its run, inside the fleet's
    run: str | None = None
    head: str | None = None
    usage: Usage | None = None
    files: tuple[str, ...] = ()


class FleetSummary(Struct, frozen=True, rename="camel"):
    """What a folder says of itself. Only `verify_fleet` says whether that can be believed."""

    id: str = ""
    task: str = ""
    # Once sealed: accepted, partial, rejected, unverified or unneeded. Before: running, unfinished.
    verdict: str = "unfinished"
    reason: str = ""
    started_at: str = ""
    ended_at: str | None = None
    subtasks: tuple[SubtaskSummary, ...] = ()
    criteria: tuple[Criterion, ...] = ()  # of the combined patch
    files: tuple[str, ...] = ()
    usage: Usage | None = None  # of the planner
    events: int = 0
    head: str | None = None
    seal: str | None = None


def fleets_home(root: Path) -> Path:
    return state_folder(root) / "fleets"


def is_fleet(folder: Path) -> bool:
    return (folder / LEDGER).exists()


def is_running(folder: Path) -> bool:
    return is_being_written(folder / LEDGER)


def read_events(folder: Path, start: int = 0) -> Iterator[Event]:
    """Those from sequence `start` on that are complete on disk. They are not verified."""
    try:
        for entry in read_log(folder / LEDGER, start):
            record = entry.evidence
            content = dict(record.content) if isinstance(record.content, dict) else {}
            summary, line = str(content.pop("summary", "")), str(content.pop("line", ""))
            at = record.provenance.at
            yield Event(entry.link.sequence, record.id, at, record.kind, summary, line, content)
    except (EvidenceError, OSError) as error:
        raise _unreadable(folder, error) from error


def pins(folder: Path) -> Iterator[tuple[int, Pinned]]:
    """Each result that has a run, with its place in the ledger."""
    for event in read_events(folder):
        if event.kind == "result" and event.content.get("pin") is not None:
            try:
                yield event.sequence, msgspec.convert(event.content["pin"], Pinned)
            except msgspec.ValidationError as error:
                raise _unreadable(folder, error) from error


def verify_fleet(folder: Path, secret: str | None = None) -> FolderVerdict:
    """The ledger, its seal, and each pinned run. The secret defaults to the environment's."""
    if not folder.is_dir():
        raise ReefError(f"{folder} is not a folder", "Give the folder that `reef fleet` named.")
    secret = secret or secret_from_environment()
    try:
        verdict = verify_folder(folder, (LEDGER,), secret)
    except (NewerFormat, OSError) as error:
        raise _unreadable(folder, error) from error
    if LEDGER in verdict.logs and verdict.logs[LEDGER].consistent:
        for sequence, pin in pins(folder):
            if fault := _fault_in(folder, pin, secret):
                problem = f"{LEDGER}: link {sequence}: the run of `{pin.subtask}` {fault}"
                return FolderVerdict(verdict.logs, problem=problem)
    if verdict.ok or verdict.unfinished:
        read_fleet(folder)  # refuses a newer format
    return verdict


def _fault_in(folder: Path, pin: Pinned, secret: str | None) -> str | None:
    run = folder / pin.folder
    if not _RUN_FOLDER.fullmatch(pin.folder) or run.is_symlink() or not run.is_dir():
        return f"is missing from {pin.folder}"
    verdict = verify_run(run, secret)
    if verdict.seal is None:
        return f"does not verify: {pin.folder}: {verdict.problem}"
    found = verdict.seal.digest, verdict.logs[EVENTS_LOG].head, verdict.seal.about.get("verdict")
    if found != (pin.seal, pin.head, pin.verdict):
        return f"was swapped: {pin.folder} does not have the head and seal that the ledger pins"
    return None


def read_fleet(folder: Path) -> FleetSummary:
    running = is_running(folder)  # first, or a fleet that ends meanwhile would seem unfinished
    fleet = FleetSummary(verdict="running" if running else "unfinished")
    subtasks: dict[str, SubtaskSummary] = {}
    try:
        seal = read_seal(folder)
        for entry in read_log(folder / LEDGER):
            record, link = entry.evidence, entry.link
            fleet = replace(
                fleet, id=record.subject[0].id, events=link.sequence + 1, head=link.hash
            )
            if record.kind == "plan":
                if record.content["format"] > FORMAT:
                    raise NewerFormat(f"it has format {record.content['format']}")
                listed = msgspec.convert(record.content["subtasks"], list[SubtaskSummary])
                subtasks = {subtask.id: subtask for subtask in listed}
            if name := record.content.get("subtask"):
                subtasks[name] = _subtask_after(subtasks[name], record.kind, record.content)
            else:
                fleet = _fleet_after(fleet, record.kind, record.content, record.provenance.at)
    except (ValueError, OSError, LookupError, TypeError, AttributeError) as error:
        raise _unreadable(folder, error) from error
    for name, subtask in subtasks.items():
        if subtask.verdict == "running" and not running:
            subtasks[name] = replace(subtask, verdict="unfinished")
    fleet = replace(fleet, subtasks=tuple(subtasks.values()))
    if seal is None:
        return fleet
    return replace(fleet, verdict=str(seal.about.get("verdict")), seal=seal.digest)


def _subtask_after(subtask: SubtaskSummary, kind: str, content: Any) -> SubtaskSummary:
    match kind:
        case "route":
            worker, folder = content["worker"], content["folder"]
            return replace(subtask, worker=worker, folder=folder, verdict="running", reason="")
        case "result" if pin := content["pin"]:
            usage, files = msgspec.convert(content["usage"], Usage), tuple(content["paths"])
            return replace(subtask, run=pin["run"], head=pin["head"], usage=usage, files=files)
        case "result":
            return replace(subtask, folder=None, run=None, head=None, files=())
        case "acceptance" | "conflict":
            return replace(subtask, verdict=content["verdict"], reason=content["reason"])
    return subtask


def _fleet_after(fleet: FleetSummary, kind: str, content: Any, at: str) -> FleetSummary:
    match kind:
        case "plan":
            usage = msgspec.convert(content["usage"], Usage | None)
            return replace(fleet, task=content["task"], usage=usage, started_at=at)
        case "combined":
            return replace(fleet, files=tuple(content["paths"]), criteria=())
        case "criterion":
            return replace(fleet, criteria=(*fleet.criteria, msgspec.convert(content, Criterion)))
        case "done":
            return replace(fleet, reason=content["reason"], ended_at=at)
    return fleet


def timeline(folder: Path) -> list[str]:
    """Every line that the fleet printed on stdout, less its line end. Verify the fleet first."""
    try:
        seal = read_seal(folder)
    except (EvidenceError, OSError) as error:
        raise _unreadable(folder, error) from error
    return [*(event.line for event in read_events(folder)), *(proof_lines(seal) if seal else ())]


def proof_lines(seal: Seal) -> list[str]:
    """Part of the folder's format: they hold the head, so the ledger cannot hold them."""
    ledger = seal.logs[LEDGER]
    return [
        "proof",
        f"  fleet    {seal.subject.id}",
        f"  verdict  {seal.about.get('verdict')}",
        f"  ledger   {counted(ledger.length, 'link')}, head {ledger.head}",
        f"  patch    sha256 {seal.files.get(PATCH_FILE)}",
        f"  seal     sha256 {seal.digest}{' (keyed)' if seal.keyed else ''}",
    ]


def _unreadable(folder: Path, error: Exception) -> ReefError:
    if isinstance(error, NewerFormat):
        return ReefError(f"a newer Reef wrote the fleet in {folder}: {error}", "Upgrade Reef.")
    cause = error.strerror if isinstance(error, OSError) else error
    return ReefError(f"cannot read the fleet in {folder}: {cause}")
