"""What a name does where it stands in Python: what it binds, and what it refers to."""

import re

from tree_sitter import Node

from reef_lsp.index.extract.names import Names, extent, is_field, outwards
from reef_lsp.index.extract.python.nodes import decorators_of, name_of
from reef_lsp.index.extract.python.terms import (
    dotted_term,
    instance_of,
    own_class,
    term_of,
    type_of,
)
from reef_lsp.index.extract.source import first_part, parts
from reef_lsp.index.mentions import (
    ANYTHING,
    INSTANCE,
    KEYWORD,
    MODULE,
    Binding,
    Mention,
    Term,
    UseKind,
)
from reef_lsp.syntax.language import kinds

_STAR = re.compile(rb"import\s*\*")
_UNPACKING = kinds("""pattern_list tuple_pattern list_pattern list_splat_pattern tuple list
    dictionary_splat_pattern expression_list parenthesized_expression""")
_PARAMETERS = ("parameters", "lambda_parameters")
_WITH_MORE = ("default_parameter", "typed_default_parameter", "typed_parameter")
_ASSIGNING = kinds("assignment augmented_assignment for_statement for_in_clause named_expression")
_COMPREHENSIONS = kinds("""list_comprehension set_comprehension dictionary_comprehension
    generator_expression""")
_BY_NAME = re.compile(r"(?:^|\.)(?:[gs]etattr|hasattr|delattr|patch\.object)$")
_DOTTED_BEFORE = re.compile(rb"[\w.]*$")


