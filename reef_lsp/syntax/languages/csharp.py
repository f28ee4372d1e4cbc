"""C#."""

import tree_sitter_c_sharp
from tree_sitter import Node

from reef_lsp.syntax.language import Definition, Language, by_fields, each, kinds, named
from reef_lsp.syntax.languages.common import (
    lower_case,
    parentheses,
    rewrite_all,
    string,
    string_sum,
)


def _definition(node: Node) -> Definition:
    found = by_fields(node)
    if found.body is None:
        bodies = [child for child in node.children if child.type in ("block", "accessor_list")]
        found = found._replace(body=bodies[0] if bodies else None)
    if operator := node.child_by_field_name("operator"):
        found = found._replace(path=(operator,))
    return found


_LISTS = "initializer_expression collection_expression enum_member_declaration_list"

LANGUAGE = Language(
    grammar=tree_sitter_c_sharp.language,
    blocks=kinds("block declaration_list accessor_list switch_body"),
    functions=kinds(
        """method_declaration constructor_declaration destructor_declaration operator_declaration
        conversion_operator_declaration local_function_statement accessor_declaration
        lambda_expression anonymous_method_expression"""
    ),
    classes=kinds(
        """class_declaration struct_declaration interface_declaration record_declaration
        namespace_declaration property_declaration indexer_declaration event_declaration"""
    ),
    compounds=kinds(
        """if_statement for_statement foreach_statement while_statement do_statement try_statement
        using_statement lock_statement fixed_statement checked_statement unsafe_statement
        switch_statement switch_section file_scoped_namespace_declaration"""
    ),
    clauses=kinds("catch_clause finally_clause"),
    openers={"switch_section": ":", "file_scoped_namespace_declaration": ";"},
    wrappers=kinds("global_statement labeled_statement"),
    decorators=kinds("attribute_list"),
    punctuation=kinds("{ } ; #"),
    definition=_definition,
    comments=kinds("comment documentation_comment"),
    optional=each(
        f"{_LISTS} parameter_list switch_expression anonymous_object_creation_expression", ","
    ),
    verbatim=kinds("interpolated_string_expression raw_string_literal character_literal"),
    rewrites={
        **rewrite_all("integer_literal real_literal", lower_case),
        "string_literal": string,
        "binary_expression": string_sum,
        "parenthesized_expression": parentheses(
            "argument variable_declarator assignment_expression return_statement if_statement",
            operands="identifier integer_literal invocation_expression",
        ),
    },
    literals=kinds(_LISTS),
    bindings={
        "variable_declarator": "name",
        "assignment_expression": "left",
    },
    declarers=dict.fromkeys(
        ("property_declaration", "enum_declaration", "using_directive", "declaration_expression"),
        named,
    ),
    calls={"invocation_expression": "function", "object_creation_expression": "type"},
    strings=kinds("string_literal verbatim_string_literal interpolated_string_expression"),
)
