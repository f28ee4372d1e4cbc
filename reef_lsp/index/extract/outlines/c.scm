[(struct_specifier name: (_) @name body: (_)) (union_specifier name: (_) @name body: (_))] @struct
(enum_specifier name: (_) @name body: (_)) @enum
[(preproc_def name: (_) @name) (preproc_function_def name: (_) @name)] @macro
(function_definition declarator: (_) @name) @function
(type_definition declarator: (_) @name) @type
(declaration declarator: (_) @name) @value
(field_declaration declarator: (_) @name) @field

(preproc_include . _ @import path: (_) @path @import)

[(declaration_list) (linkage_specification) (struct_specifier) (union_specifier)
 (field_declaration_list) (declaration) (field_declaration) (type_definition) (preproc_if)
 (preproc_ifdef) (preproc_else) (preproc_elif) (preproc_elifdef)] @container
