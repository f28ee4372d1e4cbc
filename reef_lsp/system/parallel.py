"""Spread pure work over the cores, by forking: a new interpreter costs more than it saves."""

import contextlib
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from reef_lsp.system.os_calls import cores

T = TypeVar("T")
R = TypeVar("R")

_ITEMS_PER_PROCESS = 24  # fewer do not pay for a fork
_MAX_PROCESSES = 8
_ITEMS_AT_ONCE = 4

_inherited: list[Callable[[int], Any]] = []  # in a fork: its work, which need not be picklable


def spread(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`list(map(function, items))`. `function` must have no effects, nor touch the store.

    Its results are pickled. With other threads about, whose locks a fork would copy while they are
    held, all the work is done here. So it is on macOS, whose libraries may crash in a fork.
    """
    processes = min(cores(), _MAX_PROCESSES, len(items) // _ITEMS_PER_PROCESS)
    done: list[R] = []
    if processes > 1 and sys.platform == "linux" and threading.active_count() == 1:
        from concurrent.futures import ProcessPoolExecutor  # most commands never get here
        from multiprocessing import get_context

        with contextlib.suppress(Exception), contextlib.ExitStack() as stack:
            work = (lambda number: function(items[number]),)
            pool = ProcessPoolExecutor(processes, get_context("fork"), _start_fork, work)
            stack.callback(pool.shutdown, cancel_futures=True)
            done.extend(pool.map(_do, range(len(items)), chunksize=_ITEMS_AT_ONCE))
    # What the forks did not finish is done here, where its error can be seen.
    return [*done, *map(function, items[len(done) :])]


def _start_fork(work: Callable[[int], Any]) -> None:
    _inherited.append(work)
    gc.freeze()  # a collection would copy every page that the fork shares
    gc.set_threshold(30_000, 1, 1)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """The pool's processes would wait for ever for a Reef that was killed."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do(number: int) -> Any:
    return _inherited[0](number)
