"""Rank the files for a question, and say why each is there."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from reef_lsp.files.paths import is_within
from reef_lsp.index import reading
from reef_lsp.index.file_facts import FileFacts, Route
from reef_lsp.index.search import ranking
from reef_lsp.index.search.words import stems_of
from reef_lsp.index.snapshot import IndexSnapshot

_LOOKED_INTO = 40  # files whose definitions are compared with the question, one by one
_DEFINITION_WEIGHT = 0.2
_GENERATED_WEIGHT = 0.5
_MOST_DECORATORS = 6


class DefinedName(Struct, frozen=True):
    """A symbol, a route or a table."""

    name: str
    kind: str
    line: int
    end_line: int
    signature: str = ""


class RankedSearch:
    def __init__(self, indexed: IndexSnapshot, query: str, focus: Collection[str] = ()) -> None:
        self._indexed = indexed
        present = indexed.present
        self._terms = ranking.terms_of(query, indexed.occurrences, len(present))
        self._weights = {term.stem: term.weight for term in self._terms}
        self._names = {name.casefold() for name in ranking.names_in(query)}
        self.focus = [path for path in present if is_within(path, focus)] if focus else []
        penalties = indexed.derived(
            "penalties",
            lambda: ranking.length_penalties({path: e.length for path, e in present.items()}),
        )
        self.scores = ranking.scores(self._terms, penalties)
        self._weigh(query)
        self.ranked = best_first(self.scores)

    def definitions(self, path: str) -> list[DefinedName]:
        """Those whose names have words of the question, the best first."""
        fits = [(self._fit(each), each) for each in self._candidates(path)]
        return [each for fit, each in sorted(fits, key=lambda pair: -pair[0]) if fit]

    def why(self, path: str) -> str:
        def words(*fields: str) -> str:
            found = [t.word for t in self._terms if any((path, f) in t.found for f in fields)]
            return ", ".join(found[:6])

        defined = ", ".join(dict.fromkeys(each.name for each in self.definitions(path)[:3]))
        reasons = (
            ("in focus" if path in self.focus else relation(self._indexed, path, self.focus)),
            (named := words("name", "folder")) and f"its path has {named}",
            defined and f"defines {defined}",
            (mentioned := words("body")) and f"mentions {mentioned}",
        )
        return "; ".join(filter(None, reasons))

    def _weigh(self, query: str) -> None:
        scores, roles = self.scores, ranking.role_weights(query)
        for path in scores:
            scores[path] *= roles[ranking.role_of(path)]
        for path, facts in self._indexed.files(best_first(scores)[:_LOOKED_INTO]).items():
            best = max(map(self._fit, self._candidates(path)), default=0)
            scores[path] += _DEFINITION_WEIGHT * best * roles[ranking.role_of(path)]
            if facts.generated:
                scores[path] *= _GENERATED_WEIGHT
        if self.focus:
            near = self._indexed.graph.around(dict.fromkeys(self.focus, 1.0))
            floor = 0.1 * max(scores.values(), default=1)
            for path in scores.keys() & near.keys() - set(self.focus):
                scores[path] *= 1 + near[path]
            for path in self.focus:
                scores[path] = 2 * scores.get(path, 0) + floor

    def _candidates(self, path: str) -> list[DefinedName]:
        """The file's definitions that have a word of the question, in the order of the file."""
        definitions = definitions_in(self._indexed, path)
        having = self._indexed.derived(("stems", path), lambda: _by_stem(definitions))
        numbers = {number for stem in self._weights for number in having.get(stem, ())}
        return [definitions[number] for number in sorted(numbers)]

    def _fit(self, definition: DefinedName) -> float:
        stems = stems_of(definition.name)
        shared = [self._weights[each] for each in stems if each in self._weights]
        fit = sum(shared) * (1 + len(shared) / len(stems)) / 2
        return fit * 4 if definition.name.casefold() in self._names else fit


def best_first(scores: dict[str, float]) -> list[str]:
    # Rounded, so that the order in which a score was added up cannot matter.
    return sorted(scores, key=lambda path: (-round(scores[path], 6), path))


def relation(indexed: IndexSnapshot, path: str, others: Sequence[str]) -> str:
    """How it is tied by an import to the first of the others that it is tied to."""
    for other in others:
        if path in indexed.graph.imports.get(other, ()):
            return f"imported by {other}"
        if other in indexed.graph.imports.get(path, ()):
            return f"imports {other}"
    return ""


def definitions_in(indexed: IndexSnapshot, path: str) -> list[DefinedName]:
    """In the order of the file."""

    def gather() -> list[DefinedName]:
        found = _of_code(indexed.files([path])[path])
        if path in indexed.status.migrations:
            found += [
                DefinedName(value["name"], fact.kind, value["line"], value["line"])
                for fact in reading.of_schemas(indexed)
                if fact.subject == path and fact.kind in ("db_table", "db_function", "db_policy")
                for value in [fact.value]
            ]
        return sorted(found, key=lambda each: each.line)

    return indexed.derived(("definitions", path), gather)


def _by_stem(definitions: Sequence[DefinedName]) -> dict[str, list[int]]:
    numbers: dict[str, list[int]] = {}
    for number, definition in enumerate(definitions):
        for stem in stems_of(definition.name):
            numbers.setdefault(stem, []).append(number)
    return numbers


def _of_code(facts: FileFacts) -> list[DefinedName]:
    symbols = {symbol.name: symbol for symbol in facts.symbols}

    def end_of(route: Route) -> int:
        """With its handler, if that follows it as a function follows its decorator."""
        handler = symbols.get(route.handler)
        follows = handler and 0 <= handler.span.line - route.span.end_line <= _MOST_DECORATORS
        return handler.end_line if handler and follows else route.span.end_line

    return [
        *(DefinedName(s.name, s.kind, s.span.line, s.end_line, s.signature) for s in facts.symbols),
        *(
            DefinedName(r.path, "route", r.span.line, end_of(r), f"{r.method} {r.path}")
            for r in facts.routes
        ),
    ]
