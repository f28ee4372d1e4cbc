"""Go."""

from collections.abc import Iterator

import tree_sitter_go
from tree_sitter import Node

from reef_lsp.syntax.language import Declared, Definition, Language, by_fields, each, kinds, named
from reef_lsp.syntax.languages.common import lower_case, parentheses, rewrite_all
from reef_lsp.syntax.tokens import Writer


def _definition(node: Node) -> Definition:
    found = by_fields(node)
    if node.type == "type_spec":
        body = node.child_by_field_name("type")
        if body and body.type == "struct_type":
            return found._replace(body=body.children[-1])
        return found._replace(body=body if body and body.type == "interface_type" else None)
    receiver = node.child_by_field_name("receiver")
    if receiver and (owner := _receiver_type(receiver)):
        return found._replace(path=(owner, *found.path))
    return found


def _receiver_type(node: Node) -> Node | None:
    pending = [node]
    while pending:
        if (node := pending.pop()).type == "type_identifier":
            return node
        pending += reversed(node.named_children)
    return None


def _parameters(writer: Writer, node: Node) -> int:
    """gofmt takes the parentheses off a single result with no name."""
    inner = writer.named(node)
    is_result = writer.path and writer.path[-1].child_by_field_name("result") == node
    if is_result and len(inner) < 2 and all(one.named_child_count == 1 for one in inner):
        return writer.write_all(node, inner)
    return writer.plain(node)


def _specs(node: Node) -> Iterator[Declared]:
    """A constant with no value repeats the one before it, and `iota` is its position."""
    source = None
    for position, spec in enumerate(one for one in node.named_children if one.type != "comment"):
        if source is None or node.type != "const_declaration" or spec.child_by_field_name("value"):
            source = spec
        counts = b"iota" in (source.text or b"")
        for name in spec.children_by_field_name("name"):
            yield Declared(name, source, position if counts else 0)


def _types(node: Node) -> Iterator[Declared]:
    """Not a struct that stands alone, whose fields bind their own names."""
    specs = node.named_children
    if len(specs) > 1 or not (
        specs and specs[0].type == "type_spec" and _definition(specs[0]).body
    ):
        yield from _specs(node)


_SWITCHES = "expression_switch_statement type_switch_statement select_statement"
_CASES = "expression_case type_case default_case communication_case"
_SEPARATED = "argument_list parameter_list literal_value type_arguments type_parameter_list"
_TERMINATED = """import_spec_list const_declaration var_spec_list type_declaration interface_type
    field_declaration_list"""

LANGUAGE = Language(
    grammar=tree_sitter_go.language,
    blocks=kinds("block field_declaration_list interface_type"),
    functions=kinds("function_declaration method_declaration func_literal"),
    classes=kinds("type_spec"),
    compounds=kinds(f"if_statement for_statement {_SWITCHES}"),
    clauses=kinds(_CASES),
    openers=each(_CASES, ":"),
    wrappers=kinds("type_declaration labeled_statement"),
    sequences=kinds("statement_list"),
    punctuation=kinds("{ } ; interface"),
    definition=_definition,
    optional={
        **each(_SEPARATED, ","),
        **each(f"{_TERMINATED} {_CASES}", ";"),
        **each(_SWITCHES, "{ }"),
    },
    verbatim=kinds("interpreted_string_literal raw_string_literal"),
    rewrites={
        **rewrite_all("int_literal float_literal imaginary_literal", lower_case),
        "parameter_list": _parameters,
        "parenthesized_expression": parentheses(
            f"expression_list argument_list if_statement for_statement range_clause {_SWITCHES}",
            operands="identifier int_literal call_expression selector_expression index_expression",
        ),
    },
    literals=kinds("literal_value const_declaration var_spec_list type_declaration"),
    imports=kinds("import_spec_list"),
    bindings={
        **each("const_spec var_spec", "name"),
        **each("short_var_declaration assignment_statement range_clause", "left"),
        "import_declaration": "",
    },
    declarers={
        **dict.fromkeys(("const_declaration", "var_spec_list"), _specs),
        "type_declaration": _types,
        "field_declaration": named,
    },
    calls={"call_expression": "function"},
    strings=kinds("interpreted_string_literal raw_string_literal"),
)
