"""Start a process: without a shell, with a time-out, and in a group that ends as a whole."""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from msgspec import Struct

from reef_lsp.model.errors import ReefError
from reef_lsp.system import programs

if sys.platform == "win32":
    from reef_lsp.system.job_object import Group as Group
else:
    from reef_lsp.system.process_group import Group as Group

MAX_OUTPUT_BYTES = 512 * 1024 * 1024
_LINGER = 2.0  # seconds for which a process's children may still write after it has ended

Sink = Callable[[bytes], None]


class ProcessError(ReefError):
    """The process did not start, or did not finish in time."""


class Cancelled(Exception):
    """The work was called off, so its result says nothing about the code."""


class Completed(Struct, frozen=True):
    code: int  # negative: the signal that ended it
    stdout: bytes
    stderr: bytes

    @property
    def complaint(self) -> str:
        """The start of what the process said about its failure, on one line."""
        said = (self.stderr.strip() or self.stdout.strip())[:4000].decode(errors="replace")
        return " ".join(said.split())[:600]

    @property
    def ending(self) -> str:
        if self.code >= 0xC0000000:  # only on Windows, whose documentation has these in hex
            return f"crashed with status 0x{self.code:X}"
        return f"was ended by signal {-self.code}" if self.code < 0 else f"exited with {self.code}"


class Cancellation:
    """Ends the processes that are started inside `applied()`, from any thread."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._running: set[Group] = set()
        self.cancelled = False

    def cancel(self) -> None:
        with self._lock:
            self.cancelled = True
            for group in self._running:
                group.end()

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        token = _active.set((*_active.get(), self))
        try:
            yield
        finally:
            _active.reset(token)

    @contextlib.contextmanager
    def _watching(self, group: Group) -> Iterator[None]:
        with self._lock:
            if self.cancelled:
                raise Cancelled
            self._running.add(group)
        try:
            yield
        finally:
            with self._lock:
                self._running.discard(group)
        if self.cancelled:
            raise Cancelled


_active: ContextVar[tuple[Cancellation, ...]] = ContextVar("cancellations", default=())


def raise_if_cancelled() -> None:
    if any(cancellation.cancelled for cancellation in _active.get()):
        raise Cancelled


def contained(command: Sequence[str]) -> Sequence[str]:
    """For `run`: also what the command puts in a session of its own ends with it."""
    if programs.WINDOWS:  # nothing leaves a Job Object
        return command
    import psutil

    packages = os.path.dirname(psutil.__path__[0])
    return [sys.executable, "-IS", str(Path(__file__).with_name("reaper.py")), packages, *command]


def start(
    command: Sequence[str], cwd: Path | None, env: Mapping[str, str | None], **streams: Any
) -> Group:
    """Use it within `guarded()`. `env` is laid over Reef's own, and None removes a variable."""
    if programs.WINDOWS:  # where `Path` is `PATH`, as os.environ has it
        env = {name.upper(): value for name, value in env.items()}
    whole = {k: v for k, v in {**os.environ, **env}.items() if v is not None}
    try:
        line, variables = programs.launchable(command, whole, cwd)
        pipe = subprocess.PIPE
        return Group(line, cwd=cwd, env=variables, stdin=pipe, stdout=pipe, **streams)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ProcessError(f"{command[0]} could not be started: {cause}") from error


def run(
    command: Sequence[str],
    *,
    cwd: Path,
    timeout: float,
    stdin: bytes = b"",
    env: Mapping[str, str | None] | None = None,
    keep: int | None = None,
    sinks: tuple[Sink, Sink] | None = None,
    name: str | None = None,
) -> Completed:
    """Run `command` to its end. `env` is as for `start`.

    With `keep`, only the last so many bytes of each output are kept. With `sinks`, stdout and
    stderr go there as they come, and nothing is kept. `name` is that of a wrapped program.
    """
    name = os.path.basename(name or command[0])
    group = start(command, cwd, env or {}, stderr=subprocess.PIPE)
    stdout, stderr = _Output(name, keep), _Output(name, keep)
    sinks = sinks or (stdout.add, stderr.add)
    with group.process, group.guarded(), contextlib.ExitStack() as stack:
        for cancellation in _active.get():
            stack.enter_context(cancellation._watching(group))
        try:
            group.converse(stdin, sinks, timeout, _LINGER)
        except subprocess.TimeoutExpired:
            raise ProcessError(f"{name} timed out after {timeout:g} seconds") from None
    return Completed(group.process.returncode, bytes(stdout.data), bytes(stderr.data))


class _Output:
    def __init__(self, name: str, keep: int | None) -> None:
        self.data = bytearray()
        self._name = name
        self._keep = keep

    def add(self, chunk: bytes) -> None:
        self.data += chunk
        if self._keep:
            del self.data[: -self._keep]
        elif len(self.data) > MAX_OUTPUT_BYTES:
            raise ProcessError(f"{self._name} printed more than {MAX_OUTPUT_BYTES >> 20} MB")
