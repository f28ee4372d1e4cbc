"""Open the SQLite file safely, and share it between threads and processes."""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import peewee

from reef_lsp.files.disk import stamp_of
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.home import unusable_home
from reef_lsp.store import schema
from reef_lsp.system.scratch import locked

_BUSY_SECONDS = 120
_LOCK_SECONDS = 5  # it is held for a moment, unless its process was suspended
_CACHE_KB, _BULK_CACHE_KB = 500, 32_000  # each thread of a server fills the first in time
_SIDE_FILES = ("", "-wal", "-shm", "-journal")
_OPEN_ELSEWHERE = 32  # Windows moves no file that is open
_PRAGMAS = {
    "synchronous": "normal",
    "cache_size": -_CACHE_KB,
    "journal_size_limit": 8 * 1024 * 1024,
}
_SIGNS_OF_DAMAGE = (
    "malformed",
    "not a database",
    "no such table",
    "no such column",
    "unsupported file format",
    "Could not decode",
    "vtable constructor failed",
    "fts5",
)
# After some errors SQLite rolls back by itself. Peewee's own attempt then fails, and hides them.
_AFTERMATH = ("cannot rollback", "no such savepoint")


class DamagedStore(ReefError):
    """The file has been moved aside, so the same work can be tried again on an empty store."""


class _Thread(threading.local):
    def __init__(self) -> None:
        self.inode: int | None = None  # of the file that its connection has open
        self.on_commit: set[Callable[[], None]] = set()
        self.on_rollback: list[Callable[[], None]] = []


