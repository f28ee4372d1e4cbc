"""Collects the places that a flagged statement leads to, the nearest first.

In a large program nearly everything reaches everything, and a review of all of it is none. So
distance counts. The nearest places are always watched, and further ones for as long as a person
could still read the list.
"""

from collections import defaultdict
from typing import NamedTuple

from reef_lsp.anchors.flow.graph.links import MAX_EDGES, Graph
from reef_lsp.anchors.flow.graph.places import (
    MAYBE_CALL,
    OUTER_CALL,
    Bearing,
    Edge,
    Place,
    Role,
    Target,
    step_of,
)
from reef_lsp.anchors.flow.program.functions import is_plainly_named
from reef_lsp.anchors.flow.program.steps import Body, FlowStep, TooMuch

_STEP = 1  # to a condition in another function
_HOP = 2  # into another function
_LEAP = 4  # to what Reef only cannot rule out
_SURE_DISTANCE = _HOP
_READABLE = 20  # statements in all
_NARROW = 2  # more for each further step, so that a plain chain of calls is followed to its end
_MAX_STATEMENTS = 1000
_TOO_FAR = "what the watched lines of other functions depend on in turn: it is too much to list"


class Reached(NamedTuple):
    labels: dict[Target, str]  # in the order found
    edges: dict[Target, list[Edge]]
    unfollowed: list[str]


def reach(graph: Graph, roots: list[Edge]) -> Reached:
    """Raises TooMuch."""
    try:
        return _nearest_first(graph, roots)
    except TooMuch:
        # In a script that hands one value on and on, each later finding would search it all again.
        if (step := step_of(roots[0].target)) and _is_endless(graph, Place(Role.VALUE, step)):
            graph.give_up(Place(Role.VALUE, step))
        raise


def _is_endless(graph: Graph, start: Place) -> bool:
    """Whether its own function's part of its value is too much, as it then is for any finding."""
    pending, seen, statements = [start], {start}, set()
    for at in pending:  # it grows on the way
        statements.add(at.subject)
        try:
            edges = graph.links(at).edges
        except TooMuch:
            return True
        for target, _, bearing, _ in edges:
            step = step_of(target)
            is_near = step and step.body is _body_of(start) and bearing is Bearing.VALUE
            if is_near and isinstance(target, Place) and target not in seen:
                seen.add(target)
                pending.append(target)
        if len(statements) > _MAX_STATEMENTS:
            return True
    return False


def _nearest_first(graph: Graph, roots: list[Edge]) -> Reached:
    search = _Search(graph, roots)
    while search.waiting:
        distance = min(search.waiting)
        limit = _READABLE + _NARROW * (distance - _SURE_DISTANCE - 1)
        if distance <= _SURE_DISTANCE or limit > _MAX_STATEMENTS:
            search.take(distance, _MAX_STATEMENTS)
        elif not search.try_to_take(distance, limit):
            search.follow_results()
            search.found.unfollowed.append(_TOO_FAR)
            break
    labels, edges, unfollowed = search.found
    kept = {node: [edge for edge in edges[node] if edge.target in labels] for node in labels}
    return Reached(labels, kept, unfollowed)


