"""What scope `function` adds to the reviewed code.

In a function: the function and its decorators, the call that it is an argument of, the earlier
statements of functions around it, the decorators of its class, and the bindings of the names that
it mentions. Outside one: the headers around it, the earlier statements that share a name with it or
with those headers, what feeds them, and what functions assign to those globals.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from reef_lsp.anchors.bindings import headers, mentions, variables
from reef_lsp.anchors.naming import assigned_to
from reef_lsp.anchors.outline import Outline
from reef_lsp.anchors.reach import Reach
from reef_lsp.anchors.statements import Scope, ScopeKind, Unit, overlapping
from reef_lsp.model.anchor import Reviewed
from reef_lsp.syntax.digests import MARK, digest
from reef_lsp.syntax.tokens import Element

# Bounds on following values back through a script, which would else take quadratic time.
_FEEDING_STEPS = 5
_FEEDING_ASSIGNMENTS = 8


@dataclass(slots=True)
class _History:
    """The statements that mention one name. Chained, so that a look-up takes no walk."""

    units: list[Unit] = field(default_factory=list)
    chain: list[bytes] = field(default_factory=list)

    def before(self, position: int) -> bytes:
        count = bisect_right(self.units, position, key=lambda unit: unit.end)
        for unit in self.units[len(self.chain) : count]:
            self.chain.append(digest(b"then", [*self.chain[-1:], unit.full(), *headers(unit)]))
        return self.chain[count - 1] if count else b""


class Contexts:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._member = outline.language.member
        self._known: dict[Scope | Unit, str] = {}
        self._reach = Reach(outline)
        self._histories: dict[Scope, dict[bytes, _History]] = {}
        self._first_mentions: dict[Scope, dict[bytes, int]] = {}
        self._leads: dict[Unit, bytes] = {}

    def of(self, unit: Unit, element: Element | None = None) -> str:
        function = _function_around(unit.scope)
        if element and not function and not unit.defines:
            return self._outside(unit, element).decode()
        key = function or unit
        if key not in self._known:
            found = self._of_function(function) if function else self._outside(unit, None)
            self._known[key] = found.decode()
        return self._known[key]

    def _of_function(self, function: Scope) -> bytes:
        assert function.holder
        assert function.outer
        holder, outer = function.holder, list(function.outer.outward())
        units = [*holder.decorators, *function.deep_units()]
        tokens = [part for unit in units for part in unit.parts]
        tokens += holder.parts if holder.defines is function else _own_parts(function, holder)
        names = mentions(tokens, self._member)
        parts = [_signature(function), function.body()]
        parts += self._outline.parse.set_aside_in(holder.start, function.start)
        if around := [scope for scope in outer if scope.kind is ScopeKind.FUNCTION]:
            parts.append(self._lead(holder, function.outer))
            parts += self._outline.parse.set_aside_in(around[-1].start, holder.start)
            first = self._first_mentioned(around[-1])
            names.update(name for name, start in first.items() if start < holder.start)
        for scope in outer:
            if scope.kind is ScopeKind.CLASS and scope.holder:
                # A guard on a class guards its methods.
                parts += [decorator.full() for decorator in scope.holder.decorators]
        bound = self._reach.assignments(function, names, names.union(tokens))
        return digest(b"function", [*parts, MARK, *bound])

    def _lead(self, unit: Unit, scope: Scope) -> bytes:
        """All that comes before a unit of `scope` in the functions around it."""
        if unit not in self._leads:
            if unit.parent:
                lead = digest(b"under", [self._lead(unit.parent, scope), unit.parent.digest])
            elif scope.outer and scope.holder and _function_around(scope.outer):
                lead = digest(b"in", [self._lead(scope.holder, scope.outer), _signature(scope)])
            else:
                lead = _signature(scope)
            self._leads[unit] = lead  # stays if it is a decorator, which has no siblings
            for sibling in unit.parent.children if unit.parent else scope.units():
                self._leads[sibling] = lead
                lead = digest(b"then", [lead, sibling.full()])
        return self._leads[unit]

    def _first_mentioned(self, function: Scope) -> dict[bytes, int]:
        """Where a function first mentions each name that is bound outside it."""
        if function not in self._first_mentions:
            assert function.outer
            bound = {
                name for scope in function.outer.outward() for name in self._reach.bound_in(scope)
            }
            first = self._first_mentions[function] = {}
            for unit in function.deep_units():
                for name in bound.intersection(unit.parts):
                    first[name] = min(first.get(name, unit.start), unit.start)
        return self._first_mentions[function]

    def _outside(self, unit: Unit, element: Element | None) -> bytes:
        functions, names = unit.functions, set[bytes]()
        if element:  # the other entries have no part in it
            start, end = unit.spans[element.first][0], unit.spans[element.stop - 1][1]
            functions = overlapping(functions, start, end)
            names = variables(unit.parts[element.parts], self._outline.grammar)
            edges = [0, *(edge for one in unit.listings for edge in (one.start, one.stop)), None]
            for low, high in zip(edges[::2], edges[1::2], strict=True):
                names |= variables(unit.parts[low:high], self._outline.grammar)
        elif unit.kind is not Reviewed.WORDS:
            names |= self._reach.variables_of(unit)
        parts = [other.body() for other in functions]
        parts += [decorator.full() for decorator in unit.decorators]
        header = unit.container
        while header:
            parts += [header.digest, *(decorator.full() for decorator in header.decorators)]
            names |= self._reach.variables_of(header)
            header = header.container
        for scope in unit.scope.outward():
            if scope is not unit.defines:
                parts += self._earlier(scope, names, unit.start)
        return digest(b"outside", parts)

    def _earlier(self, scope: Scope, names: set[bytes], position: int) -> Iterable[bytes]:
        """The statements before a position that share these names, and what feeds them."""
        histories, table = self._history(scope), self._reach.bound_in(scope)
        found = [histories[name].before(position) for name in sorted(histories.keys() & names)]
        seen = table.keys() & names
        level, feeding = set(seen), set()
        for _ in range(_FEEDING_STEPS):
            fresh: set[bytes] = set()
            for name in level:
                count = bisect_right(table[name], position, key=lambda binding: binding.unit.end)
                for binding in table[name][max(count - _FEEDING_ASSIGNMENTS, 0) : count]:
                    feeding.add(binding.digest)
                    if not binding.is_import:
                        fresh |= table.keys() & self._reach.variables_of(binding.unit)
            level = fresh - seen
            seen |= fresh
        if scope.kind is ScopeKind.FILE:
            feeding.update(writes.digest for writes in self._reach.writes(names | seen))
        return [*filter(None, found), *sorted(feeding)]

    def _history(self, scope: Scope) -> dict[bytes, _History]:
        if scope not in self._histories:
            bindings = (
                binding for group in self._reach.bound_in(scope).values() for binding in group
            )
            imports = {binding.unit for binding in bindings if binding.is_import}
            histories = self._histories[scope] = defaultdict(_History)
            for unit in sorted(scope.all_units(), key=lambda unit: unit.end):
                if not (unit.defines or unit in imports or unit.kind is Reviewed.WORDS):
                    for name in self._reach.variables_of(unit):
                        histories[name].units.append(unit)
        return self._histories[scope]


def _function_around(scope: Scope) -> Scope | None:
    found: Scope | None = scope
    while found and found.kind is not ScopeKind.FUNCTION:
        found = found.outer
    return found


def _signature(scope: Scope) -> bytes:
    """A scope's header and decorators, or the statement that it stands in, less its name."""
    holder = scope.holder
    if holder is None:
        return b""
    if holder.defines is scope:
        parts = [holder.digest, *(decorator.full() for decorator in holder.decorators)]
        return digest(b"signature", [*parts, *(other.body() for other in holder.functions)])
    return digest(b"signature", _own_parts(scope, holder))


def _own_parts(function: Scope, holder: Unit) -> list[bytes]:
    """What a function shares with its statement, less its name.

    For an argument that is the whole call, whose other arguments may guard it. For an entry of an
    object it is only the function, since the other entries do not.
    """
    name = function.outline.language.definition(function.node).name
    target = name or assigned_to(function)
    parent = function.node.parent
    kind = parent.type if parent else ""
    is_entry = kind == "array" or kind in function.outline.language.literals
    if not is_entry and (not target or kind == "arguments"):
        if not target:
            return holder.parts
        start, stop = 0, len(holder.spans)
    else:
        start, stop = holder.token_range(*function.node.byte_range)
    first, after = holder.token_range(*target.byte_range) if target else (start, start)
    return [holder.tokens[index] for index in range(start, stop) if not first <= index < after]
