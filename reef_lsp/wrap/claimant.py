"""Keep this wrapper's claims on disk, for a `reef lsp` in the same editor."""

import contextlib
import shutil
from collections.abc import Sequence
from pathlib import Path

from reef_lsp.lsp.common import claims
from reef_lsp.lsp.common.claims import Claim
from reef_lsp.system.cleanup import removed_if_killed
from reef_lsp.wrap.batch import Batch
from reef_lsp.wrap.documents import Documents
from reef_lsp.wrap.judge import Judge


class Claimant:
    def __init__(
        self, editor: int | None, documents: Documents, judge: Judge, cleanup: contextlib.ExitStack
    ) -> None:
        self._folder = claims.own_folder(editor)
        self._documents = documents
        self._judge = judge
        self._claims: dict[Path, Claim] = {}
        self._written: dict[Path, Claim] = {}
        cleanup.enter_context(removed_if_killed(self._folder))
        cleanup.callback(shutil.rmtree, self._folder, ignore_errors=True)

    def update(self, file: Path, batches: Sequence[Batch]) -> None:
        """Once a file is closed, only what the server still reports there is claimed."""
        known = self._claims.pop(file, None)
        rules = known.rules if known and file in self._documents.open else frozenset()
        rules = rules.union(*(batch.rules for batch in batches))
        if rules and (place := self._judge.place_of(file)) and (source := place[0].name):
            shown = frozenset[str]().union(*(batch.marks for batch in batches))
            self._claims[file] = Claim(place[0].root.as_uri(), place[1], source, shown, rules)

    def write(self) -> None:
        if self._claims != self._written:
            self._written = dict(self._claims)
            try:
                claims.write(self._folder, list(self._claims.values()))
            except OSError:  # with no claims, a finding only shows twice
                shutil.rmtree(self._folder, ignore_errors=True)
