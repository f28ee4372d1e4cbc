"""Collects the places that a flagged statement leads to, the nearest first.

In a large program nearly everything reaches everything, and a review of all of it is none. So the
ways in `_SURE` are always followed, and others for as long as a person could still read the list.
"""

from contextlib import suppress
from enum import IntEnum, auto
from itertools import count
from typing import NamedTuple

from reef_lsp.anchors.flow.graph.links import MAX_EDGES, Graph
from reef_lsp.anchors.flow.graph.places import (
    MAYBE_CALL,
    Bearing,
    Edge,
    Place,
    Role,
    Target,
    step_of,
)
from reef_lsp.anchors.flow.program.functions import is_plainly_named
from reef_lsp.anchors.flow.program.program import Effort
from reef_lsp.anchors.flow.program.steps import Body, FlowStep, TooMuch

_READABLE = 20  # statements in all
_NARROW = 2  # more for each further step, so that a plain chain of calls is followed to its end
_MAX_STATEMENTS = 1000
_TOO_FAR = "what the watched lines of other functions depend on in turn: it is too much to list"


class _Where(IntEnum):
    """What the way from the flagged statement has come to."""

    OWN = auto()  # a value in the flagged function
    HELPER = auto()
    CALLER = auto()
    FAR_CALLER = auto()
    WRITE = auto()  # to a field, a global or an argument, in another function
    FAR_WRITE = auto()  # to what a helper reads
    OWN_CONDITION = auto()
    CONDITION = auto()  # of a helper or a caller, or the helper of a condition
    LAST_BUT_ONE = auto()  # the helper of a caller or a write
    END = auto()
    DOUBT = auto()


# Where a way leads when it enters a helper, a caller, a write elsewhere, or a condition.
_SURE = {
    _Where.OWN: (_Where.HELPER, _Where.CALLER, _Where.WRITE, _Where.OWN_CONDITION),
    _Where.HELPER: (_Where.HELPER, _Where.DOUBT, _Where.END, _Where.CONDITION),
    _Where.CALLER: (_Where.END, _Where.FAR_CALLER, _Where.END, _Where.END),
    _Where.FAR_CALLER: (_Where.END, _Where.FAR_CALLER, _Where.DOUBT, _Where.DOUBT),
    _Where.FAR_WRITE: (_Where.DOUBT, _Where.END, _Where.DOUBT, _Where.END),
    _Where.LAST_BUT_ONE: (_Where.END, _Where.DOUBT, _Where.DOUBT, _Where.END),
    _Where.WRITE: (_Where.END, _Where.FAR_CALLER, _Where.END, _Where.END),
    _Where.OWN_CONDITION: (_Where.CONDITION, _Where.END, _Where.END, _Where.OWN_CONDITION),
    _Where.CONDITION: (_Where.END, _Where.DOUBT, _Where.DOUBT, _Where.CONDITION),
    _Where.END: (_Where.DOUBT, _Where.DOUBT, _Where.DOUBT, _Where.END),
    _Where.DOUBT: (_Where.DOUBT,) * 4,
}
# Into the flagged file, which is parsed already, these go one step further.
_SURE_AT_HOME = _SURE | {
    _Where.HELPER: (_Where.HELPER, _Where.DOUBT, _Where.FAR_WRITE, _Where.CONDITION),
    _Where.CALLER: (_Where.LAST_BUT_ONE, _Where.FAR_CALLER, _Where.END, _Where.END),
    _Where.WRITE: (_Where.LAST_BUT_ONE, _Where.FAR_CALLER, _Where.END, _Where.END),
}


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
            graph.endless.add(Place(Role.VALUE, step))
        raise


def _is_endless(graph: Graph, start: Place) -> bool:
    """Whether its own function's part of its value is too much, as it then is for any finding."""
    pending, seen, statements = [start], {start}, set()
    for at in pending:  # it grows on the way
        statements.add(at.subject)
        try:
            edges = graph.links(at, Effort.SURE).edges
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
    search = _Search(graph, roots, is_thorough=False)
    is_whole = search.take_sure_ways() and not search.is_cut
    if search.size <= _READABLE:
        with suppress(TooMuch):
            thorough = _Search(graph, roots, is_thorough=True)
            if thorough.take_sure_ways():
                search, is_whole = thorough, thorough.take_doubts()
    if not is_whole:
        search.found.unfollowed.append(_TOO_FAR)
    labels, edges, unfollowed = search.found
    kept = {node: [edge for edge in edges[node] if edge.target in labels] for node in labels}
    return Reached(labels, kept, unfollowed)


