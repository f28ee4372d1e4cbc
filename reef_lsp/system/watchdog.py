"""A script that cleans up after a Reef that was killed, and so could not.

Reef sends it the process groups and the folders that are in use, whenever they change. Its input
ends when Reef does, however that happens. It runs without `site`, to start quickly.
"""

import marshal
import os
import sys
import time

_SIGKILL = 9  # importing `signal` would double the time that this takes to start


def remove_folder(folder: "str | os.PathLike[str]") -> None:
    """As far as it can. Also what is read-only, as git's objects are."""
    import contextlib
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
    if os.path.isdir(folder) and not os.path.islink(folder):
        for place, below, files in os.walk(top := os.path.realpath(folder)):
            # Only on Windows does a file's own mode count. No link or junction is followed.
            below[:] = (name for name in below if _is_itself(os.path.join(place, name)))
            names = ["", *below, *(files if sys.platform == "win32" else ())]
            for path in (os.path.normpath(os.path.join(place, name)) for name in names):
                with contextlib.suppress(OSError):
                    if _is_itself(path):
                        os.chmod(path, 0o700)
        time.sleep(0.1 if sys.platform == "win32" else 0)  # for ended processes to let go
        shutil.rmtree(top, ignore_errors=True)


def _is_itself(path: str) -> bool:
    return os.path.realpath(path) == path


def _main() -> None:
    groups: set[int] = set()
    folders: set[str] = set()
    try:
        while True:
            groups, folders = marshal.load(sys.stdin.buffer)
    except EOFError:
        pass
    import contextlib

    if sys.platform != "win32":  # where Job Objects see to this
        for group in groups:
            with contextlib.suppress(OSError):
                os.killpg(group, _SIGKILL)
    for _ in range(20):  # a dying process may still write
        for folder in filter(os.path.exists, folders):
            time.sleep(0.1)
            remove_folder(folder)


if __name__ == "__main__":
    _main()
