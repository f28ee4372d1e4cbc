"""The listing and the digests of the last look at the tree, kept from one command to the next."""

import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from reef_lsp.files.disk import DigestCache, Digested
from reef_lsp.files.listing import Listing, list_files
from reef_lsp.files.listing_proof import ListingProof, proof_of
from reef_lsp.store.store import Store

_WORTH_KEEPING = 200  # files; fewer are quicker to look at than to remember


class ListingCache:
    """Nothing here is believed before the disk has vouched for it."""

    def __init__(self, root: Path, store: Store) -> None:
        self._root = root
        self._store = store
        self._last: tuple[str, Listing, ListingProof] | None = None

    def listing(self, exclude: Sequence[str]) -> Listing:
        key, last = repr((self._root, exclude)), self._last
        if last is None and (
            stored := self._store.cached("listing", key, tuple[Listing, ListingProof])
        ):
            last = self._last = key, *stored
        if last and last[0] == key and last[2].holds(self._root):
            return last[1]
        started = time.time_ns()
        listing = list_files(self._root, exclude)
        if len(listing.paths) >= _WORTH_KEEPING and (
            proof := proof_of(self._root, listing, started)
        ):
            self._last = key, listing, proof
            self._store.cache("listing", key, (listing, proof))
        return listing

    @cached_property
    def digests(self) -> DigestCache:
        return DigestCache(self._store.cached("digests", "", dict[str, Digested]))

    def keep_digests(self, listing: Listing) -> None:
        if self.digests.learned >= _WORTH_KEEPING:
            self._store.cache("digests", "", self.digests.keep_only(listing.members))
