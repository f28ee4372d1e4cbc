"""What a term may stand for, through scopes, imports, annotations and base classes."""

import builtins
import sys
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from reef_lsp.imports.files import below, folder_of
from reef_lsp.index.mentions import (
    BUILT_IN,
    CALLED,
    INSTANCE,
    KEYWORD,
    MODULE,
    SUPER,
    Binding,
    Term,
)
from reef_lsp.index.snapshot import IndexSnapshot
from reef_lsp.syntax.language import kinds
from reef_lsp.syntax.languages import language_name

if TYPE_CHECKING:
    from reef_lsp.index.extract.names import Names

_MAX_DEPTH = 30
_MAX_BASES = 100
_GLOBALS = kinds("""Array Boolean Buffer Date Error JSON Map Math Number Object Promise Reflect
    RegExp Set String Symbol URL URLSearchParams WeakMap WeakSet Headers Request Response console
    crypto document localStorage navigator process""")
_ANY_TYPE = kinds("Any object Object Union Callable Generic Self")
_WITH_MEMBERS = ("class", "interface", "object")


class Entity(NamedTuple):
    """All the bindings of one name in one scope."""

    path: str
    bindings: tuple[Binding, ...]

    @property
    def first(self) -> Binding:
        """The one that defines it: a property may be assigned to further up."""
        return min(self.bindings, key=lambda binding: binding.kind == "variable")

    def has(self, *wanted: str) -> bool:
        return any(binding.kind in wanted for binding in self.bindings)


class Instance(NamedTuple):
    of: Entity
    inherited_only: bool = False
    is_instance: bool = True  # so that it never equals another tuple here


class ModuleFile(NamedTuple):
    path: str


class Unresolved(NamedTuple):
    """A module that has no file here, or something in it."""

    importer: str
    module: str
    steps: tuple[str, ...]
    may_be_ours: bool


class Vague(Enum):
    UNKNOWN = auto()
    LIBRARY_OBJECT = auto()  # its members are none of the workspace's
    LIBRARY_MEMBER = auto()  # and neither is this, but what it holds may be


Meaning = Entity | Instance | ModuleFile | Unresolved | Vague
_UNKNOWN: list[Meaning] = [Vague.UNKNOWN]


def is_unknown(meaning: Meaning) -> bool:
    return meaning.may_be_ours if isinstance(meaning, Unresolved) else meaning is Vague.UNKNOWN


