"""Everything that an answer rests on, as it was at one moment."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from reef_lsp.engine.ledger import Ledger
from reef_lsp.engine.standing import Local, Retired, Standing
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.reading import nearest
from reef_lsp.settings.schema import Settings
from reef_lsp.store.store import Store
from reef_lsp.tree.snapshot import Snapshot


class Scene:
    def __init__(
        self,
        snapshot: Snapshot,
        settings: Settings,
        store: Store,
        standings: Sequence[Standing],
        read_ledger: Callable[[], Ledger],
    ) -> None:
        self.snapshot = snapshot
        self.settings = settings
        self.store = store
        self.standings = standings
        self.active = [standing for standing in standings if not isinstance(standing, Retired)]
        self.local = [standing for standing in standings if isinstance(standing, Local)]
        self._read_ledger = read_ledger

    @cached_property
    def ledger(self) -> Ledger:
        return self._read_ledger()

    def with_acks_reread(self) -> "Scene":
        return Scene(self.snapshot, self.settings, self.store, self.standings, self._read_ledger)

    def require_sources(self, names: Collection[str]) -> None:
        known = {standing.channel.source for standing in self.active}
        for name in names:
            if name not in known:
                remedy = nearest(name, known) if known else "This workspace has no source at all."
                raise ReefError(f"there is no source called `{name}` here", remedy)
