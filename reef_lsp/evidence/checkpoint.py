"""A chain's length and head at one moment. Kept elsewhere, it reveals a cut or a rewrite."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from reef_lsp.evidence.encoding import EvidenceError, canonical, loads
from reef_lsp.evidence.record import digest

FORMAT = 1


class Checkpoint(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    format: Annotated[int, Meta(ge=1)]
    length: Annotated[int, Meta(ge=1)]
    head: Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
    at: str
    by: str | None = None
    signature: str | None = None

    @property
    def signed_text(self) -> str:
        """What a signature covers. The first word keeps it from passing for any other."""
        unsigned = msgspec.to_builtins(replace(self, signature=None))
        return f"checkpoint {digest(canonical(unsigned))}"

    def to_bytes(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    def mismatch(self, length: int, hash_there: str | None) -> str | None:
        """Why a chain of `length` links, with that hash at this place, does not extend this."""
        had = f"on {self.at} it had {self.length:,}"
        if length == 0:
            return f"it has no links, but {had}: it was deleted or replaced"
        if length < self.length:
            return f"it ends with link {length - 1}, but {had} links: its tail was cut off"
        if hash_there != self.head:
            return f"link {self.length - 1} is not the one of {self.at}: the chain was rewritten"
        return None


def create_checkpoint(length: int, head: str, at: str) -> Checkpoint:
    return Checkpoint(format=FORMAT, length=length, head=head, at=at)


def read_checkpoint(data: bytes) -> Checkpoint:
    wire = loads(data)
    version = wire.get("format") if isinstance(wire, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise EvidenceError(f"it comes from a newer Reef (checkpoint format {version})")
    try:
        return msgspec.convert(wire, Checkpoint)
    except msgspec.ValidationError as error:
        raise EvidenceError(f"it is not a checkpoint: {error}") from None
