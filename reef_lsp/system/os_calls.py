"""Calls about files, users and signals that differ by system. `posix` has those for processes."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


def stat_in(folder: int) -> Callable[[bytes], os.stat_result]:
    """Relative to an open folder, which is quicker than a whole path. POSIX only."""
    return partial(os.stat, dir_fd=folder)


def kind_of_file_system(path: Path) -> str | None:
    """Such as `ext4`. Raises OSError on any system but Linux."""
    mounts = Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    device = os.stat(path).st_dev
    own = f"{os.major(device)}:{os.minor(device)}"
    kinds = (line.partition(" - ")[2].split()[0] for line in mounts if line.split()[2] == own)
    return next(kinds, None)


def create_whole(file: Path, data: bytes) -> bool:
    """On Linux a file can get its name last, so that a kill leaves no draft behind."""
    try:
        descriptor = os.open(file.parent, os.O_WRONLY | getattr(os, "O_TMPFILE", 0), 0o666)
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
    if hasattr(os, "chown"):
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
    if sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            loop.add_signal_handler(number, callback)


def limit_own_cpu(seconds: float) -> None:
    """From now on. With no handler the signal ends the process, even inside native code."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)


def limit_own_memory(most: int) -> None:
    if sys.platform != "win32":
        import resource

        with contextlib.suppress(ValueError, OSError):  # there is a lower limit already
            resource.setrlimit(resource.RLIMIT_DATA, (most, most))


def ran_out_of_cpu(exit_code: int) -> bool:
    return sys.platform != "win32" and exit_code == -signal.SIGPROF
