"""Which classes share their fields: those that inherit from one another."""

from collections import defaultdict

from reef_lsp.anchors.flow.effects.facts import ANY, SELF, Access, is_name
from reef_lsp.anchors.flow.program.modules import Modules
from reef_lsp.anchors.flow.program.steps import Body, FlowStep, TooMuch
from reef_lsp.anchors.flow.program.variables import Variables, WriteHit, is_on_self

_MAX_FAMILY = 300


def class_around(step: FlowStep) -> Body | None:
    """The class that `self` is an object of. None in a method of a plain object."""
    for body in step.body.outward():
        if body.is_class:
            return body
        if body.scope.node.type == "method_definition" and not (body.outer and body.outer.is_class):
            break
    return None


class Classes:
    """Subclasses are sought in a class's own file, and in the finding's."""

    def __init__(self, modules: Modules, home: Variables) -> None:
        self._modules = modules
        self._home = home
        self._bases: dict[Body, list[Body]] = {}
        self._subclasses: dict[Body, list[Body]] = {}
        self._families: dict[Body, dict[Body, None]] = {}
        self._writes: dict[tuple[Variables, str], dict[Body | None, list[WriteHit]]] = {}
        self._unnamed: dict[Body, list[WriteHit]] = {}

    def files_near(self, place: FlowStep | Body) -> list[Variables]:
        return list(dict.fromkeys([self._modules.of(place), self._home]))

    def ancestors(self, cls: Body) -> list[Body]:
        """With the class itself."""
        return self._closure([cls], upwards=True)

    def descendants(self, cls: Body) -> list[Body]:
        return self._closure([cls], upwards=False)

    def family(self, cls: Body) -> dict[Body, None]:
        """Every class that an object of this one may also be of."""
        if cls not in self._families:
            self._families[cls] = dict.fromkeys(self._closure(self.descendants(cls), upwards=True))
        return self._families[cls]

    def fields(self, cls: Body, name: str) -> list[WriteHit]:
        """The writes of a class and its relatives to one of their fields or methods."""
        tables = (
            (one, self.writes_by_class(self._modules.of(one), name)) for one in self.family(cls)
        )
        return [hit for one, table in tables for hit in table.get(one, ())]

    def writes_by_class(self, opened: Variables, name: str) -> dict[Body | None, list[WriteHit]]:
        """A file's writes to a field. Those to an object of unknown class are under None."""
        if (opened, name) not in self._writes:
            found = self._writes[opened, name] = defaultdict(list)
            for hit in opened.field_writes(name):
                found[class_around(hit.step) if is_on_self(hit) else None].append(hit)
        return self._writes[opened, name]

    def unnamed_writes(self, cls: Body) -> list[WriteHit]:
        """What may set any field, such as `setattr(self, name, value)` or `fill(self)`."""
        if cls not in self._unnamed:
            self._unnamed[cls] = [
                hit._replace(tail=hit.tail and (ANY,))
                for hit in self._writes_to_self(cls)
                if hit.tail[:1] in ((), (ANY,), ("__dict__",)) and not hit.binds
            ]
        return self._unnamed[cls]

    def own_writes(self, cls: Body) -> list[WriteHit]:
        """The assignments of a class's methods to its fields."""
        return [hit for hit in self._writes_to_self(cls) if hit.tail and not hit.write.call]

    def _writes_to_self(self, cls: Body) -> list[WriteHit]:
        file = self._modules.of(cls).file
        steps = (step for word in sorted(file.dialect.selves) for step in file.mentions(word, cls))
        return [
            WriteHit(step, write, write.access[1:])
            for step in dict.fromkeys(steps)
            for write, _ in step.writes_by_name.get(SELF, ())
        ]

    def _closure(self, start: list[Body], *, upwards: bool) -> list[Body]:
        found, seen = list(start), set(start)
        for cls in found:  # it grows on the way
            for other in self._bases_of(cls) if upwards else self._subclasses_of(cls):
                if other not in seen:
                    seen.add(other)
                    found.append(other)
            if len(found) > _MAX_FAMILY:
                raise TooMuch
        return found

    def _bases_of(self, cls: Body) -> list[Body]:
        if cls not in self._bases:
            header = cls.holder
            accesses = [read.access for read in header.effects.reads]
            if not header.file.dialect.has_modules:  # types are not among the reads there
                accesses = [(part.decode(errors="replace"),) for part in header.unit.tokens]
            found = [base for access in accesses for base in self._named(header, access)]
            self._bases[cls] = [base for base in found if base is not cls]
        return self._bases[cls]

    def _subclasses_of(self, cls: Body) -> list[Body]:
        if cls not in self._subclasses:
            steps = [step for near in self.files_near(cls) for step in near.file.mentions(cls.name)]
            if self._home.file is not cls.file:  # it may be imported under another name
                steps.extend(self._home.file.mentions("class"))
            others = dict.fromkeys(step.defines for step in steps)
            self._subclasses[cls] = [
                other
                for other in others
                if other and other.is_class and cls in self._bases_of(other)
            ]
        return self._subclasses[cls]

    def _named(self, step: FlowStep, access: Access, aliases: int = 3) -> list[Body]:
        modules = self._modules
        if not is_name(access[0]):
            return []
        found = modules.follow(modules.root(step, access), access[0])
        for part in filter(is_name, access[1:]):
            members = [modules.member(module, part) for module in found.modules]
            found = modules.follow([hit for member in members for hit in member.hits], part)
            found.modules.extend(module for member in members for module in member.modules)
        hits = list(found.hits)
        for opened in filter(None, (modules.open(one.path) for one in found.modules if one.path)):
            hits += modules.whole_exports(opened)
        classes = []
        for hit in hits:
            if (defined := hit.step.defined_by(hit.write)) and defined.is_class:
                classes.append(defined)
            elif aliases and hit.binds and hit.step.position is None:
                for read in hit.write.values[:3] if len(hits) < 10 else ():
                    classes += self._named(hit.step, read.access, aliases - 1)
        return classes
