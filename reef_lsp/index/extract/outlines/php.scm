(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(trait_declaration name: (_) @name) @trait
(enum_declaration name: (_) @name) @enum
(namespace_definition name: (_) @name) @module
(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @method
(const_element . (_) @name @last) @constant
(assignment_expression left: (variable_name (name) @name)) @variable

[(require_expression) (require_once_expression) (include_expression) (include_once_expression)] @import @path.quoted
(namespace_use_declaration (namespace_use_clause . (_) @path.named) @import)
(namespace_use_declaration
 (namespace_name) @prefix (namespace_use_group (namespace_use_clause . (_) @path.named) @import))

[(class_declaration) (interface_declaration) (trait_declaration) (enum_declaration)
 (namespace_definition) (declaration_list) (enum_declaration_list) (compound_statement)
 (const_declaration) (expression_statement) (if_statement) (else_clause) (colon_block)] @container
