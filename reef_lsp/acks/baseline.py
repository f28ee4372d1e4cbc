"""The baseline: debt that nobody reviewed. One file for each source, one sorted line an entry."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.acks import format as ack_format
from reef_lsp.acks.folder import PRIVATE, AckEntry
from reef_lsp.model.ack import Ack, AckKind, InvalidAck, Scope
from reef_lsp.model.decoding import decode

BASELINE_FOLDER = ".reef/baseline"
SIGNATURES_FOLDER = f"{BASELINE_FOLDER}/signatures"
MAX_BASELINE_BYTES = 512 * 1024 * 1024
REASON = "In the baseline, and not reviewed"
# Lines are independent, so git can keep both sides of any conflict.
ATTRIBUTES = {f"{BASELINE_FOLDER}/.gitattributes": b"*.jsonl merge=union linguist-generated\n"}


class _Line(ack_format.Subject, kw_only=True):
    by: str
    at: str


class Signed(Struct, forbid_unknown_fields=True):
    """One signature on all the entries that were added together. It outlives their pruning."""

    by: str
    entries: list[str]
    signature: str = ""

    @property
    def text(self) -> str:
        return "baseline " + hashlib.sha256(" ".join(self.entries).encode()).hexdigest()


_decode_line = msgspec.json.Decoder(_Line).decode


def file_of(source: str) -> str:
    return f"{BASELINE_FOLDER}/{re.sub(r'[^a-z0-9_-]+', '-', source)[:80]}.jsonl"


def holds(file: str) -> bool:
    return file.removeprefix(PRIVATE).startswith(f"{BASELINE_FOLDER}/")


def parse(file: str, data: bytes) -> Iterator[AckEntry | InvalidAck]:
    for number, text in enumerate(_lines(data), 1):
        if text.strip():
            try:
                yield _entry(file, _read_line(text))
            except ack_format.Unusable as problem:
                yield InvalidAck(f"{file}:{number}", str(problem))


def to_line(ack: Ack) -> str:
    line = _Line(**ack_format.subject_fields(ack), by=ack.by, at=ack.at)
    return msgspec.json.encode(line).decode()


def entry_of(ack: Ack) -> AckEntry:
    return _entry(PRIVATE * ack.private + file_of(ack.source), _decode_line(to_line(ack)))


def rewritten(
    files: dict[str, bytes], added: Iterable[AckEntry], removed: Collection[str]
) -> dict[str, bytes]:
    """The new bytes of each file that changes. Lines that Reef cannot read are kept."""
    lines = defaultdict(set)
    for file, data in files.items():
        lines[file] = {text for text in _lines(data) if text.strip()}
    before = {file: set(texts) for file, texts in lines.items()}
    if removed:
        for file, texts in lines.items():
            texts -= {text for text in texts if _id_in(file, text) in removed}
    for entry in added:
        lines[entry.file].add(to_line(entry.ack))
    return {
        file: "".join(f"{text}\n" for text in sorted(texts)).encode()
        for file, texts in lines.items()
        if texts != before.get(file)
    }


def companions(
    files: Collection[str], added: Sequence[AckEntry], by: str, sign: Callable[[str], str] | None
) -> dict[str, bytes]:
    """What has to be written beside entries that are added to `files`."""
    written: dict[str, bytes] = {}
    for prefix in {PRIVATE * entry.ack.private for entry in added}:
        if not (prefix or any(file.startswith(BASELINE_FOLDER) for file in files)):
            written |= ATTRIBUTES
        if sign:
            own = (entry for entry in added if entry.ack.private == bool(prefix))
            batch = Signed(by, sorted(entry.signed_text for entry in own))
            batch.signature = sign(batch.text)
            name = f"{prefix}{SIGNATURES_FOLDER}/{batch.text.split()[1][:16]}.json"
            written[name] = msgspec.json.format(msgspec.json.encode(batch)) + b"\n"
    return written


def _lines(data: bytes) -> list[str]:
    return re.split(r"\r\n|\r|\n", decode(data))


def _read_line(text: str) -> _Line:
    try:
        try:
            line = _decode_line(text)
        except msgspec.ValidationError:
            ack_format.check_versions(msgspec.json.decode(text))
            raise
        msgspec.msgpack.encode(line)  # as the store will, which takes no number over 64 bits
    except (msgspec.DecodeError, RecursionError, OverflowError) as error:
        is_marker = text.startswith(("<<<<<<<", "=======", ">>>>>>>"))
        raise ack_format.Unusable(
            "it is a merge conflict marker" if is_marker else error
        ) from error
    ack_format.check_versions({"format": line.format, "algorithm": line.algorithm})
    return line


def _entry(file: str, line: _Line) -> AckEntry:
    digest = hashlib.sha256(msgspec.json.encode(line, order="sorted")).hexdigest()
    id_ = f"base_{digest[:16]}"
    ack = line.to_ack(id_, AckKind.BASELINE, Scope.STATEMENT, REASON, line.by, line.at)
    return AckEntry(file, replace(ack, private=True) if file.startswith(PRIVATE) else ack, digest)


def _id_in(file: str, text: str) -> str | None:
    try:
        return _entry(file, _read_line(text)).ack.id
    except ack_format.Unusable:
        return None
