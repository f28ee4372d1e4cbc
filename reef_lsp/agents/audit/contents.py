"""What lies where in a pack, and the check of all the evidence in it."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from reef_lsp import evidence
from reef_lsp.agents.recorded import Recorded, recorded_in
from reef_lsp.evidence.files import verify_file
from reef_lsp.evidence.log import SECRET_VARIABLE, secret_from_environment
from reef_lsp.evidence.seal import SEAL_FILE, Seal, read_seal
from reef_lsp.files.paths import from_os
from reef_lsp.model.decoding import decode
from reef_lsp.model.errors import ReefError

CHAIN, CHECKPOINT, ACK_FILES = "workspace/chain.json", "workspace/checkpoint.json", "workspace/acks"
ACK_REPORT, HISTORY, EXPORTS = "acks.json", "history.json", "exports"
REPLAY, REPLAY_PROOF = "replay.txt", "replay.json"
CONTROLS, CONTROLS_PAGE = "control-map.json", "control-map.md"
LEFT_OUT, MASKED = "left-out.json", "masked"

OnRecord = Callable[[str, evidence.Record], None]


class Broken(ReefError):
    """Evidence that does not verify: an answer, and not the lack of one."""


class ReplayProof(Struct, frozen=True):
    id: str
    verdict: str
    seal: str
    lines: int
    sha256: str  # of the timeline


class Withheld(Struct, frozen=True):
    file: str
    sha256: str
    why: str


class LeftOut(Struct, frozen=True, rename="camel"):
    left_out: Sequence[Withheld] = ()
    masked: Sequence[str] = ()  # the files in which a mark stands for a secret


def left_out_of(pack: Path) -> LeftOut:
    try:
        return msgspec.json.decode((pack / LEFT_OUT).read_bytes(), type=LeftOut)
    except FileNotFoundError:
        return LeftOut()  # release 0.1.0 left nothing out
    except (OSError, ValueError) as error:
        raise Broken(f"{LEFT_OUT} cannot be read: {error}") from None


def sealed(recorded: Recorded, name: object) -> Seal:
    verdict = recorded.verify()
    if verdict.seal is None:
        raise Broken(f"the {recorded.kind} in {name} does not verify: {verdict.problem}")
    return verdict.seal


def replay_of(recorded: Recorded, seal: Seal) -> tuple[bytes, ReplayProof]:
    lines = recorded.timeline()
    data = "".join(f"{line}\n" for line in lines).encode()
    verdict, digest = str(seal.about.get("verdict")), hashlib.sha256(data).hexdigest()
    return data, ReplayProof(seal.subject.id, verdict, seal.digest, len(lines), digest)


def check_chain(
    file: Path, name: object, visit: Callable[[evidence.Record, evidence.Link], None] | None = None
) -> evidence.Verdict:
    """Keyed or not: the pack's own chains never are, and the manifest's key covers it."""
    verdict = verify_file(file, None, visit)
    if verdict.needs_secret:
        if (secret := secret_from_environment()) is None:
            raise ReefError(f"{name} is keyed with a secret", f"Give it in {SECRET_VARIABLE}.")
        verdict = verify_file(file, secret, visit)
    if not verdict.consistent:
        raise Broken(f"{name} does not verify: {verdict.problem}")
    return verdict


def check_evidence(pack: Path, of: str, on_record: OnRecord) -> int:
    """Hands on every record once it has verified. Returns the number of chains."""
    absent = {each.file: each.sha256 for each in left_out_of(pack).left_out}
    if of != "workspace":
        _check_replay(pack, of, absent)
    elif not ((pack / CHAIN).is_file() or CHAIN in absent):
        raise Broken(f"{CHAIN} is missing")
    chains = [pack / CHAIN, pack / HISTORY, *sorted(pack.glob(f"{EXPORTS}/*"))]
    logs = ("*.jsonl", "runs/*/*.jsonl")
    chains = [
        *filter(Path.is_file, chains),
        *(f for p in logs for f in sorted(pack.glob(f"{of}/{p}"))),
    ]

    def visit(name: str, record: evidence.Record, _: evidence.Link) -> None:
        on_record(name, record)

    for file in chains:
        name = from_os(file.relative_to(pack).as_posix())
        verdict = check_chain(file, name, partial(visit, name))
        if name == CHAIN and verdict.length:
            _check_checkpoint(pack, verdict)
    for file in sorted(pack.glob(f"{ACK_FILES}/*")):
        name = f"{ACK_FILES}/{from_os(file.name)}"
        try:
            on_record(name, evidence.read_record(evidence.loads(decode(file.read_bytes()))))
        except evidence.EvidenceError as error:
            raise Broken(f"{name} does not verify: {error}") from None
    return len(chains)


def _check_replay(pack: Path, of: str, absent: Mapping[str, str]) -> None:
    own = {
        n.removeprefix(f"{of}/"): digest for n, digest in absent.items() if n.startswith(f"{of}/")
    }
    if not (own or any((pack / of).glob("*.jsonl"))):
        raise Broken(f"the {of} is missing")
    seal = _seal_of_the_rest(pack / of, own) if own else sealed(recorded_in(pack / of), f"{of}/")
    if own.keys() & seal.logs.keys():
        return
    data, proof = replay_of(recorded_in(pack / of), seal)
    for name, expected in ((REPLAY, data), (REPLAY_PROOF, to_json(proof))):
        is_there = (pack / name).is_file() and (pack / name).read_bytes() == expected
        if not (is_there or absent.get(name) == hashlib.sha256(expected).hexdigest()):
            raise Broken(f"{name} is not what the {of} replays to")


def _seal_of_the_rest(folder: Path, absent: Mapping[str, str]) -> Seal:
    """What is there and what was left out must add up to just the files that it pins."""
    try:
        seal = read_seal(folder)
    except evidence.EvidenceError as error:
        raise Broken(f"{folder.name}/{error}") from None
    files = {f.relative_to(folder).as_posix(): f for f in folder.rglob("*") if f.is_file()}
    found = {name: hashlib.sha256(file.read_bytes()).hexdigest() for name, file in files.items()}
    if seal is None or {**absent, **found} != {**seal.files, SEAL_FILE: seal.digest}:
        raise Broken(f"the files in {folder.name}/, and those left out, are not what its seal pins")
    return seal


def _check_checkpoint(pack: Path, chain: evidence.Verdict) -> None:
    try:
        checkpoint = evidence.read_checkpoint((pack / CHECKPOINT).read_bytes())
    except (OSError, evidence.EvidenceError) as error:
        raise Broken(f"{CHECKPOINT} cannot be read: {error}") from None
    if (checkpoint.length, checkpoint.head) != (chain.length, chain.head):
        raise Broken(f"{CHAIN} does not end where {CHECKPOINT} says")


def to_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