class _Search:
    """A layer is all that lies one function further away than the last."""

    def __init__(self, graph: Graph, roots: list[Edge], *, is_thorough: bool) -> None:
        self.found = Reached({}, {}, [])
        self._is_thorough = is_thorough
        self._has_ends = False
        self._graph = graph
        self._flagged = {step for root in roots if (step := step_of(root.target))}
        self._around = {
            body for step in self._flagged for body in step.body.outward() if body.outer
        }
        self._around.update(step.body for step in self._flagged)
        self._statements = set(self._flagged)
        self._edge_count = 0
        self._seen: set[tuple[Target, _Where]] = set()
        self._next = [(root, _Where.OWN) for root in roots]
        self._doubts: list[tuple[Edge, _Where]] = []

    @property
    def size(self) -> int:
        return len(self._statements)

    @property
    def is_cut(self) -> bool:
        return self._has_ends or bool(self._doubts)

    def take_sure_ways(self) -> bool:
        """Raises TooMuch if not even the nearest can be taken."""
        self.take_layer(_MAX_STATEMENTS)  # the flagged function
        self.take_layer(_MAX_STATEMENTS)  # and one step from it
        return self.take_layers(_MAX_STATEMENTS)

    def take_doubts(self) -> bool:
        self._seen.update((node, _Where.DOUBT) for node in self.found.labels)
        self._next = self._doubts
        return self.take_layers(_READABLE)

    def take_layers(self, limit: int) -> bool:
        """Each whole or not at all. False if one made too many statements."""
        labels, _, unfollowed = self.found
        for allowed in count(limit, _NARROW):
            if not self._next:
                break
            places, notes = len(labels), len(unfollowed)
            try:
                self.take_layer(allowed)
            except TooMuch:
                while len(labels) > places:
                    labels.popitem()
                del unfollowed[notes:]
                return False
        return True

    def take_layer(self, limit: int) -> None:
        layer, self._next = self._next, []
        if (
            len(self._statements.union(filter(None, (step_of(one.target) for one, _ in layer))))
            > limit
        ):
            raise TooMuch  # before any of them is traced
        for (node, label, *_), where in layer:  # it grows on the way
            if (node, where) in self._seen:
                continue
            self._seen.add((node, where))
            for edge in self._add(node, label, where, limit):
                further, is_near = self._follow(node, edge, where)
                is_first_doubt = further is _Where.DOUBT and where is not _Where.DOUBT
                queue = self._doubts if is_first_doubt else layer if is_near else self._next
                queue.append((edge if edge.label else edge._replace(label=label), further))

    def _add(self, node: Target, label: str, where: _Where, limit: int) -> list[Edge]:
        self.found.labels.setdefault(node, label)
        self._statements.update(filter(None, [step_of(node)]))
        if len(self._statements) > limit:
            raise TooMuch
        known = self.found.edges.setdefault(node, [])
        if not isinstance(node, Place):
            return []
        if (
            where is _Where.DOUBT
            and node.role is Role.MEMBERS
            and len(_body_of(node).steps) > limit
        ):
            self.found.unfollowed.append(_TOO_FAR)
            return []
        effort = Effort.NEAR if where is _Where.END else Effort.SURE
        is_own = _body_of(node) in self._around and where is _Where.OWN
        if is_own and node in self._graph.endless:  # only here is it sure to pass the limit
            raise TooMuch
        self._has_ends |= where is _Where.END and _leads_on(node)
        edges, unfollowed = self._graph.links(node, Effort.ALL if self._is_thorough else effort)
        self._edge_count += len(edges)
        if self._edge_count > MAX_EDGES:
            raise TooMuch
        self.found.unfollowed.extend(unfollowed)
        # In `def run(self, sql): self.db.run(sql)`, the flagged call is no call of its own method.
        edges = [
            edge
            for edge in edges
            if edge.tag != MAYBE_CALL or step_of(edge.target) not in self._flagged
        ]
        known += edges
        return edges

    def _follow(self, source: Target, edge: Edge, where: _Where) -> tuple[_Where, bool]:
        """Where an edge leads, and whether that is in the same layer."""
        target = edge.target
        if not (isinstance(source, Place) and isinstance(target, Place)) or target.imported:
            return where, True
        start, end = _body_of(source), _body_of(target)
        is_aside = source.role is Role.RAISING and target.role is not Role.CHECKS
        if is_aside and where is not _Where.DOUBT:
            where = _Where.END
        is_home = end.file is self._graph.program.home.file
        helper, caller, write, condition = (_SURE_AT_HOME if is_home else _SURE)[where]
        if edge.bearing is Bearing.CONTROL:
            guards_the_call = where is _Where.CALLER and source.role is Role.CALL
            return (_Where.CONDITION if guards_the_call else condition), True
        if (
            edge.bearing is Bearing.LIKELY
            and end is start
            and (end.is_function or end in self._around)
        ):
            return condition, True
        if edge.bearing is Bearing.LIKELY and where is _Where.OWN:
            return _Where.END, False
        if edge.bearing in (Bearing.LIKELY, Bearing.GUESS):
            is_ours = _is_beside(start, end) and end in self._around
            return (_Where.END if is_ours and where is not _Where.DOUBT else _Where.DOUBT), is_ours
        if edge.bearing is Bearing.CALLER:
            return caller, False
        if target.role is Role.CHECKS and source.role is Role.FLAGGED:
            return _Where.DOUBT, False  # the flagged call itself gives nothing to its arguments
        is_constant = isinstance(target.subject, FlowStep) and not end.is_function
        is_wrapper = where is _Where.CONDITION and start.is_function and end.outer is start
        if is_constant or is_wrapper or _is_beside(start, end):
            return where, True
        if target.role is Role.CHECKS:
            return _SURE[condition][0], False
        if where is _Where.CONDITION and is_home and not (end.outer and end.outer.is_class):
            write = _Where.END  # as to an allow-list; the writes to a field would be too many
        return (helper if isinstance(target.subject, Body) else write), False


def _leads_on(at: Place) -> bool:
    """Whether more than its own function may have a part in it."""
    step = step_of(at)
    return bool(step and at.shows_code and (step.effects.calls or step.position is not None))


def _is_beside(start: Body, end: Body) -> bool:
    """The same function, one around it, or a callback in it."""
    is_callback = end.outer is start and not is_plainly_named(end)
    return end is start or is_callback or (end.is_function and end.contains(start))


def _body_of(at: Place) -> Body:
    return at.subject if isinstance(at.subject, Body) else at.subject.body
