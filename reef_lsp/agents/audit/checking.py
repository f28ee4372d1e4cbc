"""Verify a pack from its own bytes. It needs no workspace."""

from pathlib import Path

import msgspec
from msgspec import Struct

from reef_lsp.agents.audit import contents
from reef_lsp.agents.audit.contents import Broken
from reef_lsp.agents.audit.controls import ControlMap
from reef_lsp.agents.audit.manifest import MANIFEST, Manifest, differences, read_manifest
from reef_lsp.evidence import EvidenceError
from reef_lsp.evidence.log import SECRET_VARIABLE, secret_from_environment
from reef_lsp.model.errors import ReefError

_NAMED = 10


class Checked(Struct, frozen=True):
    id: str
    manifest: Manifest
    chains: int
    left_out: contents.LeftOut


def check_pack(folder: Path) -> Checked:
    """Raises Broken if anything in it was changed, added or removed."""
    if not folder.is_dir():
        raise ReefError(f"{folder} is not a folder", "Give the one that `reef audit-pack` wrote.")
    secret = secret_from_environment()
    try:
        id_, manifest = read_manifest(folder, secret)
    except EvidenceError as error:
        raise Broken(f"{MANIFEST}: {error}") from None
    if found := list(differences(folder, manifest)):
        more = f"; and {len(found) - _NAMED:,} more" if len(found) > _NAMED else ""
        raise Broken("; ".join(found[:_NAMED]) + more)
    if manifest.keyed and secret is None:
        raise ReefError(f"{folder} is keyed with a secret", f"Give it in {SECRET_VARIABLE}.")
    unseen = _citations(folder)
    chains = contents.check_evidence(
        folder, manifest.of, lambda file, record: unseen.discard((file, record.id))
    )
    for file, cited in sorted(unseen):
        raise Broken(f"{contents.CONTROLS} cites {cited}, which is not in {file}")
    return Checked(id_, manifest, chains, contents.left_out_of(folder))


def _citations(folder: Path) -> set[tuple[str, str]]:
    try:
        found = msgspec.json.decode((folder / contents.CONTROLS).read_bytes(), type=ControlMap)
    except (OSError, ValueError, RecursionError) as error:
        raise Broken(f"{contents.CONTROLS} cannot be read: {error}") from None
    return {(cited.file, cited.id) for row in found.controls for cited in row.evidence}
