"""The seam's calls about files, users and signals. `posix` has those that run processes."""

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

# Leaves Reef's process group, and waits for a lock that ends with Reef, however that ends.
_SWEEPER = """
import fcntl, os, sys
folder = sys.argv[1]
lock = os.open(folder, os.O_RDONLY)
if os.fork():
    os.wait()
    os._exit(0)
os.setsid()
if os.fork():
    os._exit(0)
os.closerange(0, 3)
fcntl.flock(lock, fcntl.LOCK_SH)
for _ in range(20):
    if not os.path.exists(folder):
        os._exit(0)
    import shutil, time
    time.sleep(0.1)
    shutil.rmtree(folder, ignore_errors=True)
"""


def sweeper(folder: Path) -> list[str]:
    """A command that returns at once, and removes the folder when its lock ends. POSIX only."""
    return [sys.executable, "-ISc", _SWEEPER, str(folder)]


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
    """False also where that cannot be told."""
    if os.name == "nt" or process < 0:  # on Windows, any signal ends the process
        return False
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True


def on_ending_signals(loop: "AbstractEventLoop", callback: Callable[[], None]) -> None:
    if sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            loop.add_signal_handler(number, callback)


def limit_own_cpu(seconds: float) -> None:
    """From now on. With no handler the signal ends the process, even inside native code."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)


def ran_out_of_cpu(exit_code: int) -> bool:
    return sys.platform != "win32" and exit_code == -signal.SIGPROF
