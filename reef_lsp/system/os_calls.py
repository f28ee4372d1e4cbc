"""Calls about files, users, signals and the console that differ by system."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from concurrent.futures import Future

# What asks a process to end, but for Ctrl-C.
if sys.platform == "win32":
    ENDING_SIGNALS = (signal.SIGTERM, signal.SIGBREAK)
else:
    ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP)
_IN_USE_SECONDS = 2.0
_CLOCK_FOR_CPU = 3  # so that a busy machine does not end what an idle one would finish
_M_ARENA_MAX, _M_MMAP_THRESHOLD = -8, -3
_COLOUR_CODES = 4  # ENABLE_VIRTUAL_TERMINAL_PROCESSING


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def keep_heap_small() -> None:
    """For a server, before its threads start. Else glibc keeps a heap of peak size for each."""
    if sys.platform == "linux":
        import ctypes  # slow to import, and commands do not need it

        if set_option := getattr(ctypes.CDLL(None), "mallopt", None):  # musl has no such habit
            set_option(_M_ARENA_MAX, 1)
            set_option(_M_MMAP_THRESHOLD, 256 * 1024)  # larger blocks go back when they are freed


def file_system_of(path: Path) -> int:
    """Tells two disks apart, also if they are mounted in one place by turns."""
    if sys.platform == "win32":
        return os.stat(path).st_dev  # the volume's serial number
    return os.statvfs(path).f_fsid or os.stat(path).st_dev


def replace(source: Path, destination: Path) -> None:
    when_not_in_use(partial(os.replace, source, destination))


def when_not_in_use(change: Callable[[], object]) -> None:
    """Windows moves and deletes no file while a reader, or a virus scanner, has it open."""
    deadline = time.monotonic() + _IN_USE_SECONDS
    while sys.platform == "win32" and time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            change()
            return
        time.sleep(0.02)
    change()


def sync_folder(folder: Path) -> None:
    """Make the names in it survive a power cut, where the file system can."""
    if sys.platform == "win32":  # where Python opens no folder
        import win32file as files

        shared = files.FILE_SHARE_READ | files.FILE_SHARE_WRITE | files.FILE_SHARE_DELETE
        how = None, files.OPEN_EXISTING, files.FILE_FLAG_BACKUP_SEMANTICS, None
        with contextlib.suppress(files.error):
            handle = files.CreateFile(str(folder), files.GENERIC_WRITE, shared, *how)
            files.FlushFileBuffers(handle.handle)
    else:
        with contextlib.suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def create_whole(file: Path, data: bytes) -> bool:
    """On Linux a file can get its name last, so that a kill leaves no draft behind."""
    if sys.platform != "linux":
        return False
    try:
        descriptor = os.open(file.parent, os.O_WRONLY | os.O_TMPFILE, 0o666)
        with open(descriptor, "wb") as opened:
            opened.write(data)
            opened.flush()
            os.fsync(descriptor)
            # Only with a `dir_fd`, which the absolute path overrides, is the link followed.
            os.link(f"/proc/self/fd/{descriptor}", file, src_dir_fd=descriptor)
    except OSError:
        return False
    return True


def keep_owner(file: Path, draft: Path) -> None:
    """In a container Reef may be root, while the files are the user's."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.chown(draft, file.stat().st_uid, file.stat().st_gid)


def home_of_the_account() -> str | None:
    """Whatever HOME says. A container's user may have none."""
    if sys.platform == "win32":
        return None
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_dir
    except KeyError:
        return None


def is_running(process: int) -> bool:
    import psutil  # slow to import, and only a server asks

    return bool(psutil.pid_exists(process))


def on_ending_signals(loop: "AbstractEventLoop", callback: Callable[[], None]) -> None:
    for number in (*ENDING_SIGNALS, signal.SIGINT):
        if sys.platform == "win32":
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(callback))
        else:
            loop.add_signal_handler(number, callback)


def first_done(futures: "Collection[Future[Any]]") -> "set[Future[Any]]":
    """For the main thread: on Windows it hears Ctrl-C only between waits."""
    from concurrent.futures import FIRST_COMPLETED, wait

    pause = 0.1 if sys.platform == "win32" else None
    while not (done := wait(futures, pause, FIRST_COMPLETED).done) and futures:
        pass
    return done


def is_terminal(stream: TextIO) -> bool:
    """One that takes colour codes, if it is for output. On Windows `isatty` says so of NUL too."""
    if sys.platform == "win32" and stream.isatty():
        import ctypes
        import msvcrt

        kernel, mode = ctypes.windll.kernel32, ctypes.c_ulong()
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        return bool(kernel.GetConsoleMode(handle, ctypes.byref(mode))) and (
            stream is sys.stdin or bool(kernel.SetConsoleMode(handle, mode.value | _COLOUR_CODES))
        )
    return stream.isatty()


def limit_own_cpu(seconds: float) -> None:
    """From now on. It ends the process, even inside native code."""
    if sys.platform == "win32":  # which has no such timer, so the clock's time counts
        import faulthandler

        faulthandler.dump_traceback_later(seconds * _CLOCK_FOR_CPU, exit=True)
    else:
        signal.setitimer(signal.ITIMER_PROF, seconds)


def ran_out_of_cpu(exit_code: int, stderr: bytes) -> bool:
    if sys.platform == "win32":
        return b"Timeout (" in stderr
    return exit_code == -signal.SIGPROF


def limit_own_memory(most: int) -> None:
    """macOS does not enforce it."""
    if sys.platform == "win32":
        from reef_lsp.system import job_object

        job_object.limit_own_memory(most)
    else:
        import resource

        with contextlib.suppress(ValueError, OSError):  # there is a lower limit already
            resource.setrlimit(resource.RLIMIT_DATA, (most, most))
