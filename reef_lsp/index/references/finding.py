"""The definitions that a symbol's name stands for, and the places that refer to them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reef_lsp.index.file_facts import Symbol
from reef_lsp.index.mentions import MODULE, SOME_KEY, Mention, UseKind
from reef_lsp.index.project.boundaries import SCRIPT_LANGUAGES
from reef_lsp.index.references.meanings import Entity, Meanings, is_unknown
from reef_lsp.index.search.words import stems_of
from reef_lsp.index.snapshot import IndexSnapshot
from reef_lsp.syntax.languages import language_name

_COMPONENTS = (".vue", ".svelte", ".astro", ".mdx")
_INDEXED_NAME = re.compile(r"[A-Za-z0-9_]{1,80}")


class SymbolDefinition(NamedTuple):
    path: str
    name: str  # with what it is defined in
    kind: str
    line: int
    column: int
    end_line: int
    entity: Entity | None  # None in a file whose scopes Reef does not know


class SymbolReference(NamedTuple):
    uncertain: bool
    path: str
    line: int
    column: int
    usage: UseKind
    function: Symbol | None
    definition: SymbolDefinition | None


def qualified(symbol: Symbol) -> str:
    return f"{symbol.container}.{symbol.name}" if symbol.container else symbol.name


def family(path: str) -> str | None:
    """Files of one family can use each other's symbols."""
    language = language_name(path)
    if language in SCRIPT_LANGUAGES or path.endswith(_COMPONENTS):
        return "javascript"
    return {"cpp": "c", "kotlin": "java"}.get(language or "", language)


