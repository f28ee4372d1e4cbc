"""Windows: a process in a Job Object, which nothing that it starts can leave.

The system ends the job when its last handle closes, so also when Reef is killed.
"""

import contextlib
import contextvars
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any

import psutil
import pywintypes
import win32api
import win32con
import win32job

assert sys.platform == "win32"

_CHUNK = 1 << 16
_RIGHTS = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
_LIMITS = win32job.JobObjectExtendedLimitInformation


def _new_job(flags: int, **limits: int) -> Any:
    job: Any = win32job.CreateJobObject(None, "")  # type: ignore[func-returns-value]  # it does
    wanted = win32job.QueryInformationJobObject(job, _LIMITS) | limits
    wanted["BasicLimitInformation"]["LimitFlags"] = flags
    win32job.SetInformationJobObject(job, _LIMITS, wanted)
    return job


def limit_own_memory(most: int) -> None:
    job = _new_job(win32job.JOB_OBJECT_LIMIT_PROCESS_MEMORY, ProcessMemoryLimit=most)
    win32job.AssignProcessToJobObject(job, win32api.GetCurrentProcess())


class Group:
    def __init__(self, command: Sequence[str] | str, **options: Any) -> None:
        self._job = _new_job(win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
        # Suspended, or a launcher would start the real program before the job has it.
        flags = subprocess.CREATE_NO_WINDOW | win32con.CREATE_SUSPENDED
        self.process = subprocess.Popen[bytes](command, creationflags=flags, **options)
        try:
            handle = win32api.OpenProcess(_RIGHTS, False, self.process.pid)
            win32job.AssignProcessToJobObject(self._job, handle)
            psutil.Process(self.process.pid).resume()
        except BaseException as error:
            with self.process:
                self.process.kill()
            if isinstance(error, pywintypes.error | psutil.Error):
                raise OSError(f"it cannot be put in a Job Object: {error}") from error
            raise

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """It ends with the block, or with Reef."""
        try:
            yield
        finally:
            self.end()

    def end(self) -> None:
        # Not with 1, which an analyzer gives for findings. A shell shows a kill so.
        win32job.TerminateJobObject(self._job, 128 + 9)

    def converse(
        self, stdin: bytes, sinks: Sequence[Callable[[bytes], None]], timeout: float, linger: float
    ) -> None:
        """With a thread for each pipe, as Windows cannot select on them."""
        process, turn = self.process, threading.Lock()
        failures: list[BaseException] = []

        def read(pipe: IO[bytes], sink: Callable[[bytes], None]) -> None:
            try:
                while chunk := os.read(pipe.fileno(), _CHUNK):
                    with turn:
                        sink(chunk)
            except BaseException as error:
                failures.append(error)
                self.end()

        def write(pipe: IO[bytes]) -> None:
            with contextlib.suppress(OSError), pipe:  # it need not read all
                pipe.write(stdin)

        threads = [
            _started(write, process.stdin),
            *map(_started, (read, read), (process.stdout, process.stderr), sinks),
        ]
        try:
            deadline = time.monotonic() + timeout
            while process.poll() is None:
                if time.monotonic() > deadline:
                    raise subprocess.TimeoutExpired(process.args, timeout)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)  # Ctrl-C is heard only between waits
            deadline = time.monotonic() + linger
            for thread in threads:
                thread.join(max(deadline - time.monotonic(), 0))
        finally:
            self.end()  # which closes the pipes' other ends
            for thread in threads:
                thread.join()
        if failures:
            raise failures[0]


def _started(work: Callable[..., None], *arguments: object) -> threading.Thread:
    context = contextvars.copy_context()
    thread = threading.Thread(target=lambda: context.run(work, *arguments), daemon=True)
    thread.start()
    return thread
