"""Drafts: how a client with no Reef code is asked for a reason."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reef_lsp.model.errors import counted
from reef_lsp.model.finding import Finding
from reef_lsp.settings.home import state_folder, unusable_home

SUFFIX = ".reef-ack"
SUBMIT = "Submit acknowledgement"
_FIELD = re.compile(r"(scope|expires):(.*)")
_COMMENT = re.compile(r"#(\s.*)?")  # so that a reason can start with "#123"
_LISTED = 10


@dataclass(frozen=True)
class Draft:
    file: Path
    root: Path
    findings: Sequence[Finding]


@dataclass(frozen=True)
class Answers:
    reason: str
    scope: str = ""
    expires: str = ""


def write(root: Path, findings: Sequence[Finding]) -> Draft:
    """Outside the project, which asking a question must not change."""
    rule = re.sub(r"[^A-Za-z0-9]+", "-", findings[0].report.code)[:40]
    file = state_folder(root) / "drafts" / f"{rule}-{os.urandom(3).hex()}{SUFFIX}"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(_form(findings), encoding="utf-8", errors="replace")
    except OSError as error:
        raise unusable_home(file.parent, error.strerror) from error
    return Draft(file, root, findings)


def read(content: str) -> Answers:
    fields, reason = {}, []
    for line in map(str.strip, content.removeprefix("\ufeff").splitlines()):
        if field := _FIELD.fullmatch(line):
            fields[field[1]] = field[2].strip()
        elif line and not _COMMENT.fullmatch(line):
            reason.append(line)
    return Answers(" ".join(reason), **fields)


def _form(findings: Sequence[Finding]) -> str:
    listed = [f"  {f.place} {f.report.code} {f.report.message}" for f in findings[:_LISTED]]
    if len(findings) > _LISTED:
        listed.append(f"  and {len(findings) - _LISTED:,} more")
    comments = [
        f'Type the reason above, then choose the code action "{SUBMIT}".',
        "Saving or closing this file submits nothing.",
        "",
        f"It acknowledges {counted(len(findings), 'finding')}:",
        *listed,
        "",
        "Optional: a scope (statement or function), and an expiry (2027-01-31 or 90d).",
    ]
    # On one line each, or an analyzer's message would become part of the reason.
    lines = [f"# {' '.join(comment.splitlines())}".rstrip() for comment in comments]
    return "\n".join(["", "", *lines, "scope:", "expires:", ""])