class Finder:
    def __init__(self, indexed: IndexSnapshot) -> None:
        self.indexed = indexed
        self.meanings = Meanings(indexed)

    def definitions(
        self, symbol: str, paths: Sequence[str] | None = None
    ) -> list[SymbolDefinition]:
        """For `close`, `Session.close` or `db.Session.close`. A file that imports it will do."""
        name = symbol.rpartition(".")[2]
        found = [one for p in paths or self._files_with(name) for one in self._defined(p, name)]
        found = [one for one in found if _is_called(one, symbol)]
        if paths:
            found = [one for one in found if one.name == symbol] or found
            found = found or [one for path in paths for one in self._imported(path, symbol)]
        return [one for one in found if one.kind != "field"] or found

    def definition_of(self, entity: Entity) -> SymbolDefinition:
        path, first, names = entity.path, entity.first, self.meanings.names(entity.path)
        assert names
        line, column = names.source.position(first.at)
        overloads = [one for one in entity.bindings if one.kind != "variable"] or [first]
        end = names.source.line_at(overloads[-1].extent.stop - 1)
        for symbol in self._symbols(path):
            if (symbol.span.line, symbol.span.column) == (line, column):
                return SymbolDefinition(
                    path, qualified(symbol), symbol.kind, line, column, end, entity
                )
        is_member = first.owner not in (None, MODULE)
        place = names.source.position(first.owner or 0) if is_member else (line, column)
        around = [s for s in self._symbols(path) if s.span.line <= place[0] <= s.end_line]
        around = [s for s in around if s.kind != "method" or not is_member]
        name = f"{qualified(around[-1])}.{first.name}" if around else first.name
        return SymbolDefinition(
            path, name, "field" if is_member else first.kind, line, column, end, entity
        )

    def references(
        self, name: str, definitions: Sequence[SymbolDefinition]
    ) -> list[SymbolReference]:
        """The certain ones first. With no definition, all are matches by name."""
        families = {family(each.path) for each in definitions}
        targets = {each.entity: each for each in definitions if each.entity}
        own_places = {(each.path, each.line, each.column) for each in definitions}
        pending = [(path, name) for path in self._files_with(name)]
        pending += [job for each in targets for job in self._default_export(each)]
        seen, found = set[tuple[str, str]](), list[SymbolReference]()
        while pending:
            job = path, word = pending.pop()
            if job in seen or (families and family(path) not in families):
                continue
            seen.add(job)
            names = self.meanings.names(path)
            if word == name and (names is None or path in self.indexed.gaps):
                read = {names.source.line_at(m.at) for m in names.mentions(word)} if names else ()
                found += (each for each in self._in_text(path, word) if each.line not in read)
            for mention in names.mentions(word) if names else ():
                if not (names and mention.usage):
                    continue
                verdict = self._judge(path, mention, targets, by_name=word == name)
                if verdict is None:
                    continue
                uncertain, definition = verdict
                line, column = names.source.position(mention.at)
                is_inside = names.function_around(mention.at) is not None
                function = self.function_at(path, line, column, is_inside=is_inside)
                found.append(
                    SymbolReference(
                        uncertain, path, line, column, mention.usage, function, definition
                    )
                )
                if definition and mention.passed_as:
                    pending += self._under(path, mention.passed_as)
        places = {ref[1:4]: ref for ref in sorted(found, key=lambda ref: ref[:4], reverse=True)}
        return sorted((r for at, r in places.items() if at not in own_places), key=lambda r: r[:4])

    def function_at(self, path: str, line: int, column: int, *, is_inside: bool) -> Symbol | None:
        """A function without a name goes by the variable or class that it is in."""
        around = [
            symbol
            for symbol in self._symbols(path)
            if (symbol.span.line, symbol.span.column) < (line, column) and line <= symbol.end_line
            if is_inside or symbol.kind in ("function", "method")
        ]
        return around[-1] if around else None

    def _judge(
        self, path: str, mention: Mention, targets: dict[Entity, SymbolDefinition], *, by_name: bool
    ) -> tuple[bool, SymbolDefinition | None] | None:
        """Whether it is uncertain, and which definition it leads to. None if it is no reference."""
        if mention.term == SOME_KEY:
            members = (each for each in targets if each.first.owner not in (None, MODULE))
            owners = filter(None, map(self._owner, members))
            return (True, None) if by_name and any(o.has("interface") for o in owners) else None
        meanings = self.meanings.of(path, mention.term)
        entities = [each for each in meanings if isinstance(each, Entity)]
        is_vague = any(map(is_unknown, meanings))
        # In Python a name may be imported or defined twice, and the last one to run wins.
        if family(path) == "python" and not (mention.term.steps or mention.usage is UseKind.WRITE):
            is_vague |= len(meanings) > 1
        for entity in entities:
            if entity in targets:
                return is_vague, targets[entity]
        for entity in entities:
            # A variable that was given it, or a method that it overrides or is overridden by.
            held = self.meanings.values(entity) if mention.usage is not UseKind.WRITE else []
            for target, definition in targets.items():
                if target in held or (by_name and self._may_stand_in(entity, target)):
                    return True, definition
        return (True, None) if by_name and (is_vague or not (targets or entities)) else None

    def _may_stand_in(self, one: Entity, other: Entity) -> bool:
        if {one.first.owner, other.first.owner} & {None, MODULE}:
            return False
        owners = [self._owner(one), self._owner(other)]
        if not all(owner and owner.has("class") for owner in owners):
            return True  # anything with the right members fits an interface
        first, second = (
            {base for base in self.meanings.ancestry(owner) if self.meanings.own_member(base, name)}
            for owner in owners
            if owner
            for name in [one.first.name]
        )
        return not first.isdisjoint(second)

    def _owner(self, member: Entity) -> Entity | None:
        names, at = self.meanings.names(member.path), member.first.owner or 0
        # The name of a class follows where it starts, and that of an object or type precedes it.
        for mention in names.within(range(max(at - 100, 0), at + 100)) if names else ():
            if mention.binding and mention.binding.members == at:
                return self.meanings.entity(member.path, mention.binding)
        return None

    def _default_export(self, entity: Entity) -> list[tuple[str, str]]:
        """`export default function f` and `exports.g = function f` rename it with no mention."""
        names = self.meanings.names(entity.path)
        if names is None or family(entity.path) != "javascript":
            return []
        is_default = any(entity.first.at in one.extent for one in names.bindings("default"))
        return self._under(entity.path, "default") if is_default else []

    def _under(self, path: str, alias: str) -> list[tuple[str, str]]:
        """Where to look for a name that this file gives it."""
        names = self.meanings.names(path)
        if alias == "default":
            others = self.indexed.graph.importers.get(path, [])
        else:
            is_offered = names and any(one.owner == MODULE for one in names.bindings(alias))
            others = self._files_with(alias) if is_offered else []
        return [(each, alias) for each in (path, *others)]

    def _files_with(self, name: str) -> list[str]:
        indexed = self.indexed
        paths = set(indexed.present)
        if _INDEXED_NAME.fullmatch(name) and (stems := stems_of(name)):
            paths = {path for path, _ in indexed.occurrences(stems[-1])} | indexed.gaps.keys()
        word = _word(name)
        texts = ((p, indexed.status.tree.text(p)) for p in sorted(paths) if self._is_code(p))
        return [
            path
            for path, text in texts
            if text and name in text.content and word.search(text.content)
        ]

    def _is_code(self, path: str) -> bool:
        tree = self.indexed.status.tree
        is_known = path in self.indexed.present and family(path) is not None
        return is_known and (tree.is_buffer(path) or tree.is_inside(path))

    def _symbols(self, path: str) -> tuple[Symbol, ...]:
        return self.indexed.files([path])[path].symbols if path in self.indexed.present else ()

    def _defined(self, path: str, name: str) -> Iterator[SymbolDefinition]:
        names = self.meanings.names(path)
        if names is None:
            for one in (symbol for symbol in self._symbols(path) if symbol.name == name):
                line, column = one.span.line, one.span.column
                yield SymbolDefinition(
                    path, qualified(one), one.kind, line, column, one.end_line, None
                )
            return
        entities = (
            self.meanings.entity(path, one)
            for one in names.bindings(name)
            if one.kind != "alias"
            if one.owner is not None
            or one.scope == names.everywhere
            or one.kind in ("function", "class")
        )
        yield from map(self.definition_of, dict.fromkeys(entities))

    def _imported(self, path: str, symbol: str) -> Iterator[SymbolDefinition]:
        first, *rest = symbol.split(".")
        names = self.meanings.names(path)
        terms = [one.term.then(*rest) for one in names.mentions(first)] if names else []
        found = (each for term in terms for each in self.meanings.of(path, term))
        entities = (each for each in found if isinstance(each, Entity) and each.path != path)
        yield from map(self.definition_of, dict.fromkeys(entities))

    def _in_text(self, path: str, name: str) -> Iterator[SymbolReference]:
        text, word = self.indexed.status.tree.text(path), _word(name)
        for number, line in enumerate(text.lines if text else (), 1):
            if name in line and (match := word.search(line)):
                usage = UseKind.CALL if line[match.end() :].startswith("(") else UseKind.READ
                usage = UseKind.IMPORT if line.lstrip().startswith(("import ", "use ")) else usage
                column = match.start() + 1
                function = self.function_at(path, number, column, is_inside=False)
                yield SymbolReference(True, path, number, column, usage, function, None)


def _word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")


def _is_called(definition: SymbolDefinition, symbol: str) -> bool:
    module = re.sub(r"(/__init__|/index)?\.\w+$", "", definition.path).replace("/", ".")
    return f".{module}.{definition.name}".endswith(f".{symbol}")
