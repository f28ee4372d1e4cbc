"""The ack files and the baseline, parsed. Only a file that has changed is parsed again."""

import hashlib
import threading
import time
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from reef_lsp.acks import baseline, folder
from reef_lsp.acks.folder import AckEntry
from reef_lsp.acks.validity import FORMAT
from reef_lsp.files import disk
from reef_lsp.model.ack import InvalidAck
from reef_lsp.store.store import Store

_WORTH_SAVING = 32  # files. All are written at once, and fewer are quicker to parse again


class Parsed(Struct, frozen=True):
    digest: str = ""
    entries: list[AckEntry] = []
    invalid: list[InvalidAck] = []
    pruned: set[str] = set()  # the ids of former baseline entries


class _AckFile(Struct, frozen=True, array_like=True, gc=False):
    stamp: disk.Stamp | None  # None until a change is sure to give another
    digest: bytes
    entry: AckEntry | None
    problem: str


class AckCache:
    """One for each store: get it with `store.attached(AckCache)`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._files = store.cached("ledger", str(FORMAT), dict[str, _AckFile]) or {}
        self._baseline = Parsed()
        self._unsaved = 0

    def parsed(self, root: Path, baselines: Mapping[str, bytes]) -> tuple[Parsed, list[InvalidAck]]:
        """With the ack files that could not be read."""
        with self._lock:
            home = self._store.folder
            files, unread = folder.read_each(root, home, folder.ACKS_FOLDER, ".json", self._read)
            self._files, lines = files, self._parsed_baseline(baselines)
            if self._unsaved >= _WORTH_SAVING:
                self._store.cache("ledger", str(FORMAT), files)
                self._unsaved = 0
        if not (files or baselines):
            return Parsed(), unread
        digests = list(files), [file.digest for file in files.values()], lines.digest
        entries = [file.entry for file in files.values() if file.entry]
        invalid = [InvalidAck(name, file.problem) for name, file in files.items() if not file.entry]
        return Parsed(
            _digest(digests), entries + lines.entries, invalid + lines.invalid, lines.pruned
        ), unread

    def _read(self, name: str, path: str) -> _AckFile:
        known, stamp = self._files.get(name), disk.stamp_of(path)
        if known and stamp and known.stamp == stamp:
            return known
        stamp = stamp if stamp and disk.has_settled(stamp, time.time_ns()) else None
        data = disk.read(path, folder.MAX_ACK_BYTES)
        digest = hashlib.sha256(data).digest()
        if known and known.digest == digest:
            self._unsaved += stamp is not None
            return _AckFile(stamp, digest, known.entry, known.problem)
        self._unsaved += 1
        result = folder.parse_ack(name, data)
        if isinstance(result, InvalidAck):
            return _AckFile(stamp, digest, None, result.problem)
        return _AckFile(stamp, digest, result, "")

    def _parsed_baseline(self, files: Mapping[str, bytes]) -> Parsed:
        if not files:
            return Parsed()
        if (digest := _digest([FORMAT, files])) != self._baseline.digest:
            known = self._store.cached("baseline", digest, Parsed)
            self._baseline = known or Parsed(digest, *baseline.read(files))
            if not known:
                self._store.cache("baseline", digest, self._baseline)
        return self._baseline


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(value)).hexdigest()
