"""Run a command so that nothing it starts outlives it, even in a session of its own.

This file is also the script that does it, so it imports nothing from Reef. A second process adopts
whatever the command orphans, and ends its own descendants once the command or the first process
has gone. It signals no others.
"""

import contextlib
import os
import select
import signal
import sys
import time

_SET_CHILD_SUBREAPER = 36
_PATIENCE = 5.0  # seconds; a child that has gained other rights cannot be ended


def wrapped(command: list[str]) -> list[str]:
    """Only Linux lets a process adopt orphans. Elsewhere the process group is all there is."""
    if sys.platform != "linux":
        return command
    import psutil

    packages = os.path.dirname(psutil.__path__[0])
    return [sys.executable, "-IS", __file__, packages, *command]


def end_descendants(process: int) -> None:
    import psutil  # slow to import, and most commands leave nothing behind

    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(process).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()


def _main(command: list[str]) -> None:
    group, (orphaned, alive), (answer, asked) = os.getpgrp(), os.pipe(), os.pipe()
    if not (adopter := os.fork()):
        os.close(alive)
        os.setpgid(0, 0)  # the group is ended as a whole, and this must outlast it
        try:
            code = _supervise(command, group, orphaned)
        finally:
            _end_children()
        with contextlib.suppress(OSError):
            os.write(asked, b"%d" % code)
        os._exit(0)
    os.close(asked)
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # a script may send one to its own group
    code = int(os.read(answer, 16) or -signal.SIGKILL)
    os.waitpid(adopter, 0)
    if code < 0:
        with contextlib.suppress(OSError):
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code)


def _supervise(command: list[str], group: int, orphaned: int) -> int:
    with contextlib.suppress(ImportError, OSError, AttributeError):
        import ctypes

        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    if not (child := os.fork()):
        _become(command, group)
    while orphaned not in select.select([orphaned, woken], [], [])[0]:
        os.read(woken, 4096)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == child:
                return os.waitstatus_to_exitcode(ended[1])
    return -signal.SIGKILL


def _become(command: list[str], group: int) -> None:
    try:
        os.setpgid(0, group)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvp(command[0], command)
    except OSError as error:
        os.write(2, os.fsencode(f"{command[0]} could not be started: {error.strerror}\n"))
    finally:
        os._exit(127)


def _end_children() -> None:
    """Each one that ends hands its own children on to this process."""
    deadline = time.monotonic() + _PATIENCE
    with contextlib.suppress(ChildProcessError):
        while time.monotonic() < deadline:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                end_descendants(os.getpid())
                time.sleep(0.002)


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    _main(sys.argv[2:])
