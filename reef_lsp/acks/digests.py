"""The part of an ack that only Reef reads, as one short string. This is a stored format.

It is MessagePack in base64. No digest that decides whether an ack holds is under 160 bits.
"""

import base64
import hashlib
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from reef_lsp.acks.validity import Unusable
from reef_lsp.model.ack import Ack, LookAlikes, Scope
from reef_lsp.model.anchor import Anchor, Reviewed

_KINDS = tuple(Reviewed)  # stored by index, so only ever add to its end
_MARK = 4  # bytes of a digest that only rules something out
_SEED = 6


class _Rivals(Struct, frozen=True, array_like=True, gc=False):
    """`LookAlikes`."""

    elsewhere: bytes = b""
    closely: bytes = b""
    homes: bytes = b""
    twins: bytes = b""
    twin_blocks: bytes = b""
    with_twins: bool = False
    namesakes: bytes = b""
    neighbours: tuple[str, ...] = ()


class _Packed(Struct, array_like=True, gc=False):
    """The rarest come last, where a default takes no room."""

    reviewed: Annotated[int, Meta(ge=0, lt=len(_KINDS))]
    code: bytes
    token: int
    statement: bytes | None  # None: the same as `code`
    body: bytes
    siblings: bytes
    block: bytes
    signature: bytes = b""
    owner: int | str = 0  # as a rule the start of the symbol, and then only its length
    flow: bytes = b""
    rivals: _Rivals | None = None
    extent: bytes = b""
    names: bytes = b""
    wording: bytes = b""
    measure: int | None = None
    rank: tuple[int, int] = (0, 1)
    context: bytes = b""
    watched: tuple[tuple[str, bytes], ...] = ()
    padding: bytes = b""
    stamp: bytes = b""


_decode = msgspec.msgpack.Decoder(_Packed).decode
_raw = bytes.fromhex


def pack(ack: Ack) -> str:
    return _to_text(msgspec.msgpack.encode(_trimmed(_packed(ack))))


def unpack(text: str, symbol: str) -> dict[str, Any]:
    """The fields of an `Ack` that `pack` took."""
    return _fields(_from_text(text), symbol)


def pack_unlike_any_other(ack: Ack, beside: bytes) -> str:
    """As `pack`, but longer than the text `beside` it, and with nothing in common with another's.

    Git takes a deleted and an added file that are half alike for a rename, and two branches that
    rename one file conflict. So most of each ack's file has to be its own.
    """
    packed = _packed(ack)
    missing = len(beside) * 5 // 6 + 100 - len(msgspec.msgpack.encode(packed))
    packed.padding = bytes(max(missing, 0))
    data = msgspec.msgpack.encode(packed)
    seed = hashlib.sha256(beside + data).digest()[:_SEED]
    return _to_text(seed + _scrambled(seed, data))


def unpack_scrambled(text: str, symbol: str) -> dict[str, Any]:
    data = _from_text(text)
    return _fields(_scrambled(data[:_SEED], data[_SEED:]), symbol)


def _trimmed(struct: Struct) -> list[object]:
    """Its values, less the defaults at the end, which decoding fills in."""
    values, defaults = list(msgspec.structs.astuple(struct)), list(struct.__struct_defaults__)
    while defaults and values[-1] == defaults.pop():
        values.pop()
    return [_trimmed(value) if isinstance(value, Struct) else value for value in values]


def _scrambled(seed: bytes, data: bytes) -> bytes:
    """Its own inverse. It keeps no secret."""
    noise = hashlib.shake_128(seed).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(noise)).to_bytes(len(data))


def _packed(ack: Ack) -> _Packed:
    anchor, memory = ack.anchor, ack.look_alikes
    rivals = _Rivals(
        bytes(memory.elsewhere),
        bytes(memory.closely),
        _raw("".join(memory.homes)),
        bytes(memory.twins),
        _raw("".join(memory.twin_blocks)),
        memory.with_twins,
        _raw(memory.namesakes),
        memory.neighbours,
    )
    return _Packed(
        _KINDS.index(anchor.reviewed),
        _raw(anchor.code),
        anchor.token,
        None if anchor.statement == anchor.code else _raw(anchor.statement),
        _raw(anchor.body),
        _raw(anchor.siblings),
        _raw(anchor.block),
        _raw(anchor.signature),
        len(anchor.owner) if anchor.symbol.startswith(anchor.owner) else anchor.owner,
        _raw(ack.flow),
        None if memory == LookAlikes() else rivals,
        _raw(anchor.extent),
        _raw(anchor.names),
        _raw(anchor.wording),
        anchor.measure,
        anchor.rank,
        _raw(anchor.context) if ack.scope is Scope.FUNCTION else b"",
        tuple((label, _raw(digest)) for label, digest in ack.watched),
        stamp=_raw(ack.stamp),
    )


def _fields(data: bytes, symbol: str) -> dict[str, Any]:
    try:
        packed = _decode(data)
    except (ValueError, msgspec.DecodeError) as error:
        raise Unusable("its digests are damaged") from error
    anchor = Anchor(
        _KINDS[packed.reviewed],
        packed.code.hex(),
        packed.token,
        (packed.code if packed.statement is None else packed.statement).hex(),
        packed.context.hex(),
        symbol,
        symbol[: packed.owner] if isinstance(packed.owner, int) else packed.owner,
        packed.body.hex(),
        packed.siblings.hex(),
        packed.block.hex(),
        packed.signature.hex(),
        packed.extent.hex(),
        packed.rank,
        packed.names.hex(),
        packed.measure,
        packed.wording.hex(),
    )
    return {
        "anchor": anchor,
        "look_alikes": _look_alikes(packed.rivals) if packed.rivals else LookAlikes(),
        "flow": packed.flow.hex(),
        "stamp": packed.stamp.hex(),
        "watched": tuple((label, digest.hex()) for label, digest in packed.watched),
    }


def _look_alikes(rivals: _Rivals) -> LookAlikes:
    return LookAlikes(
        tuple(rivals.elsewhere),
        tuple(rivals.closely),
        tuple(rivals.homes.hex(" ", -_MARK).split()),
        tuple(rivals.twins),
        tuple(rivals.twin_blocks.hex(" ", -_MARK).split()),
        rivals.neighbours,
        rivals.namesakes.hex(),
        rivals.with_twins,
    )


def _to_text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _from_text(text: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError as error:
        raise Unusable("its digests are damaged") from error
