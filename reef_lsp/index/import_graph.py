"""Which file imports which, and how central that makes each."""

from collections.abc import Mapping, Sequence
from functools import cached_property

_DAMPING = 0.85
_ROUNDS = 12
_STEP = 0.5  # how much of a file's relevance its neighbours share


class Graph:
    def __init__(self, targets: Mapping[str, Sequence[tuple[str, ...]]]) -> None:
        self.imports = {
            path: sorted({each for group in groups for each in group} - {path})
            for path, groups in targets.items()
        }
        self.importers: dict[str, list[str]] = {}
        for path in sorted(self.imports):
            for target in self.imports[path]:
                self.importers.setdefault(target, []).append(path)

    @cached_property
    def rank(self) -> dict[str, float]:
        """PageRank, unscaled: a file that nothing imports has 1."""
        rank = dict.fromkeys(self.imports, 1.0)
        for _ in range(_ROUNDS):
            given = {p: _DAMPING * rank[p] / len(to) for p, to in self.imports.items() if to}
            for path in rank:
                rank[path] = 1 + sum(map(given.__getitem__, self.importers.get(path, ())))
        return rank

    def around(self, seeds: Mapping[str, float], steps: int = 2) -> dict[str, float]:
        """What reaches other files if each seed shares its weight along imports, both ways."""
        reached: dict[str, float] = {}
        wave = seeds
        for _ in range(steps):
            onward: dict[str, float] = {}
            for path, weight in wave.items():
                for side in (self.imports.get(path, ()), self.importers.get(path, ())):
                    # A file that everything imports says little about any one of its importers.
                    share = weight * _STEP / max(len(side), 1) ** 0.75
                    for other in side:
                        onward[other] = max(onward.get(other, 0), share)
            for path, weight in onward.items():
                reached[path] = max(reached.get(path, 0), weight)
            wave = onward
        return reached
