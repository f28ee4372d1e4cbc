"""What the store holds of the index, read once for each of its generations."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property, lru_cache

from reef_lsp.model.index.fact import Fact, FactSource, KnownSchema
from reef_lsp.store.store import Store

_WORDS_KEPT = 256


class Stored:
    """Use it only in a transaction that has found the store at this generation."""

    def __init__(self, store: Store, generation: bytes) -> None:
        self._facts = facts = store.facts
        self.generation = generation
        self.entries = facts.entries()
        self.occurrences = lru_cache(_WORDS_KEPT)(lambda word: Counter(facts.occurrences(word)))

    @cached_property
    def migrations(self) -> KnownSchema | None:
        return self._facts.schema(FactSource.MIGRATIONS)

    @cached_property
    def database(self) -> KnownSchema | None:
        return self._facts.schema(FactSource.DATABASE)

    @cached_property
    def old_subjects(self) -> list[str]:
        return self._facts.old_subjects()

    def old(self, subjects: Collection[str]) -> list[Fact]:
        return self._facts.old(subjects)
