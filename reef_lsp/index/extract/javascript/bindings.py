"""What a declaration binds in JavaScript or TypeScript, and where that can be seen."""

from tree_sitter import Node

from reef_lsp.index.extract.javascript.nodes import FUNCTIONS, bare, dotted, holder
from reef_lsp.index.extract.javascript.terms import CLASSES, instance_of, term_of, type_of
from reef_lsp.index.extract.names import extent, outwards
from reef_lsp.index.extract.source import Source, parts
from reef_lsp.index.mentions import ANYTHING, MODULE, Binding
from reef_lsp.syntax.language import kinds

SIGNATURES = FUNCTIONS | kinds("""function_signature method_signature abstract_method_signature
    function_type constructor_type call_signature construct_signature""")
EXPORTS = ("exports", "module.exports")
_BLOCKS = kinds("statement_block for_statement for_in_statement switch_body catch_clause")
_HERITAGE = kinds("class_heritage extends_clause implements_clause extends_type_clause")


def defined(source: Source, name: Node, whole: Node, value: Node | None) -> Binding:
    """Without a scope or an owner yet. `value` is `whole` for a function or class declaration."""
    binding = Binding(source.text(name), "variable", name.start_byte, extent(whole))
    inner, annotation = bare(value), whole.child_by_field_name("type")
    kind = inner.type if inner else ""
    if inner and kind in SIGNATURES:
        is_getter = any(child.type == "get" for child in inner.children[:3])
        returned = instance_of(source, inner.child_by_field_name("return_type"))
        return binding._replace(
            kind="property" if is_getter else "function",
            value=returned,
            is_declared=is_getter,
            members=inner.start_byte,
        )
    if inner and (kind in CLASSES or kind == "interface_declaration"):
        bases = tuple(type_of(source, one) for one in _heritage(inner))
        own_kind = "class" if kind in CLASSES else "interface"
        return binding._replace(kind=own_kind, members=inner.start_byte, bases=bases)
    if inner and kind in ("object", "object_type", "enum_declaration", "internal_module"):
        bases = (type_of(source, annotation),) if annotation else ()
        own_kind = "interface" if kind == "object_type" else "object"
        return binding._replace(kind=own_kind, members=inner.start_byte, bases=bases)
    if annotation:
        return binding._replace(value=instance_of(source, annotation), is_declared=True)
    if whole.type == "type_alias_declaration":
        return binding._replace(value=type_of(source, value))
    if kind in ("", "null", "undefined"):
        return binding
    term = term_of(source, value)
    is_import = bool(term.module) and all(step.isidentifier() for step in term.steps)
    own_kind = "alias" if is_import else "variable"
    return binding._replace(kind=own_kind, value=term, members=name.start_byte)


def declared(binding: Binding, declaration: Node, everywhere: range) -> Binding:
    """In the block around it; and if it is exported, as a member of its module or namespace."""
    is_var, owner = False, None
    for outer, _ in outwards(declaration):
        is_var |= outer.type == "variable_declaration"
        around = outer.parent
        if outer.type == "export_statement" and around and owner is None:
            if not any(child.type == "default" for child in outer.children):
                owner = around.parent.start_byte if around.parent else MODULE
        elif outer.type in SIGNATURES or (outer.type in _BLOCKS and not is_var):
            return binding._replace(scope=extent(outer), owner=owner)
    return binding._replace(scope=everywhere, owner=owner)


def owner_of(source: Source, body: Node) -> int:
    """Of the members that stand in an object, or in the body of a class, interface or enum."""
    if body.type not in ("object", "object_type"):
        return (body.parent or body).start_byte
    user = holder(body)
    is_exported = user and dotted(source, user.child_by_field_name("left")) == "module.exports"
    return MODULE if is_exported else body.start_byte


def parameter(source: Source, name: Node, whole: Node) -> Binding:
    around = (o for o, _ in outwards(name) if o.type in SIGNATURES or o.type == "catch_clause")
    binding = defined(source, name, whole, None)
    scope = extent(next(around, whole))
    return binding._replace(kind="parameter", scope=scope, value=binding.value or ANYTHING)


def _heritage(declaration: Node) -> list[Node]:
    found, pending = [], [part for part in parts(declaration) if part.type in _HERITAGE]
    for node in pending:
        if node.type in _HERITAGE:
            pending += parts(node)
        elif node.type != "type_arguments":
            found.append(node)
    return found
