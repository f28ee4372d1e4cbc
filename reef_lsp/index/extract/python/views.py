"""What guards a Python view that is defined in this file."""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from reef_lsp.index.extract.guards import checks_in, distinct
from reef_lsp.index.extract.python.definitions import Module
from reef_lsp.index.extract.python.nodes import (
    call_of,
    decorators_of,
    dotted,
    elements,
    members_of,
    name_of,
    string_of,
)
from reef_lsp.index.extract.source import MAX_DEPTH, parts

METHODS = ("get", "post", "put", "patch", "delete", "head", "options", "trace")
_DEPENDS = re.compile(rb"(?:Depends|Security)\(")
# An alias from another file cannot be looked into, but these are the names that they are given.
_ALIAS = re.compile(
    r"(?:Current|Auth(?:ed|enticated|ori[sz]ed|(?=User))|Require)[A-Z]\w*|\w+Dep(?:endency)?"
)
_HANDS_ON = re.compile(rb"return ([\w.]+)\.as_view\(\)\(")
_VIEWS = ("identifier", "attribute", "call", "lambda")
_CARRIERS = ("method_decorator", "permission_classes", "authentication_classes")
_ATTRIBUTES = ("decorators", "method_decorators", "permission_classes", "authentication_classes")


class Views:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._source = module.source
        self._values = module.values
        self._by_name: dict[str, list[Node]] = {}
        for node in module.definitions:
            self._by_name.setdefault(self._source.field(node, "name"), []).append(node)

    def named(self, name: str) -> Node | None:
        """A function or class; a method only as `self.name`."""
        own = name.removeprefix("self.")
        for node in reversed(self._by_name.get(own, [])[-MAX_DEPTH:]):
            if _is_method(node) == (own != name):
                return node
        return None

    def unwrap(self, view: Node | None) -> tuple[str, list[str]]:
        """The view inside `a(b(View.as_view()))`, and the wrappers around it."""
        source, wrappers = self._source, list[str]()
        for _ in range(MAX_DEPTH):
            value = self._values.get(dotted(source, view))
            call = call_of(source, view) or call_of(source, value)
            if call is None:
                break
            if call.last_name in ("as_view", "as_api_view"):
                return call.name.rpartition(".")[0], wrappers
            if not call.arguments or call.arguments[0].type not in _VIEWS:
                return dotted(source, view) or call.name, wrappers
            wrapper = name_of(source, call.node.child_by_field_name("function"))
            if wrapper in wrappers:  # `view = wrap(view)`
                break
            wrappers.append(wrapper)
            view = call.arguments[0]
        return dotted(source, view), wrappers

    def path(self, node: Node | None, depth: int = 0) -> str:
        """What is not a constant of this file stands as `{name}`."""
        source = self._source
        if node is None or node.type == "none":
            return ""
        if (text := string_of(source, node)) is not None:
            is_formatted = source.data[node.start_byte] in b"fF"
            return re.sub(r"\{\{|\}\}|\{(\w+)\}", self._filled, text) if is_formatted else text
        if depth < 6 and node.type == "binary_operator" and source.field(node, "operator") == "+":
            return "".join(self.path(part, depth + 1) for part in parts(node))
        if depth < 6 and (value := self._values.get(source.text(node))) and value.type != "call":
            return self.path(value, depth + 1)
        return "{" + (name_of(source, node) or "…") + "}"

    def _filled(self, match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0][0]
        return string_of(self._source, self._values.get(match[1])) or match[0]

    def listed(self, node: Node | None) -> list[Node]:
        return elements(self._values.get(dotted(self._source, node), node))

    def methods(self, node: Node | None) -> list[str]:
        names = [string_of(self._source, one) or "ANY" for one in self.listed(node)]
        return [name.upper() for name in names] or (["ANY"] if node else [])

    def decorator_names(self, decorators: list[Node]) -> Iterator[str]:
        for decorator in decorators:
            call = call_of(self._source, decorator)
            if call and call.last_name in _CARRIERS and call.arguments:
                inner = self.listed(call.arguments[0]) or call.arguments[:1]
                yield from (name_of(self._source, one) for one in inner)
            else:
                yield name_of(self._source, decorator)

    def function_guards(self, function: Node) -> list[str]:
        return [*self.decorator_names(decorators_of(function)), *checks_in(self._source, function)]

    def view_guards(self, view: Node) -> list[str]:
        """Of a class, only what all its methods have: its route is one for every method."""
        if view.type != "class_definition":
            inner = (self.named(name) for name in self._handed_to(view))
            classes = (one for one in inner if one and one.type == "class_definition")
            return self.function_guards(view) + [n for c in classes for n in self.view_guards(c)]
        each = [
            self.function_guards(m)
            for n, m in members_of(self._source, view).items()
            if n in METHODS
        ]
        shared = [name for name in next(iter(each), []) if all(name in own for own in each)]
        return self.class_guards(view) + shared

    def _handed_to(self, function: Node) -> list[str]:
        """The class views that it passes its request on to."""
        found = _HANDS_ON.findall(self._source.data, function.start_byte, function.end_byte)
        return [name.decode() for name in found]

    def borrowed_by(self, view: Node | None, guards: Iterable[str]) -> tuple[str, ...]:
        """The imported names that may bring more guards: dependencies, annotations and bases."""
        source, names = self._source, list(guards)
        if view:
            names += (source.field(one, "type") for one in self._parts(view, "parameters"))
            names += self._handed_to(view)
        family = [view] if view else []
        for one in family:
            bases = [dotted(source, base) for base in self._parts(one, "superclasses")]
            names += bases
            own = filter(None, map(self.named, bases if len(family) < MAX_DEPTH else ()))
            family += [base for base in own if base not in family]
        return distinct(filter(self._module.borrowed, names))

    @staticmethod
    def _parts(node: Node, field: str) -> list[Node]:
        return parts(node.child_by_field_name(field))

    def class_guards(self, node: Node) -> list[str]:
        """What covers every method: its own and its bases' decorators, mixins and attributes."""
        source, found = self._source, list[str]()
        family = [node]
        for one in family:
            found += self.decorator_names(decorators_of(one))
            for base in parts(one.child_by_field_name("superclasses")):
                name = dotted(source, base)
                if name.endswith("Mixin"):
                    found.append(name)
                if (own := self.named(name)) and own not in family and len(family) < MAX_DEPTH:
                    family.append(own)
            for name, member in members_of(self._source, one).items():
                if name == "dispatch":
                    found += self.function_guards(member)
                elif name in _ATTRIBUTES:
                    found += (name_of(source, item) for item in self.listed(member))
        return found

    def dependencies(self, node: Node | None) -> list[str]:
        """FastAPI's, in parameters or a list, with those that they have in this file."""
        found: dict[str, None] = {}
        pending = [node] if node else []
        for one in pending:
            for name in self._depended_on(one):
                if name not in found and len(found) < MAX_DEPTH:
                    found[name] = None
                    inner = self.named(name)
                    pending += filter(None, [inner and inner.child_by_field_name("parameters")])
        return list(found)

    def dependencies_in(self, value: Node | None) -> list[str]:
        """Those of an alias, such as `Annotated[User, Depends(current_user)]`."""
        if value is None or value.type not in ("subscript", "call"):
            return []
        is_alias = self._source.text(value).partition("[")[0].endswith("Annotated")
        is_bare = name_of(self._source, value).endswith(("Depends", "Security"))
        return self.dependencies(value.parent) if is_alias or is_bare else []

    def _depended_on(self, node: Node) -> Iterator[str]:
        source = self._source
        for part in parts(node) if node.type != "identifier" else [node]:
            annotation = source.field(part, "type")
            names = (annotation, source.field(part, "value"), dotted(source, part))
            aliased = [self._values[name] for name in names if name in self._values]
            for place in (part, *aliased):
                for found in source.find(_DEPENDS, place):
                    if call := call_of(source, found):
                        target = call.argument(0, "dependency")
                        own_type = annotation.partition(",")[0].removeprefix("Annotated[")
                        yield name_of(source, target) if target else own_type
            if not aliased and _ALIAS.fullmatch(annotation.rpartition(".")[2]):
                yield annotation


def _is_method(node: Node) -> bool:
    block = node.parent
    if block and block.type == "decorated_definition":
        block = block.parent
    owner = block.parent if block else None
    return owner is not None and owner.type == "class_definition"
