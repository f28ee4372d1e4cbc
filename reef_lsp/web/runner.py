"""The detached process that carries out one job: `python -m reef_lsp.web.runner ROOT ID`."""

import signal
import sys
import threading
import time
from pathlib import Path

from reef_lsp.model.errors import ReefError
from reef_lsp.system import detached
from reef_lsp.system.process import Cancellation, Cancelled
from reef_lsp.web.job_queue import JobQueue

_POLL_SECONDS = 0.2
_held: list[object] = []  # the lock, until the last words are written


def main(root: Path, id_: str) -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    queue = JobQueue(root)
    try:
        _held.append(queue.take(id_))
        detached.say_ready()
        _work(root, queue, id_)
    except Cancelled:
        pass
    except ReefError as error:
        sys.exit(error.in_one_line)


def _work(root: Path, queue: JobQueue, id_: str) -> None:
    cancellation = Cancellation()
    threading.Thread(target=_watch, args=(queue, id_, cancellation), daemon=True).start()
    while not (turn := queue.take_turn()):
        if cancellation.cancelled:
            return
        time.sleep(_POLL_SECONDS)
    from reef_lsp.web.work import carry_out  # a process that only waits stays small

    with turn, cancellation.applied():
        job = queue.read(id_)
        if job and carry_out(root, job, cancellation):
            queue.remove(id_)


def _watch(queue: JobQueue, id_: str, cancellation: Cancellation) -> None:
    while not queue.is_cancelled(id_):
        time.sleep(_POLL_SECONDS)
    cancellation.cancel()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
