"""Choose what a map of the workspace shows: central files, and the names that others use.

Files are ranked by PageRank over imports, or by nearness to the focus.
"""

import math
from collections import Counter
from collections.abc import Sequence

from reef_lsp.index.search.query import DefinedName, best_first, definitions_in
from reef_lsp.index.search.ranking import role_of
from reef_lsp.index.snapshot import IndexSnapshot

_ASIDE_WEIGHT = 0.2  # of tests, copies and generated files
_FAR_WEIGHT = 0.01  # of what no import ties to the focus
_KIND_WEIGHTS = {"route": 3.0, "db_table": 3.0, "class": 1.5, "method": 0.4, "variable": 0.5}


def file_weights(indexed: IndexSnapshot, focus: Sequence[str]) -> dict[str, float]:
    """The heaviest first, and it weighs 1."""
    central = indexed.derived("centrality", lambda: _centrality(indexed))
    if not focus:
        return central
    near = indexed.graph.around(dict.fromkeys(focus, 1.0))
    weights = {
        path: near.get(path, 0) * (1 + weight) / 2 + _FAR_WEIGHT * weight
        for path, weight in central.items()
    }
    weights |= dict.fromkeys(focus, 1.0)
    return {path: weights[path] for path in best_first(weights)}


def notable(indexed: IndexSnapshot, path: str) -> list[DefinedName]:
    """A file's definitions, the most telling first."""

    def sort() -> list[DefinedName]:
        uses = indexed.derived("uses", lambda: _uses(indexed))

        def weight(each: DefinedName) -> float:
            hidden = 0.2 if each.name.startswith("_") else 1
            used = 1 if each.kind == "method" else 1 + uses[path, each.name]
            return _KIND_WEIGHTS.get(each.kind, 1) * hidden * used

        return sorted(definitions_in(indexed, path), key=weight, reverse=True)

    return indexed.derived(("notable", path), sort)


def _centrality(indexed: IndexSnapshot) -> dict[str, float]:
    rank, weights = indexed.graph.rank, {}
    for path, facts in indexed.project.files.items():
        if path not in indexed.present:
            continue  # it could not be read
        size = math.log(2 + len(facts.symbols) + 3 * len(facts.routes))
        is_aside = role_of(path) or facts.generated
        # The root keeps one hub from taking the whole map.
        weights[path] = math.sqrt(rank[path] * size) * (_ASIDE_WEIGHT if is_aside else 1)
    for path in indexed.status.migrations.keys() & indexed.present.keys():
        if definitions_in(indexed, path):
            weights[path] = 1.0
    top = max(weights.values(), default=1)
    return {path: weights[path] / top for path in best_first(weights)}


def _uses(indexed: IndexSnapshot) -> Counter[tuple[str, str]]:
    """How often each file's names are imported."""
    project = indexed.project
    return Counter(
        (target, name)
        for path, facts in project.files.items()
        for each, targets in zip(facts.imports, project.targets[path], strict=True)
        for target in targets
        for name in each.names
    )