class _Search:
    def __init__(self, graph: Graph, roots: list[Edge]) -> None:
        self.found = Reached({}, {}, [])
        self.waiting: dict[int, list[Edge]] = defaultdict(list, {0: list(roots)})  # by distance
        self._graph = graph
        self._flagged = {step for root in roots if (step := step_of(root.target))}
        self._around = {
            body for step in self._flagged for body in step.body.outward() if body.outer
        }
        self._around.update(step.body for step in self._flagged)
        self._statements = set(self._flagged)
        self._edge_count = 0
        self._helpers: set[Body] = set()  # the functions whose results are a part of the value
        self._results: list[Edge] = []  # to the helpers of those

    def follow_results(self) -> None:
        """However long the list is, the value still comes through a helper's own helpers."""
        while results := [edge for edge in self._results if edge.target not in self.found.labels]:
            self._results, self.waiting = [], defaultdict(list, {_SURE_DISTANCE: results})
            if not self.try_to_take(_SURE_DISTANCE, _MAX_STATEMENTS):
                return

    def try_to_take(self, distance: int, limit: int) -> bool:
        """All at one distance, or nothing of it."""
        labels, _, unfollowed = self.found
        places, notes, results = len(labels), len(unfollowed), len(self._results)
        try:
            self.take(distance, limit)
        except TooMuch:
            while len(labels) > places:
                labels.popitem()
            del unfollowed[notes:], self._results[results:]
            self._statements = set(filter(None, map(step_of, labels)))
            return False
        return True

    def take(self, distance: int, limit: int) -> None:
        labels = self.found.labels
        for arrival in self.waiting[distance]:  # it grows on the way
            node = arrival.target
            if node in labels:
                continue
            labels[node] = arrival.label
            self._statements.update(filter(None, [step_of(node)]))
            if len(self._statements) > limit:
                raise TooMuch
            for edge in self._edges(node):
                if edge.target not in labels:
                    further = self._distance(distance, arrival, edge)
                    labelled = edge._replace(label=edge.label or arrival.label)
                    self.waiting[further].append(labelled)
                    self._note_result(node, labelled, distance)
        del self.waiting[distance]

    def _note_result(self, source: Target, edge: Edge, distance: int) -> None:
        target = edge.target
        if not (isinstance(source, Place) and isinstance(target, Place)) or edge.tag == OUTER_CALL:
            return
        is_result = target.role is Role.RESULT and edge.bearing is Bearing.VALUE
        is_inner = source.entered in self._helpers and distance <= _SURE_DISTANCE
        if is_result and (is_inner or distance == 0):
            self._helpers.add(_body_of(target))
            self._results += [edge] if is_inner else []

    def _edges(self, node: Target) -> list[Edge]:
        edges, unfollowed = self._graph.links(node) if isinstance(node, Place) else ([], [])
        self._edge_count += len(edges)
        if self._edge_count > MAX_EDGES:
            raise TooMuch
        self.found.unfollowed.extend(unfollowed)
        # In `def run(self, sql): self.db.run(sql)`, the flagged call is no call of its own method.
        kept = self.found.edges[node] = [
            edge
            for edge in edges
            if edge.tag != MAYBE_CALL or step_of(edge.target) not in self._flagged
        ]
        return kept

    def _distance(self, distance: int, arrival: Edge, edge: Edge) -> int:
        """Of the target of an edge, from that of the place where it starts."""
        source, target = arrival.target, edge.target
        if not (isinstance(source, Place) and isinstance(target, Place)) or target.imported:
            return distance
        start, end = _body_of(source), _body_of(target)
        if edge.bearing is Bearing.CONTROL:
            is_ours = source.role is Role.FLAGGED or start in self._around
            return distance + _STEP * (not is_ours and arrival.bearing is not Bearing.CONTROL)
        if edge.bearing is Bearing.GUESS and end is start and end in self._around:
            return max(distance, _STEP)
        # The flagged call itself gives nothing to its arguments.
        is_sink = (source.role, target.role) == (Role.FLAGGED, Role.CHECKS)
        if edge.bearing is Bearing.GUESS or is_sink:
            return distance + _LEAP
        is_constant = isinstance(target.subject, FlowStep) and not end.is_function
        is_near = edge.bearing is Bearing.VALUE and (is_constant or _is_beside(start, end))
        return distance if is_near else distance + _HOP


def _is_beside(start: Body, end: Body) -> bool:
    """The same function, one around it, or a callback in it."""
    is_callback = end.outer is start and not is_plainly_named(end)
    return end is start or is_callback or (end.is_function and end.contains(start))


def _body_of(at: Place) -> Body:
    return at.subject if isinstance(at.subject, Body) else at.subject.body
