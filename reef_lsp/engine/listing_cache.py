"""The digests of the listed files, kept from one command to the next."""

from functools import cached_property

from reef_lsp.files.disk import DigestCache, Digested
from reef_lsp.files.listing import Listing
from reef_lsp.store.store import Store

_WORTH_KEEPING = 200  # files; fewer are quicker to look at than to remember


class ListingCache:
    """No digest is believed before the file's stat data has vouched for it."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @cached_property
    def digests(self) -> DigestCache:
        return DigestCache(self._store.cached("digests", "", dict[str, Digested]))

    def keep_digests(self, listing: Listing) -> None:
        if self.digests.learned >= _WORTH_KEEPING:
            self._store.cache("digests", "", self.digests.keep_only(listing.members))
