"""The grammars' kinds of node, by what they do to a value. Few kinds mean two things, so one
table serves all languages. A kind that is not here reads every name in it."""

from reef_lsp.anchors.flow.effects.facts import Jump
from reef_lsp.syntax.language import each, kinds

SELVES = kinds("this self super base")

# The object is the first named child, and the member the last.
MEMBERS = kinds(
    """attribute member_expression selector_expression field_expression field_access
    member_access_expression nullsafe_member_access_expression class_constant_access_expression
    scoped_property_access_expression scope_resolution scoped_identifier qualified_identifier
    method_reference nested_type_identifier nested_identifier scoped_type_identifier dotted_name"""
)
SUBSCRIPTS = kinds(
    """subscript subscript_expression index_expression array_access element_access_expression
    element_reference slice_expression"""
)
CALLS = kinds(
    """call call_expression new_expression method_invocation object_creation_expression
    explicit_constructor_invocation invocation_expression macro_invocation command
    function_call_expression member_call_expression nullsafe_member_call_expression
    scoped_call_expression"""
)
ARGUMENT_LISTS = kinds("arguments argument_list token_tree")
# They are their first named child, or their field `value`.
TRANSPARENT = kinds(
    """parenthesized_expression parenthesized_statements await await_expression non_null_expression
    as_expression satisfies_expression try_expression cast_expression type_assertion_expression
    generic_function template_function generic_name generic_type command_name"""
)
TYPE_NAMES = kinds("type_identifier")
SPREADS = kinds(
    """list_splat dictionary_splat spread_element variadic_argument splat_argument
    hash_splat_argument variadic_unpacking"""
)
RESTS = kinds(
    """list_splat_pattern dictionary_splat_pattern rest_pattern variadic_parameter_declaration
    spread_parameter splat_parameter hash_splat_parameter variadic_parameter block_parameter"""
)
POINTERS = kinds("pointer_expression unary_expression reference_expression by_ref")
UPDATES = kinds(
    """update_expression inc_statement dec_statement postfix_unary_expression
    prefix_unary_expression unset_statement"""
)
OPERATIONS = kinds("binary_operator binary_expression binary comparison_operator not_operator")
STRINGS = kinds(
    """string template_string concatenated_string string_literal interpreted_string_literal
    raw_string_literal verbatim_string_literal interpolated_string_expression encapsed_string"""
)
SCALARS = STRINGS | kinds(
    """integer float number true false none null undefined int_literal integer_literal
    decimal_integer_literal null_literal boolean_literal"""
)
TABLES = kinds("object dictionary")
CONTAINERS = TABLES | kinds(
    """list set array hash list_comprehension dictionary_comprehension set_comprehension
    array_creation_expression composite_literal initializer_list array_initializer"""
)
LAMBDAS = kinds("lambda arrow_function")  # besides the functions of the language's own table
COMPREHENSIONS = kinds(
    "list_comprehension dictionary_comprehension set_comprehension generator_expression"
)
# The grammar does not look into these, so every word may be a name.
OPAQUE = kinds("preproc_arg function_declarator ERROR")
LABELS = {"keyword_argument": "name", "argument": "name", "preproc_function_def": "parameters"}

# What binds a name, besides `Language.bindings`. Kind: the field that it binds.
BINDERS = {
    **each("foreach_statement receive_statement", "left"),
    **each("enhanced_for_statement resource catch_formal_parameter catch_declaration", "name"),
    **each("instanceof_expression declaration_pattern catch_clause", "name"),
    **each(
        "let_condition for_expression match_arm in_clause match_pattern test_pattern", "pattern"
    ),
    **each("for_range_loop parameter_declaration", "declarator"),
    "type_switch_statement": "alias",
    "send_statement": "channel",
    "rescue": "variable",
}
# Here a name may just as well be a constant that is compared with.
PATTERNS = kinds("let_condition match_arm in_clause case_pattern test_pattern match_pattern")
NOT_DECLARING = kinds(
    """send_statement delete_statement unset_command expansion command function_call_expression
    preproc_call preproc_def"""
)
# In a pattern or a parameter, these fields are read and not bound.
READ_IN_PATTERNS = frozenset({"right", "default_value", "size", "key", "condition", "attributes"})
# They set a field of a new object. The field is the first named child.
INITIALIZERS = kinds("keyed_element field_initializer shorthand_field_initializer initializer_pair")
PARAMETER_FIELDS = ("receiver", "parameters", "parameter", "result")
HEADER_CODE = kinds("field_initializer_list constructor_initializer")
GLOBALS = kinds("global_statement nonlocal_statement global_declaration")
# Statements that are lists of independent declarations, and those declarations.
DECLARATION_LISTS = kinds(
    """export_statement lexical_declaration variable_declaration const_declaration var_declaration
    var_spec_list"""
)
ANNOTATED = kinds("assignment variable_declarator")
DECLARATIONS = kinds("variable_declarator const_spec var_spec")
STATEMENT_WRAPPERS = kinds(
    """expression_statement local_variable_declaration local_declaration_statement declaration
    variable_declaration declaration_command"""
)

JUMPS = {
    **dict.fromkeys(kinds("return_statement return_expression return"), Jump.RETURN),
    **dict.fromkeys(
        kinds("raise_statement throw_statement throw_expression exit_statement"), Jump.RAISE
    ),
    **dict.fromkeys(kinds("break_statement break_expression break"), Jump.BREAK),
    **dict.fromkeys(kinds("continue_statement continue_expression next"), Jump.CONTINUE),
    **dict.fromkeys(kinds("goto_statement retry redo fallthrough_statement"), Jump.GOTO),
    **dict.fromkeys(kinds("yield yield_expression yield_statement"), Jump.YIELD),
}
MAY_RAISE = kinds("assert_statement try_expression")
JUMP_LABELS = kinds("statement_identifier label_name label identifier integer")
LOOPS = kinds(
    """for_statement for_in_statement while_statement do_statement enhanced_for_statement
    foreach_statement for_range_loop c_style_for_statement for_expression while_expression
    loop_expression for while until"""
)
SWITCHES = kinds(
    """switch_statement switch_expression expression_switch_statement type_switch_statement
    select_statement"""
)
IFS = kinds("if_statement if_expression if unless elsif")
TRIES = kinds("try_statement try_with_resources_statement begin")
HANDLERS = kinds("except_clause catch_clause finally_clause rescue ensure")
# Branches that the language tables call compounds, and whose order counts.
CASES = kinds(
    """switch_case switch_default case_statement default_statement switch_section match_arm
    switch_block_statement_group switch_rule"""
)
