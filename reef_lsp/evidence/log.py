"""A chain as JSON Lines, `{"evidence": record, "link": link}`, that can be read while it grows."""

import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, Self

import msgspec
from msgspec import Struct

from reef_lsp.evidence.chain import Link, Verdict, link_after, verify_chain
from reef_lsp.evidence.encoding import EvidenceError, canonical, loads
from reef_lsp.evidence.record import Provenance, Record, Ref, create_record

SECRET_VARIABLE = "REEF_EVIDENCE_SECRET"
_MAX_LINE_BYTES = 64 * 1024 * 1024
_LOCK_ATTEMPTS = 50  # a reader holds the lock for an instant, to see whether a writer does
_FAIL_AT_ONCE, _EXCLUSIVE, _LOCK_VIOLATION = 1, 2, 33  # of LockFileEx


class Entry(Struct, frozen=True, forbid_unknown_fields=True):
    evidence: Record
    link: Link


def secret_from_environment() -> str | None:
    return os.environ.get(SECRET_VARIABLE) or None


def provenance_now() -> Provenance:
    return Provenance("reef", datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))


class Log:
    """The one writer of a log, which any thread may use.

    An existing log is continued if it verifies, less a last line that a crash cut short.
    """

    def __init__(self, file: Path, secret: str | None = None) -> None:
        self.file = file
        self._secret = secret
        self._appending = threading.Lock()
        self._opened = open(file, "ab")  # noqa: SIM115 (open until `close`)
        try:
            self._last = self._resume()
        except BaseException:
            self._opened.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def length(self) -> int:
        return self._last.sequence + 1 if self._last else 0

    @property
    def head(self) -> str | None:
        return self._last.hash if self._last else None

    def append(
        self,
        kind: str,
        subject: Sequence[Ref],
        content: object,
        *,
        actor: Ref | None = None,
        provenance: Provenance | None = None,
    ) -> Entry:
        """The entry is on disk when this returns."""
        record = create_record(
            kind,
            subject=subject,
            content=content,
            provenance=provenance or provenance_now(),
            actor=actor,
            secret=self._secret,
        )
        with self._appending:
            link = link_after(self._last, record, self._secret)
            line = canonical({"evidence": record.to_wire(), "link": link.to_wire()}) + b"\n"
            if len(line) > _MAX_LINE_BYTES:
                raise EvidenceError("the record is too large for a log")
            try:
                self._opened.write(line)
                self._opened.flush()
            finally:
                self._last = link  # also on Ctrl-C, or the next link would fork the chain
            os.fsync(self._opened.fileno())
        return Entry(record, link)

    def close(self) -> None:
        self._opened.close()

    def _resume(self) -> Link | None:
        if not mark_as_being_written(self._opened):
            raise EvidenceError(f"another process is writing {self.file.name}")
        verdict = verify_log(self.file, self._secret, growing=True)
        if not verdict.consistent:
            raise EvidenceError(f"{self.file.name} cannot be continued: {verdict.problem}")
        self._opened.truncate(sum(map(len, _lines(self.file, growing=True))))
        return Link(verdict.length - 1, "", "", verdict.head) if verdict.head else None


def read_log(file: Path, start: int = 0) -> Iterator[Entry]:
    """The complete entries from link `start` on, unverified. Raises EvidenceError and OSError."""
    for number, line in enumerate(_lines(file, growing=True)):
        if number >= start:
            try:
                yield msgspec.json.decode(line, type=Entry)
            except (ValueError, RecursionError) as error:
                raise EvidenceError(f"{file.name}: link {number} is malformed: {error}") from None


def verify_log(file: Path, secret: str | None = None, *, growing: bool = False) -> Verdict:
    """With `growing`, a last line without its end is taken as not yet written."""
    return verify_chain(map(_halves, _lines(file, growing)), secret)


def is_being_written(file: Path) -> bool:
    try:
        with open(file, "rb") as opened:
            return not _lock(opened, shared=True)
    except OSError:
        return False


def mark_as_being_written(opened: BinaryIO) -> bool:
    """False if another has. The mark ends with the process, however that ends."""
    for _ in range(_LOCK_ATTEMPTS):
        if _lock(opened, shared=False):
            return True
        time.sleep(0.01)
    return False


def _lock(opened: BinaryIO, *, shared: bool) -> bool:
    """Raises OSError where there are no locks.

    Not filelock's, which is never shared, so two readers would take each other for a writer. And
    on Windows it locks the first byte, which nobody else could then read.
    """
    if sys.platform == "win32":
        import msvcrt

        import pywintypes
        import win32file

        place = pywintypes.OVERLAPPED()
        place.OffsetHigh = 1 << 30  # far past the end
        flags = _FAIL_AT_ONCE | (0 if shared else _EXCLUSIVE)
        try:
            win32file.LockFileEx(msvcrt.get_osfhandle(opened.fileno()), flags, 1, 0, place)
        except pywintypes.error as error:
            if error.winerror != _LOCK_VIOLATION:
                raise OSError(None, error.strerror, opened.name, error.winerror) from error
            return False
    else:
        import fcntl

        try:
            fcntl.flock(opened, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def _lines(file: Path, growing: bool) -> Iterator[bytes]:
    if file.exists() and not file.is_file():
        raise EvidenceError(f"{file.name} is not a regular file")
    with open(file, "rb") as opened:
        while line := opened.readline(_MAX_LINE_BYTES):
            if line.endswith(b"\n"):
                yield line
            elif growing and len(line) < _MAX_LINE_BYTES:
                return
            else:
                raise EvidenceError("its line is cut short")


def _halves(line: bytes) -> tuple[bytes, bytes]:
    entry = loads(line)
    if not isinstance(entry, dict) or entry.keys() != {"evidence", "link"}:
        raise EvidenceError("its line is not a record with its link")
    record, link = canonical(entry["evidence"]), canonical(entry["link"])
    if line != b'{"evidence":%b,"link":%b}\n' % (record, link):
        raise EvidenceError("its line was changed: it is not in canonical form")
    return record, link
