"""A script that cleans up after a Reef that was killed, and so could not.

Reef sends it the process groups and the folders that are in use, whenever they change. Its input
ends when Reef does, however that happens. It runs without `site`, to start quickly.
"""

import marshal
import os
import sys
import time

_SIGKILL = 9  # importing `signal` would double the time that this takes to start


def _main() -> None:
    groups: set[int] = set()
    folders: set[str] = set()
    try:
        while True:
            groups, folders = marshal.load(sys.stdin.buffer)
    except EOFError:
        pass
    import contextlib
    import shutil

    for group in groups:
        with contextlib.suppress(OSError):
            os.killpg(group, _SIGKILL)
    for _ in range(20):  # a dying process may still write
        for folder in filter(os.path.exists, folders):
            time.sleep(0.1)
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _main()
