"""Read and write single files, and remember digests for as long as stat data vouches for them."""

import contextlib
import errno
import os
import re
import stat
import time
from collections.abc import Collection
from pathlib import Path

import xxhash

from reef_lsp.system import os_calls
from reef_lsp.system.change_time import UNKNOWN, change_time

MAX_FILE_BYTES = 20 * 1024 * 1024
MAX_LINES = 1_000_000  # each costs far more memory than its bytes do
# A file this young could change again within one tick of the file system's clock.
SETTLED_NS = 2_000_000_000
_DRAFT = re.compile(r"\..+\.[0-9a-f]{8}\.tmp")
_READING = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)

Stamp = tuple[int, int, int, int]
Digested = tuple[Stamp, str, bool]  # with the digest, and whether the file is executable


def digest_of(data: bytes) -> str:
    """Detects change. Nothing may be granted on it: that takes SHA-256."""
    return xxhash.xxh3_128_hexdigest(data)


def stamp_of(file: str | Path) -> Stamp | None:
    try:
        return _stamp(file, os.stat(file))
    except (OSError, ValueError):
        return None


def has_settled(stamp: Stamp, now: int) -> bool:
    """Would any change after `now` give another stamp?"""
    return stamp[2] != UNKNOWN and max(stamp[1:3]) < now - SETTLED_NS


def _stamp(file: str | Path, status: os.stat_result) -> Stamp:
    inode = status.st_ino & 0xFFFF_FFFF_FFFF_FFFF  # on ReFS it is too long to be stored
    return status.st_size, status.st_mtime_ns, change_time(file, status), inode


def read(file: str | Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Raises OSError for anything but a regular file within the limit, and never blocks."""
    descriptor = os.open(file, _READING)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "Not a regular file")
        if status.st_size > limit:
            raise OSError(errno.EFBIG, f"Larger than the limit of {limit // 1024:,} KB")
        data = os.read(descriptor, status.st_size + 1)
        if len(data) == status.st_size:
            return data
        with open(descriptor, "rb", buffering=0, closefd=False) as opened:
            return data + opened.readall()
    finally:
        os.close(descriptor)


def excess(data: bytes) -> str | None:
    """The limit on a workspace's files that this content is past, if any."""
    if len(data) > MAX_FILE_BYTES:
        return f"Larger than the limit of {MAX_FILE_BYTES // 1024:,} KB"
    if len(data) > MAX_LINES and max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        return f"Longer than the limit of {MAX_LINES:,} lines"
    return None


def write_atomically(file: Path, data: bytes) -> None:
    """Readers see the old content or the new, also after a crash."""
    file.parent.mkdir(parents=True, exist_ok=True)
    if not os.path.lexists(file) and os_calls.create_whole(file, data):
        return
    draft = draft_of(file)
    try:
        with open(draft, "xb") as opened:
            opened.write(data)
            opened.flush()
            os.fsync(opened.fileno())
        with contextlib.suppress(FileNotFoundError):
            os.chmod(draft, stat.S_IMODE(os.stat(file).st_mode))
        os_calls.replace(draft, file)
    finally:
        draft.unlink(missing_ok=True)


def draft_of(file: Path) -> Path:
    return file.with_name(f".{file.name[:40]}.{os.urandom(4).hex()}.tmp")


def drafts_in(folder: Path) -> list[Path]:
    """Each is being written, or was left by a process that was killed."""
    return [file for file in folder.glob(".*.tmp") if _DRAFT.fullmatch(file.name)]


class DigestCache:
    """Skips hashing only as git would: the stat data agrees, and the file had settled."""

    def __init__(self, known: dict[str, Digested] | None = None) -> None:
        self._known = known or {}
        self.learned = 0  # since the last `keep_only`

    def digest(self, name: str, file: str) -> Digested:
        """Raises OSError."""
        status = os.stat(file)
        stamp = _stamp(file, status)
        known = self._known.get(name)
        if known and known[0] == stamp:
            return known
        now = time.time_ns()
        if cause := excess(data := read(file)):
            raise OSError(errno.EFBIG, cause)
        seen = stamp, digest_of(data), bool(status.st_mode & 0o111)
        if has_settled(stamp, now):
            self._known[name] = seen
            self.learned += 1
        return seen

    def vouches_for(self, name: str, seen: Digested) -> bool:
        """Would any change of the file since then have given it another stamp?"""
        return self._known.get(name) is seen

    def keep_only(self, names: Collection[str]) -> dict[str, Digested]:
        kept = {name: seen for name, seen in self._known.copy().items() if name in names}
        self._known, self.learned = kept.copy(), 0
        return kept
