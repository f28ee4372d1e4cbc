"""The view of all findings, kept from one question to the next while nothing under it changes."""

from reef_lsp.engine import Snapshot, Store, View


class _Kept:
    def __init__(self, store: Store) -> None:
        self.last: tuple[object, View] | None = None


def whole_view(snapshot: Snapshot) -> View:
    kept = snapshot.store.attached(_Kept)
    files = snapshot.disk, snapshot.buffers, snapshot.buffer_results, snapshot.code_key
    key = files, snapshot.acks_key, snapshot.trusted, snapshot.store.revision()
    last = kept.last
    if last is None or last[0] != key:
        last = kept.last = None  # or there would be two in memory
        last = kept.last = key, snapshot.view()
    return last[1]
