"""Spread pure work over the cores, by forking: a new interpreter costs more than it saves."""

import contextlib
import gc
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from reef_lsp.system import posix

T = TypeVar("T")
R = TypeVar("R")

_ITEMS_PER_PROCESS = 24  # fewer do not pay for a fork
_MAX_PROCESSES = 8
_YOUNG_OBJECTS = 30_000
_MAX_BATCHES = 256  # each is named by one byte


def spread(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`list(map(function, items))`. `function` must have no effects, nor touch the store.

    Its results are pickled. With other threads about, whose locks a fork would copy while they are
    held, all the work is done here.
    """
    processes = min(posix.cores(), _MAX_PROCESSES, len(items) // _ITEMS_PER_PROCESS)
    if processes < 2 or not posix.AVAILABLE or threading.active_count() > 1:
        return list(map(function, items))
    import pickle  # most commands have too little work to get here

    size = -(-len(items) // _MAX_BATCHES)
    batches = [items[start : start + size] for start in range(0, len(items), size)]

    def work(number: int) -> list[R]:
        return list(map(function, batches[number]))

    done: dict[int, list[R]] = {}
    with _queue(len(batches)) as take, _frozen_heap(), contextlib.ExitStack() as stack:

        def share() -> bytes:
            parent = os.getppid()
            return pickle.dumps({n: work(n) for n in iter(take, None) if os.getppid() == parent})

        helpers = [stack.enter_context(posix.forked(share)) for _ in range(processes - 1)]
        done |= {number: work(number) for number in iter(take, None)}
        for answer in helpers:
            if data := answer():
                done |= pickle.loads(data)
    # What a fork did not finish is done again here, where its error can be seen.
    return [result for n in range(len(batches)) for result in done.get(n) or work(n)]


@contextlib.contextmanager
def _frozen_heap() -> Iterator[None]:
    """A collection in a fork would copy every page that it shares. Spared that, it is cheap."""
    thresholds = gc.get_threshold()
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS, 1, 1)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()


@contextlib.contextmanager
def _queue(length: int) -> Iterator[Callable[[], int | None]]:
    """Hands out each number once, among all the processes."""
    reader, writer = os.pipe()
    os.write(writer, bytes(range(length)))
    os.close(writer)
    try:
        yield lambda: taken[0] if (taken := os.read(reader, 1)) else None
    finally:
        os.close(reader)