class Meanings:
    """For one question, since it holds each file's tree."""

    def __init__(self, indexed: IndexSnapshot) -> None:
        self._indexed = indexed
        self._files: dict[str, Names | None] = {}
        self._known: dict[object, list[Meaning]] = {}
        self._depth = 0

    def names(self, path: str) -> "Names | None":
        if path not in self._files:
            from reef_lsp.index.extract.reading import read_names  # tree-sitter is slow to import

            tree = self._indexed.status.tree
            text = tree.text(path) if tree.is_buffer(path) or tree.is_inside(path) else None
            self._files[path] = read_names(path, language_name(path) or "", text) if text else None
        return self._files[path]

    def of(self, path: str, term: Term) -> list[Meaning]:
        """What the last name of the term refers to, past any imports."""
        found = self._start(path, term)
        for step in term.steps:
            found = _distinct(
                result
                for each in found
                for value in self.values(each)
                for result in self._step(value, step)
            )
        if KEYWORD in term.steps:
            return [each for each in found if isinstance(each, Entity) and _is_field(each.first)]
        return _distinct(result for each in found for result in self._whole(each))

    def entity(self, path: str, binding: Binding) -> Entity:
        names = self.names(path)
        return Entity(
            path,
            tuple(
                other
                for other in (names.bindings(binding.name) if names else ())
                if other.kind != "alias" and _is_together(binding, other)
            )
            or (binding,),
        )

    def values(self, meaning: Meaning) -> list[Meaning]:
        """What a variable holds. One that is given several things may hold any."""
        if not isinstance(meaning, Entity) or meaning.has(*_WITH_MEMBERS):
            return [meaning]
        declared = [one for one in meaning.bindings if one.is_declared]
        if meaning.has("function") and not declared:
            return [meaning]

        def work_out() -> list[Meaning]:
            terms = filter(None, (one.value for one in declared or meaning.bindings))
            held = (each for term in terms for each in self.of(meaning.path, term))
            found = _distinct(value for each in held for value in self.values(each))
            return found if len(found) == 1 else _distinct([*found, Vague.UNKNOWN])

        return self._once(("values", meaning.path, meaning.first.at), work_out)

    def ancestry(self, entity: Entity) -> list[Entity]:
        """A class, and then its bases that are in the workspace."""
        found, pending = list[Entity](), [entity]
        for _ in range(_MAX_BASES):  # which also ends a circle
            if not pending:
                break
            if (one := pending.pop()) in found:
                found.remove(one)  # a base that several share comes after them all
            found.append(one)
            bases = self._once(("bases", one.path, one.first.at), partial(self._bases, one))
            pending += [b for b in reversed(bases) if isinstance(b, Entity) and b != entity]
        return found

    def _bases(self, entity: Entity) -> list[Meaning]:
        terms = [term for binding in entity.bindings for term in binding.bases]
        return [
            v for term in terms for each in self.of(entity.path, term) for v in self.values(each)
        ]

    def own_member(self, entity: Entity, name: str) -> list[Meaning]:
        owners = {one.members for one in entity.bindings} - {None}
        names = self.names(entity.path)
        found = [one for one in names.bindings(name) if one.owner in owners] if names else []
        return self._resolved(entity.path, found)

    def _once(self, key: object, work_out: Callable[[], list[Meaning]]) -> list[Meaning]:
        """What leads back to itself adds nothing."""
        if key not in self._known:
            if self._depth > _MAX_DEPTH:
                return _UNKNOWN
            self._known[key] = []
            self._depth += 1
            self._known[key] = work_out()
            self._depth -= 1
        return self._known[key]

    def _start(self, path: str, term: Term) -> list[Meaning]:
        if term.module:
            return [self._module(path, term.module)]
        names = self.names(path)
        if names is None or not term.name:
            return _UNKNOWN
        is_python = language_name(path) == "python"
        visible = [one for one in names.bindings(term.name) if term.at in one.scope]
        if is_python and any(one.owner not in (None, MODULE) for one in visible):
            # The names of a class's body cannot be seen from its methods.
            body = names.function_around(term.at)
            visible = [
                one
                for one in visible
                if one.owner in (None, MODULE) or body is None or one.at in body
            ]
        if visible:
            nearest = min(visible, key=lambda one: len(one.scope))
            together = [one for one in names.bindings(term.name) if _is_together(nearest, one)]
            return self._resolved(path, together) or _UNKNOWN
        if is_python and (found := self._starred(path, term.name)):
            return found
        if not is_python and term.name == "exports":
            return [ModuleFile(path)]
        is_built_in = hasattr(builtins, term.name) if is_python else term.name in _GLOBALS
        return [Unresolved(path, "", (term.name,), not (is_built_in or term.name == BUILT_IN.name))]

    def _resolved(self, path: str, bindings: list[Binding]) -> list[Meaning]:
        own = tuple(one for one in bindings if one.kind != "alias")
        found: list[Meaning] = [Entity(path, own)] if own else []
        for one in bindings:
            if one.kind == "alias" and (term := one.value):
                found += self._once(("alias", path, one.at), partial(self._aliased, path, term))
        return _distinct(found)

    def _aliased(self, path: str, term: Term) -> list[Meaning]:
        """A whole module stays one, as more than its default export may be taken from it."""
        return self.of(path, term) if term.steps else self._start(path, term)

    def _module(self, path: str, module: str) -> Meaning:
        language = language_name(path) or ""
        # The resolver never answers with the importer, but `from . import x` may mean it.
        importer = below(folder_of(path), "_") if language == "python" else path
        if found := self._indexed.links.resolver.resolve(language, importer, module):
            return ModuleFile(found[0])
        if language == "python":
            is_standard = module.partition(".")[0] in sys.stdlib_module_names
            tail = "" if is_standard else module.replace(".", "/")
        else:
            tail = module if "/" in module else ""
        may_be_ours = module.startswith((".", "@/", "~", "#", "$")) or tail in self._tails
        return Unresolved(path, module, (), may_be_ours)

    @cached_property
    def _tails(self) -> set[str]:
        """How an import may name one of the files, if a path that Reef does not know is set up."""
        stems = (
            path.rpartition(".")[0].removesuffix("/__init__") for path in self._indexed.present
        )
        return {"/".join(p[at:]) for s in stems for p in [s.split("/")] for at in range(len(p))}

    def _whole(self, meaning: Meaning) -> list[Meaning]:
        """What `require` gives is what `module.exports` was set to."""
        if isinstance(meaning, ModuleFile) and language_name(meaning.path) != "python":
            names = self.names(meaning.path)
            for one in names.bindings("default") if names else ():
                if names and b"default" not in names.source.data[one.extent.start :][:20]:
                    return _distinct([meaning, *self._resolved(meaning.path, [one])])
        return [meaning]

    def _step(self, value: Meaning, step: str) -> list[Meaning]:
        if step == KEYWORD:
            return [value] if isinstance(value, Entity) and value.has("class") else []
        if isinstance(value, Vague):
            if value is Vague.LIBRARY_OBJECT and step != CALLED:
                return [value if step == INSTANCE else Vague.LIBRARY_MEMBER]
            return _UNKNOWN
        if isinstance(value, Unresolved):
            return [self._in_unresolved(value, step)]
        if isinstance(value, ModuleFile):
            return self._in_module(value, step) or _UNKNOWN
        entity = value.of if isinstance(value, Instance) else value
        if step in (INSTANCE, SUPER):
            return [Instance(entity, step == SUPER)]
        if step == "prototype":
            return [value]
        if step != CALLED:
            is_super = isinstance(value, Instance) and value.inherited_only
            members = (self.own_member(one, step) for one in self.ancestry(entity)[is_super:])
            return next(filter(None, members), _UNKNOWN)
        if isinstance(value, Instance):
            return _UNKNOWN
        if entity.has("class"):
            return [Instance(entity)]
        returned = filter(None, (one.value for one in entity.bindings))
        found = self._once(
            ("result", entity.path, entity.first.at),
            lambda: _distinct(each for term in returned for each in self.of(entity.path, term)),
        )
        return found if len(found) == 1 else _distinct([*found, Vague.UNKNOWN])

    def _in_unresolved(self, value: Unresolved, step: str) -> Meaning:
        last = value.steps[-1] if value.steps else value.module
        if step in (CALLED, INSTANCE, SUPER):
            is_class = (
                step != CALLED or last[:1].isupper() or last in ("dict", "list", "set", "str")
            )
            is_sure = is_class and not value.may_be_ours and last not in _ANY_TYPE | {"TypeVar"}
            return Vague.LIBRARY_OBJECT if is_sure else Vague.UNKNOWN
        if value.module and language_name(value.importer) == "python":  # a namespace package
            joint = "" if value.module.endswith(".") else "."
            inner = self._module(
                value.importer, value.module + joint + ".".join((*value.steps, step))
            )
            if isinstance(inner, ModuleFile):
                return inner
        return value._replace(steps=(*value.steps, step))

    def _in_module(self, module: ModuleFile, name: str) -> list[Meaning]:
        path, names = module.path, self.names(module.path)
        if names is None:
            return []
        found = self._resolved(path, [one for one in names.bindings(name) if one.owner == MODULE])
        found = [each for each in found if each is not Vague.UNKNOWN]
        if language_name(path) == "python":
            found = found or self._starred(path, name)
            inner = self._module(path, f".{name}") if "__init__." in path and not found else None
            return [inner] if isinstance(inner, ModuleFile) else found
        if found or name == "default":
            return found or [module]

        def in_whole() -> list[Meaning]:
            values = (v for each in self._whole(module)[1:] for v in self.values(each))
            return [result for value in values for result in self._step(value, name)]

        return self._starred(path, name) or self._once(("whole", path, name), in_whole)

    def _starred(self, path: str, name: str) -> list[Meaning]:
        def offers(names: "Names") -> Iterator[list[Meaning]]:
            for term in reversed(names.star_imports()):
                if isinstance(module := self._module(path, term.module), ModuleFile):
                    yield [one for one in self._in_module(module, name) if not is_unknown(one)]

        names = self.names(path)
        if names is None or not name.replace("$", "_").isidentifier():
            return []
        return self._once(("star", path, name), lambda: next(filter(None, offers(names)), []))


def _is_field(binding: Binding) -> bool:
    """As a dataclass declares one."""
    return binding.kind == "variable" and binding.is_declared and bool(binding.scope)


def _is_together(one: Binding, other: Binding) -> bool:
    return one.owner == other.owner and (one.owner is not None or one.scope == other.scope)


def _distinct(meanings: Iterable[Meaning]) -> list[Meaning]:
    return list(dict.fromkeys(meanings))
