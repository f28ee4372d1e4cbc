"""Java."""

import tree_sitter_java

from reef_lsp.syntax.language import Language, each, kinds, named
from reef_lsp.syntax.languages.common import (
    lower_case,
    parentheses,
    rewrite_all,
    string,
    string_sum,
)

_NUMBERS = "decimal_integer_literal hex_integer_literal decimal_floating_point_literal"
_ARRAYS = "array_initializer element_value_array_initializer"

LANGUAGE = Language(
    grammar=tree_sitter_java.language,
    blocks=kinds(
        """block class_body interface_body enum_body annotation_type_body constructor_body
        switch_block"""
    ),
    functions=kinds(
        """method_declaration constructor_declaration compact_constructor_declaration
        lambda_expression"""
    ),
    classes=kinds(
        """class_declaration interface_declaration enum_declaration record_declaration
        annotation_type_declaration"""
    ),
    compounds=kinds(
        """if_statement for_statement enhanced_for_statement while_statement do_statement
        try_statement try_with_resources_statement synchronized_statement static_initializer
        switch_expression switch_block_statement_group switch_rule"""
    ),
    clauses=kinds("catch_clause finally_clause"),
    openers={"switch_block_statement_group": ":", "switch_rule": "->"},
    wrappers=kinds("labeled_statement"),
    sequences=kinds("enum_body_declarations"),
    decorators=kinds("annotation marker_annotation"),
    punctuation=kinds("{ } ; ,"),
    comments=kinds("line_comment block_comment"),
    optional=each(f"{_ARRAYS} formal_parameters", ",") | {"resource_specification": ";"},
    rewrites={
        **rewrite_all(_NUMBERS, lower_case),
        "string_literal": string,
        "binary_expression": string_sum,
        "parenthesized_expression": parentheses(
            "argument_list variable_declarator assignment_expression return_statement",
            operands="identifier decimal_integer_literal method_invocation field_access",
        ),
    },
    literals=kinds(_ARRAYS),
    bindings={
        "variable_declarator": "name",
        "assignment_expression": "left",
        "import_declaration": "",
    },
    declarers={"enum_constant": named},
    calls={"method_invocation": "name", "object_creation_expression": "type"},
    strings=kinds("string_literal"),
)
