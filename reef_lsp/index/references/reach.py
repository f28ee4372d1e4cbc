"""The routes that lead to a symbol through calls, and the tables that its own calls lead to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reef_lsp.index.file_facts import Route, TableUse
from reef_lsp.index.mentions import UseKind
from reef_lsp.index.project.naming import is_test
from reef_lsp.index.references.finding import Finder, SymbolDefinition, qualified
from reef_lsp.index.references.meanings import Entity, is_unknown
from reef_lsp.model.report import Span

MAX_FUNCTIONS = 200  # in each direction


class Trail(NamedTuple):
    through: tuple[str, ...]  # the functions on the way, callers first
    uncertain: bool = False


class Reach:
    def __init__(self, finder: Finder, definitions: Sequence[SymbolDefinition]) -> None:
        self._finder = finder
        self._starts = definitions
        self._files = finder.indexed.project.files
        self._sole: dict[str, list[SymbolDefinition]] = {}
        for path, facts in self._files.items():
            for one in () if is_test(path) else facts.symbols:
                if one.kind == "method":
                    line, column = one.span.line, one.span.column
                    method = SymbolDefinition(path, qualified(one), one.kind, line, column, 0, None)
                    self._sole.setdefault(one.name, []).append(method)
        self.is_cut_short = False

    def routes(self) -> dict[tuple[str, Route], Trail]:
        found: dict[tuple[str, Route], Trail] = {}
        if not any(facts.routes for facts in self._files.values()):
            return found
        trails = {each: Trail((each.name,)) for each in self._starts}
        for definition in self._walk(trails):
            trail, name = trails[definition], definition.name.rpartition(".")[2]
            for route in self._routes_of(definition.path):
                if _is_handler(route, definition):
                    found.setdefault((definition.path, route), trail)
            for one in self._finder.references(name, [definition]):
                is_guess = one.definition is None and len(self._sole.get(name, ())) != 1
                is_guess |= one.definition is None and definition.kind != "method"
                if is_guess or one.usage is UseKind.IMPORT or is_test(one.path):
                    continue
                onward = Trail(trail.through, trail.uncertain or one.uncertain)
                for route in self._routes_of(one.path):
                    if _holds(route.span, one.line, one.column):
                        found.setdefault((one.path, route), onward)
                caller = one.function and qualified(one.function)
                for each in self._finder.definitions(caller, [one.path]) if caller else ():
                    trails.setdefault(each, onward._replace(through=(each.name, *trail.through)))
        return found

    def tables(self) -> dict[tuple[str, TableUse], Trail]:
        found: dict[tuple[str, TableUse], Trail] = {}
        trails = {each: Trail((each.name,)) for each in self._starts}
        for definition in self._walk(trails):
            trail, path = trails[definition], definition.path
            for use in self._finder.indexed.tables.uses(path) if path in self._files else ():
                if definition.line <= use.span.line <= definition.end_line:
                    found.setdefault((definition.path, use), trail)
            for each, uncertain in self._called_by(definition):
                onward = Trail((*trail.through, each.name), trail.uncertain or uncertain)
                trails.setdefault(each, onward)
        return found

    def _walk(self, trails: dict[SymbolDefinition, Trail]) -> Iterator[SymbolDefinition]:
        """Each once, while more are added: the nearest first, and the certain before the others."""
        done = set[SymbolDefinition]()
        while waiting := [each for each in trails if each not in done]:
            if len(done) == MAX_FUNCTIONS:
                self.is_cut_short = True
                return
            done.add(nearest := min(waiting, key=lambda each: trails[each].uncertain))
            yield nearest

    def _routes_of(self, path: str) -> tuple[Route, ...]:
        return self._files[path].routes if path in self._files else ()

    def _called_by(self, definition: SymbolDefinition) -> Iterator[tuple[SymbolDefinition, bool]]:
        """A function that is handed on, as to `Depends` or `map`, counts as called."""
        finder, path = self._finder, definition.path
        names = finder.meanings.names(path)
        bindings = definition.entity.bindings if definition.entity else ()
        for mention in (m for one in bindings if names for m in names.within(one.extent)):
            if mention.usage not in (UseKind.CALL, UseKind.READ):
                continue
            is_call = mention.usage is UseKind.CALL
            meanings = finder.meanings.of(path, mention.term)
            for each in meanings:
                if not isinstance(each, Entity):
                    continue
                if each.has("class"):
                    inner = (
                        finder.meanings.own_member(each, n) for n in ("__init__", "constructor")
                    )
                    made = (one for found in inner for one in found if isinstance(one, Entity))
                    yield from ((finder.definition_of(one), False) for one in made if is_call)
                elif each.has("function", "property") or (
                    names and each.first.scope.start < 0 and (is_call or self._is_dependency(each))
                ):
                    yield finder.definition_of(each), len(meanings) > 1
            if is_call and mention.term.steps and all(map(is_unknown, meanings)):
                namesakes = self._sole.get(mention.term.steps[-1], [])
                for one in namesakes if len(namesakes) == 1 else ():
                    yield from ((each, True) for each in finder.definitions(one.name, [one.path]))

    def _is_dependency(self, variable: Entity) -> bool:
        facts = self._files.get(variable.path)
        return facts is not None and variable.first.name in facts.wiring.views


def _holds(span: Span, line: int, column: int) -> bool:
    return (span.line, span.column) <= (line, column) < (span.end_line, span.end_column)


def _is_handler(route: Route, definition: SymbolDefinition) -> bool:
    if route.framework == "next" and route.span.line == definition.line:
        return True
    owner, _, method = definition.name.rpartition(".")
    is_its_method = route.handler == owner and route.method in ("ANY", method.upper())
    return route.handler == definition.name or (bool(owner) and is_its_method)
