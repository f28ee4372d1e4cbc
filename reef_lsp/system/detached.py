"""Start a process that outlives Reef. Its own work has the time-outs."""

import contextlib
import os
import subprocess
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from reef_lsp.system.cleanup import APART
from reef_lsp.system.process import ProcessError


def start(command: Sequence[str], *, cwd: Path, env: Mapping[str, str], stderr: BinaryIO) -> bool:
    """Waits for it to print a line, which says that it is ready. False if it ended instead."""
    try:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            **APART,
        )
    except OSError as error:
        raise ProcessError(f"{command[0]} could not be started: {error.strerror}") from error
    threading.Thread(target=process.wait, name="reef-reaper", daemon=True).start()
    assert process.stdout
    with process.stdout:
        return bool(process.stdout.readline())


def say_ready() -> None:
    """In the process that was started. It then shares no terminal and no pipe with Reef."""
    with contextlib.suppress(OSError):  # Reef has gone meanwhile
        os.write(1, b"\n")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
