"""The real `reef` command, in a process whose surroundings misbehave.

A *step* is anything with an effect: an SQL statement that writes, a file or folder that is made,
synced, renamed or removed, a process that is started. Moments are counted in steps, so that they
fall where the command works, and a seed means the same on a slow machine.
"""

import atexit
import itertools
import json
import os
import signal
import sqlite3
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[2]))

from tests.support import forking
from tests.support.needs import need_posix
from tests.support.project import Result

IS_LONG = bool(os.environ.get("REEF_TEST_LONG"))
SETTLED_NS = 20_000_000
_EFFECTS = {"os.link", "os.rename", "os.remove", "os.mkdir", "os.chmod", "subprocess.Popen"}


def rigged(project, *arguments, expect=None, **faults):
    """Each of `faults` names a function below, and gives its argument."""
    need_posix("fork")
    env = project.env | {"FAULTS": json.dumps(faults)}
    code, *streams = forking.run_reef(arguments, project.root, env, b"", __file__)
    result = Result(code, *(data.decode(errors="replace") for data in streams))
    assert "Traceback" not in result.err, result.err
    assert expect is None or code == expect, f"{code}\n{result.out}\n{result.err}"
    return result


def count_steps(file):
    steps = []
    _at_each_step(lambda: steps.append(1))
    atexit.register(lambda: Path(file).write_text(str(len(steps))))


def kill_at(moment):
    """With a delay, the signal can land inside a system call or inside SQLite."""
    (step, delay), steps, victim = moment, itertools.count(), os.getpid()

    def strike():
        if os.getpid() != victim or next(steps) != step:
            return
        if not delay:
            os.kill(victim, signal.SIGKILL)
        if not os.fork():
            time.sleep(delay)
            if os.getppid() == victim:
                os.kill(victim, signal.SIGKILL)
            os._exit(0)

    _at_each_step(strike)


def largest_file(size):
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def days_ahead(days):
    from reef_lsp.model import clock

    class Shifted(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(days)

    real = time.time_ns
    time.time_ns = lambda: real() + days * 86_400 * 10**9
    time.time = lambda: time.time_ns() / 1e9
    clock.datetime = Shifted


def remembering(files):
    """Remember the listing and digests of so small a project, and of files that are very young."""
    from reef_lsp.engine import snapshot_builder
    from reef_lsp.files import disk

    snapshot_builder._WORTH_KEEPING, disk.SETTLED_NS = files, SETTLED_NS


def _at_each_step(action):
    connect, fsync = sqlite3.connect, os.fsync

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(lambda sql: sql.startswith(("SELECT", "--")) or action())
        return connection

    def audit(event, details):
        if event in _EFFECTS or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)):
            action()

    sqlite3.connect = traced
    os.fsync = lambda descriptor: (action(), fsync(descriptor), action())
    sys.addaudithook(audit)


def _prepare():
    for name, argument in json.loads(os.environ.pop("FAULTS")).items():
        globals()[name](argument)


if __name__ == "__main__":
    forking.serve_commands(_prepare)
