"""The orders of unfinished fleets. They hold commands, so they stay in the workspace's state:
a folder that came from elsewhere must not be able to start any."""

import hashlib
from pathlib import Path

import msgspec
from msgspec import Struct

from reef_lsp.agents.contract import Contract
from reef_lsp.agents.fleet.folder import is_fleet, is_running
from reef_lsp.agents.fleet.request import FleetRequest, Orders
from reef_lsp.evidence.seal import SEAL_FILE
from reef_lsp.files import disk
from reef_lsp.files.paths import from_os, to_os
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.home import state_folder, unusable_home

_FORMAT = 1


class Pending(Struct, frozen=True):
    format: int
    folder: str
    asked: dict[str, str]  # a digest of each part of the request that shaped the plan
    orders: Orders


def keep(root: Path, folder: Path, request: FleetRequest, orders: Orders) -> None:
    pending = Pending(_FORMAT, from_os(str(folder)), _asked(request), orders)
    file = _file(root, orders.id)
    try:
        disk.write_atomically(file, _encoded(pending))
    except OSError as error:
        raise unusable_home(file.parent, error.strerror) from error


def recall(root: Path, fleet_id: str, request: FleetRequest) -> Orders:
    """Whatever the request says of the plan has to be what was said at first."""
    pending = next((each for each in _all(root) if each.orders.id == fleet_id), None)
    if pending is None:
        raise ReefError(
            f"{fleet_id} was not started in this workspace, or by this version of Reef",
            "Resume it where it began, or give `--out` a new folder.",
        )
    for part, digest in _asked(request).items():
        if pending.asked.get(part) != digest:
            raise ReefError(
                f"{fleet_id} is unfinished, and was started with another {part}",
                "Use `--resume` alone to carry on with it, or give `--out` a new folder.",
            )
    return pending.orders


def latest(root: Path) -> Path:
    for pending in _all(root):
        folder = Path(to_os(pending.folder))
        if is_fleet(folder) and not is_running(folder) and not (folder / SEAL_FILE).exists():
            return folder
    raise ReefError("this workspace has no unfinished fleet", "Start one without `--resume`.")


def drop(root: Path, fleet_id: str) -> None:
    _file(root, fleet_id).unlink(missing_ok=True)


def _all(root: Path) -> list[Pending]:
    """The newest first."""
    found = []
    for file in sorted(_file(root, "").parent.glob("*.json"), reverse=True):
        try:
            found.append(msgspec.json.decode(file.read_bytes(), type=Pending))
        except (OSError, ValueError):
            continue
    return [pending for pending in found if pending.format == _FORMAT]


def _asked(request: FleetRequest) -> dict[str, str]:
    parts = {
        "task": request.task,
        "plan": request.plan or request.planner,
        "selection": [*request.findings, *request.codes],
        "contract": request.contract != Contract() and request.contract,
    }
    return {
        name: hashlib.sha256(ascii(part).encode()).hexdigest()
        for name, part in parts.items()
        if part
    }


def _encoded(pending: Pending) -> bytes:
    try:
        return msgspec.json.encode(pending)
    except UnicodeError as error:
        raise ReefError("the task or a command is not valid UTF-8", "Type it again.") from error


def _file(root: Path, fleet_id: str) -> Path:
    return state_folder(root) / "pending-fleets" / f"{fleet_id}.json"
