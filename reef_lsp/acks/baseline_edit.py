"""Change the baseline's files in the only ways that always merge. `baseline.py` says which."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import msgspec

from reef_lsp.acks import baseline
from reef_lsp.acks.baseline import BaselineHeader, Pruned
from reef_lsp.acks.folder import PRIVATE, AckEntry
from reef_lsp.acks.validity import FORMAT
from reef_lsp.model.ack import Ack

_ENTRIES_PER_FILE = 1000  # few enough for git to compare quickly, and for a host to show
_ATTRIBUTES = {f"{baseline.BASELINE_FOLDER}/.gitattributes": b"*.jsonl linguist-generated\n"}


class _Slot(NamedTuple):
    order: tuple[str, ...]
    id: str
    line: str  # "" for a pruned entry


class BaselineEdit:
    """`taken` has the id of every entry that is in `files`, or was."""

    def __init__(self, files: Mapping[str, bytes], taken: Collection[str]) -> None:
        self._files = files
        self._taken = set(taken)
        self._changed: dict[str, bytes] = {}
        self._new: dict[tuple[bool, BaselineHeader], dict[str, _Slot]] = defaultdict(dict)
        self._to_sign: dict[bool, list[str]] = defaultdict(list)

    def add(self, draft: Ack) -> None:
        """Its id says only what it covers, so two branches that add it add the same entry."""
        anchor = draft.anchor
        covers = draft.source, draft.code, draft.path, anchor.symbol, anchor.content, anchor.rank
        id_ = _id(covers, anchor.measure, anchor.wording, draft.flow)
        while id_ in self._taken:
            id_ = _id(id_)
        self._taken.add(id_)
        line = baseline.line_of(draft)
        self._put(draft, id_, line)
        digest = baseline.signed_text(baseline.header_of(draft), id_, line)
        self._to_sign[draft.private].append(digest)

    def upgrade(self, entry: Ack) -> None:
        """It keeps its id, so that it goes if another branch prunes what it was."""
        self._put(entry, entry.id, baseline.line_of(entry))

    def remove(self, ids: Collection[str], files: Collection[str]) -> None:
        """Call it after `upgrade`. Of `files`, those of format 1 are given up as a whole."""
        upgraded = {id_ for slots in self._new.values() for id_ in slots}
        for file in files:
            lines = baseline.lines_of(self._files[file])
            for at, found in baseline.numbered(file, self._files[file]):
                if not isinstance(found, AckEntry):
                    continue
                ack = found.ack
                if baseline.is_old(file) and ack.id not in upgraded:
                    carried = f'{{"was":{lines[at].strip()}}}'
                    self._put(ack, ack.id, "" if ack.id in ids else carried)
                if baseline.is_old(file) or ack.id in ids:
                    lines[at] = ""
            self._changed[file] = "".join(f"{line}\n" for line in lines if line.strip()).encode()

    def files(self, is_shared: Callable[[str], bool]) -> dict[str, bytes]:
        """The new bytes of each file that changes; none for one that is to be deleted."""
        files = dict(self._changed)
        for file, data in files.items():
            # Deleting a file that another branch may prune too would conflict.
            lines = (line for _, line in baseline.numbered(file, data))
            if all(isinstance(line, Pruned) for line in lines) and not is_shared(file):
                files[file] = b""
        for (is_private, header), slots in self._new.items():
            ordered = sorted(slots.values())
            for start in range(0, len(ordered), _ENTRIES_PER_FILE):
                batch = ordered[start : start + _ENTRIES_PER_FILE]
                files[PRIVATE * is_private + _new_name(header)] = _to_bytes(header, batch)
        is_public = any(not is_private for is_private, _ in self._new)
        if is_public and baseline.VERSION_FILE not in self._files:
            files[baseline.VERSION_FILE] = f'{{"format":{FORMAT}}}\n'.encode()
            if all(file.startswith(PRIVATE) for file in self._files):
                files |= _ATTRIBUTES
        return files

    def signatures(self, by: str, sign: Callable[[str], str]) -> dict[str, bytes]:
        """The files that vouch for what was added."""
        files = {}
        for is_private, digests in self._to_sign.items():
            batch = baseline.Signed(by, sorted(digests))
            batch.signature = sign(batch.text)
            name = f"{baseline.SIGNATURES_FOLDER}/{batch.text.split()[1][:16]}.json"
            data = msgspec.json.format(msgspec.json.encode(batch)) + b"\n"
            files[PRIVATE * is_private + name] = data
        return files

    def _put(self, ack: Ack, id_: str, line: str) -> None:
        slot = _Slot((ack.path, ack.code, ack.anchor.symbol), id_, line)
        self._new[ack.private, baseline.header_of(ack)][id_] = slot


def _id(*parts: object) -> str:
    return "base_" + hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:16]


def _new_name(header: BaselineHeader) -> str:
    """Random: two branches that added one file would conflict as soon as either pruned it."""
    source = re.sub(r"[^a-z0-9_-]+", "-", header.source)[:80]
    return f"{baseline.ENTRIES_FOLDER}/{source}.{os.urandom(6).hex()}.jsonl"


def _to_bytes(header: BaselineHeader, slots: Sequence[_Slot]) -> bytes:
    lines = [msgspec.json.encode(header).decode()]
    for slot in slots:
        lines += [f'"{slot.id.removeprefix("base_")}"', slot.line]
    return "".join(f"{line}\n" for line in lines if line).encode()
