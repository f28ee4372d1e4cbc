"""Collects the places that a flagged statement leads to, the nearest first.

In a large program nearly everything reaches everything, and a review of all of it is none. So
distance counts: a step into another function is one hop, and two if it is only a guess. The first
hops are always taken, and further ones for as long as a person could still read the list.
"""

from collections import defaultdict
from typing import NamedTuple

from reef_lsp.anchors.flow.graph import MAX_EDGES, Graph
from reef_lsp.anchors.flow.places import MAYBE_CALL, Edge, Node, Place, Role, step_of
from reef_lsp.anchors.flow.steps import Body, Step, TooMuch

_SURE_HOPS = int(__import__("os").environ.get("R", 2))
_READABLE = int(__import__("os").environ.get("N", 40))  # statements in all
_NARROW = 8  # statements in one hop: a plain chain of calls is followed to its end
_MAX_STATEMENTS = 2000


class Reached(NamedTuple):
    labels: dict[Node, str]  # in the order found
    edges: dict[Node, list[Edge]]
    unfollowed: list[str]


def reach(graph: Graph, roots: list[Edge]) -> Reached:
    """Raises TooMuch."""
    search, hops = _Search(graph, roots), 0
    while search.waiting:
        hops, count = min(search.waiting), len(search.statements)
        if hops <= _SURE_HOPS:
            search.take(hops, _MAX_STATEMENTS)
        elif count + _NARROW > _MAX_STATEMENTS:
            raise TooMuch
        elif not search.try_to_take(hops, max(_READABLE, count + _NARROW)):
            search.found.unfollowed.append(
                f"what lies more than {hops - 1} functions away, as it is too much to list"
            )
            break
    labels, edges, unfollowed = search.found
    kept = {node: [edge for edge in edges[node] if edge.target in labels] for node in labels}
    return Reached(labels, kept, unfollowed)


class _Search:
    def __init__(self, graph: Graph, roots: list[Edge]) -> None:
        self.found = Reached({}, {}, [])
        self.waiting: dict[int, list[Edge]] = defaultdict(list, {0: list(roots)})  # by distance
        self.statements = set[Step | None]()
        self._graph = graph
        self._flagged = {step_of(root.target) for root in roots}
        self._edge_count = 0

    def try_to_take(self, hops: int, limit: int) -> bool:
        """All of a hop, or nothing of it."""
        labels, _, unfollowed = self.found
        places, notes = len(labels), len(unfollowed)
        try:
            self.take(hops, limit)
        except TooMuch:
            if self._edge_count > MAX_EDGES:
                raise
            while len(labels) > places:
                labels.popitem()
            del unfollowed[notes:]
            return False
        return True

    def take(self, hops: int, limit: int) -> None:
        labels = self.found.labels
        for node, label, *_ in self.waiting[hops]:  # it grows on the way
            if node in labels:
                continue
            labels[node] = label
            self.statements.add(step_of(node))
            if len(self.statements) > limit:
                raise TooMuch
            for edge in self._edges(node):
                if edge.target not in labels:
                    labelled = edge if edge.label else edge._replace(label=label)
                    self.waiting[hops + _length(node, edge)].append(labelled)
        del self.waiting[hops]

    def _edges(self, node: Node) -> list[Edge]:
        edges, unfollowed = self._graph.links(node) if isinstance(node, Place) else ([], [])
        self._edge_count += len(edges)
        if self._edge_count > MAX_EDGES:
            raise TooMuch
        self.found.unfollowed.extend(unfollowed)
        # In `def run(self, sql): self.db.run(sql)`, the flagged call is no call of its own method.
        kept = [
            one
            for one in edges
            if one.tag != MAYBE_CALL or step_of(one.target) not in self._flagged
        ]
        self.found.edges[node] = kept
        return kept


def _length(node: Node, edge: Edge) -> int:
    if not (isinstance(node, Place) and isinstance(edge.target, Place)):
        return 0
    start, end = node.subject, edge.target.subject
    if isinstance(end, Step) and isinstance(start, Step) and end.body is start.body:
        return 0
    if edge.is_guess:
        return 2
    if isinstance(end, Body):
        return int(
            not (
                isinstance(start, Step)
                and start.body is end.outer
                and end.holder.defines is None
                and end.holder.unit is start.unit
            )
        )
    if isinstance(start, Body):
        return 0
    is_constant = not end.body.is_function and edge.target.role is not Role.CALL
    return 0 if is_constant or end.body.contains(start.body) else 1
