"""Read a run's folder: while it grows, once it is sealed, or after a crash."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from reef_lsp.agents import states
from reef_lsp.agents.acceptance.criteria import Criterion
from reef_lsp.agents.worker import Usage
from reef_lsp.evidence import EvidenceError
from reef_lsp.evidence.log import is_being_written, read_log, secret_from_environment
from reef_lsp.evidence.seal import FolderVerdict, NewerFormat, Seal, read_seal, verify_folder
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.settings.home import state_folder

FORMAT = 1
WORK_LOG, EVENTS_LOG = "work.jsonl", "events.jsonl"
PATCH_FILE, CHANGES_FILE, FINDINGS_FILE = "patch.diff", "changes.json", "findings.json"


class Event(Struct, frozen=True, rename="camel"):
    sequence: int
    id: str  # of its evidence record
    at: str
    kind: str
    summary: str
    line: str  # as it was printed
    content: dict[str, Any]


class RunSummary(Struct, frozen=True, rename="camel"):
    """What a folder says of itself. Only `verify_run` says whether that can be believed."""

    id: str = ""
    task: str = ""
    worker: str = ""
    state: str = "proposed"  # on the state machine
    # Once sealed: accepted, rejected, unverified or failed. Before: running or unfinished.
    verdict: str = "unfinished"
    reason: str = ""
    started_at: str = ""
    ended_at: str | None = None
    criteria: tuple[Criterion, ...] = ()
    usage: Usage = field(default_factory=Usage)
    targets: int = 0
    files: tuple[str, ...] = ()  # that the patch changes
    events: int = 0
    head: str | None = None  # of the events
    seal: str | None = None  # its SHA-256, which pins the whole folder


def runs_home(root: Path) -> Path:
    return state_folder(root) / "runs"


def is_run(folder: Path) -> bool:
    return any((folder / name).exists() for name in (WORK_LOG, EVENTS_LOG))


def is_running(folder: Path) -> bool:
    return is_being_written(folder / EVENTS_LOG)


def verify_run(folder: Path, secret: str | None = None) -> FolderVerdict:
    """The secret defaults to the environment's. See `needs_secret` before calling it forged."""
    if not folder.is_dir():
        raise ReefError(f"{folder} is not a folder", "Give the folder that `reef run` named.")
    try:
        verdict = verify_folder(folder, (WORK_LOG, EVENTS_LOG), secret or secret_from_environment())
        if verdict.ok or verdict.unfinished:
            read_run(folder)  # refuses a newer format
            if fault := states.fault_in(read_log(folder / WORK_LOG), must_end=verdict.ok):
                return FolderVerdict(verdict.logs, problem=f"{WORK_LOG}: {fault}")
    except (NewerFormat, OSError) as error:
        raise _unreadable(folder, error) from error
    return verdict


def read_events(folder: Path, start: int = 0) -> Iterator[Event]:
    """Those from sequence `start` on that are complete on disk. They are not verified."""
    try:
        for entry in read_log(folder / EVENTS_LOG, start):
            record = entry.evidence
            content = dict(record.content) if isinstance(record.content, dict) else {}
            summary, line = str(content.pop("summary", "")), str(content.pop("line", ""))
            at = record.provenance.at
            yield Event(entry.link.sequence, record.id, at, record.kind, summary, line, content)
    except (EvidenceError, OSError) as error:
        raise _unreadable(folder, error) from error


def read_run(folder: Path) -> RunSummary:
    running = is_running(folder)  # first, or a run that ends meanwhile would seem unfinished
    run = RunSummary(verdict="running" if running else "unfinished")
    try:
        seal = read_seal(folder)
        for entry in read_log(folder / EVENTS_LOG):
            record, link = entry.evidence, entry.link
            run = replace(run, id=record.subject[0].id, events=link.sequence + 1, head=link.hash)
            run = _with_event(run, record.kind, record.content, record.provenance.at)
    except (ValueError, OSError, LookupError, TypeError) as error:
        raise _unreadable(folder, error) from error
    return replace(run, verdict=str(seal.about.get("verdict")), seal=seal.digest) if seal else run


def timeline(folder: Path) -> list[str]:
    """Every line that the run printed on stdout, less its line end. Verify the run first."""
    try:
        seal = read_seal(folder)
    except (EvidenceError, OSError) as error:
        raise _unreadable(folder, error) from error
    return [*(event.line for event in read_events(folder)), *(proof_lines(seal) if seal else ())]


def proof_lines(seal: Seal) -> list[str]:
    """Part of the folder's format: they hold the heads, so no log can hold them."""
    logs = (("work", seal.logs.get(WORK_LOG)), ("events", seal.logs.get(EVENTS_LOG)))
    return [
        "proof",
        f"  run      {seal.subject.id}",
        f"  verdict  {seal.about.get('verdict')}",
        *(f"  {name:<8} {counted(p.length, 'link')}, head {p.head}" for name, p in logs if p),
        *([f"  patch    sha256 {seal.files[PATCH_FILE]}"] if PATCH_FILE in seal.files else []),
        f"  seal     sha256 {seal.digest}{' (keyed)' if seal.keyed else ''}",
    ]


def _with_event(run: RunSummary, kind: str, content: Any, at: str) -> RunSummary:
    match kind:
        case "run" if content["format"] > FORMAT:
            raise NewerFormat(f"it has format {content['format']}, and this one reads {FORMAT}")
        case "run":
            return replace(run, task=content["task"], worker=content["worker"], started_at=at)
        case "targets":
            return replace(run, targets=len(content["findings"]))
        case "effort":
            return replace(run, usage=run.usage.plus(msgspec.convert(content["usage"], Usage)))
        case "attempt":
            return replace(run, criteria=(), files=())
        case "patch":
            return replace(run, files=tuple(content["paths"]))
        case "criterion":
            return replace(run, criteria=(*run.criteria, msgspec.convert(content, Criterion)))
        case "verdict":
            return replace(run, reason=content["reason"])
        case "work":
            ended = content["state"] in ("done", "failed", "cancelled")
            return replace(run, state=content["state"], ended_at=at if ended else None)
    return run


def _unreadable(folder: Path, error: Exception) -> ReefError:
    if isinstance(error, NewerFormat):
        return ReefError(f"a newer Reef wrote the run in {folder}: {error}", "Upgrade Reef.")
    cause = error.strerror if isinstance(error, OSError) else error
    return ReefError(f"cannot read the run in {folder}: {cause}", "`reef verify` says more.")