class Database:
    """Each thread gets a connection of its own, so a reader never waits for a writer.

    Between transactions, a connection follows the file's name: what it wrote to a file that was
    moved aside or deleted, no other process would ever see.
    """

    def __init__(self, file: Path) -> None:
        self.file = file
        self.notices: list[str] = []
        self._thread = _Thread()
        self._db = peewee.SqliteDatabase(str(file), timeout=_BUSY_SECONDS, pragmas=_PRAGMAS)
        with contextlib.suppress(DamagedStore), self._guarded():
            pass

    def rows(self, query: Any) -> list[Any]:
        """Plain tuples: building models would take six times as long."""
        with self._guarded():
            return list(self._db.execute(query).fetchall())

    def stream(self, query: Any) -> Iterator[Any]:
        with self._guarded():
            yield from self._db.execute(query)

    def execute(self, query: Any) -> None:
        with self._guarded():
            self._db.execute(query)

    def replace_all(self, table: type[peewee.Model], rows: Iterable[Sequence[object]]) -> None:
        """Write rows that hold every column in order. `insert_many` is seven times slower."""
        self.execute_for_each(table.replace(dict.fromkeys(table._meta.sorted_fields)), rows)

    def execute_for_each(self, query: Any, rows: Iterable[Sequence[object]]) -> None:
        """With each row in place of the query's own values."""
        with self._guarded():
            # With room for the indexes, a large batch does not write each page many times over.
            self._db.pragma("cache_size", -_BULK_CACHE_KB)
            try:
                self._db.cursor().executemany(query.bind(self._db).sql()[0], rows)
            finally:
                self._db.pragma("cache_size", -_CACHE_KB)

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        own, is_outermost = self._thread, not self._db.in_transaction()
        try:
            with self._guarded(), self._db.atomic("IMMEDIATE"):
                if is_outermost:
                    self._version()
                yield
        except BaseException:
            while is_outermost and own.on_rollback:
                own.on_rollback.pop()()
            if is_outermost:
                own.on_commit.clear()
            raise
        if is_outermost:
            own.on_rollback.clear()
            while own.on_commit:
                own.on_commit.pop()()

    def after_commit(self, action: Callable[[], None]) -> None:
        """Once this thread has next committed, and holds no lock."""
        self._thread.on_commit.add(action)

    def after_rollback(self, action: Callable[[], None]) -> None:
        """If the outermost `writing()` fails, if only in its commit. The latest comes first."""
        self._thread.on_rollback.append(action)

    def sync(self) -> None:
        """Make what is committed survive a power cut, which SQLite leaves until later."""
        # Closing a file drops the process's locks on it, but SQLite takes none on this one.
        with contextlib.suppress(FileNotFoundError), open(f"{self.file}-wal", "r+b") as log:
            os.fsync(log.fileno())

    def is_replaced(self) -> bool:
        """Has someone else deleted or moved the file that this thread has open?"""
        return self._inode_now() != self._thread.inode

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Queries inside see one state of the store."""
        with self._guarded(), self._db.atomic():
            self._version()
            yield

    @contextlib.contextmanager
    def without_waiting(self) -> Iterator[None]:
        with self._guarded():
            self._db.pragma("busy_timeout", 0)
            try:
                yield
            finally:
                self._db.pragma("busy_timeout", _BUSY_SECONDS * 1000)

    def size(self) -> int:
        """In bytes."""
        stamps = (stamp_of(f"{self.file}{ending}") for ending in ("", "-wal"))
        return sum(stamp[0] for stamp in stamps if stamp)

    def compact(self) -> None:
        """Give free pages back. While another process is reading, its next commit does that."""
        with self._guarded():
            self._db.execute_sql("VACUUM")
        with self.without_waiting():
            self._db.execute_sql("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def close(self) -> None:
        self._db.close()

    def damage(self, cause: object) -> Exception:
        """What to raise for a row that cannot be read."""
        if self._db.in_transaction():
            return sqlite3.DatabaseError(f"malformed row: {cause}")
        return self._set_aside(cause)

    def _inode_now(self) -> int | None:
        try:
            return self.file.stat().st_ino
        except OSError:
            return None

    def _open(self) -> None:
        self._db.close()
        try:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise unusable_home(self.file.parent, error.strerror) from error
        try:
            with locked(self.file.parent, _LOCK_SECONDS):  # never a file that is half moved aside
                try:
                    version = self._version()
                finally:
                    self._thread.inode = self._inode_now()
            if version < schema.current_version():
                self._use_wal()
                with self._db.atomic("IMMEDIATE"):
                    schema.upgrade(self._db, self._version())
        except BaseException:
            self._db.close()
            raise

    def _set_aside(self, cause: object) -> DamagedStore:
        aside = f"{self.file}.damaged-{time.time_ns()}"
        with locked(self.file.parent, _LOCK_SECONDS):
            self._db.close()
            fate = "aside by another process" if self.is_replaced() else f"to {aside}"
            for ending in () if self.is_replaced() else _SIDE_FILES:
                try:
                    os.rename(f"{self.file}{ending}", f"{aside}{ending}")
                except FileNotFoundError:
                    continue
                except OSError as error:
                    why = f"the store is damaged, and cannot be moved aside ({error.strerror})"
                    if getattr(error, "winerror", None) == _OPEN_ELSEWHERE:
                        remedy = "Close the editors and servers that use Reef here, and try again."
                        raise ReefError(why, remedy) from error
                    raise unusable_home(self.file.parent, why) from error
        self.notices.append(f"the store was damaged ({cause}), and has been moved {fate}")
        return DamagedStore(
            self.notices[-1],
            "Run `reef check` to fill the new one. Your acks are in the project, and not affected.",
        )

    def _version(self) -> int:
        version = int(self._db.pragma("user_version"))
        if not 0 <= version <= schema.LAST_POSSIBLE_VERSION:
            raise sqlite3.DatabaseError(f"malformed version number {version}")
        if version > schema.current_version():
            raise ReefError(
                f"{self.file} was written by a newer Reef (store version {version})",
                "Upgrade Reef, or set REEF_HOME to another folder. The store was left as it is.",
            )
        return version

    def _use_wal(self) -> None:
        # SQLite does not wait for the lock that this needs. Without WAL the store still works.
        for _ in range(50):
            with contextlib.suppress(peewee.OperationalError):
                self._db.pragma("journal_mode", "wal")
                return
            time.sleep(0.01)

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            if not self._db.in_transaction() and (self._db.is_closed() or self.is_replaced()):
                self._open()
            yield
        except (peewee.DatabaseError, sqlite3.DatabaseError) as error:
            if self._db.in_transaction():
                raise  # the outermost guard deals with it, after the rollback
            cause: BaseException = error
            while str(cause).startswith(_AFTERMATH) and cause.__context__:
                cause = cause.__context__
            if any(sign in str(cause) for sign in _SIGNS_OF_DAMAGE):
                raise self._set_aside(cause) from error
            raise unusable_home(self.file.parent, cause) from error
