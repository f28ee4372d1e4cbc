"""What a name does where it stands in JavaScript or TypeScript."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.index.extract.javascript.bindings import (
    EXPORTS,
    declared,
    defined,
    owner_of,
    parameter,
)
from reef_lsp.index.extract.javascript.definitions import KINDS
from reef_lsp.index.extract.javascript.nodes import (
    FUNCTIONS,
    bare,
    dotted,
    holder,
    key_of,
    string_of,
)
from reef_lsp.index.extract.javascript.terms import MEMBERS, instance_of, term_of, this_at
from reef_lsp.index.extract.names import Names, extent, is_field, outwards
from reef_lsp.index.extract.source import Source, first_part, parts
from reef_lsp.index.mentions import ANYTHING, MODULE, SOME_KEY, Binding, Mention, Term, UseKind
from reef_lsp.syntax.language import kinds

_STAR = re.compile(rb"export\s+(?:type\s+)?\*\s*from")
_WHOLE = re.compile(rb"module\.exports\s*=(?!=)|export\s*=|export\s+default\b")
_DEFAULT_IMPORT = re.compile(rb"import\s+(?:type\s+)?([\w$]+)\s*(?:,|from\b|=)")
_NAMED_EXPRESSIONS = kinds("function_expression generator_function class")
_METHODS = kinds("method_definition method_signature abstract_method_signature")
_PATTERNS = kinds("""object_pattern array_pattern pair_pattern rest_pattern assignment_pattern
    object_assignment_pattern""")
_PARAMETERS = kinds("formal_parameters required_parameter optional_parameter")
_IMPORTS = kinds("import_specifier import_clause namespace_import import_require_clause")
_CALLS = kinds(
    "call_expression new_expression decorator jsx_opening_element jsx_self_closing_element"
)
_WRITES = kinds("assignment_expression augmented_assignment_expression update_expression")


class ScriptNames(Names):
    functions = FUNCTIONS

    def star_imports(self) -> list[Term]:
        source = self.source
        modules = (string_of(source, n.child_by_field_name("source")) for n in source.find(_STAR))
        return [Term(module=module) for module in modules if module]

    def _find(self, name: str) -> Iterator[Mention]:
        """A default export is made and taken in several ways that do not spell out `default`."""
        yield from super()._find(name)
        if name != "default":
            return
        source = self.source
        for match in _DEFAULT_IMPORT.finditer(source.data):
            local = match[1].decode()
            taken = self._at(local, *match.span(1))
            yield from (each._replace(binding=None, passed_as=local) for each in taken)
        yield from self.mentions("require")
        for node in source.find(_WHOLE):
            value = bare(next(reversed(parts(node)), None))
            if value and node.type in ("export_statement", "assignment_expression"):
                own = value.child_by_field_name("name")
                binding = self._exported(own or value, node, own or value)
                yield Mention(node.start_byte, binding=binding._replace(name=name))

    def _read(self, name: str, at: int, node: Node, parent: Node) -> Mention | None:
        source, kind = self.source, parent.type
        if node.type == "string_fragment":
            user = parent.parent
            if user and user.type == "subscript_expression" and source.text(node) == name:
                return self._use(at, user, term_of(source, user.child(0)).then(name))
            return None
        is_name = "identifier" in node.type or (name == "default" and "specifier" in kind)
        if not is_name or node.type == "statement_identifier" or kind == "jsx_closing_element":
            return None
        if kind in _IMPORTS or kind in ("export_specifier", "namespace_export"):
            return self._in_clause(name, node, parent)
        if is_field(node, parent, "name") and (kind in KINDS or kind in _NAMED_EXPRESSIONS):
            binding = defined(source, node, parent, parent.child_by_field_name("value") or parent)
            if kind in _NAMED_EXPRESSIONS:
                return Mention(at, None, ANYTHING, binding._replace(scope=extent(parent)))
            return Mention(at, binding=declared(binding, parent, self.everywhere))
        if kind == "type_parameter" and is_field(node, parent, "name"):
            scope = extent((parent.parent and parent.parent.parent) or parent)
            return Mention(at, binding=Binding(name, "parameter", at, scope, scope, None, ANYTHING))
        if kind in MEMBERS and parent.child(0) != node:
            return self._use(at, parent, term_of(source, parent))
        if node.type.endswith("property_identifier") and kind != "pair_pattern":
            return self._member(name, node, parent)
        if kind.startswith("jsx_") and kind != "jsx_expression" and name[0].islower():
            return None  # a tag of HTML
        return self._target(name, node) or self._use(at, node, Term(name, at))

    def _use(self, at: int, whole: Node, term: Term) -> Mention | None:
        source, user = self.source, holder(whole) or whole
        if user.type == "jsx_closing_element":
            return None
        if term == Term("require", at) and user.type == "call_expression":
            term, whole, user = term_of(source, user), user, holder(user) or user
        if user.type in _WRITES and bare(first_part(user)) == whole:
            return Mention(at, UseKind.WRITE, term, self._attached(whole, user))
        if user.type in _CALLS:
            return Mention(at, UseKind.CALL, term)
        if user.type == "member_expression" and source.field(user, "property") in ("call", "apply"):
            return Mention(at, UseKind.CALL, term)
        passed_as = ""
        if user.type == "export_statement":
            passed_as = "default"
        elif user.type in ("variable_declarator", "assignment_expression", "pair"):
            left = dotted(source, first_part(user))
            passed_as = "default" if left == "module.exports" else left.rpartition(".")[2]
        is_passed_on = term.module or user.type == "export_statement"
        return Mention(at, UseKind.IMPORT if is_passed_on else UseKind.READ, term, None, passed_as)

    def _exported(self, name: Node, whole: Node, value: Node) -> Binding:
        """What is exported under a name of its own, or is another name's value, is one thing."""
        inner = bare(value) or value
        own = inner.child_by_field_name("name") if inner.type in _NAMED_EXPRESSIONS else None
        binding = defined(self.source, name, whole, value)._replace(owner=MODULE)
        if own or "identifier" in inner.type or inner.type in MEMBERS:
            return binding._replace(kind="alias", value=term_of(self.source, own or inner))
        return binding

    def _attached(self, target: Node, assignment: Node) -> Binding | None:
        """`exports.f = …`, `this.f = …`, `Shop.prototype.f = …` and `app.f = …`."""
        source = self.source
        name, value = (
            target.child_by_field_name("property"),
            assignment.child_by_field_name("right"),
        )
        if name is None or value is None or assignment.type != "assignment_expression":
            return None
        receiver = source.field(target, "object").removesuffix(".prototype")
        if receiver in EXPORTS:
            return self._exported(name, assignment, value)
        binding = defined(source, name, assignment, value)
        if receiver != "this" and (binding.kind == "variable" or receiver == binding.name):
            return None
        term = this_at(source, target) if receiver == "this" else Term(receiver, target.start_byte)
        # Only plain declarations are looked at, so this cannot lead back here.
        owners = [
            one.binding
            for one in (self._declarations(term.name) if term.name.isidentifier() else ())
            if one.binding and term.at in one.binding.scope and one.binding.members is not None
        ]
        return binding._replace(owner=owners[-1].members) if owners else None

    def _declarations(self, name: str) -> Iterator[Mention]:
        opening = rb"\b(?:class|function|var|let|const)\s+(%s)(?![\w$])" % re.escape(name.encode())
        for match in re.finditer(opening, self.source.data):
            yield from self._at(name, *match.span(1))

    def _member(self, name: str, node: Node, parent: Node) -> Mention | None:
        source, at, kind = self.source, node.start_byte, parent.type
        if kind == "jsx_attribute":
            return None
        is_bare = kind in ("object", "enum_body")
        whole, body = (node, parent) if is_bare else (parent, parent.parent or parent)
        value = parent if kind in _METHODS else whole.child_by_field_name("value")
        owner = owner_of(source, body)
        if owner == MODULE:
            binding = self._exported(node, whole, value or node)
        else:
            binding = defined(source, node, whole, node if kind == "object" else value)
        binding = binding._replace(owner=owner)
        if kind == "object":  # `{parse}`
            return Mention(at, UseKind.READ, Term(name, at), binding)
        if body.type == "object":
            return Mention(at, UseKind.WRITE, SOME_KEY, binding)
        return Mention(at, binding=binding)

    def _target(self, name: str, node: Node) -> Mention | None:
        """A variable or parameter, alone or in a pattern; or a key that a pattern takes."""
        source, at = self.source, node.start_byte
        user, part, steps = _out_of_pattern(source, node)
        value, annotation = user.child_by_field_name("value"), user.child_by_field_name("type")
        if user.type == "variable_declarator" and is_field(part, user, "name"):
            binding = declared(defined(source, node, user, value), user, self.everywhere)
        elif user.child_by_field_name("kind") and is_field(part, user, "left"):  # `for (const a of`
            binding = Binding(name, "variable", at, extent(node), extent(user), None, ANYTHING)
        elif is_field(part, user, "parameter") or (user.type in _PARAMETERS and part != value):
            binding, value = parameter(source, node, user), None
            if any(one.type in ("accessibility_modifier", "readonly") for one in user.children):
                around = (outer for outer, _ in outwards(user) if outer.type == "class_body")
                binding = binding._replace(owner=owner_of(source, next(around, user)))
        elif steps and user.type == "assignment_expression" and is_field(part, user, "left"):
            return Mention(
                at, UseKind.WRITE, ANYTHING if "property" in node.type else Term(name, at)
            )
        else:
            return None
        if not steps:
            return Mention(at, binding=binding)
        term = instance_of(source, annotation) if annotation else term_of(source, value)
        term = term.then(*steps)
        is_import = bool(term.module) and all(map(str.isidentifier, term.steps))
        usage = UseKind.IMPORT if is_import else UseKind.READ
        if node.type == "property_identifier":
            local = source.field(node.parent or node, "value")
            return Mention(at, usage, term, passed_as=local if local.isidentifier() else "")
        kind = "alias" if is_import else "variable"
        binding = binding._replace(kind=kind, value=term, members=None, bases=())
        return Mention(at, usage if "shorthand" in node.type else None, term, binding)

    def _in_clause(self, name: str, node: Node, parent: Node) -> Mention:
        """Of an import or an export."""
        source, at, kind = self.source, node.start_byte, parent.type
        statement = next((o for o, _ in outwards(node) if o.type.endswith("_statement")), parent)
        origin = parent.child_by_field_name("source") or statement.child_by_field_name("source")
        original = "default" if kind == "import_clause" else source.field(parent, "name")
        term = Term(module=string_of(source, origin) or "", steps=(original,) if original else ())
        term = term if origin else Term(original, at)
        alias = parent.child_by_field_name("alias")
        if alias and alias != node:
            return Mention(at, UseKind.IMPORT, term, passed_as=source.text(alias))
        binding = Binding(name, "alias", at, extent(statement), value=term)
        if statement.type == "import_statement":
            binding = binding._replace(scope=self.everywhere)
        else:
            binding = binding._replace(owner=MODULE)
        return Mention(at, None if alias else UseKind.IMPORT, term, binding)


def _out_of_pattern(source: Source, node: Node) -> tuple[Node, Node, list[str]]:
    """What holds the whole pattern, the pattern, and the steps from its value to this name."""
    steps = [source.text(node)] if node.type == "shorthand_property_identifier_pattern" else []
    for user, part in outwards(node):
        if user.type not in _PATTERNS or is_field(part, user, "right"):
            return user, part, steps
        if user.type == "pair_pattern":
            steps.insert(0, key_of(source, user.child_by_field_name("key")))
        elif user.type in ("array_pattern", "rest_pattern"):
            steps.insert(0, "[]")
    return node, node, steps