class PythonNames(Names):
    functions = kinds("function_definition lambda")

    def star_imports(self) -> list[Term]:
        modules = (self.source.field(node, "module_name") for node in self.source.find(_STAR))
        return [Term(module=module) for module in modules if module]

    def _read(self, name: str, at: int, node: Node, parent: Node) -> Mention | None:
        source, kind = self.source, parent.type
        if node.type == "string_content":
            return self._in_string(name, at, parent)
        if node.type != "identifier":
            return None
        if kind in ("function_definition", "class_definition"):
            return Mention(at, binding=self._definition(name, node, parent))
        if kind in ("dotted_name", "aliased_import"):
            return self._in_dotted_name(name, node, parent)
        if kind in ("global_statement", "nonlocal_statement"):
            body = self.function_around(at)
            outer = Term(name, body.start - 1 if body and kind[0] == "n" else MODULE)
            return Mention(at, UseKind.READ, outer, self._bound(name, "alias", node, parent, outer))
        if kind == "keyword_argument" and is_field(node, parent, "name"):
            call = parent.parent and parent.parent.parent
            called = term_of(source, call and call.child_by_field_name("function"))
            return Mention(at, UseKind.WRITE, called.then(KEYWORD, name))
        is_member = kind in ("attribute", "member_type") and parent.child(0) != node
        return self._in_expression(name, node, parent if is_member else node)

    def _in_expression(self, name: str, node: Node, whole: Node) -> Mention | None:
        source, at = self.source, node.start_byte
        user, part = next((p for p in outwards(whole) if p[0].type not in _UNPACKING), (node, node))
        kind, term = user.type, term_of(source, whole)
        if kind in _PARAMETERS or (kind in _WITH_MORE and user.child(0) == part):
            return Mention(at, binding=self._parameter(name, node, user if part == node else None))
        alias = user.parent if kind == "type" else None
        if alias and alias.type == "type_alias_statement" and is_field(user, alias, "left"):
            value = type_of(source, alias.child_by_field_name("right"))
            return Mention(at, binding=self._bound(name, "variable", node, alias, value))
        if kind == "as_pattern_target" or (
            kind in _ASSIGNING and is_field(part, user, "left", "name")
        ):
            binding = self._assigned(name, whole, user, part == whole)
            is_in_class = binding and binding.scope and at not in binding.scope
            term = own_class(source, node).then(name) if is_in_class else term
            return Mention(at, UseKind.WRITE, term, binding)
        if kind == "delete_statement":
            return Mention(at, UseKind.WRITE, term)
        if part == whole and kind in ("call", "decorator"):
            return Mention(at, UseKind.CALL, term)
        left = source.field(user, "left") if kind == "assignment" and part == whole else ""
        return Mention(at, UseKind.READ, term, passed_as=left if left.isidentifier() else "")

    def _bound(self, name: str, kind: str, node: Node, whole: Node, value: Term | None) -> Binding:
        """In the scope around `whole`."""
        binding = Binding(name, kind, node.start_byte, extent(whole), value=value)
        for outer, inner in outwards(whole):
            if outer.type in _COMPREHENSIONS and whole.type == "for_in_clause":
                return binding._replace(scope=extent(outer))
            if outer.type in self.functions and is_field(inner, outer, "body"):
                return binding._replace(scope=extent(inner))
            if outer.type == "class_definition" and is_field(inner, outer, "body"):
                # In `date: date` and `parse = parse`, the second name is still the outer one.
                start = whole.start_byte if kind == "class" else whole.end_byte
                return binding._replace(scope=range(start, inner.end_byte), owner=outer.start_byte)
        return binding._replace(scope=self.everywhere, owner=MODULE)

    def _definition(self, name: str, node: Node, whole: Node) -> Binding:
        source = self.source
        if whole.type == "class_definition":
            listed = parts(whole.child_by_field_name("superclasses"))
            bases = tuple(type_of(source, one) for one in listed if one.type != "keyword_argument")
            is_protocol = any("Protocol" in (base.name, *base.steps) for base in bases)
            binding = self._bound(name, "interface" if is_protocol else "class", node, whole, None)
            return binding._replace(members=whole.start_byte, bases=bases)
        decorators = decorators_of(whole)
        is_property = any(name_of(source, one).endswith("property") for one in decorators)
        returned = instance_of(source, whole.child_by_field_name("return_type"))
        binding = self._bound(
            name, "property" if is_property else "function", node, whole, returned
        )
        start = decorators[0].start_byte if decorators else whole.start_byte
        return binding._replace(is_declared=is_property, extent=range(start, whole.end_byte))

    def _parameter(self, name: str, node: Node, user: Node | None) -> Binding:
        """`user` is None for `*args`, whose annotation is not its type."""
        function = next((o for o, _ in outwards(node) if o.type in self.functions), node)
        body = function.child_by_field_name("body") or function
        annotation = user and user.child_by_field_name("type")
        value = instance_of(self.source, annotation)
        if user and self._receiver(function) == name:
            value = own_class(self.source, node).then(*[INSTANCE] * (name != "cls"))
        at, is_declared = node.start_byte, annotation is not None
        return Binding(name, "parameter", at, extent(node), extent(body), None, value, is_declared)

    def _receiver(self, function: Node) -> str:
        """What a method calls its instance or its class."""
        around = (o.type for o, _ in outwards(function) if o.type.endswith("_definition"))
        if next((kind for kind in around if kind[0] != "d"), "") != "class_definition":
            return ""
        if "staticmethod" in map(self.source.text, decorators_of(function)):
            return ""
        first = first_part(function.child_by_field_name("parameters"))
        return self.source.text(first_part(first) or first)

    def _assigned(self, name: str, target: Node, user: Node, is_whole: bool) -> Binding | None:
        source = self.source
        annotation, right = user.child_by_field_name("type"), user.child_by_field_name("right")
        value: Term | None = ANYTHING
        if annotation and not source.text(annotation).endswith(("Final", "TypeAlias")):
            value = instance_of(source, annotation)
        elif user.type == "augmented_assignment" or (right and right.type == "none"):
            value = None
        elif is_whole and user.type in ("assignment", "named_expression"):
            value, annotation = term_of(source, right or user.child_by_field_name("value")), None
        node = target.children[-1] if target.type == "attribute" else target
        binding = self._bound(name, "variable", node, user, value)
        binding = binding._replace(is_declared=annotation is not None)
        if node == target:
            return binding
        method = next((o for o, _ in outwards(user) if o.type == "function_definition"), None)
        if method and self._receiver(method) == source.field(target, "object"):
            is_new = user.type != "augmented_assignment"
            owner = own_class(source, method).at
            return binding._replace(scope=range(0), owner=owner) if is_new else None
        return None

    def _in_dotted_name(self, name: str, node: Node, parent: Node) -> Mention | None:
        """In an import, or in a pattern of `match`."""
        source, at = self.source, node.start_byte
        statement, item = next(
            (p for p in outwards(node) if p[0].type not in ("dotted_name", "aliased_import")),
            (parent, node),
        )
        written = source.field(item, "name") or source.text(item)
        alias = source.field(item, "alias")
        if statement.type == "import_statement":
            term = Term(module=written if alias else name)
            if parent.type == "dotted_name" and (alias or at != item.start_byte):
                return None
        elif statement.type == "import_from_statement":
            if is_field(item, statement, "module_name"):
                return None
            term = Term(module=source.field(statement, "module_name"), steps=(written,))
            if alias and parent.type == "dotted_name":
                return Mention(at, UseKind.IMPORT, term, passed_as=alias)
        elif statement.type == "case_pattern" and "." not in written:
            return Mention(at, binding=self._bound(name, "variable", node, statement, ANYTHING))
        else:
            is_pattern = "pattern" in statement.type
            dotted = source.between(item.start_byte, node.end_byte)
            return Mention(at, UseKind.READ, dotted_term(dotted, at)) if is_pattern else None
        binding = self._bound(name, "alias", node, statement, term)
        return Mention(at, None if alias else UseKind.IMPORT, term, binding)

    def _in_string(self, name: str, at: int, string: Node) -> Mention | None:
        """An annotation, an entry of `__all__`, or a name for `getattr` and `patch` to look up."""
        source, content = self.source, self.source.text(string.child(1))[:300]
        before = _DOTTED_BEFORE.findall(source.data[max(string.start_byte, at - 200) : at])[0]
        term = dotted_term(before.decode() + name, at)
        for outer, _ in outwards(string):
            head = source.text(outer.child(0))[:100]
            if head.endswith("Literal") or outer.type in ("block", "module"):
                break
            if outer.type == "type" or (
                outer.type == "subscript" and head.rpartition(".")[2].istitle()
            ):
                generic = source.text(outer.parent and outer.parent.parent)
                return None if generic.startswith("Literal") else Mention(at, UseKind.READ, term)
            if head.startswith("__all__") and content == name:
                return Mention(at, UseKind.READ, term)
            if outer.type == "call":
                is_first = string.prev_named_sibling is None
                if head.endswith("cast" if is_first else "TypeVar"):
                    return Mention(at, UseKind.READ, term)
                if content == name and _BY_NAME.search(head):
                    return Mention(at, UseKind.READ, ANYTHING)
                break
        is_path = re.fullmatch(rf"[\w.]+[.:]{re.escape(name)}", content)
        return Mention(at, UseKind.READ, ANYTHING) if is_path else None
