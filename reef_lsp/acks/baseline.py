"""Read the baseline: debt that nobody reviewed. This is a stored format.

A file has a header, then for each entry a line with its id and a line with the entry. Files are
only ever added, and only an entry's own line is ever deleted. So there is always an untouched line
between two branches' changes, which is what git needs to merge them. An id with nothing under it
says that the entry was pruned, and that counts for every file that has a copy.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from reef_lsp.acks import digests, format_1
from reef_lsp.acks.folder import PRIVATE, AckEntry
from reef_lsp.acks.validity import FORMAT, Unusable, check_versions, checked
from reef_lsp.model.ack import BASELINE_REASON, Ack, AckKind, InvalidAck, Scope
from reef_lsp.model.decoding import decode
from reef_lsp.model.run import SourceKey

BASELINE_FOLDER = ".reef/baseline"  # the files of format 1 lie right in it
ENTRIES_FOLDER = f"{BASELINE_FOLDER}/entries"
SIGNATURES_FOLDER = f"{BASELINE_FOLDER}/signatures"
MAX_BASELINE_BYTES = 512 * 1024 * 1024
# An older Reef does not look in the entries' folder. This file tells it that it is too old.
VERSION_FILE = f"{BASELINE_FOLDER}/reef.version.jsonl"

_ID = re.compile(r'"([0-9a-f]{16})"')
_DAMAGE = (Unusable, msgspec.DecodeError, RecursionError, OverflowError)


class BaselineHeader(
    Struct,
    frozen=True,
    kw_only=True,
    omit_defaults=True,
    forbid_unknown_fields=True,
    rename="camel",
):
    """What all the entries of one file share."""

    source: str
    imported: bool = False
    category: str = ""
    analyzer_version: str = ""
    adopted: bool = False
    by: str
    at: str
    format: int
    algorithm: int


class Signed(Struct, forbid_unknown_fields=True):
    """One signature on all the entries that were added together. It outlives their pruning."""

    by: str
    entries: list[str]
    signature: str = ""

    @property
    def text(self) -> str:
        return "baseline " + hashlib.sha256(" ".join(self.entries).encode()).hexdigest()


class Pruned(NamedTuple):
    id: str


class _Carried(Struct, forbid_unknown_fields=True):
    """A line of format 1 that could not be upgraded, such as a signed one."""

    was: Raw


Line = AckEntry | InvalidAck | Pruned
_decode_entry = msgspec.json.Decoder(tuple[str, str, str, str] | _Carried).decode


def holds(file: str) -> bool:
    return file.removeprefix(PRIVATE).startswith(f"{BASELINE_FOLDER}/")


def is_old(file: str) -> bool:
    name = file.removeprefix(PRIVATE)
    return name != VERSION_FILE and not name.startswith(f"{ENTRIES_FOLDER}/")


def read(files: Mapping[str, bytes]) -> tuple[list[AckEntry], list[InvalidAck], set[str]]:
    """The entries, those of the newest algorithm first; what is unreadable; and the pruned ids."""
    lines = [line for file, data in files.items() for _, line in numbered(file, data)]
    pruned = {line.id for line in lines if isinstance(line, Pruned)}
    entries = [line for line in lines if isinstance(line, AckEntry) and line.ack.id not in pruned]
    entries.sort(key=lambda entry: -entry.ack.algorithm)
    return entries, [line for line in lines if isinstance(line, InvalidAck)], pruned


def entries_in(files: Mapping[str, bytes]) -> list[AckEntry]:
    return read(files)[0]


def parse(file: str, data: bytes) -> Iterator[AckEntry | InvalidAck]:
    """One file by itself, which cannot say whether another has pruned an entry."""
    return (line for _, line in numbered(file, data) if not isinstance(line, Pruned))


def lines_of(data: bytes) -> list[str]:
    return re.split(r"\r\n|\r|\n", decode(data))


def numbered(file: str, data: bytes) -> Iterator[tuple[int, Line]]:
    """What each line says, with its index in `lines_of`."""
    lines = [(at, line) for at, text in enumerate(lines_of(data)) if (line := text.strip())]
    try:
        if is_old(file):
            yield from ((at, _old_entry(file, at, text)) for at, text in lines)
        elif lines:
            check_versions(first := msgspec.json.decode(lines[0][1]))
            if file != VERSION_FILE:
                yield from _entries(file, msgspec.convert(first, BaselineHeader), lines[1:])
    except _DAMAGE as error:
        yield 0, _invalid(file, *lines[0], error)


def header_of(ack: Ack) -> BaselineHeader:
    return BaselineHeader(
        source=ack.source,
        imported=ack.source_key.imported,
        category=ack.source_key.category,
        analyzer_version=ack.analyzer_version,
        adopted=ack.adopted,
        by=ack.by,
        at=ack.at,
        format=FORMAT,
        algorithm=ack.algorithm,
    )


def line_of(ack: Ack) -> str:
    return msgspec.json.encode((ack.path, ack.code, ack.anchor.symbol, digests.pack(ack))).decode()


def signed_text(header: BaselineHeader, id_: str, line: str) -> str:
    return hashlib.sha256(msgspec.json.encode((header, id_, Raw(line)))).hexdigest()


def _entries(
    file: str, header: BaselineHeader, lines: list[tuple[int, str]]
) -> Iterator[tuple[int, Line]]:
    waiting = None  # an id that has no entry yet
    for at, text in lines:
        if found := _ID.fullmatch(text):
            if waiting:
                yield at, Pruned(waiting)
            waiting = f"base_{found[1]}"
            continue
        try:
            if waiting is None:
                raise Unusable("the line above it is not its id")
            yield at, _entry(file, header, waiting, text)
        except _DAMAGE as error:
            yield at, _invalid(file, at, text, error)
        waiting = None
    if waiting:
        yield lines[-1][0], Pruned(waiting)


def _entry(file: str, header: BaselineHeader, id_: str, text: str) -> AckEntry:
    line = _decode_entry(text)
    if isinstance(line, _Carried):
        return _in_file(file, *format_1.read_entry(bytes(line.was).decode()))
    path, rule, symbol, packed = line
    fields = digests.unpack(packed, symbol)
    ack = Ack(
        id=id_,
        kind=AckKind.BASELINE,
        source_key=SourceKey(header.source, header.imported, header.category),
        code=rule,
        path=path,
        scope=Scope.FLOW if fields["flow"] else Scope.STATEMENT,
        reason=BASELINE_REASON,
        by=header.by,
        at=header.at,
        analyzer_version=header.analyzer_version,
        adopted=header.adopted,
        algorithm=header.algorithm,
        **fields,
    )
    digest = signed_text(header, id_, msgspec.json.encode(line).decode())
    return _in_file(file, checked(ack), digest)


def _old_entry(file: str, at: int, text: str) -> AckEntry | InvalidAck:
    try:
        return _in_file(file, *format_1.read_entry(text))
    except _DAMAGE as error:
        return _invalid(file, at, text, error)


def _in_file(file: str, ack: Ack, digest: str) -> AckEntry:
    return AckEntry(file, replace(ack, private=True) if file.startswith(PRIVATE) else ack, digest)


def _invalid(file: str, at: int, text: str, error: Exception) -> InvalidAck:
    is_marker = text.startswith(("<<<<<<<", "=======", ">>>>>>>"))
    problem = "it is a merge conflict marker" if is_marker else str(error)
    return InvalidAck(f"{file}:{at + 1}", problem)
