"""How a `reef wrap` tells a `reef lsp` in the same editor which findings it shows already.

Each wrapper keeps a file under `REEF_HOME`, in a folder named after the editor's process and its
own. It claims single findings, not its source: the server may see only open files, or fewer rules.
"""

import contextlib
import os
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from reef_lsp.files.text import Text
from reef_lsp.model.finding import Finding, Status
from reef_lsp.model.report import Report
from reef_lsp.settings.home import reef_home
from reef_lsp.system.os_calls import is_running, replace

_FILE = "claims.json"


class Claim(Struct, frozen=True):
    """On one file."""

    root: str
    path: str
    source: str
    shown: frozenset[str]  # a mark for each diagnostic
    rules: frozenset[str]  # all that the server has reported here, and so is known to look for


Claims = Mapping[str, Sequence[Claim]]  # of one workspace, by path


def mark_of(report: Report, text: Text) -> str:
    """With no line number in it, so that typing elsewhere changes no claim."""
    line = text.line(report.span.line if report.span else 1).strip()
    return f"{report.code} {zlib.crc32(line.encode(errors='replace')):x}"


def is_claimed(finding: Finding, text: Text | None, claims: Sequence[Claim]) -> bool:
    own = [claim for claim in claims if claim.source == finding.source]
    if finding.status is not Status.OPEN:  # stale or acked: the server's word is as good, or newer
        return any(finding.report.code in claim.rules for claim in own)
    return any(text and mark_of(finding.report, text) in claim.shown for claim in own)


def own_folder(editor: int | None) -> Path:
    return reef_home() / "wrappers" / f"{_name_of(editor)}-{os.getpid()}"


def write(folder: Path, claims: Sequence[Claim]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "next").write_bytes(msgspec.json.encode(claims))
    replace(folder / "next", folder / _FILE)


def files_of(editor: int | None) -> list[Path]:
    """Those of the wrappers that are running in this editor."""
    folders = (reef_home() / "wrappers").glob(f"{_name_of(editor)}-*")
    by_process = {folder.name.rpartition("-")[2]: folder for folder in folders}
    return [
        f / _FILE for name, f in by_process.items() if name.isdecimal() and is_running(int(name))
    ]


def read(files: Sequence[Path], root: Path) -> Claims:
    by_path: dict[str, list[Claim]] = {}
    for file in files:
        with contextlib.suppress(OSError, ValueError):
            for claim in msgspec.json.decode(file.read_bytes(), type=list[Claim]):
                if claim.root == root.as_uri():
                    by_path.setdefault(claim.path, []).append(claim)
    return by_path


def _name_of(editor: int | None) -> int:
    """An editor need not say which process it is, but as a rule it has started this one."""
    return editor or os.getppid()
