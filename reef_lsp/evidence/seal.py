"""A seal: one record that pins every byte in a folder of logs, so that a cut tail shows too."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from reef_lsp.evidence.chain import Verdict
from reef_lsp.evidence.encoding import EvidenceError, canonical, loads
from reef_lsp.evidence.log import Log, provenance_now, verify_log
from reef_lsp.evidence.record import (
    Record,
    Ref,
    check_integrity,
    create_record,
    read_unauthenticated,
)

SEAL_FILE = "seal.json"
FORMAT = 1
_MAX_BYTES = 64 * 1024 * 1024


class NewerFormat(EvidenceError):
    """The folder may well be intact, but this version cannot say."""


class Pin(Struct, frozen=True, forbid_unknown_fields=True):
    length: int
    head: str | None


class _SealContent(Struct, forbid_unknown_fields=True):
    format: int
    logs: dict[str, Pin]
    files: dict[str, str]
    about: dict[str, Any]


class Seal(Struct, frozen=True):
    digest: str  # the SHA-256 of its file
    subject: Ref
    logs: Mapping[str, Pin]
    files: Mapping[str, str]  # the SHA-256 of every file, the logs too
    about: Mapping[str, Any]
    keyed: bool


class FolderVerdict(Struct, frozen=True):
    logs: Mapping[str, Verdict] = field(default_factory=dict)  # each as far as it verified
    seal: Seal | None = None
    problem: str | None = None  # set whenever the folder does not verify
    unfinished: bool = False  # it has no seal, and nothing else is wrong
    needs_secret: bool = False  # it is keyed, and nothing is wrong that shows without the secret

    @property
    def ok(self) -> bool:
        return self.problem is None


def write_seal(
    folder: Path,
    subject: Ref,
    logs: Sequence[Log],
    secret: str | None = None,
    *,
    about: Mapping[str, object] | None = None,
) -> Seal:
    content = _SealContent(
        FORMAT,
        {log.file.name: Pin(log.length, log.head) for log in logs},
        {name: _sha256(folder / name) for name in _names(folder)},
        dict(about or {}),
    )
    record = create_record(
        "seal",
        subject=[subject],
        content=msgspec.to_builtins(content),
        provenance=provenance_now(),
        secret=secret,
    )
    data, draft = canonical(record.to_wire()) + b"\n", folder / f".{SEAL_FILE}.tmp"
    with open(draft, "wb") as opened:
        opened.write(data)
        opened.flush()
        os.fsync(opened.fileno())
    os.replace(draft, folder / SEAL_FILE)
    return _as_seal(record, data)


def read_seal(folder: Path) -> Seal | None:
    """None if there is none. Checks the seal's own digest, and nothing that it pins."""
    found = _read(folder, None)
    return found[0] if found else None


def verify_folder(folder: Path, logs: Sequence[str], secret: str | None = None) -> FolderVerdict:
    """Works everything out again from the bytes. Raises NewerFormat and OSError."""
    verdicts: dict[str, Verdict] = {}
    is_sealed = os.path.lexists(folder / SEAL_FILE)
    try:
        for name in logs:
            if not (folder / name).is_file():
                raise EvidenceError(f"{name} is missing")
            verdict = verdicts[name] = verify_log(folder / name, secret, growing=not is_sealed)
            if not (verdict.consistent or verdict.needs_secret):
                raise EvidenceError(f"{name}: {verdict.problem}")
        lacks_secret = any(verdict.needs_secret for verdict in verdicts.values())
        found = _read(folder, secret) if is_sealed else None
        if found:
            seal, record, integrity = found
            if not lacks_secret:
                _check_key(record, integrity, secret)
                _check_pins(seal, verdicts)
            _check_files(folder, seal)
    except NewerFormat:
        raise
    except EvidenceError as error:
        return FolderVerdict(verdicts, problem=str(error))
    if lacks_secret:
        problem = "it is keyed, and cannot be verified without its secret"
        return FolderVerdict(verdicts, problem=problem, needs_secret=True)
    if found is None:
        problem = f"it is unfinished: it has no {SEAL_FILE}, and its logs verify as far as they go"
        return FolderVerdict(verdicts, problem=problem, unfinished=True)
    return FolderVerdict(verdicts, found[0])


def _read(folder: Path, secret: str | None) -> tuple[Seal, Record, str] | None:
    file = folder / SEAL_FILE
    if not os.path.lexists(file):
        return None
    try:
        if file.is_symlink() or not file.is_file() or file.stat().st_size > _MAX_BYTES:
            raise EvidenceError("it is not a regular file of a seal's size")
        data = file.read_bytes()
        record, integrity = read_unauthenticated(loads(data), secret)
        if data != canonical(record.to_wire()) + b"\n":
            raise EvidenceError("it was changed: it is not in canonical form")
        return _as_seal(record, data), record, integrity
    except EvidenceError as error:
        raise type(error)(f"{SEAL_FILE}: {error}") from None


def _as_seal(record: Record, data: bytes) -> Seal:
    version = record.content.get("format") if isinstance(record.content, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise NewerFormat(f"it has format {version}, and this version reads up to {FORMAT}")
    try:
        content = msgspec.convert(record.content, _SealContent)
    except msgspec.ValidationError as error:
        raise EvidenceError(f"it is malformed: {error}") from None
    if record.kind != "seal" or len(record.subject) != 1:
        raise EvidenceError("it is not a seal")
    digest, keyed = hashlib.sha256(data).hexdigest(), not record.id.endswith(record.integrity)
    return Seal(digest, record.subject[0], content.logs, content.files, content.about, keyed)


def _check_key(record: Record, integrity: str, secret: str | None) -> None:
    try:
        check_integrity(record, integrity, secret)
    except EvidenceError as error:
        raise EvidenceError(f"{SEAL_FILE}: {error}") from None


def _check_pins(seal: Seal, verdicts: Mapping[str, Verdict]) -> None:
    if seal.logs.keys() != verdicts.keys():
        raise EvidenceError(f"{SEAL_FILE} is the seal of other logs: {', '.join(seal.logs)}")
    for name, verdict in verdicts.items():
        pin = seal.logs[name]
        if verdict.length < pin.length:
            raise EvidenceError(
                f"{name}: link {verdict.length}: it is missing, as the seal pins {pin.length} links"
            )
        if verdict.length > pin.length:
            raise EvidenceError(f"{name}: link {pin.length}: it was added after the seal")
        if verdict.head != pin.head:
            raise EvidenceError(
                f"{name}: link {pin.length - 1}: it is not the head that the seal pins"
            )


def _check_files(folder: Path, seal: Seal) -> None:
    present = set(_names(folder))
    for name in sorted(present | seal.files.keys()):
        if name not in present:
            raise EvidenceError(f"{name} is missing")
        if name not in seal.files:
            raise EvidenceError(f"{name} was added after the seal")
        if _sha256(folder / name) != seal.files[name]:
            raise EvidenceError(f"{name} was changed: its SHA-256 is not the one in the seal")


def _names(folder: Path) -> Iterator[str]:
    pending = [""]
    while pending:
        prefix = pending.pop()
        for entry in list(os.scandir(folder / prefix)):
            name = prefix + os.fsencode(entry.name).decode(errors="backslashreplace")
            if not entry.is_dir(follow_symlinks=False):
                yield from [] if name == SEAL_FILE else [name]
            else:
                pending.append(f"{prefix}{entry.name}/")


def _sha256(file: Path) -> str:
    if file.is_symlink() or not file.is_file():
        raise EvidenceError(f"{file.name} is not a regular file")
    with open(file, "rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
