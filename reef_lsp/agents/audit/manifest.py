"""A pack's manifest: one evidence record that pins every other file, and its own bytes too."""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from reef_lsp import __version__, evidence
from reef_lsp.evidence.record import check_integrity, read_unauthenticated
from reef_lsp.files import disk
from reef_lsp.files.paths import from_os, to_os
from reef_lsp.model import clock
from reef_lsp.model.errors import ReefError

FORMAT = 1
MANIFEST = "manifest.json"
_KIND = "audit-pack"
_MAX_BYTES = 256 * 1024 * 1024

Subject = Literal["run", "fleet", "workspace"]


class Manifest(Struct, frozen=True, forbid_unknown_fields=True):
    format: int
    reef: str
    of: Subject
    keyed: bool
    files: dict[str, str]  # the SHA-256 of each


def write_manifest(folder: Path, of: Subject, secret: str | None) -> str:
    """Returns its id, which stands for the whole pack."""
    files = {name: _sha256(folder / to_os(name)) for name in sorted(_names(folder))}
    record = evidence.create_record(
        _KIND,
        subject=[evidence.Ref(of, ".")],
        content=msgspec.to_builtins(Manifest(FORMAT, __version__, of, secret is not None, files)),
        provenance=evidence.Provenance("reef", clock.now()),
        secret=secret,
    )
    (folder / MANIFEST).write_bytes(_to_bytes(record))
    return record.id


def read_manifest(folder: Path, secret: str | None) -> tuple[str, Manifest]:
    """Its id and content. Raises EvidenceError. A keyed one is authentic only given a secret."""
    try:
        data = disk.read(folder / MANIFEST, _MAX_BYTES)
    except OSError as error:
        raise evidence.EvidenceError(error.strerror or str(error)) from error
    record, integrity = read_unauthenticated(evidence.loads(data), secret)
    version = record.content.get("format") if isinstance(record.content, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise ReefError(
            f"{folder} comes from a newer Reef (pack format {version})", "Upgrade Reef."
        )
    try:
        manifest = msgspec.convert(record.content, Manifest)
    except msgspec.ValidationError as error:
        raise evidence.EvidenceError(f"it is not a pack's manifest: {error}") from None
    if secret is not None or not manifest.keyed:
        check_integrity(record, integrity, secret)
    if record.kind != _KIND or data != _to_bytes(record) or (folder / MANIFEST).is_symlink():
        raise evidence.EvidenceError("its bytes are not those that were written")
    return record.id, manifest


def differences(folder: Path, manifest: Manifest) -> Iterator[str]:
    """Only files that are found in the folder are opened, whatever names the manifest has."""
    present = set(_names(folder)) - {MANIFEST}
    for name in sorted(present | set(manifest.files)):
        file = folder / to_os(name)
        if name not in present:
            yield f"{name} is missing"
        elif name not in manifest.files:
            yield f"{name} was added"
        elif file.is_symlink() or not file.is_file():
            yield f"{name} is not a regular file"
        elif _sha256(file) != manifest.files[name]:
            yield f"{name} was changed"


def _names(folder: Path, prefix: str = "") -> Iterator[str]:
    """Of all that is not a folder. Links are not followed."""
    for entry in list(os.scandir(folder)):
        name = prefix + from_os(entry.name)
        if entry.is_dir(follow_symlinks=False):
            yield from _names(Path(entry.path), f"{name}/")
        else:
            yield name


def _sha256(file: Path) -> str:
    with open(file, "rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def _to_bytes(record: evidence.Record) -> bytes:
    return json.dumps(record.to_wire(), indent=2, sort_keys=True).encode() + b"\n"
