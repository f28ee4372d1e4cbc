"""Take each file that holds a secret out of a pack, and put that on record."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from reef_lsp.agents import delta
from reef_lsp.agents.audit.contents import LEFT_OUT, MASKED, LeftOut, Withheld, to_json
from reef_lsp.agents.folder import CHANGES_FILE, FINDINGS_FILE, PATCH_FILE
from reef_lsp.agents.patch import Change
from reef_lsp.agents.patch_files import whole_files
from reef_lsp.agents.secrets import FLAGGED_MARK, Secrets
from reef_lsp.analyzers.rule_classes import is_about_secret
from reef_lsp.engine import Masks, Snapshot
from reef_lsp.engine.findings.secret_values import values_of
from reef_lsp.evidence.seal import SEAL_FILE
from reef_lsp.files.paths import from_os, to_os
from reef_lsp.model.report import Report, Severity, Span, Tag
from reef_lsp.settings.schema import Settings


class _Target(Struct, frozen=True, rename="camel"):
    source_tool: str
    code: str
    message: str
    subject_id: str
    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None
    tags: tuple[Tag, ...] = ()


class _Targets(Struct, frozen=True):
    findings: list[_Target]


def withhold(pack: Path, snapshot: Snapshot) -> LeftOut:
    secrets, whole = Secrets(snapshot.settings), set()
    secrets.learn(Masks.of(snapshot).flagged_values())
    for file in pack.rglob(CHANGES_FILE):
        if changes := whole_files(file.parent):
            whole.add(file)
            secrets.learn_from(changes)
            secrets.learn(_flagged_in(file.with_name(FINDINGS_FILE), changes, snapshot.settings))
    for file in pack.rglob(PATCH_FILE):
        secrets.learn_keys(file.read_text("utf-8", errors="replace"), PATCH_FILE)
    files, masked = [], []
    # A seal has only names and digests, and nothing verifies without it.
    for file in sorted(f for f in pack.rglob("*") if f.is_file() and f.name != SEAL_FILE):
        name, data = from_os(file.relative_to(pack).as_posix()), file.read_bytes()
        is_json = file.suffix in (".json", ".jsonl")
        is_packed = any(map(secrets.spelled_in, delta.unpacked_from(data)))
        if file in whole or is_packed or secrets.spelled_in(data, is_json=is_json):
            why = "it holds whole files" if file in whole else "it holds a secret"
            files.append(Withheld(name, hashlib.sha256(data).hexdigest(), why))
            file.unlink()
            if not (file in whole or is_packed):
                copy = pack / MASKED / to_os(name)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(secrets.masked(data, is_json=is_json))
                masked.append(f"{MASKED}/{name}")
        elif FLAGGED_MARK.encode() in data:
            masked.append(name)
    left_out = LeftOut(files, masked)
    (pack / LEFT_OUT).write_bytes(to_json(left_out))
    return left_out


def _flagged_in(file: Path, changes: list[Change], settings: Settings) -> Iterator[str]:
    """Release 0.1.0 masked nothing, and the workspace may have forgotten what it flagged."""
    texts = {change.path: change.texts[0] for change in changes}
    found = msgspec.json.decode(file.read_bytes(), type=_Targets).findings if file.exists() else []
    for it in found:
        span = None
        if it.line:
            span = Span(it.line, it.column or 1, it.end_line or it.line, it.end_column or 1)
        report = Report(it.code, it.message, Severity.INFO, it.subject_id, span, tags=it.tags)
        if is_about_secret(it.source_tool, report, settings):
            yield from values_of(report, texts.get(it.subject_id))
