"""Run a command so that nothing it starts outlives it, even in a session of its own.

This is the script that does it, so it imports nothing from Reef. A second process adopts
whatever the command orphans, and ends its own descendants once the command or the first process
has gone. It signals no others.

Only Linux lets a process adopt orphans. On macOS they are told by a variable that they inherit, so
one that also clears its environment is missed.
"""

import contextlib
import os
import select
import signal
import sys
import time

assert sys.platform != "win32"

_SET_CHILD_SUBREAPER = 36
_PATIENCE = 5.0  # seconds; a child that has gained other rights cannot be ended


def _main(command: list[str]) -> None:
    group, (orphaned, alive), (answer, asked) = os.getpgrp(), os.pipe(), os.pipe()
    if not (adopter := os.fork()):
        os.close(alive)
        os.setpgid(0, 0)  # the group is ended as a whole, and this must outlast it
        mark = None if _adopt_orphans() else f"REEF_COMMAND_{os.urandom(8).hex()}"
        try:
            code = _supervise(command, group, orphaned, {mark: "1"} if mark else {})
        finally:
            _end_children()
            if mark:
                _end_marked(mark)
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


def _adopt_orphans() -> bool:
    with contextlib.suppress(ImportError, OSError, AttributeError):
        import ctypes

        return not ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    return False


def _supervise(command: list[str], group: int, orphaned: int, env: dict[str, str]) -> int:
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    if not (child := os.fork()):
        os.environ.update(env)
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
                import psutil  # slow to import, and most commands leave nothing behind

                with contextlib.suppress(psutil.Error):
                    for child in psutil.Process().children(recursive=True):
                        with contextlib.suppress(psutil.Error):
                            child.kill()
                time.sleep(0.002)


def _end_marked(variable: str) -> None:
    import psutil

    deadline, is_any_left = time.monotonic() + _PATIENCE, True
    while is_any_left and time.monotonic() < deadline:
        is_any_left = False
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if variable in process.environ():
                    process.kill()
                    is_any_left = True


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    _main(sys.argv[2:])
