"""Start a process that outlives Reef. Its own work has the time-outs."""

import os
import subprocess
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from reef_lsp.system.process import ProcessError


def start(
    command: Sequence[str], *, cwd: Path, env: Mapping[str, str], stdin: BinaryIO, stderr: BinaryIO
) -> None:
    """It shares no terminal and no pipe with Reef, and keeps any lock that `stdin` holds."""
    try:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, **env},
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
            start_new_session=True,
        )
    except OSError as error:
        raise ProcessError(f"{command[0]} could not be started: {error.strerror}") from error
    threading.Thread(target=process.wait, name="reef-reaper", daemon=True).start()
